//! `odonto check`.

use std::{path::PathBuf, process::ExitCode};

use serde_json::json;

use super::print;
use crate::{
    Result,
    audio::Format,
    config::{Config, Layers},
    pipeline::Pipeline,
};

/// Check settings without starting anything
#[derive(clap::Args)]
pub struct Args {
    /// The config file; the same as --config
    #[arg(conflicts_with = "config")]
    file: Option<PathBuf>,
    /// Print the effective settings as a commented config file
    #[arg(long, conflicts_with = "json")]
    print: bool,
    /// Print the verdict, and the effective settings, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let checked = check(&Layers { config: args.file.or(args.layers.config), ..args.layers });
    match checked {
        Ok(config) if args.json => print(json!({"valid": true, "config": config.to_json()})),
        Ok(config) if args.print => print(config.to_string().trim_end()),
        Ok(_) => print("The settings are valid."),
        Err(error) if args.json => print(json!({"valid": false, "error": error.to_string()})).and(Err(error)),
        Err(error) => Err(error),
    }
}

/// A config that states its input's format is also checked against that.
fn check(layers: &Layers) -> Result<Config> {
    let config = layers.load()?;
    if let (Some(rate_hz), Some(channels)) = (config.input.rate_hz, config.input.channels) {
        Pipeline::new(&config.detection(), Format { rate_hz, channels })?;
    }
    Ok(config)
}
