//! `odonto simulate`.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    iter,
    path::{Path, PathBuf},
    process::ExitCode,
};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::values::number_within;
use crate::{
    Error, Result,
    audio::Format,
    error::{Context, require_within},
    eval::{Named, Scene, Train},
    event::{Class, End, Event, Record},
    output::file,
    source::pipe::SampleFormat,
};

const DEFAULT_S: f64 = 60.0;
/// A year.
const LONGEST_S: f64 = 31_622_400.0;

/// Render a simulated scene, with its truth for `odonto score`
///
/// The same options and seed always give the same samples.
#[derive(clap::Args)]
pub struct Args {
    /// What is heard
    #[arg(value_enum, default_value_t = Named::Encounter)]
    scene: Named,
    /// The WAV file to write, or - for raw PCM on standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Where the truth goes, as JSON Lines [default: beside the WAV file, as NAME.truth.jsonl]
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// How long it lasts [default: 60, or endless for raw PCM with no --truth]
    #[arg(short, long, value_name = "SECONDS", value_parser = number_within(0.001..=LONGEST_S))]
    duration: Option<f64>,
    /// Samples a second
    #[arg(long, value_name = "HZ", default_value_t = 192_000)]
    rate: u32,
    /// Hydrophones on a line, channel 0 foremost
    #[arg(long, value_name = "N", default_value_t = 2)]
    channels: usize,
    /// The distance between neighbouring hydrophones
    #[arg(long, value_name = "METRES", default_value_t = 0.5, value_parser = number_within(0.0..=100.0))]
    spacing: f64,
    /// How samples are stored [default: s16le, or f32le for invalid-samples]
    #[arg(long, value_enum, value_name = "FORMAT")]
    sample_format: Option<SampleFormat>,
    /// Picks one of the scene's variations
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Add an animal, such as class=beaked_whale,duration_s=5,buzz_s=2,missed=0.1; may be repeated
    ///
    /// The keys are class, start_s, duration_s, interval_s, buzz_s, jitter, missed, snr_db, bearing_deg and echo_s.
    #[arg(long, value_name = "KEY=VALUE,...", value_parser = parse_train)]
    train: Vec<Train>,
    /// Add this many snaps of shrimp a second
    #[arg(long, value_name = "N", value_parser = number_within(0.001..=100_000.0))]
    shrimp: Option<f64>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let format = Format { rate_hz: args.rate, channels: args.channels };
    format.validate()?;
    let wav = Some(&args.output).filter(|&path| path != Path::new("-"));
    let truth = args.truth.clone().or_else(|| Some(wav?.with_extension("truth.jsonl")));
    if wav.is_some_and(|path| path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("wav"))) {
        return Err(Error::Unsupported("only WAV is written: give a name that ends in .wav, or - for raw PCM".into()));
    }
    if truth.as_ref() == Some(&args.output) {
        return Err(Error::Unsupported("the audio and its truth cannot share a place: change --truth".into()));
    }
    let duration_s = args.duration.unwrap_or(if truth.is_some() { DEFAULT_S } else { f64::INFINITY });
    args.train.iter().try_for_each(|train| require_audible(train, format, duration_s))?;
    let shrimp = args.shrimp.map(|per_s| Train::shrimp(0.0, duration_s, per_s));
    let scene = args.scene.scene(format, duration_s).seed(args.seed).spacing(args.spacing);
    let scene = scene.with_all(args.train).with_all(shrimp);
    let usual = if args.scene == Named::InvalidSamples { SampleFormat::F32le } else { SampleFormat::S16le };
    let encoding = args.sample_format.unwrap_or(usual);

    let header = wav.map(|_| wav_header(&scene, encoding)).transpose()?.unwrap_or_default();
    if wav.is_none() && io::stdout().is_terminal() {
        return Err(Error::Unsupported("raw PCM is not for a terminal: pipe it on, or name a WAV file".into()));
    }
    if let Some(path) = truth.as_deref() {
        // Neither file is made unless both can be.
        wav.map_or(Ok(()), |wav| file::check(wav, args.force))?;
        let out = BufWriter::new(file::create(path, args.force)?);
        write_truth(&scene, out).context(format_args!("cannot write {}", path.display()))?;
    }
    let mut out: Box<dyn Write> = match wav {
        Some(path) => Box::new(file::create(path, args.force)?),
        None => Box::new(io::stdout().lock()),
    };
    out.write_all(&header).and_then(|()| write_pcm(&scene, encoding, out)).context("cannot write the audio")?;
    Ok(ExitCode::SUCCESS)
}

fn require_audible(train: &Train, format: Format, duration_s: f64) -> Result<()> {
    let alone = Scene::new(format, duration_s.min(LONGEST_S)).with(train.clone());
    let fault = "a --train would not be heard: start it within --duration, or raise --rate (300000 for narrowband_hf)";
    alone.truth_events().next().map(drop).ok_or_else(|| Error::Unsupported(fault.into()))
}

