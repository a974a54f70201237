//! What every group of tests needs.

use std::process::{Command, Output};

use odonto::{
    audio::Format,
    config::Layers,
    event::{Event, Record},
    pipeline::{Pipeline, Settings},
};

/// The program under test.
pub fn odonto() -> Command {
    Command::new(env!("CARGO_BIN_EXE_odonto"))
}

/// Runs a command that must succeed, and returns its standard output.
pub fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?} gave {status}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Runs a command that must fail without a panic, and returns its standard error.
pub fn error_of(command: &mut Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    assert!(matches!(status.code(), Some(1 | 2)), "{command:?} gave {status}: {message}");
    message
}

pub fn parse_records(json_lines: &str) -> Vec<Record> {
    json_lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The settings that `--preset` and `--set` would give.
pub fn settings(presets: &[&str], assignments: &[&str]) -> Settings {
    let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect();
    Layers { preset: owned(presets), set: owned(assignments), ..Layers::default() }.load().unwrap().detection()
}

/// All that the pipeline finds in some interleaved audio.
pub fn detect(settings: &Settings, format: Format, interleaved: &[f32]) -> Vec<Event> {
    let mut pipeline = Pipeline::new(settings, format).unwrap();
    let findings = pipeline.push(interleaved);
    findings.into_iter().chain(pipeline.finish()).map(|finding| finding.event).collect()
}
