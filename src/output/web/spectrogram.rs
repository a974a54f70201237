//! Turns blocks into the strips of spectrogram, and the meter readings, that the page draws.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

use crate::{
    audio::{Block, Channel, Format, History},
    dsp::spectral::{Stft, Window, decibels, fast_size},
    event::round,
};

const FRAME_S: f64 = 0.008;
/// Frames overlap by half, so that no click falls between two. Four make a column of 16 ms.
const FRAMES_PER_COLUMN: u64 = 4;
/// At higher rates, neighbouring bins share a row.
const MOST_ROWS: usize = 800;
/// A byte of a column counts decibels up from this level.
const FLOOR_DBFS: f32 = -200.0;

/// What one block adds to the display.
#[derive(Serialize)]
pub(super) struct Strip {
    /// The end of the block.
    pub end_s: f64,
    /// Each input channel's peak in the block, without its DC offset. Null if it is constant.
    peak_dbfs: Vec<Option<f64>>,
    /// The input channel that the columns show.
    channel: usize,
    /// Column `n` starts at `n * column_s`.
    first_column: u64,
    column_s: f64,
    rows: usize,
    row_hz: f64,
    /// Whole columns, each from 0 Hz up, in base64.
    levels: String,
}

pub(super) struct Spectrogram {
    format: Format,
    stft: Stft,
    history: History,
    frame: Vec<f32>,
    next_column: u64,
    channel: usize,
}

impl Spectrogram {
    pub fn new(rate_hz: u32) -> Self {
        let size = fast_size(FRAME_S * f64::from(rate_hz));
        Self {
            format: Format { rate_hz, channels: 1 },
            stft: Stft::new(size, Window::Hann),
            history: History::new(FRAMES_PER_COLUMN * size as u64),
            frame: vec![0.0; size],
            next_column: 0,
            channel: 0,
        }
    }

    /// Shows this input channel from now on, if there is one.
    pub fn prefer(&mut self, channel: Option<usize>) {
        self.channel = channel.unwrap_or(self.channel);
    }

    pub fn strip(&mut self, block: &Block) -> Strip {
        let channel = self.channel.min(block.channels.len() - 1);
        self.history.push(&block.select(&[channel]));
        let (held, column_frames) = (self.history.span(), FRAMES_PER_COLUMN * self.hop());
        let first_column = self.next_column.max(held.start.div_ceil(column_frames));
        self.next_column = first_column.max(held.end.saturating_sub(self.hop()) / column_frames);

        let bins_per_row = self.stft.bins().div_ceil(MOST_ROWS);
        let mut levels = Vec::new();
        for column in first_column..self.next_column {
            let power = self.mean_power(column * column_frames);
            let loudest = power.chunks_exact(bins_per_row).map(|row| row.iter().copied().fold(0.0, f32::max));
            levels.extend(loudest.map(|power| (decibels(power) - FLOOR_DBFS + 0.5) as u8));
        }
        Strip {
            end_s: self.format.seconds(block.end()),
            peak_dbfs: block.channels.iter().map(peak_dbfs).collect(),
            channel,
            first_column,
            column_s: self.format.seconds(column_frames),
            rows: self.stft.bins() / bins_per_row,
            row_hz: bins_per_row as f64 / self.format.seconds(self.frame.len() as u64),
            levels: BASE64_STANDARD.encode(levels),
        }
    }

    fn hop(&self) -> u64 {
        self.frame.len() as u64 / 2
    }

    fn mean_power(&mut self, start: u64) -> Vec<f32> {
        let mut power = vec![0.0; self.stft.bins()];
        for frame in 0..FRAMES_PER_COLUMN {
            self.history.read(0, (start + frame * self.hop()) as i64, &mut self.frame);
            self.stft.add_power(&self.frame, 0, &mut power);
        }
        power.iter_mut().for_each(|power| *power /= FRAMES_PER_COLUMN as f32);
        power
    }
}

fn peak_dbfs(channel: &Channel) -> Option<f64> {
    let swing = (channel.level.max - channel.level.min) / 2.0;
    let peak = if channel.level.clipped > 0 { swing.max(1.0) } else { swing };
    channel.is_live().then(|| round(decibels(peak * peak), 1))
}
