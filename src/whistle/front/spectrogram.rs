//! Cuts blocks into frames, and combines the channels' power into rows of decibels.

use std::ops::Range;

use multiversion::multiversion;

use crate::{
    audio::{Block, Format},
    dsp::spectral::{PairedStft, Stft, Window, decibels, power, to_decibels},
    whistle::grid::Grid,
};

/// A row this quiet is digital silence.
const SILENT_DB: f32 = -290.0;

/// The mean power of one channel's Gaussian noise lies about this far over its typical level in decibels.
const MEAN_OVER_TYPICAL_DB: f32 = 1.5;

pub struct Spectrogram {
    grid: Grid,
    stft: Stft,
    paired_stft: PairedStft,

    /// Each channel's samples that are still needed.
    held: Vec<Vec<f32>>,
    live: Vec<bool>,
    /// The index of the sample after the last one held.
    end: u64,
    /// The rows made since the last gap.
    rows: Range<u64>,
    channel_power: Vec<f32>,
    row: Vec<f32>,
    /// Turns a typical level in the latest row into a mean level in dBFS.
    to_dbfs: f32,
}

impl Spectrogram {
    pub fn new(grid: Grid, window: Window, format: Format) -> Self {
        let (channels, bins) = (format.channels, grid.bins.len());
        Self {
            held: (0..channels).map(|_| Vec::with_capacity(grid.row_span() + format.block_frames())).collect(),
            live: vec![false; channels],
            end: 0,
            rows: 0..0,
            channel_power: vec![0.0; bins],
            row: vec![0.0; bins],
            to_dbfs: MEAN_OVER_TYPICAL_DB,
            stft: Stft::new(grid.frame_samples, window),
            paired_stft: PairedStft::new(grid.frame_samples, window),
            grid,
        }
    }

    /// The rows made since the last gap.
    pub fn rows(&self) -> Range<u64> {
        self.rows.clone()
    }

    /// The mean level of the whole band, given the typical level at each index into a row.
    pub fn band_dbfs(&self, level_db: impl Fn(usize) -> f32) -> f32 {
        let total: f32 = self.grid.band.clone().map(|index| power(level_db(index))).sum();
        decibels(total / (self.stft.noise_bins() * self.grid.frames_per_row as f32)) + self.to_dbfs
    }

    pub fn push(&mut self, block: &Block) {
        if block.start != self.end {
            self.held.iter_mut().for_each(Vec::clear);
            let first_row = block.start.div_ceil(self.grid.row_samples() as u64);
            self.rows = first_row..first_row;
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
        self.rows.end += 1;
        to_decibels(&mut self.row);
        (heard && self.row.iter().any(|&db| db > SILENT_DB)).then_some(&self.row)
    }

    fn next_start(&self) -> u64 {
        self.rows.end * self.grid.row_samples() as u64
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
                blend(&mut self.row, &self.channel_power, power(-level_db), 1.0 / heard);
            }
        }
        if heard > 0.0 {
            self.to_dbfs = (total_db + MEAN_OVER_TYPICAL_DB) / heard;
        }
        heard > 0.0
    }

    /// Puts a channel's power in `channel_power`, if it is live.
    fn transform(&mut self, channel: usize) -> bool {
        if self.live[channel] {
            let held = &self.held[channel];
            let samples = &held[held.len() - (self.end - self.next_start()) as usize..];
            self.channel_power.fill(0.0);
            let frame = |number: usize| &samples[number * self.grid.hop_samples..];
            let (frames, first_bin) = (self.grid.frames_per_row, self.grid.bins.start);
            for pair in 0..frames / 2 {
                self.paired_stft.add_power([frame(2 * pair), frame(2 * pair + 1)], first_bin, &mut self.channel_power);
            }
            if frames % 2 == 1 {
                self.stft.add_power(frame(frames - 1), first_bin, &mut self.channel_power);
            }
        }
        self.live[channel]
    }
}

/// Tones barely move this mean, since it is taken over decibels.
#[multiversion(targets = "simd")]
fn mean_decibels(powers: &[f32]) -> f32 {
    // Many running sums, because one would have to be added to in order.
    let mut sums = [0.0; 16];
    let (runs, rest) = powers.as_chunks::<16>();
    for run in runs {
        for (sum, &power) in sums.iter_mut().zip(run) {
            *sum += decibels(power);
        }
    }
    (sums.iter().sum::<f32>() + rest.iter().map(|&power| decibels(power)).sum::<f32>()) / powers.len() as f32
}

/// Moves `mean` towards `power * gain` by `share`.
#[multiversion(targets = "simd")]
fn blend(mean: &mut [f32], powers: &[f32], gain: f32, share: f32) {
    for (mean, power) in mean.iter_mut().zip(powers) {
        *mean = (1.0 - share) * *mean + share * gain * power;
    }
}
