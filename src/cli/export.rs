//! `odonto export`.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use itertools::Itertools;

use crate::{
    Error, Result,
    error::Context,
    output::{
        export::{Detection, Format, detections},
        file, records,
    },
};

const CANNOT_WRITE: &str = "cannot write the export";

/// Convert detections for Raven, Audacity, silbido or a spreadsheet
///
/// Revisions are applied, and each train's pieces are joined. Times in Raven, Audacity and silbido files count
/// through all of the audio, laid end to end; with --per-file they count from the start of each recording.
#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines from `detect` or `listen`, a state directory, or - for standard input
    #[arg(value_name = "EVENTS")]
    input: PathBuf,
    /// What to write
    #[arg(short, long, value_enum)]
    format: Format,
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write one file for each recording that has detections, into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "output")]
    per_file: Option<PathBuf>,
    /// Leave out what is marked as interference
    #[arg(long)]
    animals: bool,
    /// Replace output files that exist
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut records = records::read_settled(&args.input)?.peekable();
    // An empty export would look like an empty sea.
    if records.peek().is_none() {
        return Err(Error::Malformed(format!("{} holds no events: did the detection fail?", args.input.display())));
    }
    let all = detections(records);
    let wanted = all.filter_ok(|detection| !args.animals || detection.interference.is_none());
    match &args.per_file {
        Some(folder) => write_per_file(wanted, folder, &args)?,
        None => write_together(wanted, &args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn write_together(mut detections: impl Iterator<Item = Result<Detection>>, args: &Args) -> Result<()> {
    // Input of the wrong kind is refused before any file is made.
    let first = detections.next().transpose()?;
    let with_files = first.as_ref().is_some_and(|first| first.record.file.is_some());
    args.output.iter().try_for_each(|output| file::spare(output, [&*args.input]))?;
    let mut out = BufWriter::new(match &args.output {
        Some(path) => Box::new(file::create(path, args.force)?) as Box<dyn Write>,
        None => Box::new(io::stdout().lock()),
    });
    args.format.write_header(&mut out, with_files).context(CANNOT_WRITE)?;
    for (number, detection) in (1..).zip(first.map(Ok).into_iter().chain(detections)) {
        args.format.write(&mut out, with_files, number, &detection?).context(CANNOT_WRITE)?;
    }
    out.flush().context(CANNOT_WRITE)
}

fn write_per_file(detections: impl Iterator<Item = Result<Detection>>, folder: &Path, args: &Args) -> Result<()> {
    fs::create_dir_all(folder).context(format_args!("cannot create {}", folder.display()))?;
    // Each export's recording, and its detections so far. A long train may bring us back to an earlier one.
    let mut exports: HashMap<PathBuf, (Arc<str>, u64)> = HashMap::new();
    detections.process_results(|detections| {
        for (recording, detections) in &detections.chunk_by(|detection| detection.record.file.clone()) {
            let recording = recording.ok_or_else(|| {
                Error::Unsupported("these detections do not come from recordings: leave out --per-file".into())
            })?;
            let stem = Path::new(&*recording).file_stem().unwrap_or_default().display();
            let path = folder.join(format!("{stem}.{}", args.format.suffix()));
            let (owner, count) = exports.entry(path.clone()).or_insert((recording.clone(), 0));
            if *owner != recording {
                let path = path.display();
                return Err(Error::Unsupported(format!(
                    "{owner} and {recording} would both go to {path}: detect and export each folder separately"
                )));
            }
            let mut out = open_export(&path, *count == 0, args)?;
            for mut detection in detections {
                *count += 1;
                detection.audio_s = detection.record.file_offset_s.unwrap_or(0.0);
                args.format.write(&mut out, true, *count, &detection).context(CANNOT_WRITE)?;
            }
            out.flush().context(CANNOT_WRITE)?;
        }
        Ok(())
    })?
}

fn open_export(path: &Path, is_new: bool, args: &Args) -> Result<BufWriter<File>> {
    if !is_new {
        return File::options().append(true).open(path).map(BufWriter::new).context(CANNOT_WRITE);
    }
    let mut out = BufWriter::new(file::create(path, args.force)?);
    args.format.write_header(&mut out, true).context(CANNOT_WRITE)?;
    Ok(out)
}
