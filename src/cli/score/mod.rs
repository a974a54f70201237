//! `odonto score`.

mod report;

use std::{
    collections::HashMap,
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use indicatif::ProgressIterator;
use walkdir::WalkDir;

use self::report::{Report, Score};
use super::{
    playback::{is_json_lines, play, read_sounds},
    values::{band_hz, number_within},
};
use crate::{
    Error, Result,
    config::Layers,
    error::Context,
    eval::{
        Detections,
        annotations::Annotations,
        score::{Ridges, Selection, TrainScore, WhistleScore},
    },
    pipeline::Settings,
    source::recording::{Recording, TimeHints, recordings},
};

/// What follows a recording's stem in the name of its truth, best first.
const TRUTH_SUFFIXES: [&str; 6] = ["truth.jsonl", "truth.csv", "clicks.csv", "ann", "bin", "csv"];
const DETECTION_SUFFIXES: [&str; 4] = ["jsonl", "det", "bin", "csv"];

/// Score detections against an analyst's annotations or a simulated scene's truth
///
/// Whistles get the selection rule and metrics of Roch et al. (2011). Click trains are scored on their links,
/// buzzes, classes and bearings. Truth and detections may be JSON Lines, silbido files (.ann, .bin, .det) or CSV.
#[derive(clap::Args)]
pub struct Args {
    /// Recordings, or folders of them
    #[arg(value_name = "PATH", required_unless_present_all = ["truth", "detections"])]
    paths: Vec<PathBuf>,
    /// The truth, or a folder that has it under the recordings' names [default: beside each recording]
    #[arg(long, value_name = "PATH")]
    truth: Option<PathBuf>,
    /// Score these, and run no detector; a file, or a folder as for --truth
    #[arg(long, value_name = "PATH")]
    detections: Option<PathBuf>,
    /// Move each point of the truth to the strongest bin within 500 Hz, as the paper does
    #[arg(long, requires = "paths")]
    snap: bool,
    /// Shorter whistles are not expected, and shorter detections are not counted
    #[arg(long, value_name = "SECONDS", default_value_t = Selection::default().min_duration_s, value_parser = number_within(0.0..=60.0))]
    min_duration: f64,
    /// A whistle is expected if a third of it has this SNR
    #[arg(long, value_name = "DB", default_value_t = Selection::default().min_snr_db, value_parser = number_within(-100.0..=100.0), allow_negative_numbers = true)]
    min_snr: f64,
    /// The band in which whistles count, in hertz [default: 5000-50000]
    #[arg(long, value_name = "LOW-HIGH", value_parser = band_hz)]
    band: Option<[f64; 2]>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let settings = args.layers.load()?.detection();
    let (mut report, mut skipped) = (Report::default(), Vec::new());
    if let (Some(truth), Some(detections), []) = (&args.truth, &args.detections, &args.paths[..]) {
        report.add(truth, args.score(&read_sounds(truth, None)?, &read_sounds(detections, None)?.sounds));
    } else {
        skipped = score_recordings(&args, &settings, &mut report)?;
    }
    skipped.iter().for_each(|error| eprintln!("odonto: {error}"));
    if !report.is_empty() {
        let text = if args.json { report.to_json() } else { report.to_tables() };
        writeln!(io::stdout(), "{text}").context("cannot write the score")?;
    }
    Ok(if skipped.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns why some could not be scored.
fn score_recordings(args: &Args, settings: &Settings, report: &mut Report) -> Result<Vec<Error>> {
    let (recordings, mut skipped) = recordings(&args.paths, &TimeHints::default())?;
    // Only `detect`'s output says which recording each sound is in.
    let mut per_recording = args.truth.iter().chain(args.detections.iter().filter(|path| !is_json_lines(path)));
    if let Some(file) = per_recording.find(|path| !path.is_dir() && recordings.len() > 1) {
        let file = file.display();
        return Err(Error::Unsupported(format!("{file} serves one recording: for several, name a folder")));
    }
    let truths = Shelf::new(args.truth.as_deref(), &TRUTH_SUFFIXES);
    let detections = args.detections.as_deref().map(|path| Shelf::new(Some(path), &DETECTION_SUFFIXES));
    for recording in recordings.into_iter().progress() {
        let path = recording.path.clone();
        let score = truths.read(&path).and_then(|truth| {
            let given = detections.as_ref().map(|shelf| shelf.read(&path)).transpose()?;
            args.score_recording(recording, truth, given.map(|given| given.sounds), settings)
        });
        match score {
            Ok(score) => report.add(&path, score),
            Err(error) => skipped.push(error),
        }
    }
    Ok(skipped)
}

impl Args {
    fn score_recording(
        &self,
        recording: Recording,
        mut truth: Annotations,
        given: Option<Detections>,
        settings: &Settings,
    ) -> Result<Score> {
        let path = recording.path.clone();
        recording.format.validate()?;
        let mut ridges = Ridges::new(recording.format, truth.sounds.whistles, self.snap);
        let settings = given.is_none().then_some(settings);
        let hear = |start, samples: &[f32]| ridges.hear(start, samples);
        let found = play(&recording.into_stream(), settings, hear)?.collect::<Result<_>>()?;
        truth.sounds.whistles = ridges.finish();
        let outside = truth.sounds.whistles.iter().filter(|whistle| whistle.time_s.is_empty()).count();
        if outside > 0 {
            tracing::warn!("{}: left out {outside} true whistles that span no frame of its audio", path.display());
        }
        Ok(self.score(&truth, &given.unwrap_or(found)))
    }

    /// A truth that has only whistles, or only clicks, says nothing about the other kind.
    fn score(&self, truth: &Annotations, found: &Detections) -> Score {
        let band_hz = self.band.unwrap_or(Selection::default().band_hz);
        let selection = Selection { min_duration_s: self.min_duration, min_snr_db: self.min_snr, band_hz };
        let (has_whistles, has_trains) = (!truth.sounds.whistles.is_empty(), !truth.sounds.trains.is_empty());
        Score {
            whistles: (has_whistles || !has_trains).then(|| WhistleScore::new(truth, &found.whistles, &selection)),
            trains: (has_trains || !has_whistles).then(|| TrainScore::new(&truth.sounds, found)),
        }
    }
}

/// Where the files that go with recordings are kept.
struct Shelf<'a> {
    /// A file or a folder. `None` means beside each recording.
    place: Option<&'a Path>,
    suffixes: &'a [&'a str],
    /// All the files under the folder, by their names in lower case.
    files: HashMap<OsString, Vec<PathBuf>>,
}

impl<'a> Shelf<'a> {
    fn new(place: Option<&'a Path>, suffixes: &'a [&'a str]) -> Self {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for entry in place.into_iter().flat_map(|place| WalkDir::new(place).follow_links(true)).flatten() {
            files.entry(entry.file_name().to_ascii_lowercase()).or_default().push(entry.into_path());
        }
        Self { place, suffixes, files }
    }

    fn read(&self, recording: &Path) -> Result<Annotations> {
        let mut names = self.suffixes.iter().map(|suffix| recording.with_extension(suffix));
        let found = match self.place {
            Some(file) if !file.is_dir() => Some(vec![file.into()]),
            Some(_) => names.find_map(|path| self.files.get(&path.file_name()?.to_ascii_lowercase()).cloned()),
            None => {
                let spellings = self.suffixes.iter().flat_map(|suffix| [suffix.to_string(), suffix.to_uppercase()]);
                spellings
                    .map(|suffix| recording.with_extension(suffix))
                    .find(|path| path.exists())
                    .map(|path| vec![path])
            }
        };
        let problem = match found.as_deref() {
            Some([path]) => return read_sounds(path, Some(recording)),
            Some([one, other, ..]) => format!("both {} and {} fit it: keep one", one.display(), other.display()),
            _ => format!("found no file of the same name that ends in .{}", self.suffixes.join(", .")),
        };
        Err(Error::Unsupported(format!("cannot score {}: {problem}", recording.display())))
    }
}
