//! `odonto status`.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use super::print;
use crate::{
    Error, Result,
    error::Context,
    event::{ChannelHealth, Event, Health, Percentiles, Record},
    output::{
        socket::client::Client,
        words::{printable, word},
    },
};

const PATIENCE: Duration = Duration::from_secs(3);

/// Show a running daemon's health
#[derive(clap::Args)]
pub struct Args {
    /// The daemon's socket [default: this user's, or else the system service's]
    #[arg(long, value_name = "PATH", env = "ODONTO_SOCKET")]
    socket: Option<PathBuf>,
    /// Print its next `health` event
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut client =
        Client::connect(args.socket.as_deref(), Some(vec!["health".into(), "watch".into()]), None, PATIENCE)?;
    let silent = format!("the daemon at {} does not answer", client.path.display());
    let mut lines = Vec::new();
    while let Some(line) = client.next_line().context(&silent)? {
        match serde_json::from_str::<Record>(&line).context("cannot understand the daemon")?.event {
            Event::Health(_) if args.json => return print(line.trim_end()),
            Event::Health(health) => lines = describe(&health),
            Event::Watch(watch) if !lines.is_empty() => {
                lines.insert(2, row("watch", &watch.claim));
                return print(lines.join("\n"));
            }
            Event::Missed(missed) => return Err(Error::OverLimit(format!("the daemon refused us: {}", missed.detail))),
            _ => {}
        }
    }
    Err(Error::Unsupported(format!("{silent}: it has stopped")))
}

fn describe(health: &Health) -> Vec<String> {
    let Health { time_s, frames, frames_over_budget, budget_us, lag_ms, dropped_samples, shed, .. } = health;
    let mut lines =
        vec![row("state", &word(health.state)), row("source", &format!("{}, for {time_s:.0} s", health.source))];
    lines.extend(health.faults.iter().map(|fault| row("FAULT", &fault.detail)));
    lines.extend(
        health.channels.iter().enumerate().map(|(index, channel)| row(&format!("channel {index}"), &level(channel))),
    );
    lines.extend(health.measured_rate_hz.map(|rate_hz| row("true rate", &format!("{rate_hz:.0} Hz"))));
    lines.extend([
        row("budget", &format!("{frames_over_budget} of {frames} frames took over {budget_us} µs")),
        row("lag", &format!("{lag_ms:.0} ms, with {dropped_samples} samples dropped")),
        row("shed", &format!("{} peaks, {} clicks, {} hypotheses", shed.peaks, shed.clicks, shed.hypotheses)),
        row("subscribers", &health.subscribers.to_string()),
        String::new(),
        row("µs a frame", &format!("{:>8} {:>8} {:>8} {:>8}", "p50", "p99", "p99.9", "max")),
    ]);
    let stages = crate::pipeline::STAGE_NAMES.iter().filter_map(|&name| Some((name, health.stage_us.get(name)?)));
    lines.extend(stages.chain([("all", &health.frame_us)]).map(|(name, Percentiles { p50, p99, p999, max })| {
        row(name, &format!("{p50:8.1} {p99:8.1} {p999:8.1} {max:8.1}"))
    }));
    lines
}

fn level(channel: &ChannelHealth) -> String {
    let (Some(rms), Some(peak), true) = (channel.rms_dbfs, channel.peak_dbfs, channel.live) else {
        return "DEAD".into();
    };
    let in_water = channel.rms_db_re_1upa.map(|level| format!(", {level:.1} dB re 1 µPa")).unwrap_or_default();
    format!("{rms:.1} dBFS{in_water}, peak {peak:.1} dBFS{}", if channel.used { "" } else { ", not used" })
}

fn row(label: &str, text: &str) -> String {
    format!("{label:12} {}", printable(text))
}
