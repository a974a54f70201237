//! `odonto simulate`.

use std::process::ExitCode;

use crate::{Error, Result};

/// simulate
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<ExitCode> {
    Err(Error::Unsupported("not built yet".into()))
}
