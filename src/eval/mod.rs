//! Measuring the detectors: simulated scenes whose truth is known, and the papers' metrics.

pub mod scene;

pub use scene::{Named, Renderer, Scene, Tonal, Train, Truth};
