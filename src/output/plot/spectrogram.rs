//! A spectrogram of a fixed width, so that its memory does not depend on the length of the audio.

use itertools::Itertools;

use super::COLUMNS;
use crate::{
    audio::Format,
    dsp::spectral::{Window, decibels},
    eval::frames::Framer,
};

/// The grey scale spans at least this, so that plain noise stays pale.
const LEAST_RANGE_DB: f32 = 20.0;
/// Under the median, so that a chorus is not taken for noise.
const NOISE_QUANTILE: f64 = 0.35;
const NOISE_ROWS: usize = 12;

pub struct Spectrogram {
    framer: Framer,
    pub(super) span_s: [f64; 2],
    pub(super) top_hz: f64,
    /// Each column's summed power, and the number of frames in it.
    columns: Vec<(Vec<f32>, u32)>,
}

impl Spectrogram {
    pub fn new(format: Format, span_s: [f64; 2], frame_s: f64) -> Self {
        let framer = Framer::new(format, frame_s, (span_s[1] - span_s[0]) / COLUMNS as f64, Window::Hann);
        let columns = vec![(vec![0.0; framer.bins()], 0); COLUMNS];
        Self { framer, span_s, top_hz: f64::from(format.rate_hz) / 2.0, columns }
    }

    /// Takes audio whose first sample has index `start`.
    pub fn hear(&mut self, start: u64, interleaved: &[f32]) {
        let ([from_s, to_s], hop_s) = (self.span_s, self.framer.hop_s());
        let column = |time_s: f64| ((time_s - from_s) / (to_s - from_s) * COLUMNS as f64).clamp(0.0, COLUMNS as f64);
        self.framer.push(start, interleaved, |time_s, power| {
            let [first, last] = [time_s - hop_s / 2.0, time_s + hop_s / 2.0].map(column);
            for (sum, frames) in &mut self.columns[first as usize..last.ceil() as usize] {
                sum.iter_mut().zip(power).for_each(|(sum, power)| *sum += power);
                *frames += 1;
            }
        });
    }

    /// Each column's mean level in dBFS/Hz, in `rows` rows from the bottom of the band up. A column
    /// with no audio is empty.
    pub(super) fn levels(&self, [low_hz, high_hz]: [f64; 2], rows: usize) -> Vec<Vec<f32>> {
        let bin_at = |row: f64| (low_hz + (high_hz - low_hz) * row / rows as f64) / self.framer.bin_hz();
        let level = |power: &[f32], row: f64| {
            let centre = bin_at(row + 0.5);
            let below = (centre as usize).min(power.len() - 2);
            let between = power[below] + (power[below + 1] - power[below]) * (centre - below as f64).min(1.0) as f32;
            // Where a row holds several bins, the strongest shows, so that no thin line is lost.
            let within = power.get(bin_at(row).ceil() as usize..bin_at(row + 1.0).ceil() as usize);
            within.into_iter().flatten().copied().fold(between, f32::max)
        };
        let column = |(power, frames): &(Vec<f32>, u32)| {
            let (scale, rows) = (self.framer.density() / *frames as f32, if *frames > 0 { rows } else { 0 });
            (0..rows).map(|row| decibels(scale * level(power, row as f64))).collect()
        };
        self.columns.iter().map(column).collect()
    }
}

/// Takes the noise at each frequency out of the levels, since the sea's falls by tens of dB across the band.
pub(super) fn subtract_noise(levels: &mut [Vec<f32>], rows: usize) {
    let row_noise = |row: usize| quantile(levels.iter().filter_map(|column| column.get(row).copied()), NOISE_QUANTILE);
    let noise = (0..rows).map(row_noise).collect_vec();
    // The median over neighbouring rows leaves a steady tone standing.
    let smooth = |row: usize| {
        let reach = NOISE_ROWS.min(row).min(rows - 1 - row);
        quantile(noise[row - reach..=row + reach].iter().copied(), 0.5)
    };
    let noise = (0..rows).map(smooth).collect_vec();
    levels.iter_mut().flat_map(|column| column.iter_mut().zip(&noise)).for_each(|(level, noise)| *level -= noise);
}

/// The levels that are white and black: the noise, and all but the loudest spots, up to `most_db` over it.
pub(super) fn grey_scale(levels: &[Vec<f32>], most_db: f32) -> [f64; 2] {
    let sample = || levels.iter().flatten().copied().step_by(23);
    let white = quantile(sample(), NOISE_QUANTILE);
    [white, quantile(sample(), 0.999).max(white + LEAST_RANGE_DB).min(white + most_db)].map(f64::from)
}

fn quantile(values: impl Iterator<Item = f32>, share: f64) -> f32 {
    let mut values = values.collect_vec();
    let rank = (share * values.len() as f64) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(rank, f32::total_cmp).1 }
}
