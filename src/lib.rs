//! Listens to hydrophones and reports toothed whales as they call.
//!
//! Start with [`pipeline::Pipeline`]: audio goes in, and [`event::Event`]s come out.
//! Each group of modules below imports only from itself and the groups above it.

pub mod audio;
pub mod error;
pub mod event;
pub mod load;
mod threads;
pub mod timeline;

pub mod dsp;

pub mod click;
pub mod whistle;

pub mod array;

pub mod pipeline;

pub mod eval;

pub mod source;

pub mod output;

pub mod daemon;

pub mod cli;
pub mod config;

pub use error::{Error, Result};
