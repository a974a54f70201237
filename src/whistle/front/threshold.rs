//! Roch et al. 2011's picker (section II.B), made causal.

use std::ops::Range;

use itertools::izip;
use multiversion::multiversion;

use crate::{
    dsp::spectral::{greater, median9},
    whistle::{Peak, grid::Grid},
};

/// The paper takes each bin's mean over 3 s. A fading memory of half that has the same mean age.
const MEAN_MEMORY_S: f64 = 1.5;
/// A row is broadband if this share of the bins are new peaks, and more than [`MIN_NEW_PEAKS`].
const NEW_PEAKS_SHARE: f32 = 0.01;
/// What the paper's share comes to in its own band. In a narrower one, two whistles would trip the rule.
const MIN_NEW_PEAKS: f32 = 3.0;
/// The share of bins that are taken to be peaks before the first row.
const FIRST_PEAKS_SHARE: f32 = 0.05;
/// While rows are refused, the limit rises by one peak in this time. As published, the rule can stay shut for ever.
const REOPENING_S: f64 = 0.2;
/// Flags tested at once, since nearly all are clear.
/// New peaks are counted from no more than this share of the bins. A causal mean lags behind swelling noise, which
/// would otherwise creep in a few peaks at a time.
const MAX_OLD_PEAKS_SHARE: f32 = 0.03;
const FLAG_RUN: usize = 16;

pub struct ThresholdPicker {
    threshold_db: f32,
    first_bin: usize,
    /// The band, as indices into a row.
    band: Range<usize>,
    mean_rate: f32,
    reopening_per_row: f32,
    /// The latest rows, oldest first, of which `rows` have been heard in a run.
    recent_db: [Vec<f32>; 3],
    rows: usize,
    mean_db: Vec<f32>,
    rows_in_mean: f32,
    snr_db: Vec<f32>,
    is_peak: Vec<[u8; FLAG_RUN]>,
    accepted_peaks: f32,
}

impl ThresholdPicker {
    /// A row is searched when this many more have come.
    pub const DELAY_ROWS: usize = 1;

    pub fn new(bins: Range<usize>, grid: &Grid, threshold_db: f32) -> Self {
        let row = vec![0.0; bins.len()];
        Self {
            threshold_db,
            first_bin: bins.start,
            band: grid.band.start - bins.start..grid.band.end - bins.start,
            mean_rate: (grid.row_s() / MEAN_MEMORY_S) as f32,
            reopening_per_row: (grid.row_s() / REOPENING_S) as f32,
            recent_db: [row.clone(), row.clone(), row.clone()],
            rows: 0,
            mean_db: row.clone(),
            rows_in_mean: 0.0,
            snr_db: row,
            is_peak: vec![[0; FLAG_RUN]; bins.len().div_ceil(FLAG_RUN)],
            accepted_peaks: FIRST_PEAKS_SHARE * grid.band.len() as f32,
        }
    }

    pub fn reset(&mut self) {
        self.rows_in_mean = 0.0;
        self.accepted_peaks = FIRST_PEAKS_SHARE * self.band.len() as f32;
    }

    /// Each bin's noise level. The outermost two have no median, and so no level.
    pub fn level_db(&self) -> impl Iterator<Item = f32> {
        self.mean_db.iter().copied()
    }

    /// Takes a row, or `None` for silence, and finds the peaks of the delayed row, whose number is `row`.
    pub fn push(&mut self, row_db: Option<&[f32]>, row: u64, peaks: &mut Vec<Peak>) {
        let Some(row_db) = row_db else {
            self.rows = 0;
            return;
        };
        self.recent_db.rotate_left(1);
        self.recent_db[2].copy_from_slice(row_db);
        self.rows += 1;
        if self.rows < self.recent_db.len() {
            return;
        }
        self.rows_in_mean += 1.0;
        normalise(&self.recent_db, self.mean_rate.max(1.0 / self.rows_in_mean), &mut self.mean_db, &mut self.snr_db);
        flag_peaks(&self.snr_db, self.threshold_db, self.is_peak.as_flattened_mut());

        let before = peaks.len();
        let runs = self.is_peak.iter().enumerate().filter(|(_, run)| **run != [0; FLAG_RUN]);
        let flags = runs.flat_map(|(number, run)| (number * FLAG_RUN..).zip(run));
        peaks.extend(flags.filter(|(bin, flag)| **flag != 0 && self.band.contains(bin)).map(|(bin, _)| Peak {
            row,
            bin: (self.first_bin + bin) as f32,
            snr_db: self.snr_db[bin],
            ..Peak::default()
        }));
        if self.is_broadband((peaks.len() - before) as f32) {
            peaks.truncate(before);
        }
    }

    /// Whether a row has so many more peaks than the last one accepted that a click must have made them.
    fn is_broadband(&mut self, peaks: f32) -> bool {
        let broadband = peaks > self.accepted_peaks + MIN_NEW_PEAKS.max(NEW_PEAKS_SHARE * self.band.len() as f32);
        let accepted = if broadband { self.accepted_peaks + self.reopening_per_row } else { peaks };
        self.accepted_peaks = accepted.min(MAX_OLD_PEAKS_SHARE * self.band.len() as f32);
        broadband
    }
}

/// The 3 x 3 median, less each bin's running mean.
#[multiversion(targets = "simd")]
fn normalise(recent_db: &[Vec<f32>; 3], rate: f32, mean_db: &mut [f32], snr_db: &mut [f32]) {
    let [old, middle, new] = recent_db.each_ref().map(|row| row.array_windows::<3>());
    for (snr, mean, old, middle, new) in izip!(&mut snr_db[1..], &mut mean_db[1..], old, middle, new) {
        let level = median9([*old, *middle, *new]);
        *mean += rate * (level - *mean);
        *snr = level - *mean;
    }
}

/// Flags the bins over the threshold that have no higher neighbour within two bins. The lowest of equals wins.
#[multiversion(targets = "simd")]
fn flag_peaks(snr_db: &[f32], threshold_db: f32, is_peak: &mut [u8]) {
    for (flag, &[a, b, top, d, e]) in is_peak[2..].iter_mut().zip(snr_db.array_windows()) {
        *flag = u8::from((top > greater(greater(a, b), threshold_db)) & (top >= greater(d, e)));
    }
}
