//! `odonto info`.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use crate::{
    Result,
    error::Context,
    event::round,
    output::words::printable,
    source::{
        Read,
        recording::{Recording, TimeHints, recordings},
    },
};

/// Describe recordings: their format, start time and level
#[derive(clap::Args)]
pub struct Args {
    /// WAV, FLAC or AIFF files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one line of JSON for each file
    #[arg(long)]
    json: bool,
    /// Read only the headers, and give no levels
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    times: TimeHints,
}

#[derive(Serialize)]
struct Description {
    file: String,
    encoding: String,
    sample_rate_hz: u32,
    channels: usize,
    frames: u64,
    duration_s: f64,
    start_utc: Option<Timestamp>,
    start_source: Option<String>,
    /// Of the samples as they are, offset included. Null for a channel of zeros.
    #[serde(skip_serializing_if = "Option::is_none")]
    rms_dbfs: Option<Vec<Option<f64>>>,
    notes: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (recordings, skipped) = recordings(&args.paths, &args.times)?;
    skipped.iter().for_each(|error| eprintln!("odonto: {error}"));
    let mut all_read = skipped.is_empty();
    for recording in recordings {
        let mut description = Description::new(&recording);
        if !args.quick {
            all_read &= description.measure(recording)?;
        }
        let text = if args.json { serde_json::json!(description).to_string() } else { description.text() };
        writeln!(io::stdout(), "{text}").context("cannot write the description")?;
    }
    Ok(if all_read { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Description {
    fn new(recording: &Recording) -> Self {
        Self {
            file: recording.path.display().to_string(),
            encoding: recording.encoding.clone(),
            sample_rate_hz: recording.format.rate_hz,
            channels: recording.format.channels,
            frames: recording.frames,
            duration_s: round(recording.format.seconds(recording.frames), 6),
            start_utc: recording.start_utc(),
            start_source: recording.start_rule().map(Into::into),
            rms_dbfs: None,
            notes: recording
                .notes
                .iter()
                .cloned()
                .chain(recording.format.validate().err().map(|e| e.to_string()))
                .collect(),
        }
    }

    /// Adds the levels, and says whether all the audio could be read.
    fn measure(&mut self, recording: Recording) -> Result<bool> {
        let mut source = recording.into_stream().open()?;
        let (mut samples, mut energy, mut unreadable) = (Vec::new(), vec![0.0; self.channels], 0);
        loop {
            match source.read(&mut samples)? {
                Read::Audio | Read::Idle => add_energy(&samples, &mut energy),
                Read::Gap { frames, .. } => unreadable += frames,
                Read::End => break,
            }
        }
        let level = |energy: f64| round(10.0 * (energy / (self.frames - unreadable) as f64).log10(), 2);
        self.rms_dbfs = Some(energy.into_iter().map(|energy| (energy > 0.0).then(|| level(energy))).collect());
        self.notes.extend((unreadable > 0).then(|| format!("{unreadable} sample frames cannot be read")));
        Ok(unreadable == 0)
    }

    fn text(&self) -> String {
        let Self { encoding, sample_rate_hz, channels, frames, duration_s, .. } = self;
        let start = match self.start_utc.zip(self.start_source.as_ref()) {
            Some((utc, source)) => format!("{utc}, from {source}"),
            None => "unknown: give it with --start".into(),
        };
        let level = |level: &Option<f64>| level.map_or("silent".into(), |level| format!("{level:.1}"));
        let mut lines = vec![
            printable(&self.file),
            format!("  format  {encoding}, {channels} × {sample_rate_hz} Hz"),
            format!("  length  {duration_s:.3} s ({frames} sample frames)"),
            format!("  start   {start}"),
        ];
        lines
            .extend(self.rms_dbfs.iter().map(|rms| format!("  level   {} dBFS rms", rms.iter().map(level).join(", "))));
        lines.extend(self.notes.iter().map(|note| format!("  note    {note}")));
        lines.join("\n")
    }
}

fn add_energy(interleaved: &[f32], energy: &mut [f64]) {
    let channels = energy.len();
    for (channel, total) in energy.iter_mut().enumerate() {
        let samples = interleaved.iter().skip(channel).step_by(channels).filter(|sample| sample.is_finite());
        *total += samples.map(|&sample| f64::from(sample).powi(2)).sum::<f64>();
    }
}
