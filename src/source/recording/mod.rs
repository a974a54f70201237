//! Recorders' files, joined into streams.
//!
//! [`survey`] reads every file's header ([`Recording`]), dates it, and joins the files that belong on one
//! timeline ([`Stream`]). No file stays open until its stream is played.

mod chunks;
mod clock;
mod counter;
mod file;
mod flac;
mod folder;
mod join;
mod metadata;
mod name;
mod pcm;
mod stream;
mod takes;

use std::path::PathBuf;

use itertools::Itertools;

pub use self::{clock::TimeHints, file::Recording, stream::Stream};
use crate::{Error, Result};

/// The streams in some files and folders, and the files that could not be used.
pub struct Survey {
    /// In order of time, and then those with no time in the order given.
    pub streams: Vec<Stream>,
    pub skipped: Vec<Error>,
}

/// Finds the streams in some files and folders, and logs the files' notes.
pub fn survey(paths: &[PathBuf], hints: &TimeHints) -> Result<Survey> {
    let (recordings, mut skipped) = recordings(paths, hints)?;
    let usable = |recording: &Recording| {
        let path = recording.path.display();
        recording.notes.iter().for_each(|note| tracing::warn!("{path}: {note}"));
        let refusal = recording.format.validate().err();
        skipped.extend(refusal.as_ref().map(|error| Error::OverLimit(format!("{path}: {error}"))));
        refusal.is_none()
    };
    let streams = join::streams(recordings.into_iter().filter(usable));
    Ok(Survey { streams, skipped })
}

/// Every recording in some files and folders, and the errors of those that could not be read.
pub fn recordings(paths: &[PathBuf], hints: &TimeHints) -> Result<(Vec<Recording>, Vec<Error>)> {
    let opened = folder::files(paths).into_iter().map(|path| Recording::open(&path?, hints.utc_offset));
    let (mut recordings, skipped): (Vec<_>, _) = opened.partition_result();
    counter::ignore_counters(&mut recordings);
    hints.apply_start(&mut recordings)?;
    Ok((recordings, skipped))
}

/// For property tests: the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
