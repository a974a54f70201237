//! `odonto detect`.

mod order;
mod resume;

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, IsTerminal, Write},
    num::NonZeroUsize,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    process::ExitCode,
    thread,
};

use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};
use itertools::Itertools;

use self::order::InOrder;
use super::analysis::{self, Analysis};
use crate::{
    Error, Result,
    config::Layers,
    error::Context,
    event::Record,
    output::{file, table},
    pipeline::{Pipeline, Settings},
    source::recording::{Stream, Survey, TimeHints, survey},
};

/// Run the detectors on recordings, at full speed
///
/// Prints a table on a terminal, and JSON Lines otherwise. One recorder's files are analysed as one stream, in
/// order of time. What cannot be read is named and skipped, and the exit status is then 1.
#[derive(clap::Args)]
pub struct Args {
    /// WAV, FLAC or AIFF files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON Lines, even on a terminal
    #[arg(long)]
    json: bool,
    /// Write JSON Lines to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    /// Keep the streams that the output file has in full, and do the rest
    #[arg(long, requires = "output", conflicts_with = "force")]
    resume: bool,
    /// Report single clicks too
    #[arg(long)]
    clicks: bool,
    /// How many cores to use. Results do not depend on it [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    layers: Layers,
    #[command(flatten)]
    times: TimeHints,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = args.layers.load()?;
    let settings = Settings { single_clicks: args.clicks, ..config.detection() };
    let Survey { mut streams, mut skipped } = survey(&args.paths, &args.times)?;
    skipped.extend(remove_unsuited(&mut streams, &settings));
    skipped.iter().for_each(|error| eprintln!("odonto: {error}"));
    if streams.is_empty() {
        return Ok(ExitCode::FAILURE);
    }

    args.output.iter().try_for_each(|output| file::spare(output, streams.iter().flat_map(Stream::paths)))?;
    let config = config.to_json();
    let runs = name_runs(&streams, (env!("CARGO_PKG_VERSION"), config.to_string(), args.clicks));
    let (mut out, kept): (Box<dyn Write + Send>, _) = match &args.output {
        Some(path) if args.resume => resume::open(path, &runs).map(|(file, kept)| (Box::new(file) as _, kept))?,
        Some(path) => (Box::new(file::create(path, args.force)?), resume::Kept::default()),
        None => (Box::new(io::stdout()), resume::Kept::default()),
    };
    let on_screen = args.output.is_none() && io::stdout().is_terminal();
    let as_table = on_screen && !args.json;
    if as_table {
        writeln!(out, "{}", table::header()).context(order::CANNOT_WRITE)?;
    }

    let (streams, runs) = (&streams[kept.runs..], &runs[kept.runs..]);
    let progress = progress_bar(streams.iter().map(Stream::audio_s).sum());
    let batch = Batch { streams, runs, settings, config, as_table, progress: progress.clone() };
    let cores = args.jobs.map_or_else(analysis::cores, NonZeroUsize::get);
    let outcome = batch.run(if on_screen { Box::new(AboveBar(progress.clone())) } else { out }, cores);
    progress.finish_and_clear();

    let all_read = outcome? && !kept.has_unreadable_audio && skipped.is_empty();
    if !all_read {
        eprintln!("odonto: finished, but not all of the audio could be analysed");
    }
    Ok(if all_read { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Takes out the streams that the settings do not fit, as an array's do not fit a mono file.
fn remove_unsuited(streams: &mut Vec<Stream>, settings: &Settings) -> Vec<Error> {
    let (mut refusals, mut errors) = (HashMap::new(), Vec::new());
    streams.retain(|stream| {
        let format = stream.format;
        let refusal =
            refusals.entry((format.rate_hz, format.channels)).or_insert_with(|| Pipeline::new(settings, format).err());
        errors.extend(refusal.iter().map(|error| Error::Unsupported(format!("{}: {error}", stream.name()))));
        refusal.is_none()
    });
    errors
}

/// A run's id follows from its files and the method, so output repeats, and `--resume` knows its own.
fn name_runs(streams: &[Stream], method: impl Hash) -> Vec<String> {
    let mut hasher = DefaultHasher::new();
    method.hash(&mut hasher);
    let name = |stream: &Stream| {
        let mut hasher = hasher.clone();
        stream.hash(&mut hasher);
        format!("rec-{:016x}", hasher.finish())
    };
    streams.iter().map(name).collect()
}

struct Batch<'a> {
    streams: &'a [Stream],
    runs: &'a [String],
    settings: Settings,
    config: serde_json::Value,
    as_table: bool,
    progress: ProgressBar,
}

impl Batch<'_> {
    /// Returns whether all the audio could be read.
    fn run(&self, out: Box<dyn Write + Send>, cores: usize) -> Result<bool> {
        let workers = cores.min(self.streams.len());
        let output = InOrder::new(out, self.streams.len(), workers);
        let all_samples: f64 = self.streams.iter().map(samples).sum();
        let work = || {
            let mut all_read = true;
            while let Some(number) = output.claim() {
                // A stream's stages spread over its share of the cores.
                let threads = (cores as f64 * samples(&self.streams[number]) / all_samples).round() as usize;
                let outcome = catch_unwind(AssertUnwindSafe(|| self.analyse(number, threads, &output)));
                match outcome.unwrap_or_else(|_| Err(analysis::crashed(&self.streams[number]))) {
                    Ok(read) => all_read &= read,
                    Err(error) => output.abandon(error),
                }
            }
            all_read
        };
        let verdicts: Vec<_> = thread::scope(|scope| {
            let others =
                (1..workers).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect_vec();
            [work()].into_iter().chain(others.into_iter().map(|other| other.join().unwrap_or(false))).collect()
        });
        output.outcome().map(|()| !verdicts.contains(&false))
    }

    fn analyse(&self, number: usize, threads: usize, output: &InOrder) -> Result<bool> {
        let stream = &self.streams[number];
        let mut analysis = Analysis::new(stream, stream.open()?, &self.runs[number], &self.settings, threads)?;
        output.write(number, &self.render(&[analysis.start(&self.settings, self.config.clone())])?)?;
        while let Some(step) = analysis.step()? {
            output.write(number, &self.render(&step.records)?)?;
            self.progress.inc(milliseconds(step.audio_s));
        }
        output.finish(number)?;
        Ok(analysis.all_read())
    }

    fn render(&self, records: &[Record]) -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        for record in records {
            if !self.as_table {
                serde_json::to_writer(&mut lines, record).context(order::CANNOT_WRITE)?;
            } else if let Some(row) = table::row(record) {
                lines.extend(row.as_bytes());
            } else {
                continue;
            }
            lines.push(b'\n');
        }
        Ok(lines)
    }
}

fn samples(stream: &Stream) -> f64 {
    stream.audio_s() * f64::from(stream.format.rate_hz) * stream.format.channels as f64
}

fn milliseconds(seconds: f64) -> u64 {
    (seconds * 1e3).round() as u64
}

/// Shows only if standard error is a terminal.
fn progress_bar(audio_s: f64) -> ProgressBar {
    let pace = |state: &ProgressState, text: &mut dyn std::fmt::Write| {
        let _ = write!(text, "{:.0}× real time, {:#} left", state.per_sec() / 1e3, HumanDuration(state.eta()));
    };
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {pace:32}").expect("a valid template");
    ProgressBar::new(milliseconds(audio_s)).with_style(style.with_key("pace", pace))
}

/// Standard output, on the terminal that also shows the bar.
struct AboveBar(ProgressBar);

impl Write for AboveBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
