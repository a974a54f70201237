//! Spectra: the short-time Fourier transform, and arithmetic on its rows that vectorises.

mod log;
mod stft;

pub use log::{decibels, fast_ln, to_decibels};
pub use stft::{Stft, Window, fast_size};
