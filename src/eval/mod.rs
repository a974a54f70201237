//! The scene simulator, and the papers' metrics.
