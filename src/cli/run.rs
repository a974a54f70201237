//! `odonto run`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
};

use super::serving::Serving;
use crate::{
    Error, Result,
    audio::Format,
    config::Layers,
    daemon::{self, Input, Times, system},
    source::{
        self, Source,
        device::{Device, Keeper},
        paced::Paced,
        pipe::{Pipe, SampleFormat},
        recording::{self, Stream, TimeHints},
    },
};

/// Listen to a sound card, pipe or recording, and serve detections on a socket
#[derive(clap::Args)]
#[command(after_help = "Examples:
  odonto run --input device:alsa:hw:CARD=Name,DEV=0 --spacing 0.5 --web
  daq-reader | odonto run --input - --rate 500000 --channels 4 --sample-format s16le
  odonto run --input survey/ --speed 10")]
pub struct Args {
    /// device:ID (see `odonto devices`), a file or folder, or - for raw PCM on standard input
    #[arg(long, value_name = "SPEC")]
    input: Option<PathBuf>,
    /// The sample rate of a device or pipe
    #[arg(long, value_name = "HZ")]
    rate: Option<u32>,
    /// How many channels a device or pipe has
    #[arg(long, value_name = "N")]
    channels: Option<usize>,
    /// What a pipe carries [default: s16le]
    #[arg(long, value_name = "FORMAT")]
    sample_format: Option<SampleFormat>,
    #[command(flatten)]
    serving: Serving,
    #[command(flatten)]
    layers: Layers,
    #[command(flatten)]
    times: TimeHints,
}

type Inputs = Box<dyn Iterator<Item = Result<Input>>>;

pub fn run(args: Args) -> Result<ExitCode> {
    let stop = system::stop_flag()?;
    let mut config = args.layers.load()?;
    let spec = args.input.as_deref().and_then(|spec| spec.to_str());
    let (device, is_pipe) = (spec.and_then(|spec| spec.strip_prefix("device:")), spec == Some("-"));
    let recordings = args.input.clone().filter(|_| device.is_none() && !is_pipe);
    if let Some(id) = spec.filter(|spec| spec.starts_with("alsa:") || spec.starts_with("hw:")) {
        let id = id.trim_start_matches("alsa:");
        return Err(Error::Unsupported(format!("to listen to that sound card, give --input device:alsa:{id}")));
    }
    if recordings.is_none() && args.serving.speed.is_some() {
        return Err(Error::Unsupported("--speed is for recordings: a device or pipe keeps its own pace".into()));
    }
    config.input = source::Settings {
        device: device.map(String::from).or(config.input.device),
        rate_hz: args.rate.or(config.input.rate_hz),
        channels: args.channels.or(config.input.channels),
        sample_format: args.sample_format.unwrap_or(config.input.sample_format),
    };
    config.input.validate()?;
    args.serving.apply(&mut config, recordings.is_none());

    let mut outcome = ExitCode::SUCCESS;
    let inputs: Inputs = match recordings {
        Some(path) => {
            let survey = recording::survey(&[path], &args.times)?;
            for error in survey.skipped {
                eprintln!("odonto: {error}");
                outcome = ExitCode::FAILURE;
            }
            let speed = args.serving.speed.unwrap_or(1.0);
            Box::new(survey.streams.into_iter().map(move |stream| played(stream, speed)))
        }
        None if is_pipe => Box::new([pipe(&config.input)].into_iter()),
        None => card(config.input.clone())?,
    };
    daemon::serve(&config.daemon(), inputs, &stop, None)?;
    Ok(outcome)
}

fn played(stream: Stream, speed: f64) -> Result<Input> {
    Ok(Input {
        source: Box::new(Paced::new(stream.open()?, speed)),
        name: stream.name(),
        times: Times::Recorded(stream),
    })
}

fn pipe(settings: &source::Settings) -> Result<Input> {
    let (Some(rate_hz), Some(channels)) = (settings.rate_hz, settings.channels) else {
        return Err(Error::Unsupported("raw PCM does not say what it is: give --rate and --channels".into()));
    };
    if io::stdin().is_terminal() {
        return Err(Error::Unsupported("standard input is a terminal: pipe PCM into `odonto run --input -`".into()));
    }
    let source = Pipe::open(io::stdin(), Format { rate_hz, channels }, settings.sample_format)?;
    Ok(Input { source: Box::new(source), name: "standard input".into(), times: Times::Live })
}

/// A card makes a new run only if it comes back in another format.
fn card(settings: source::Settings) -> Result<Inputs> {
    let keeper = Keeper::start(&settings)?;
    Ok(Box::new((0..).map(move |run: u64| {
        let device = Device::start(&keeper, &settings, run > 0 || system::is_service())?;
        let name = format!("device:{}", keeper.id().or(settings.device.as_deref()).unwrap_or_default());
        let Format { rate_hz, channels } = device.format();
        tracing::info!("the input is {name}, with {channels} channels at {rate_hz} Hz");
        Ok(Input { source: Box::new(device), name, times: Times::Live })
    })))
}
