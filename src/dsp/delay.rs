//! Delay estimation.
