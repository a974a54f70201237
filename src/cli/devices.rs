//! `odonto devices`.

use std::process::ExitCode;

use itertools::Itertools;

use super::print;
use crate::{Result, output::words::printable, source::device};

/// List the sound inputs, with the names to give to `run --input`
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let inputs = device::list()?;
    if args.json {
        return print(serde_json::json!(inputs));
    }
    if inputs.is_empty() {
        return print("There are no sound inputs. Is the card plugged in, and may this user open it?");
    }
    let describe = |input: &device::Listing| {
        let offers = input.offers.as_ref().map_or("busy, or cannot be opened".into(), ToString::to_string);
        format!("device:{}\n    {}: {offers}", printable(&input.id), printable(&input.name))
    };
    print(inputs.iter().map(describe).join("\n"))
}