fn write_truth(scene: &Scene, mut out: impl Write) -> io::Result<()> {
    let end = Event::End(End { time_s: scene.duration_s(), ..End::default() });
    for event in scene.truth_events().chain(iter::once(end)) {
        serde_json::to_writer(&mut out, &Record::new("truth".into(), event))?;
        writeln!(out)?;
    }
    out.flush()
}

/// The length is known beforehand, so the file is written in one pass and may be a pipe.
fn wav_header(scene: &Scene, encoding: SampleFormat) -> Result<Vec<u8>> {
    let (format, is_float) = (scene.format(), encoding == SampleFormat::F32le);
    let spec = hound::WavSpec {
        channels: format.channels as u16,
        sample_rate: format.rate_hz,
        bits_per_sample: 8 * encoding.bytes() as u16,
        sample_format: if is_float { hound::SampleFormat::Float } else { hound::SampleFormat::Int },
    };
    let mut header = spec.into_header_for_infinite_file();
    let data_bytes = format.frames(scene.duration_s()) * (format.channels * encoding.bytes()) as u64;
    for size_at in [4, header.len() - 4] {
        let size = u32::try_from(data_bytes + (header.len() - size_at - 4) as u64).map_err(|_| {
            Error::OverLimit("a WAV file holds 4 GB at most: shorten the scene, or pipe it with --output -".into())
        })?;
        header[size_at..][..4].copy_from_slice(&size.to_le_bytes());
    }
    Ok(header)
}

fn write_pcm(scene: &Scene, encoding: SampleFormat, mut out: impl Write) -> io::Result<()> {
    let (mut stream, mut samples, mut bytes) = (scene.stream(), Vec::new(), Vec::new());
    while stream.read(scene.format().block_frames(), &mut samples) > 0 {
        bytes.resize(samples.len() * encoding.bytes(), 0);
        match encoding {
            SampleFormat::S16le => encode::<2>(&samples, &mut bytes, integer::<2>),
            SampleFormat::S24le => encode::<3>(&samples, &mut bytes, integer::<3>),
            SampleFormat::S32le => encode::<4>(&samples, &mut bytes, integer::<4>),
            SampleFormat::F32le => encode::<4>(&samples, &mut bytes, f32::to_le_bytes),
        }
        out.write_all(&bytes)?;
    }
    out.flush()
}

fn encode<const N: usize>(samples: &[f32], bytes: &mut [u8], code: impl Fn(f32) -> [u8; N]) {
    bytes.as_chunks_mut().0.iter_mut().zip(samples).for_each(|(bytes, &sample)| *bytes = code(sample));
}

/// The nearest integer of `N` bytes.
fn integer<const N: usize>(sample: f32) -> [u8; N] {
    let half_step = (1 << (32 - 8 * N)) / 2;
    let bytes = ((sample * 2_147_483_648.0) as i32).saturating_add(half_step).to_le_bytes();
    *bytes.last_chunk().expect("at most four bytes")
}

type Setter = fn(Train, f64) -> Train;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TrainSpec {
    class: Class,
    start_s: Option<f64>,
    duration_s: Option<f64>,
    interval_s: Option<f64>,
    buzz_s: Option<f64>,
    jitter: Option<f64>,
    missed: Option<f64>,
    snr_db: Option<f64>,
    bearing_deg: Option<f64>,
    echo_s: Option<f64>,
}

fn parse_train(text: &str) -> Result<Train> {
    let fields = text.split(',').map(|field| field.split_once('=').unwrap_or((field, "")));
    let value = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let fields: Map<_, _> = fields.map(|(key, text)| (key.trim().into(), value(text.trim()))).collect();
    let spec: TrainSpec =
        serde_path_to_error::deserialize(Value::from(fields)).map_err(|error| Error::Malformed(error.to_string()))?;

    let (start_s, duration_s) = (spec.start_s.unwrap_or(1.0), spec.duration_s.unwrap_or(10.0));
    require_within("start_s", start_s, 0.0..=LONGEST_S)?;
    require_within("duration_s", duration_s, 0.0..=3600.0)?;
    let options: [(_, _, _, Setter); 7] = [
        ("interval_s", spec.interval_s, 0.001..=60.0, Train::interval),
        ("buzz_s", spec.buzz_s, 0.0..=60.0, Train::buzz),
        ("jitter", spec.jitter, 0.0..=1.0, Train::jitter),
        ("missed", spec.missed, 0.0..=0.99, Train::missed),
        ("snr_db", spec.snr_db, -20.0..=100.0, Train::snr_db),
        ("bearing_deg", spec.bearing_deg, 0.0..=180.0, Train::bearing),
        ("echo_s", spec.echo_s, 0.0..=10.0, |train, delay_s| train.echo(delay_s, -6.0)),
    ];
    let mut train = Train::new(spec.class, start_s, duration_s);
    for (key, value, range, apply) in options {
        if let Some(value) = value {
            require_within(key, value, range)?;
            train = apply(train, value);
        }
    }
    Ok(train)
}
