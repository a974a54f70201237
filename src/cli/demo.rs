//! `odonto demo`.

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::atomic::Ordering::Relaxed,
};

use clap::ValueEnum;

use super::serving::Serving;
use crate::{
    Result, array,
    audio::Format,
    config::Layers,
    daemon::{self, Input, Times, system},
    eval::Named,
    event::Record,
    output::{socket, table},
    source::{paced::Paced, simulated::Simulated},
};

const SPACING_M: f64 = 0.5;

/// Run the daemon on a simulated encounter, and print what it hears
#[derive(clap::Args)]
pub struct Args {
    /// What to simulate
    #[arg(default_value = "encounter")]
    scene: Named,
    /// Stop after this much of the scene [default: go on until Ctrl-C]
    #[arg(long, value_name = "SECONDS")]
    duration: Option<f64>,
    /// The scene's sample rate
    #[arg(long, value_name = "HZ", default_value_t = 192_000)]
    rate: u32,
    /// Hydrophones in the simulated line array
    #[arg(long, value_name = "N", default_value_t = 2)]
    channels: usize,
    #[command(flatten)]
    serving: Serving,
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let stop = system::stop_flag()?;
    let format = Format { rate_hz: args.rate, channels: args.channels };
    format.validate()?;
    let mut config = args.layers.load()?;
    let spacing_m = config.array.spacing_m.unwrap_or(SPACING_M);
    config.array =
        array::Settings { spacing_m: (format.channels > 1).then_some(spacing_m), ..array::Settings::default() };
    config.socket = Some(socket::private_path());
    args.serving.apply(&mut config, false);

    let scene =
        args.scene.scene(format, args.duration.map_or(f64::INFINITY, |seconds| seconds.max(0.0))).spacing(spacing_m);
    let source = Paced::new(Box::new(Simulated::new(&scene)), args.serving.speed.unwrap_or(1.0));
    let name = format!("simulated {}", args.scene.to_possible_value().unwrap_or_default().get_name());
    let input = Input { source: Box::new(source), name, times: Times::Simulated };

    let (reader_gone, mut header) = (stop.clone(), Some(table::header()));
    let print = move |record: &Record| {
        if header.take().into_iter().chain(table::row(record)).any(|line| writeln!(io::stdout(), "{line}").is_err()) {
            reader_gone.store(true, Relaxed);
        }
    };
    daemon::serve(&config.daemon(), [Ok(input)], &stop, Some(Box::new(print)))?;
    Ok(ExitCode::SUCCESS)
}
