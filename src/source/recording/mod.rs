//! Recorders' files, joined into streams.

use std::path::PathBuf;

use super::Source;
use crate::{Error, Result, audio::Format, timeline::Timeline};

/// What the user knows of the recordings' times.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct TimeHints {}

/// The streams in some files and folders, and the files that could not be used.
pub struct Survey {
    pub streams: Vec<Stream>,
    pub skipped: Vec<Error>,
}

pub fn survey(_paths: &[PathBuf], _hints: &TimeHints) -> Result<Survey> {
    Err(Error::Unsupported("not built yet".into()))
}

/// Files of one recorder and format, on one timeline.
pub struct Stream {
    pub format: Format,
}

impl Stream {
    /// Names it for the `start` event.
    pub fn name(&self) -> String {
        String::new()
    }
    /// Its times and files, under the given run.
    pub fn timeline(&self, run: &str) -> Timeline {
        Timeline::new(run)
    }
    pub fn open(&self) -> Result<Box<dyn Source>> {
        Err(Error::Unsupported("not built yet".into()))
    }
}
