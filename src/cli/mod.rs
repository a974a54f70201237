//! The command line: one file for each subcommand.

mod analysis;
mod check;
mod demo;
mod detect;
mod devices;
mod export;
mod generate;
mod info;
mod listen;
mod playback;
mod plot;
mod run;
mod score;
mod serving;
mod simulate;
mod status;
mod summary;
mod values;

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use clap::{Parser, Subcommand};
use tracing_subscriber::{EnvFilter, filter::LevelFilter, prelude::*};

use crate::{Result, daemon::system, error::Context};

/// Listens to hydrophones and reports toothed whales as they call.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Demo(demo::Args),
    Detect(detect::Args),
    Listen(listen::Args),
    Status(status::Args),
    Devices(devices::Args),
    Check(check::Args),
    Info(info::Args),
    Simulate(simulate::Args),
    Score(score::Args),
    Plot(plot::Args),
    Export(export::Args),
    Summary(summary::Args),
    Generate(generate::Args),
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    start_log();
    let outcome = match command {
        Command::Run(args) => run::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Detect(args) => detect::run(args),
        Command::Listen(args) => listen::run(args),
        Command::Status(args) => status::run(args),
        Command::Devices(args) => devices::run(args),
        Command::Check(args) => check::run(args),
        Command::Info(args) => info::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Score(args) => score::run(args),
        Command::Plot(args) => plot::run(args),
        Command::Export(args) => export::run(args),
        Command::Summary(args) => summary::run(args),
        Command::Generate(args) => generate::run(args),
    };
    match outcome {
        Ok(code) => code,
        Err(error) if error.is_broken_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("odonto: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Prints a command's whole answer. Unlike `println!`, it does not panic on a closed pipe.
fn print(answer: impl Display) -> Result<ExitCode> {
    writeln!(io::stdout(), "{answer}").context("cannot write to standard output")?;
    Ok(ExitCode::SUCCESS)
}

/// A service logs straight to systemd's journal, which then knows a warning from a note.
fn start_log() {
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy();
    let journal = system::logs_to_journal().then(tracing_journald::layer).and_then(Result::ok);
    let standard_error = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false)
        .without_time()
        .log_internal_errors(false);
    tracing_subscriber::registry()
        .with(filter.add_directive("symphonia=off".parse().expect("a valid directive")))
        .with(journal.is_none().then_some(standard_error))
        .with(journal)
        .init();
}
