//! Recordings in, results out. Every file is built here.

mod batches;
mod build;
mod exports;
mod formats;
mod reading_back;
mod streams;
mod times;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use odonto::{
    event::Record,
    source::{
        Read,
        recording::{Stream, TimeHints, survey},
    },
};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{odonto, parse_records, stdout_of};

/// A scratch folder, and the program run in it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::with_prefix("odonto").unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn add(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are split at spaces.
    fn odonto(&self, arguments: &str) -> Command {
        let mut command = odonto();
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    fn stdout(&self, arguments: &str) -> String {
        stdout_of(&mut self.odonto(arguments))
    }

    fn detect(&self, arguments: &str) -> Vec<Record> {
        parse_records(&self.stdout(&format!("detect {arguments}")))
    }

    fn info(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("info --json {arguments}"))).unwrap()
    }
}

/// The samples of the one stream at `path`, with NaN in its gaps.
fn play(path: &Path) -> Vec<f32> {
    samples_of(&only_stream(path))
}

fn only_stream(path: &Path) -> Stream {
    let mut survey = survey(&[path.into()], &TimeHints::default()).unwrap();
    assert!(survey.skipped.is_empty() && survey.streams.len() == 1, "{:?}", survey.skipped);
    survey.streams.remove(0)
}

fn samples_of(stream: &Stream) -> Vec<f32> {
    let mut source = stream.open().unwrap();
    let (mut all, mut samples) = (Vec::new(), Vec::new());
    loop {
        match source.read(&mut samples).unwrap() {
            Read::Audio | Read::Idle => all.extend(&samples),
            Read::Gap { frames, .. } => all.resize(all.len() + frames as usize * source.format().channels, f32::NAN),
            Read::End => return all,
        }
    }
}
