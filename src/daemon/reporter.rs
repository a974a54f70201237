//! Decides which `health` is worth storing, and which change in it is worth a line in the log.

use itertools::Itertools;

use super::system::{self, Notice};
use crate::{
    event::{FaultKind, Health, State},
    load::Shedding,
};

/// An unchanged `health` is stored this often, to spare an SD card. Its counters lose nothing by it.
const STORE_PERIOD_S: f64 = 10.0;
/// A fault that flickers may log this many lines at once, and then one each `LOG_PERIOD_S`.
const LOG_BURST: f64 = 20.0;
const LOG_PERIOD_S: f64 = 60.0;

type Condition = (State, Shedding, Vec<FaultKind>);

#[derive(Default)]
pub struct Reporter {
    stored: Option<(Condition, f64)>,
    logged: Option<Condition>,
    /// When the log will have earned its whole burst again.
    log_rested_s: f64,
}

impl Reporter {
    /// Logs a change, and returns whether this `health` is to be stored.
    pub fn review(&mut self, health: &Health, now_s: f64) -> bool {
        let condition = (health.state, health.shedding, health.faults.iter().map(|fault| fault.kind).collect());
        if self.logged.as_ref() != Some(&condition) && self.log_rested_s - now_s < LOG_BURST * LOG_PERIOD_S {
            self.log_rested_s = self.log_rested_s.max(now_s) + LOG_PERIOD_S;
            self.logged = Some(condition.clone());
            log(health);
        }
        let due =
            self.stored.as_ref().is_none_or(|(stored, at_s)| *stored != condition || now_s - at_s >= STORE_PERIOD_S);
        if due {
            self.stored = Some((condition, now_s));
        }
        due
    }
}

fn log(health: &Health) {
    let faults = health.faults.iter().map(|fault| &fault.detail).join("; ");
    let line = match health.state {
        State::Starting => return,
        State::Ok => format!("listening to {}", health.source),
        State::Degraded => format!("degraded: {faults}"),
        State::NoInput => format!("NOT LISTENING: {faults}"),
    };
    system::notify(Notice::Status(&line));
    match health.state {
        State::Ok => tracing::info!("{line}"),
        _ => tracing::warn!("{line}"),
    }
}
