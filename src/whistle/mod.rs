//! Whistles: spectral peaks, linked into contours (Roch et al. 2011).
//!
//! The [`FrontEnd`] turns audio into [`Peaks`] with one of two pickers. The [`Tracker`] links them with one of
//! three methods, and then marks harmonics and interference. `docs/whistles.md` describes each step.

mod front;
mod grid;
mod link;
mod report;
mod settings;

use std::ops::Range;

pub use self::{
    front::FrontEnd,
    link::{MAX_PIECE_S, Tracker},
    settings::{Linker, Picker, Settings},
};

/// A local maximum in one row of the spectrogram.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Peak {
    row: u64,
    /// Frequency, in bins from 0 Hz.
    bin: f32,
    snr_db: f32,
    /// Of the ridge that it lies on, in bins a row. The threshold picker leaves it at zero.
    slope: f32,
    /// The mean height of the bins beside it. The threshold picker leaves it at zero.
    flank_db: f32,
    /// Whether it seems to be part of a burst pulse. The threshold picker leaves it unset.
    in_comb: bool,
}

/// Negative if `to` is the earlier.
fn rows_between(from: u64, to: u64) -> f32 {
    to.wrapping_sub(from).cast_signed() as f32
}

impl Peak {
    /// Negative if `other` is the later.
    fn rows_after(&self, other: &Self) -> f32 {
        rows_between(other.row, self.row)
    }

    /// The frequency in `row`, on the straight line from this peak to a later one.
    fn bin_towards(&self, later: &Self, row: u64) -> f32 {
        self.bin + (later.bin - self.bin) * (row - self.row) as f32 / later.rows_after(self)
    }
}

/// The peaks of the frames that one block completed.
#[derive(Debug, Default)]
pub struct Peaks {
    /// The noise level in the band.
    pub noise_dbfs: Option<f32>,
    /// The rows that were searched, with or without peaks.
    rows: Range<u64>,
    /// In order of row, and then of frequency.
    found: Vec<Peak>,
}
