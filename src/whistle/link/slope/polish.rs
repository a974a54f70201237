//! The last steps for a contour: trim it, judge it, and smooth it.

use std::ops::RangeInclusive;

use super::arc::{Tip, evidence};
use crate::whistle::{
    Peak,
    link::{Contour, polynomial::Polynomial},
};

/// At the ends, peaks are kept while they outweigh these costs of a peak and of a row without one, in dB.
const TRIM_PEAK_DB: f32 = 4.0;
const TRIM_GAP_DB: f32 = 0.8;
/// A whistle needs this much evidence, in dB, and more for each row that it spans.
const MIN_EVIDENCE_DB: f32 = 35.0;
/// That is this much if it sweeps widely, and up to the next more if it stays put, as ridges in noise do.
const ROW_DB: f32 = 1.4;
const STILL_ROW_DB: f32 = 1.2;
/// A sweep of this standard deviation, in bins, is halfway between the two.
const STILL_BINS: f32 = 2.5;
/// A winding contour is smoothed by a line over this many rows to either side.
const LINE_ROWS: f32 = 3.5;
/// The picker's slope counts for little in that line, and serves where a peak has no neighbours.
const LINE_SLOPE_PRIOR: f32 = 0.3;
/// A plain one is smoothed by a parabola over this many peaks to either side.
const PARABOLA_PEAKS: usize = 13;
/// The two count alike where the parabola has this mean squared error, in bins squared.
const PARABOLA_MISFIT: f32 = 0.07;
/// A peak further than this from the line, in bins, was pulled aside by noise or by another sound.
const STRAY_BINS: f32 = 0.35;
/// Strays are left out, but not so as to leave this many rows without a point.
const MAX_LEFT_OUT_ROWS: u64 = 6;
/// A whistle starts and ends under the noise. Its peaks typically fall short by this much, so each end is carried on.
pub const FADE_ROWS: u64 = 2;

/// `None` if the peaks could well be noise. The contour stays within the rows that were `heard`.
pub fn polish(peaks: &[Peak], heard: &RangeInclusive<u64>) -> Option<Contour> {
    let peaks = trim(peaks);
    (!peaks.is_empty() && is_whistle(peaks)).then(|| smooth(peaks, heard))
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
    let sweep = Polynomial::fit(peaks, 0).mean_squared_error(peaks) / STILL_BINS.powi(2);
    let rows = peaks[peaks.len() - 1].rows_after(&peaks[0]) + 1.0;
    peaks.iter().map(evidence).sum::<f32>() >= MIN_EVIDENCE_DB + rows * (ROW_DB + STILL_ROW_DB / (1.0 + sweep))
}

/// Moves each peak on to a curve fitted through its neighbours, leaves out strays, and carries on the ends.
fn smooth(peaks: &[Peak], heard: &RangeInclusive<u64>) -> Contour {
    let mut contour: Contour = Vec::with_capacity(peaks.len() + 2);
    for (index, peak) in peaks.iter().enumerate() {
        let around = |reach: usize| &peaks[index.saturating_sub(reach)..peaks.len().min(index + reach + 1)];
        let taper = |rows: f32| (1.0 - (rows / LINE_ROWS).powi(2)).max(0.0).powi(2);
        let line = Tip::fit(around(LINE_ROWS as usize), peak, LINE_SLOPE_PRIOR, taper);
        let is_stray = (line.bin_at(peak.row) - peak.bin).abs() > STRAY_BINS;
        let row = if index == 0 {
            peak.row.saturating_sub(FADE_ROWS).max(*heard.start())
        } else if index + 1 == peaks.len() {
            (peak.row + FADE_ROWS).min(*heard.end())
        } else if is_stray && contour.last().is_some_and(|last| peak.row < last.row + MAX_LEFT_OUT_ROWS) {
            continue;
        } else {
            peak.row
        };
        let parabola = Polynomial::fit(around(PARABOLA_PEAKS), 2);
        let share = 1.0 / (1.0 + (parabola.mean_squared_error(around(PARABOLA_PEAKS)) / PARABOLA_MISFIT).powi(2));
        let bin = share * parabola.at(row) + (1.0 - share) * line.bin_at(row);
        contour.push(Peak { row, bin: bin.max(0.0), ..*peak });
    }
    contour
}
