//! Spectrograms.
