//! `odonto generate`.

use std::process::ExitCode;

use clap::{CommandFactory, Subcommand};

use super::{Cli, print};
use crate::{Result, error::Context, event::Record};

/// Write the events' JSON Schema, the manual pages or shell completions
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    /// Print the JSON Schema of the events
    Schema,
    /// Write a manual page for each command into a folder
    Man { folder: std::path::PathBuf },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn run(args: Args) -> Result<ExitCode> {
    match args.what {
        What::Schema => print(format_args!("{:#}", schemars::schema_for!(Record).as_value())),
        What::Man { folder } => {
            clap_mangen::generate_to(Cli::command(), &folder)
                .context(format_args!("cannot write in {}", folder.display()))?;
            Ok(ExitCode::SUCCESS)
        }
        What::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "odonto", &mut script);
            print(String::from_utf8_lossy(&script))
        }
    }
}
