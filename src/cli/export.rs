//! `odonto export`.

use std::process::ExitCode;

use crate::{Error, Result};

/// export
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<ExitCode> {
    Err(Error::Unsupported("not built yet".into()))
}
