//! `odonto plot`.

use std::{
    io::BufWriter,
    path::{Path, PathBuf},
    process::ExitCode,
    slice,
};

use super::{
    playback::{is_json_lines, play, read_sounds},
    summary::Dates,
    values::{band_hz, number_within},
};
use crate::{
    Error, Result,
    config::Layers,
    error::Context,
    output::{
        file,
        plot::{self, Canvas, Look, Marks, Spectrogram},
        presence::Period,
        words::printable,
    },
    source::recording::{Stream, Survey, TimeHints, survey},
};

/// The detectors hear this much either side of the span, to know the noise and the trains that cross its ends.
const MARGIN_S: f64 = 10.0;
const SHORTEST_S: f64 = 0.001;

/// Draw a recording with its detections, or presence over a long run
///
/// A recording gives a spectrogram with whistle contours, over panels of click level, interval and bearing. Events
/// (a state directory, a .jsonl file, or - for standard input) give positive minutes by the hour, with effort.
#[derive(clap::Args)]
pub struct Args {
    /// A recording, a folder of one recorder's files, or events
    #[arg(value_name = "PATH")]
    input: PathBuf,
    /// The PNG file to write [default: the input's name with .png, in this folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the PNG file if it exists
    #[arg(long)]
    force: bool,
    /// The line over the figure [default: the input's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten, next_help_heading = "For events")]
    dates: Dates,
    /// The width of a bar [default: an hour, or what suits a very short or long run]
    #[arg(long, value_enum, value_name = "PERIOD")]
    by: Option<Period>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    layers: Layers,
    #[command(flatten)]
    times: TimeHints,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "For a recording")]
struct View {
    /// Start this far into the recording
    #[arg(long, value_name = "SECONDS", value_parser = number_within(0.0..=1e9))]
    from: Option<f64>,
    /// End this far into it
    #[arg(long, value_name = "SECONDS", value_parser = number_within(0.0..=1e9))]
    to: Option<f64>,
    /// The band to show, in hertz [default: up to a little over what is detected]
    #[arg(long, value_name = "LOW-HIGH", value_parser = band_hz)]
    band: Option<[f64; 2]>,
    /// Show levels as recorded, not over the noise at each frequency
    #[arg(long)]
    absolute: bool,
    /// The length of the spectrogram's frame [default: 8]
    #[arg(long, value_name = "MS", value_parser = number_within(0.1..=64.0))]
    frame_ms: Option<f64>,
    /// Draw these, and run no detector: JSON Lines, a silbido file or CSV
    #[arg(long, value_name = "FILE")]
    detections: Option<PathBuf>,
    /// Draw these contours under the detections
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let input = &args.input;
    let name = input.file_name().filter(|&name| name != "-").unwrap_or("odonto".as_ref());
    let output = args.output.clone().unwrap_or_else(|| match input.is_dir() {
        true => Path::new(name).with_added_extension("png"),
        false => Path::new(name).with_extension("png"),
    });
    if output.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("png")) {
        return Err(Error::Unsupported(format!("cannot write {}: give a name that ends in .png", output.display())));
    }
    file::spare(&output, [&*args.input])?;
    file::check(&output, args.force)?;

    let is_events = is_json_lines(input) || input == Path::new("-") || input.join("journal").is_dir();
    let name = name.to_string_lossy();
    let (figure, is_complete) = if is_events {
        (draw_presence(&args, &name)?, true)
    } else {
        let (stream, is_complete) = only_stream(&args)?;
        (draw_recording(&args, &name, &stream)?, is_complete)
    };
    let out = BufWriter::new(file::create(&output, args.force)?);
    figure.write_png(out).context(format_args!("cannot write {}", output.display()))?;
    if args.output.is_none() {
        eprintln!("odonto: wrote {}", output.display());
    }
    Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn draw_presence(args: &Args, name: &str) -> Result<Canvas> {
    if args.view != View::default() {
        return Err(Error::Unsupported(format!("{name} holds events, not audio: narrow it with --since and --until")));
    }
    let presence = args.dates.presence(&args.input)?;
    let is_dated = presence.dated.span().is_some();
    if is_dated && presence.undated.span().is_some() {
        tracing::warn!("left out the runs that have no UTC");
    }
    let minutes = if is_dated { presence.dated } else { presence.undated };
    plot::presence(&printable(args.title.as_deref().unwrap_or(name)), minutes, is_dated, args.by).ok_or_else(|| {
        Error::Unsupported(format!("{name} shows no listening at these times, so there is nothing to draw"))
    })
}

