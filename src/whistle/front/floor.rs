//! The ridge picker's noise estimate: each bin's own level, which changes slowly, plus a broadband level,
//! which follows clicks and steps at once.

use itertools::izip;
use multiversion::multiversion;

use crate::dsp::spectral::{greater, lesser, median3, median5};

/// How far each bin's level moves towards a new row: a memory of about 2 s.
const BIN_RATE: f32 = 0.002;
/// A row pulls a bin's level up by no more than this, so that whistles barely raise it.
const MAX_PULL_DB: f32 = 4.0;
/// Nor down by more than this, so that the empty bins of a dropout leave no notches.
const MAX_DROP_DB: f32 = 30.0;
/// The first rows may pull harder, by this over the square of their count, to learn steady lines at once.
const EARLY_PULL_DB: f32 = 1000.0;
/// The first rows give poor levels, so the noise is taken to be higher, by this over their count.
const EARLY_DOUBT_DB: f32 = 20.0;
/// How far the broadband level moves towards a new row: a memory of about 50 ms.
const BROADBAND_RATE: f32 = 0.08;
/// One row's broadband level is noisy, so a rise up to this is ignored. The allowance shrinks for larger rises,
/// by the next for each dB, since those are real.
const CLICK_MARGIN_DB: f32 = 1.0;
const MARGIN_SHRINKAGE: f32 = 0.1;
/// Noise is taken to be no further than this below the row's loudest bin. Below lie leakage and distortion.
const DYNAMIC_RANGE_DB: f32 = 60.0;
/// How far the broadband median looks to either side, in bins.
const REACH: usize = 12;

pub struct NoiseFloor {
    rows: f32,
    bin_db: Vec<f32>,
    broadband_db: Vec<f32>,
    /// The latest row over `bin_db`, with [`REACH`] mirrored bins at either end.
    excess_db: Vec<f32>,
    median_db: Vec<f32>,
    scratch: Vec<f32>,
}

impl NoiseFloor {
    pub fn new(bins: usize) -> Self {
        let padded = vec![0.0; bins + 2 * REACH];
        Self {
            rows: 0.0,
            bin_db: vec![0.0; bins],
            broadband_db: vec![0.0; bins],
            excess_db: padded.clone(),
            median_db: padded.clone(),
            scratch: padded,
        }
    }

    pub fn reset(&mut self) {
        self.rows = 0.0;
    }

    /// A bin's typical noise level, clicks aside.
    pub fn level_db(&self, index: usize) -> f32 {
        self.bin_db[index] + self.broadband_db[index]
    }

    /// Learns from a row, and gives each bin's height over the noise.
    pub fn subtract(&mut self, row_db: &[f32], snr_db: &mut [f32]) {
        if self.rows == 0.0 {
            self.bin_db.copy_from_slice(row_db);
            self.broadband_db.fill(0.0);
        }
        self.rows += 1.0;
        subtract(self, row_db, snr_db);
    }
}

#[multiversion(targets = "simd")]
fn subtract(floor: &mut NoiseFloor, row_db: &[f32], snr_db: &mut [f32]) {
    let NoiseFloor { rows, bin_db, broadband_db, excess_db, median_db, scratch } = floor;
    for (excess, level, bin) in izip!(&mut excess_db[REACH..], row_db, &*bin_db) {
        *excess = level - bin;
    }
    mirror_ends(excess_db);
    broadband_median(excess_db, scratch, median_db);

    let least_noise_db = row_db.iter().copied().fold(f32::MIN, f32::max) - DYNAMIC_RANGE_DB;
    let (bin_rate, broadband_rate) = (BIN_RATE.max(1.0 / *rows), BROADBAND_RATE.max(1.0 / *rows));
    let doubt_db = EARLY_DOUBT_DB / *rows;
    let max_pull = MAX_PULL_DB + EARLY_PULL_DB / (*rows * *rows);
    for (snr, level, excess, median, bin, broadband) in
        izip!(snr_db, row_db, &excess_db[REACH..], &*median_db, bin_db, broadband_db)
    {
        *broadband += broadband_rate * lesser(median - *broadband, max_pull);
        let rise = greater(median - *broadband, 0.0);
        let click = greater((1.0 + MARGIN_SHRINKAGE) * (rise - CLICK_MARGIN_DB), 0.0);
        let noise = *broadband + lesser(click, rise);
        *snr = lesser(excess - noise - doubt_db, level - least_noise_db);
        // The bins slowly take over the broadband level, so that the median works on a flat spectrum.
        *bin += bin_rate * greater(lesser(excess - median, max_pull), -MAX_DROP_DB) + BIN_RATE * *broadband;
    }
}

fn mirror_ends(padded: &mut [f32]) {
    let last = padded.len() - REACH - 1;
    for step in 1..=REACH {
        padded[REACH - step] = padded[REACH + step];
        padded[last + step] = padded[last - step];
    }
}

/// Nearly the median of the 25 bins from each one up, at a fraction of the cost.
#[inline(always)]
fn broadband_median(padded: &[f32], scratch: &mut [f32], median: &mut [f32]) {
    for (mean, [a, b, c]) in median.iter_mut().zip(padded.array_windows()) {
        *mean = (a + b + c) * (1.0 / 3.0);
    }
    for (out, means) in scratch.iter_mut().zip(median.array_windows::<17>()) {
        *out = median5([means[0], means[4], means[8], means[12], means[16]]);
    }
    for (out, medians) in median.iter_mut().zip(scratch.array_windows::<7>()) {
        *out = median3(medians[0], medians[3], medians[6]);
    }
}
