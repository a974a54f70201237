//! When a source clicks.

use std::{f64::consts::TAU, iter};

use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

use super::{Rng, lerp};

#[derive(Clone, Debug)]
pub struct Rhythm {
    pub legs: Vec<Leg>,
    /// The standard deviation of each interval, as a share of it.
    pub jitter: f64,
    /// The standard deviation of each click's level.
    pub level_jitter_db: f64,
    /// The share of clicks that are not heard.
    pub missed: f64,
}

/// One stretch of a train. Its first click is at its start.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub duration_s: f64,
    pub pace: Pace,
    pub gain_db: f64,
    pub is_buzz: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Pace {
    /// The interval glides from the first value to the second.
    Regular([f64; 2]),
    /// A Poisson process. If `surge_hz` is not zero, its rate rises and falls that often.
    Random { per_s: f64, surge_hz: f64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Beat {
    pub since_s: f64,
    pub gain_db: f64,
    /// The index of its leg.
    pub leg: usize,
}

impl Leg {
    pub fn regular(duration_s: f64, interval_s: [f64; 2]) -> Self {
        Self { duration_s, pace: Pace::Regular(interval_s), gain_db: 0.0, is_buzz: false }
    }

    /// The time of the click after the one at `at_s`, or `None` if the leg ends first.
    fn after(&self, at_s: f64, jitter: f64, rng: &mut Rng) -> Option<f64> {
        let mut next_s = at_s;
        match self.pace {
            Pace::Regular(interval_s) => {
                let stretch = (jitter * rng.sample::<f64, _>(StandardNormal)).exp();
                let step_s = lerp(interval_s, at_s / self.duration_s) * stretch;
                next_s += step_s;
                // Leave room before the first click of the next leg.
                (step_s > 0.0 && next_s + 0.3 * step_s < self.duration_s).then_some(next_s)
            }
            Pace::Random { per_s, surge_hz } => loop {
                next_s += rng.sample::<f64, _>(Exp1) / per_s;
                if !(at_s..self.duration_s).contains(&next_s) {
                    return None;
                }
                if rng.random::<f64>() < (0.5 + 0.5 * (TAU * surge_hz * next_s).cos()).powi(4) {
                    return Some(next_s);
                }
            },
        }
    }
}

impl Rhythm {
    pub fn duration_s(&self) -> f64 {
        self.legs.iter().map(|leg| leg.duration_s).sum()
    }

    /// The clicks that are heard, in order.
    pub fn beats(&self, seed: u64) -> impl Iterator<Item = Beat> + Send + use<> {
        let Self { legs, jitter, level_jitter_db, missed } = self.clone();
        let mut rng = Rng::seed_from_u64(seed);
        let (mut index, mut leg_start_s, mut at_s) = (0, 0.0, 0.0);
        let made = iter::from_fn(move || {
            let leg = legs.get(index)?;
            let gain_db = leg.gain_db + level_jitter_db * rng.sample::<f64, _>(StandardNormal).clamp(-3.0, 3.0);
            let beat = Beat { since_s: leg_start_s + at_s, gain_db, leg: index };
            match leg.after(at_s, jitter, &mut rng) {
                Some(next_s) => at_s = next_s,
                None => (index, leg_start_s, at_s) = (index + 1, leg_start_s + leg.duration_s, 0.0),
            }
            Some((rng.random::<f64>() >= missed && leg.duration_s > 0.0).then_some(beat))
        });
        made.flatten()
    }
}
