//! Audio as the stages see it: short planar blocks on a sample-index clock.

mod blocker;
mod history;

use std::{ops::RangeInclusive, sync::Arc};

pub use blocker::Blocker;
pub use history::History;

use crate::{Error, Result};

pub const RATES_HZ: RangeInclusive<u32> = 8_000..=1_000_000;
pub const CHANNELS: RangeInclusive<usize> = 1..=32;

/// No block is longer than this.
pub const BLOCK_MS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub rate_hz: u32,
    pub channels: usize,
}

impl Format {
    pub fn seconds(self, frames: u64) -> f64 {
        frames as f64 / f64::from(self.rate_hz)
    }

    /// The nearest whole number of sample frames.
    pub fn frames(self, seconds: f64) -> u64 {
        (seconds * f64::from(self.rate_hz)).round() as u64
    }

    /// The length of every block but the last before a gap or the end.
    pub fn block_frames(self) -> usize {
        self.rate_hz as usize * BLOCK_MS / 1000
    }

    pub fn validate(self) -> Result<()> {
        if RATES_HZ.contains(&self.rate_hz) && CHANNELS.contains(&self.channels) {
            return Ok(());
        }
        Err(Error::OverLimit(format!(
            "cannot analyse {} channels at {} Hz: use {} to {} channels at {} to {} Hz",
            self.channels,
            self.rate_hz,
            CHANNELS.start(),
            CHANNELS.end(),
            RATES_HZ.start(),
            RATES_HZ.end(),
        )))
    }
}

/// One channel's part of a block. Samples are finite, and full scale is ±1.
#[derive(Clone, Debug)]
pub struct Channel {
    pub samples: Arc<[f32]>,
    pub level: Level,
}

impl Channel {
    /// A hydrophone that works is never constant, even for one block.
    pub fn is_live(&self) -> bool {
        self.level.max > self.level.min
    }
}

/// What a meter needs to know about one channel of one block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Level {
    pub min: f32,
    pub max: f32,
    /// Mean square about the block's mean, so that a DC offset does not count.
    pub power: f32,
    /// Samples at or past full scale.
    pub clipped: u32,
    /// Samples that were NaN, infinite or absurdly large, and were replaced by zero.
    pub invalid: u32,
}

/// Consecutive samples of every channel. Clones share the samples.
#[derive(Clone, Debug)]
pub struct Block {
    /// Index of the first sample, counted from the start of the run, gaps included.
    pub start: u64,
    pub channels: Vec<Channel>,
}

impl Block {
    pub fn frames(&self) -> usize {
        self.channels[0].samples.len()
    }

    /// Index of the sample after the last.
    pub fn end(&self) -> u64 {
        self.start + self.frames() as u64
    }

    /// The same stretch of time, with only these channels, in this order.
    pub fn select(&self, channels: &[usize]) -> Self {
        Self { start: self.start, channels: channels.iter().map(|&c| self.channels[c].clone()).collect() }
    }
}
