//! Runs of peaks, the evidence that they give, and the straight lines at their tips.

use crate::whistle::{Peak, rows_between};

/// A tip's line is fitted to this many peaks.
const TIP_PEAKS: usize = 10;
/// How much the picker's slopes count in a tip's line: as much as peaks whose rows have this variance.
const SLOPE_PRIOR: f32 = 2.0;
/// A steep sweep's power is smeared over many bins. Each bin a row of slope, up to four, makes up for this much.
const SMEAR_DB: f32 = 0.5;
/// The share of the level beside a peak that counts against it. Ripples in noise are broader than whistles.
const FLANK_SHARE: f32 = 0.55;
/// Height beyond this adds no evidence, so that a few loud peaks cannot make a whistle.
const FULL_EVIDENCE_DB: f32 = 12.0;
/// A peak of this height is as likely to be noise as not.
const NEUTRAL_DB: f32 = 3.0;
/// A peak with less slope than this is level.
const LEVEL_SLOPE: f32 = 0.2;
/// A level peak must be this much higher, since the ridges in ship and surf noise are level.
const LEVEL_DOUBT_DB: f32 = 1.9;
/// A tooth of a comb counts this much against a whistle.
const COMB_DB: f32 = 6.0;
/// An arc with less evidence than this is noise.
const MIN_ARC_DB: f32 = 5.0;

/// How strongly a peak speaks for a whistle, in dB. Negative if it speaks against.
pub fn evidence(peak: &Peak) -> f32 {
    if peak.in_comb {
        return -COMB_DB;
    }
    let doubt = if peak.slope.abs() < LEVEL_SLOPE { LEVEL_DOUBT_DB } else { 0.0 };
    let height_db = peak.snr_db + SMEAR_DB * peak.slope.abs().min(4.0) - FLANK_SHARE * peak.flank_db;
    height_db.min(FULL_EVIDENCE_DB) - NEUTRAL_DB - doubt
}

/// The cost of a misfit. It grows like a square at first and then slowly, since whistles do have corners and steps.
pub fn surprise(error: f32, variance: f32) -> f32 {
    (error * error / variance).ln_1p()
}

/// A straight line through a few peaks, such as those at one end of an arc, anchored at their centre.
#[derive(Clone, Copy, Debug)]
pub struct Tip {
    /// The row that the fit was made around.
    row: u64,
    /// The centre is this many rows after it, and in this bin.
    centre_rows: f32,
    bin: f32,
    pub slope: f32,
    pub snr_db: f32,
}

impl Tip {
    pub fn head(peaks: &[Peak]) -> Self {
        let peaks = &peaks[..peaks.len().min(TIP_PEAKS)];
        Self::fit(peaks, &peaks[0], SLOPE_PRIOR, |_| 1.0)
    }

    pub fn tail(peaks: &[Peak]) -> Self {
        let peaks = &peaks[peaks.len().saturating_sub(TIP_PEAKS)..];
        Self::fit(peaks, &peaks[peaks.len() - 1], SLOPE_PRIOR, |_| 1.0)
    }

    /// Least squares, with each peak weighted by its height and by a `taper` of its distance from `origin`.
    pub fn fit(peaks: &[Peak], origin: &Peak, slope_prior: f32, taper: impl Fn(f32) -> f32) -> Self {
        let mut sums = [0.0; 7];
        for peak in peaks {
            let (x, y) = (peak.rows_after(origin), peak.bin - origin.bin);
            let weight = peak.snr_db.clamp(1.0, 25.0).powi(2) * taper(x);
            for (sum, term) in sums.iter_mut().zip([1.0, x, y, x * x, x * y, peak.slope, peak.snr_db]) {
                *sum += weight * term;
            }
        }
        let [_, x, y, xx, xy, slope, snr_db] = sums.map(|sum| sum / sums[0]);
        let slope = (xy - x * y + slope_prior * slope) / (xx - x * x + slope_prior);
        Self { row: origin.row, centre_rows: x, bin: origin.bin + y, slope, snr_db }
    }

    pub fn bin_at(&self, row: u64) -> f32 {
        self.bin + self.slope * (rows_between(self.row, row) - self.centre_rows)
    }

    /// How a path from this tip to a later one must bend.
    pub fn bend_to(&self, later: &Self) -> Bend {
        let rows = (rows_between(self.row, later.row) + later.centre_rows - self.centre_rows).max(1.0);
        let slope = self.slope.midpoint(later.slope);
        Bend {
            rows,
            slope,
            turn: later.slope - self.slope,
            miss: later.bin - self.bin - slope * rows,
            level_db: later.snr_db - self.snr_db,
        }
    }
}

/// The misfit between two tips.
pub struct Bend {
    /// From centre to centre.
    pub rows: f32,
    /// The mean of the two slopes.
    pub slope: f32,
    /// The change of slope.
    pub turn: f32,
    /// In bins, by how much a steady turn would miss the later tip.
    pub miss: f32,
    /// The change of level.
    pub level_db: f32,
}

/// A run of peaks that is taken to be one whistle, or part of one. It is never empty.
pub struct Arc {
    peaks: Vec<Peak>,
    pub evidence: f32,
    pub head: Tip,
    /// Set once no peak can extend it.
    pub tail: Option<Tip>,
}

impl Arc {
    pub fn new(peaks: Vec<Peak>, has_ended: bool) -> Self {
        let tail = has_ended.then(|| Tip::tail(&peaks));
        Self { evidence: peaks.iter().map(evidence).sum(), head: Tip::head(&peaks), tail, peaks }
    }

    pub fn is_noise(&self) -> bool {
        self.evidence < MIN_ARC_DB
    }

    pub fn peaks(&self) -> &[Peak] {
        &self.peaks
    }

    pub fn first(&self) -> &Peak {
        &self.peaks[0]
    }

    pub fn last(&self) -> &Peak {
        &self.peaks[self.peaks.len() - 1]
    }

    pub fn push(&mut self, peak: Peak) {
        self.peaks.push(peak);
        self.evidence += evidence(&peak);
        if self.peaks.len() <= TIP_PEAKS {
            self.head = Tip::head(&self.peaks);
        }
    }

    /// Puts other peaks in place of the first `count`. Some peaks must remain.
    pub fn replace_start(&mut self, count: usize, start: &[Peak]) {
        self.peaks.splice(..count, start.iter().copied());
        *self = Self::new(std::mem::take(&mut self.peaks), self.tail.is_some());
    }
}
