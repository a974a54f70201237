//! Roch et al. 2011's picker (section II.B), made causal.

use std::ops::Range;

use itertools::izip;
use multiversion::multiversion;

use super::{Pick, flags::Flags};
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
/// New peaks are counted from no more than this share of the bins. A causal mean lags behind swelling noise, which
/// would otherwise creep in a few peaks at a time.
const MAX_OLD_PEAKS_SHARE: f32 = 0.03;
/// While rows are refused, the limit rises by one peak in this time. As published, the rule can stay shut for ever.
const REOPENING_S: f64 = 0.2;

pub struct ThresholdPicker {
    threshold_db: f32,
    first_bin: usize,
    band: Range<usize>,
    mean_rate: f32,
    reopening_per_row: f32,
    /// The latest rows, oldest first, of which `rows` have been heard in a run.
    recent_db: [Vec<f32>; 3],
    rows: usize,
    mean_db: Vec<f32>,
    rows_in_mean: f32,
    snr_db: Vec<f32>,
    flags: Flags,
    accepted_peaks: f32,
}

impl ThresholdPicker {
    pub fn new(grid: &Grid, threshold_db: f32) -> Self {
        let row = vec![0.0; grid.bins.len()];
        Self {
            threshold_db,
            first_bin: grid.bins.start,
            band: grid.band.clone(),
            mean_rate: (grid.row_s() / MEAN_MEMORY_S) as f32,
            reopening_per_row: (grid.row_s() / REOPENING_S) as f32,
            recent_db: [row.clone(), row.clone(), row.clone()],
            rows: 0,
            mean_db: row.clone(),
            rows_in_mean: 0.0,
            snr_db: row,
            flags: Flags::new(grid.bins.len()),
            accepted_peaks: FIRST_PEAKS_SHARE * grid.band.len() as f32,
        }
    }

    /// Whether a row has so many more peaks than the last one accepted that a click must have made them.
    fn is_broadband(&mut self, peaks: f32) -> bool {
        let bins = self.band.len() as f32;
        let is_broadband = peaks > self.accepted_peaks + MIN_NEW_PEAKS.max(NEW_PEAKS_SHARE * bins);
        let accepted = if is_broadband { self.accepted_peaks + self.reopening_per_row } else { peaks };
        self.accepted_peaks = accepted.min(MAX_OLD_PEAKS_SHARE * bins);
        is_broadband
    }
}

impl Pick for ThresholdPicker {
    fn delay_rows(&self) -> u64 {
        1
    }

    fn push(&mut self, row_db: Option<&[f32]>, row: u64, peaks: &mut Vec<Peak>) {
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
        flag_peaks(&self.snr_db, self.threshold_db, self.flags.as_mut());
        peaks.extend(self.flags.set_in(&self.band).map(|index| Peak {
            row,
            bin: (self.first_bin + index) as f32,
            snr_db: self.snr_db[index],
            ..Peak::default()
        }));
        if self.is_broadband(peaks.len() as f32) {
            peaks.clear();
        }
    }

    fn noise_db(&self, index: usize) -> f32 {
        self.mean_db[index]
    }

    fn reset(&mut self) {
        self.rows_in_mean = 0.0;
        self.accepted_peaks = FIRST_PEAKS_SHARE * self.band.len() as f32;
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
fn flag_peaks(snr_db: &[f32], threshold_db: f32, flags: &mut [u8]) {
    for (flag, &[a, b, top, d, e]) in flags[2..].iter_mut().zip(snr_db.array_windows()) {
        *flag = u8::from((top > greater(greater(a, b), threshold_db)) & (top >= greater(d, e)));
    }
}
