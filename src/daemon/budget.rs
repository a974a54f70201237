//! Enforces the frame budget: decides when to shed, and when to stop.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Result, error::require_within, load::Shedding};

/// The frame in which the budget is counted.
pub const FRAME_S: f64 = 0.002;
/// Costs are averaged over this much audio, and each step gets as long to show its effect.
const REACTION_S: f64 = 0.25;
/// A step is undone after this long with room to spare.
const CALM_S: f64 = 2.0;
/// Room to spare is a cost and a lag under this share of their limits.
const ROOM: f64 = 0.6;
/// Lag that drains at this many times real time needs no help. It is a pipe or file that runs ahead.
const CATCHING_UP: f64 = 2.0;
/// No block counts as slower than this many times real time, so that one long stall is soon forgotten.
const SLOWEST: f64 = 8.0;

const STEPS: [Shedding; 4] =
    [Shedding::None, Shedding::FewerPeaks, Shedding::ShallowScan, Shedding::HigherClickThreshold];

/// When the live daemon sheds work. `detect` never does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// CPU time allowed for each 2 ms of audio, over all stages and channels. 2000 is one whole core.
    pub frame_us: f64,
    /// Audio that may wait unprocessed. It is well short of the 2 s at which a card's audio is dropped.
    pub max_lag_ms: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { frame_us: 2000.0, max_lag_ms: 500.0 }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        require_within("budget.frame_us", self.frame_us, 0.1..=1e6)?;
        require_within("budget.max_lag_ms", self.max_lag_ms, 100.0..=1e6)
    }
}

/// What one block took.
#[derive(Clone, Copy)]
pub struct Effort {
    pub audio_s: f64,
    pub cpu_s: f64,
    /// Time since the block before it was done.
    pub elapsed_s: f64,
    pub lag_s: f64,
}

impl Effort {
    /// A block shorter than a frame counts as one.
    pub fn frames(&self) -> f64 {
        (self.audio_s / FRAME_S).max(1.0)
    }

    pub fn frame_us(&self) -> f64 {
        self.cpu_s * 1e6 / self.frames()
    }
}

pub struct Governor {
    settings: Settings,
    step: usize,
    frame_us: f64,
    /// Seconds that pass for each second of audio.
    slowness: f64,
    since_step_s: f64,
    calm_s: f64,
}

impl Governor {
    pub fn new(settings: &Settings) -> Self {
        Self { settings: settings.clone(), step: 0, frame_us: 0.0, slowness: 0.0, since_step_s: 0.0, calm_s: 0.0 }
    }

    pub fn level(&self) -> Shedding {
        STEPS[self.step]
    }

    pub fn observe(&mut self, effort: Effort) {
        let weight = (effort.audio_s / REACTION_S).min(1.0);
        self.frame_us += weight * (effort.frame_us() - self.frame_us);
        self.slowness += weight * ((effort.elapsed_s / effort.audio_s).min(SLOWEST) - self.slowness);
        let lag_ms = if self.slowness * CATCHING_UP > 1.0 { effort.lag_s * 1e3 } else { 0.0 };
        let strain = (self.frame_us / self.settings.frame_us).max(lag_ms / self.settings.max_lag_ms);

        self.since_step_s += effort.audio_s;
        self.calm_s = if strain < ROOM { self.calm_s + effort.audio_s } else { 0.0 };
        if strain > 1.0 && self.since_step_s >= REACTION_S && self.step + 1 < STEPS.len() {
            self.step += 1;
        } else if self.calm_s >= CALM_S && self.step > 0 {
            self.step -= 1;
        } else {
            return;
        }
        (self.since_step_s, self.calm_s) = (0.0, 0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EASY: Effort = Effort { audio_s: 0.032, cpu_s: 0.0003, elapsed_s: 0.032, lag_s: 0.03 };

    fn steps(governor: &mut Governor, effort: Effort, blocks: usize) -> Vec<Shedding> {
        let step = |_| {
            let before = governor.level();
            governor.observe(effort);
            Some(governor.level()).filter(|&level| level != before)
        };
        (0..blocks).filter_map(step).collect()
    }

    #[test]
    fn sheds_in_order_under_work_or_lag_and_recovers_in_reverse() {
        for strained in [Effort { cpu_s: 0.05, ..EASY }, Effort { lag_s: 1.0, elapsed_s: 0.04, ..EASY }] {
            let mut governor = Governor::new(&Settings::default());
            assert_eq!(steps(&mut governor, EASY, 100), []);
            assert_eq!(steps(&mut governor, strained, 40), STEPS[1..]);
            assert_eq!(steps(&mut governor, EASY, 250), [STEPS[2], STEPS[1], STEPS[0]]);
        }
    }

    #[test]
    fn an_input_that_runs_ahead_of_real_time_sheds_nothing() {
        let mut governor = Governor::new(&Settings::default());
        assert_eq!(steps(&mut governor, Effort { lag_s: 100.0, elapsed_s: 0.001, ..EASY }, 1000), []);
    }
}
