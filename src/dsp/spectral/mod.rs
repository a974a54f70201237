//! Spectra: the short-time Fourier transform, and arithmetic on its rows that vectorises.

mod log;
mod order;
mod stft;

pub use log::{decibels, fast_ln, power, to_decibels};
pub use order::{greater, lesser, median3, median5, median9};
pub use stft::{PairedStft, Stft, Window, fast_size};
