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
