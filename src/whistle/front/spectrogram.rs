//! Cuts blocks into frames, and combines the channels' power into rows of decibels.

use std::ops::Range;

use multiversion::multiversion;

use crate::{
    audio::Block,
    dsp::spectral::{Stft, Window, decibels, to_decibels},
    whistle::grid::Grid,
};

/// Bins kept on either side of the band, so that a peak at its edge has surroundings.
const MARGIN_BINS: usize = 8;
/// A row this quiet is digital silence.
const SILENT_DB: f32 = -290.0;

pub struct Spectrogram {
    grid: Grid,
    stft: Stft,
    bins: Range<usize>,
    /// Each channel's samples that are still needed.
    held: Vec<Vec<f32>>,
    live: Vec<bool>,
    /// The index of the sample after the last one held.
    end: u64,
    next_row: u64,
    channel_power: Vec<f32>,
    row: Vec<f32>,
    /// What levelling the channels took away from the latest row.
    levelled_db: f32,
}

impl Spectrogram {
    pub fn new(grid: &Grid, window: Window, channels: usize, block_samples: usize) -> Self {
        let stft = Stft::new(grid.frame_samples, window);
        let bins = grid.band.start.saturating_sub(MARGIN_BINS)..(grid.band.end + MARGIN_BINS).min(stft.bins());
        Self {
            held: (0..channels).map(|_| Vec::with_capacity(grid.row_span() + block_samples)).collect(),
            live: vec![false; channels],
            end: 0,
            next_row: 0,
            channel_power: vec![0.0; bins.len()],
            row: vec![0.0; bins.len()],
            levelled_db: 0.0,
            grid: grid.clone(),
            stft,
            bins,
        }
    }

    /// The bins that a row holds.
    pub fn bins(&self) -> Range<usize> {
        self.bins.clone()
    }

    /// The number of the row that [`advance`](Self::advance) will make next.
    pub fn next_row(&self) -> u64 {
        self.next_row
    }

    /// The level of the band, given that of each bin in a row.
    pub fn band_dbfs(&self, row_db: impl Iterator<Item = f32>) -> f32 {
        let band = row_db.skip(self.grid.band.start - self.bins.start).take(self.grid.band.len());
        let power: f32 = band.map(|db| (db * (std::f32::consts::LN_10 / 10.0)).exp()).sum();
        decibels(power / (self.stft.noise_bins() * self.grid.frames_per_row as f32)) + self.levelled_db
    }

    pub fn push(&mut self, block: &Block) {
        if block.start != self.end {
            self.held.iter_mut().for_each(Vec::clear);
            self.next_row = block.start.div_ceil(self.grid.row_samples() as u64);
        }
        let needed = block.start.saturating_sub(self.next_start()) as usize;
        for ((held, live), channel) in self.held.iter_mut().zip(&mut self.live).zip(&block.channels) {
            held.drain(..held.len() - needed);
            held.extend_from_slice(&channel.samples);
            *live = channel.is_live();
        }
        self.end = block.end();
    }

    pub fn has_row(&self) -> bool {
        self.next_start() + self.grid.row_span() as u64 <= self.end
    }

    /// Makes the next row, which must be [there](Self::has_row). `None` if no channel hears anything.
    pub fn advance(&mut self) -> Option<&[f32]> {
        let heard = if self.held.len() == 1 { self.take_mono() } else { self.combine_channels() };
        self.next_row += 1;
        to_decibels(&mut self.row);
        (heard && self.row.iter().any(|&db| db > SILENT_DB)).then_some(&self.row)
    }

    fn next_start(&self) -> u64 {
        self.next_row * self.grid.row_samples() as u64
    }

    fn take_mono(&mut self) -> bool {
        let heard = self.transform(0);
        std::mem::swap(&mut self.row, &mut self.channel_power);
        heard
    }

    /// Brings each channel to one level before averaging, so that a noisy one cannot drown the others,
    /// and the row's level stays put when one dies or rejoins.
    fn combine_channels(&mut self) -> bool {
        self.row.fill(0.0);
        let (mut heard, mut total_db) = (0.0, 0.0);
        for channel in 0..self.held.len() {
            let level_db = self.transform(channel).then(|| mean_decibels(&self.channel_power));
            if let Some(level_db) = level_db.filter(|&db| db > SILENT_DB) {
                heard += 1.0;
                total_db += level_db;
                blend(&mut self.row, &self.channel_power, 10_f32.powf(-level_db / 10.0), 1.0 / heard);
            }
        }
        if heard > 0.0 {
            self.levelled_db = total_db / heard;
        }
        heard > 0.0
    }

    /// Puts a channel's power in `channel_power`, if it is live.
    fn transform(&mut self, channel: usize) -> bool {
        if self.live[channel] {
            let held = &self.held[channel];
            let samples = &held[held.len() - (self.end - self.next_start()) as usize..];
            self.channel_power.fill(0.0);
            for frame in 0..self.grid.frames_per_row {
                let frame = &samples[frame * self.grid.hop_samples..];
                self.stft.add_power(frame, self.bins.start, &mut self.channel_power);
            }
        }
        self.live[channel]
    }
}

/// Tones barely move this mean, since it is taken over decibels.
#[multiversion(targets = "simd")]
fn mean_decibels(powers: &[f32]) -> f32 {
    // Whole numbers can be summed in any order, so the loop vectorises.
    const STEPS_PER_DB: f32 = 64.0;
    let steps: i32 = powers.iter().map(|&power| (decibels(power) * STEPS_PER_DB) as i32).sum();
    steps as f32 / STEPS_PER_DB / powers.len() as f32
}

/// Moves `mean` towards `power * gain` by `share`.
#[multiversion(targets = "simd")]
fn blend(mean: &mut [f32], powers: &[f32], gain: f32, share: f32) {
    for (mean, power) in mean.iter_mut().zip(powers) {
        *mean = (1.0 - share) * *mean + share * gain * power;
    }
}
