//! The selection rule and the five metrics of Roch et al. (2011), section II.D.

use std::ops::AddAssign;

use itertools::Itertools;

use super::{Mean, covered, overlaps};
use crate::{
    eval::annotations::Annotations,
    event::{Interference, Whistle},
};

/// A detection whose mean distance from a true contour is this or more does not match it.
const TOLERANCE_HZ: f64 = 350.0;
/// A whistle is expected if this share of it is loud enough.
const LOUD_SHARE: f64 = 1.0 / 3.0;
/// A contour's ends are known to one hop.
const HOP_S: f64 = 0.002;

/// Which true whistles a detector is expected to find. The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Selection {
    pub min_duration_s: f64,
    pub min_snr_db: f64,
    pub band_hz: [f64; 2],
}

impl Default for Selection {
    fn default() -> Self {
        Self { min_duration_s: 0.15, min_snr_db: 10.0, band_hz: [5e3, 50e3] }
    }
}

impl Selection {
    /// Whether a third of a contour is in the band and at `min_snr_db`. An SNR that is not known passes.
    fn admits(&self, whistle: &Whistle, min_snr_db: f64) -> bool {
        let [low_hz, high_hz] = self.band_hz;
        let passes = |point: &usize| {
            whistle.snr_db.get(*point).is_none_or(|&snr_db| snr_db >= min_snr_db)
                && (low_hz..=high_hz).contains(&whistle.freq_hz[*point])
        };
        (0..whistle.freq_hz.len()).filter(passes).count() as f64 >= LOUD_SHARE * whistle.freq_hz.len() as f64
    }

    /// An analyst's own word replaces the rule on SNR.
    fn expects(&self, whistle: &Whistle, analyst: Option<&bool>) -> bool {
        let is_clear = analyst.copied().unwrap_or_else(|| self.admits(whistle, self.min_snr_db));
        is_clear && whistle.interference.is_none() && duration_s(whistle) >= self.min_duration_s - 1e-9
    }

    /// The paper's detectors report nothing that is too short or outside the band.
    fn counts(&self, detection: &Whistle) -> bool {
        detection.interference.is_none()
            && duration_s(detection) >= self.min_duration_s - HOP_S
            && self.admits(detection, f64::NEG_INFINITY)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WhistleScore {
    /// Over the detections, but for those that match only whistles that were not expected (equation 11).
    pub precision: Mean,
    /// Over the expected whistles (equation 10).
    pub recall: Mean,
    /// This and the rest are over the expected whistles that were found.
    pub deviation_hz: Mean,
    pub coverage: Mean,
    pub fragments: Mean,
}

impl WhistleScore {
    pub fn new(truth: &Annotations, detections: &[Whistle], selection: &Selection) -> Self {
        let is_animal = |whistle: &&Whistle| matches!(whistle.interference, None | Some(Interference::Echo));
        let whistles = truth.sounds.whistles.iter().filter(is_contour).filter(is_animal).collect_vec();
        let expected = whistles.iter().map(|w| selection.expects(w, truth.expected.get(&w.id))).collect_vec();
        let detections = detections.iter().filter(is_contour).filter(|found| selection.counts(found)).collect_vec();
        let [true_spans, spans] = [&whistles, &detections].map(|all| all.iter().map(|w| span_s(w)).collect_vec());

        // For each whistle its fragments, and for each detection whether what it matches was expected.
        let mut fragments = vec![Vec::new(); whistles.len()];
        let mut verdicts = vec![None; detections.len()];
        for (whistle, detection) in overlaps(&true_spans, &spans) {
            if let Some(hz) = deviation_hz(detections[detection], whistles[whistle]).filter(|&hz| hz < TOLERANCE_HZ) {
                fragments[whistle].push((spans[detection], hz));
                verdicts[detection] = verdicts[detection].max(Some(expected[whistle]));
            }
        }

        let mut score = Self::default();
        verdicts.into_iter().filter(|&verdict| verdict != Some(false)).for_each(|v| score.precision.add(v.is_some()));
        for whistle in expected.into_iter().positions(|is_expected| is_expected) {
            score.add_whistle(true_spans[whistle], &fragments[whistle]);
        }
        score
    }

    fn add_whistle(&mut self, span_s: [f64; 2], fragments: &[([f64; 2], f64)]) {
        self.recall.add(!fragments.is_empty());
        if !fragments.is_empty() {
            let count = fragments.len() as f64;
            self.fragments.add(count);
            self.deviation_hz.add(fragments.iter().map(|(_, hz)| hz).sum::<f64>() / count);
            self.coverage.add(covered(span_s, fragments.iter().map(|(span_s, _)| *span_s).collect()));
        }
    }
}

impl AddAssign for WhistleScore {
    fn add_assign(&mut self, other: Self) {
        self.precision += other.precision;
        self.recall += other.recall;
        self.deviation_hz += other.deviation_hz;
        self.coverage += other.coverage;
        self.fragments += other.fragments;
    }
}

pub(super) fn is_contour(whistle: &&Whistle) -> bool {
    !whistle.time_s.is_empty() && whistle.time_s.len() == whistle.freq_hz.len()
}

pub(super) fn span_s(contour: &Whistle) -> [f64; 2] {
    [contour.time_s[0], contour.time_s[contour.time_s.len() - 1]]
}

fn duration_s(contour: &Whistle) -> f64 {
    let [start_s, end_s] = span_s(contour);
    end_s - start_s
}

/// Linear between points, and `None` outside the contour.
pub(super) fn hz_at(contour: &Whistle, time_s: f64) -> Option<f64> {
    let next = contour.time_s.partition_point(|&point_s| point_s < time_s);
    let (next_s, next_hz) = (*contour.time_s.get(next)?, contour.freq_hz[next]);
    if next_s == time_s {
        return Some(next_hz);
    }
    let (last_s, last_hz) = (contour.time_s[next.checked_sub(1)?], contour.freq_hz[next - 1]);
    Some(last_hz + (next_hz - last_hz) * (time_s - last_s) / (next_s - last_s))
}

/// The mean distance over the detection's points that the true contour spans.
fn deviation_hz(detection: &Whistle, truth: &Whistle) -> Option<f64> {
    let mut mean = Mean::default();
    let points = detection.time_s.iter().zip(&detection.freq_hz);
    points.filter_map(|(&time_s, hz)| Some(hz - hz_at(truth, time_s)?)).for_each(|error| mean.add(error.abs()));
    mean.get()
}
