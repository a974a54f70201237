//! `odonto run`.

use std::process::ExitCode;

use crate::{Error, Result};

/// run
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<ExitCode> {
    Err(Error::Unsupported("not built yet".into()))
}
