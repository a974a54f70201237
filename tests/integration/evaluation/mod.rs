//! The simulator, the metrics and the reports.

mod annotations;
mod plot;
mod scenes;
mod score;
mod simulate;
mod summary;

use std::{fs, path::Path, process::Command};

use odonto::event::Record;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{error_of, odonto, stdout_of};

/// A scratch folder, and odonto run within it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = odonto();
        command.current_dir(self.path()).args(words.split_whitespace());
        command
    }

    fn run(&self, words: &str) -> String {
        stdout_of(&mut self.command(words))
    }

    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, words: &str, cause: &str) {
        let message = error_of(&mut self.command(words));
        assert!(message.contains(cause), "`{words}` said: {message}");
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn write_records(&self, name: &str, records: &[Record]) {
        self.write(
            name,
            records.iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect::<String>(),
        );
    }
}
