//! Signal processing that knows nothing of whales.

pub mod delay;
pub mod filter;
pub mod spectral;
