//! `odonto detect`.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
    process::ExitCode,
};

use crate::{
    Result,
    config::Layers,
    error::Context,
    event::{End, Event},
    pipeline::{Finding, Pipeline, Settings},
    source::{
        Read,
        recording::{TimeHints, survey},
    },
};

/// Run the detectors on recordings, at full speed
#[derive(clap::Args)]
pub struct Args {
    /// WAV, FLAC or AIFF files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Report single clicks too
    #[arg(long)]
    clicks: bool,
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = args.layers.load()?;
    let settings = Settings { single_clicks: args.clicks, ..config.detection() };
    let survey = survey(&args.paths, &TimeHints::default())?;
    survey.skipped.iter().for_each(|error| eprintln!("odonto: {error}"));
    let mut out = BufWriter::new(io::stdout().lock());
    for (number, stream) in survey.streams.iter().enumerate() {
        let timeline = stream.timeline(&number.to_string());
        let mut write = |findings: Vec<Finding>| {
            findings.into_iter().try_for_each(|finding| {
                serde_json::to_writer(&mut out, &finding.stamp(&timeline)).context("cannot write")?;
                writeln!(out).context("cannot write")
            })
        };
        let start = settings.start(stream.format, stream.name(), false, config.to_json());
        write(vec![Finding { event: Event::Start(start.into()), group: None }])?;
        let (mut source, mut pipeline) = (stream.open()?, Pipeline::new(&settings, stream.format)?);
        let (mut samples, mut frames) = (Vec::new(), 0);
        while source.read(&mut samples)? == Read::Audio {
            frames += (samples.len() / stream.format.channels) as u64;
            write(pipeline.push(&samples))?;
        }
        write(pipeline.finish())?;
        let end = End { time_s: stream.format.seconds(frames), ..End::default() };
        write(vec![Finding { event: Event::End(end), group: None }])?;
    }
    out.flush().context("cannot write")?;
    Ok(if survey.skipped.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
