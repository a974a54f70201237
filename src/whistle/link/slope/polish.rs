//! The last steps for a contour: trim it, judge it, and smooth it.

use super::arc::{Tip, evidence};
use crate::whistle::{Peak, link::Contour};

/// At the ends, peaks are kept while they outweigh these costs of a peak and of a row without one, in dB.
const TRIM_PEAK_DB: f32 = 3.0;
const TRIM_GAP_DB: f32 = 0.8;
/// A whistle needs this much evidence, in dB, and more for each row that it spans.
const MIN_EVIDENCE_DB: f32 = 35.0;
/// That is this much for a contour that sweeps widely, and up to the next more for one that stays put, as noise does.
const FADE: f32 = 0.0;
const ROW_DB: f32 = 0.6;
const STILL_ROW_DB: f32 = 1.2;
/// A sweep of this standard deviation, in bins, is halfway between the two.
const STILL_BINS: f32 = 2.5;
/// Smoothing reaches this many rows to either side.
const SMOOTHING_ROWS: f32 = 3.5;
/// A peak further than this from the smoothed contour, in bins, was pulled aside by noise or by another sound.
const STRAY_BINS: f32 = 0.3;
/// Strays are left out, but not so as to leave this many rows without a point.
const MAX_LEFT_OUT_ROWS: u64 = 10;

/// `None` if the peaks could well be noise.
pub fn polish(peaks: &[Peak]) -> Option<Contour> {
    let peaks = trim(peaks);
    (!peaks.is_empty() && is_whistle(peaks)).then(|| smooth(peaks))
}

/// The stretch with the greatest sum of heights less costs.
fn trim(peaks: &[Peak]) -> &[Peak] {
    let (mut best, mut best_sum) = (0..0, 0.0);
    let (mut start, mut sum) = (0, 0.0);
    for (index, peak) in peaks.iter().enumerate() {
        sum -= TRIM_GAP_DB * (peak.rows_after(&peaks[index.saturating_sub(1)]) - 1.0).max(0.0);
        if sum <= 0.0 {
            (start, sum) = (index, 0.0);
        }
        sum += peak.snr_db - TRIM_PEAK_DB;
        if sum > best_sum {
            (best, best_sum) = (start..index + 1, sum);
        }
    }
    &peaks[best]
}

fn is_whistle(peaks: &[Peak]) -> bool {
    let mean = |of: &dyn Fn(&Peak) -> f32| peaks.iter().map(of).sum::<f32>() / peaks.len() as f32;
    let centre = mean(&|peak| peak.bin);
    let sweep = mean(&|peak| ((peak.bin - centre) / STILL_BINS).powi(2));
    let rows = peaks[peaks.len() - 1].rows_after(&peaks[0]) + 1.0;
    peaks.iter().map(evidence).sum::<f32>() >= MIN_EVIDENCE_DB + rows * (ROW_DB + STILL_ROW_DB / (1.0 + sweep))
}

/// Moves each peak on to a line fitted through its neighbours, and leaves out strays.
///
/// A whistle starts and ends under the noise, so its peaks fall short of it by two rows at either end, typically.
/// Each end is carried on by one row, which is still within the audio that its outermost peak was measured on.
fn smooth(peaks: &[Peak]) -> Contour {
    let reach = SMOOTHING_ROWS as usize;
    let mut contour: Contour = Vec::with_capacity(peaks.len() + 2);
    for (index, peak) in peaks.iter().enumerate() {
        let near = &peaks[index.saturating_sub(reach)..peaks.len().min(index + reach + 1)];
        let line = Tip::fit(near, peak, 0.3, |rows| (1.0 - (rows / SMOOTHING_ROWS).powi(2)).max(0.0).powi(2));
        let on_line = |row: u64| Peak { row, bin: line.bin_at(row).max(0.0), ..*peak };
        let (is_first, is_last) = (index == 0, index + 1 == peaks.len());
        let pad = if peak.snr_db < FADE { 2 } else { 1 };
        if is_first && peak.row > 1 {
            contour.push(on_line(peak.row - pad));
        }
        let is_overdue = contour.last().is_none_or(|last| peak.row >= last.row + MAX_LEFT_OUT_ROWS);
        if is_overdue || (line.bin_at(peak.row) - peak.bin).abs() < STRAY_BINS {
            contour.push(on_line(peak.row));
        }
        if is_last {
            contour.push(on_line(peak.row + pad));
        }
    }
    contour
}