fn draw_recording(args: &Args, name: &str, stream: &Stream) -> Result<Canvas> {
    if args.dates.are_given() || args.by.is_some() {
        return Err(Error::Unsupported(format!("{name} is audio, not events: narrow it with --from and --to")));
    }
    let (view, settings) = (&args.view, args.layers.load()?.detection());
    let span_s = view.span_s(stream)?;
    let mut spectrogram = Spectrogram::new(stream.format, span_s, view.frame_ms.unwrap_or(8.0) / 1e3);
    let mut marks = Marks::new(span_s);
    let read = |path| read_sounds(path, Some(args.input.as_path()).filter(|input| !input.is_dir()));
    if let Some(path) = &view.truth {
        read(path)?.sounds.into_events().for_each(|event| marks.add_truth(&event));
    }
    if let Some(path) = &view.detections {
        read(path)?.sounds.into_events().for_each(|event| marks.add(&event));
    }
    let range = stream.format.frames(span_s[0] - MARGIN_S)..stream.format.frames(span_s[1] + MARGIN_S);
    let settings = view.detections.is_none().then_some(&settings);
    for event in play(&stream.excerpt(range), settings, |start, samples| spectrogram.hear(start, samples))? {
        marks.add(&event?);
    }

    let start = stream.start_utc().map(|utc| format!(", with 0 s at {} UTC", utc.strftime("%Y-%m-%d %H:%M:%S")));
    let title = args.title.clone().unwrap_or_else(|| format!("{name}{}", start.unwrap_or_default()));
    Ok(plot::recording(
        &printable(&title),
        &spectrogram,
        &marks,
        Look { band_hz: view.band, is_absolute: view.absolute },
    ))
}

/// With whether every file could be read.
fn only_stream(args: &Args) -> Result<(Stream, bool)> {
    let Survey { mut streams, mut skipped } = survey(slice::from_ref(&args.input), &args.times)?;
    let last_error = skipped.pop_if(|_| streams.is_empty());
    skipped.iter().for_each(|error| eprintln!("odonto: {error}"));
    match (streams.pop(), last_error) {
        (_, Some(error)) => Err(error),
        (Some(stream), None) if streams.is_empty() => Ok((stream, skipped.is_empty())),
        _ => Err(Error::Unsupported(format!(
            "{} is not one stream of audio: name one file, or plot the output of `odonto detect`",
            args.input.display()
        ))),
    }
}

impl View {
    /// The seconds of `stream` to show.
    fn span_s(&self, stream: &Stream) -> Result<[f64; 2]> {
        let (length_s, top_hz) = (stream.length_s(), f64::from(stream.format.rate_hz) / 2.0);
        let [from_s, to_s] = [self.from.unwrap_or(0.0), self.to.unwrap_or(length_s).min(length_s)];
        if to_s - from_s < SHORTEST_S {
            return Err(Error::Unsupported(format!(
                "there is no audio to draw: the recording lasts {length_s:.3} s, and --from must be before --to"
            )));
        }
        if self.band.is_some_and(|[low_hz, _]| low_hz >= top_hz) {
            return Err(Error::Unsupported(format!("the recording reaches only {top_hz} Hz: lower --band")));
        }
        Ok([from_s, to_s])
    }
}
