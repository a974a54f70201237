//! How a source's clicks change from one to the next: in interval, amplitude, spectrum and delay.
//!
//! Each track learns its own scales, since a porpoise's buzz keeps time twenty times better than its search clicks do.
//! The scales that it starts with are those of tagged porpoises and of beaked whales on towed arrays.

use super::look::{Features, Look, SCALES, student};
use crate::click::{Delay, Settings};

/// The logarithm of the chance that a track ends at any one click.
pub const END_PENALTY: f32 = -4.0;

/// The chance that a click is missed: a new track's, and the limits of learning.
const MISS_CHANCE: f32 = 0.1;
const MISS_CHANCE_LIMITS: [f32; 2] = [0.04, 0.4];
/// Misses come in runs, so a further one is likelier.
const FURTHER_MISS_CHANCE: f32 = 0.45;
/// A click counts as missed once it is this share of an interval late.
const LATENESS: f32 = 0.25;

/// The scale of the change in log interval: a new track's in a buzz and otherwise, and the limits of learning.
const BUZZ_JITTER: f32 = 0.035;
const SLOW_JITTER: f32 = 0.07;
const JITTER_LIMITS: [f32; 2] = [0.012, 0.2];
const BUZZ_INTERVAL_S: f32 = 0.01;
/// The variance of the mean interval grows by this share with each click missed.
const JITTER_PER_MISS: f32 = 0.2;
/// The error in a click's time.
const TIMING_ERROR_S: f32 = 20e-6;
/// The chance that the rhythm breaks, and the next log interval is anywhere within this range of the last.
const BREAK_CHANCE: f32 = 0.02;
const BREAK_RANGE: f32 = 1.2;

/// The limits of learning for each feature's scale.
const LEAST_SCALES: Features = [0.9, 0.012, 0.04, 0.4];
const GREATEST_SCALES: Features = [5.0, 0.25, 0.4, 0.8];
/// An animal turns its beam between slow clicks. A new track's variance in energy grows so, for up to half a second.
const BEAM_SWING_PER_S: f32 = 5.0;

/// How far the state moves towards each click, and what it has learnt towards each change.
const INTERVAL_GAIN: f32 = 0.7;
const FEATURE_GAIN: f32 = 0.5;
const SCALE_GAIN: f32 = 0.15;
const MISS_GAIN: f32 = 0.08;
/// A delay gives way after no more than this many in a row that disagree.
const MAX_DELAY_VOTES: u8 = 3;

/// What a track expects of its next click.
#[derive(Clone, Copy, Debug)]
pub struct State {
    /// The time of its last click, and the features and delay that it expects.
    pub look: Look,
    pub interval_s: f32,
    /// The squares of the scales that it has learnt.
    jitter: f32,
    variances: Features,
    miss_chance: f32,
    log_miss_chance: f32,
    delay_votes: u8,
}

/// One way in which a click may follow a track.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    missed: usize,
    /// The time since the track's last click, shared with those missed.
    pub interval_s: f32,
    /// The probability density of the click's time, per second.
    pub density: f32,
    /// The likelihood of the whole click, over that as clutter.
    pub ratio: f32,
}

#[derive(Clone, Debug)]
pub struct Model {
    interval_s: [f32; 2],
    max_missed: usize,
    smooth: bool,
}

impl Model {
    pub fn new(settings: &Settings) -> Self {
        Self {
            interval_s: settings.interval_ms.map(|ms| ms as f32 / 1000.0),
            max_missed: settings.max_missed,
            smooth: settings.smooth_state,
        }
    }

    pub fn allows(&self, interval_s: f32) -> bool {
        (self.interval_s[0]..=self.interval_s[1]).contains(&interval_s)
    }

    /// The state after a track's first two clicks, and the density of the second's time: any octave is as likely.
    pub fn start(&self, first: &Look, second: &Look) -> (State, f32) {
        let interval_s = (second.time_s - first.time_s) as f32;
        let mut state = State {
            look: *first,
            interval_s,
            jitter: if interval_s < BUZZ_INTERVAL_S { BUZZ_JITTER } else { SLOW_JITTER }.powi(2),
            variances: SCALES.map(|scale| scale * scale),
            miss_chance: MISS_CHANCE,
            log_miss_chance: MISS_CHANCE.ln(),
            delay_votes: 0,
        };
        state.variances[0] *= 1.0 + BEAM_SWING_PER_S * interval_s.min(0.5);
        self.follow(&mut state, second);
        (state, 1.0 / (interval_s * (self.interval_s[1] / self.interval_s[0]).ln()))
    }

    /// Whether a track has coasted too long to take another click.
    pub fn has_ended(&self, state: &State, now_s: f64) -> bool {
        state.since(now_s) > ((self.max_missed as f32 + 1.5) * state.interval_s).min(2.0 * self.interval_s[1])
    }

    /// A click as the track's very next, and as its next after the likeliest number of misses.
    #[inline]
    pub fn steps(&self, state: &State, look: &Look, clutter: f32) -> impl Iterator<Item = Step> + use<> {
        let elapsed_s = state.since(look.time_s);
        let step = |missed: usize| {
            let interval_s = elapsed_s / (missed + 1) as f32;
            let change = log_ratio(interval_s, state.interval_s);
            if !self.allows(interval_s) || change.abs() > BREAK_RANGE {
                return None;
            }
            let steady = student(change, state.timing_variance(look, missed));
            let density = match missed {
                0 => (1.0 - state.miss_chance) * (steady + BREAK_CHANCE / (2.0 * BREAK_RANGE)),
                _ => {
                    state.miss_chance
                        * (1.0 - FURTHER_MISS_CHANCE)
                        * FURTHER_MISS_CHANCE.powi(missed as i32 - 1)
                        * steady
                }
            } / elapsed_s;
            let ratio = density * look.density(&state.look, state.variances, elapsed_s) / clutter;
            Some(Step { missed, interval_s, density, ratio })
        };
        let missed = ((elapsed_s / state.interval_s - 0.5) as usize).min(self.max_missed);
        step(0).into_iter().chain(if missed > 0 { step(missed) } else { None })
    }

    /// The state once a track has taken a click.
    pub fn update(&self, mut state: State, look: &Look, step: Step) -> State {
        let change = log_ratio(step.interval_s, state.interval_s);
        // A change far beyond the jitter is a new rhythm, and is taken whole.
        let is_jitter = self.smooth && change * change < 9.0 * state.timing_variance(look, step.missed);
        state.interval_s = towards(state.interval_s, step.interval_s, if is_jitter { INTERVAL_GAIN } else { 1.0 });
        state.jitter = learn(state.jitter, change, 0.0, JITTER_LIMITS);
        let [least, greatest] = MISS_CHANCE_LIMITS;
        state.miss_chance = towards(state.miss_chance, f32::from(step.missed > 0), MISS_GAIN).clamp(least, greatest);
        state.log_miss_chance = state.miss_chance.ln();
        self.follow(&mut state, look);
        state
    }

    fn follow(&self, state: &mut State, look: &Look) {
        let gain = if self.smooth { FEATURE_GAIN } else { 1.0 };
        let mut features = state.look.features;
        for (axis, feature) in features.iter_mut().enumerate() {
            let change = look.features[axis] - *feature;
            let limits = [LEAST_SCALES[axis], GREATEST_SCALES[axis]];
            state.variances[axis] = learn(state.variances[axis], change, look.noise[axis], limits);
            *feature += gain * change;
        }
        state.look = Look { features, delay: state.next_delay(look, gain), ..*look };
    }
}

impl State {
    /// The log probability that the track has had no click since its last: it coasts, or it has ended.
    pub fn coast_score(&self, now_s: f64) -> f32 {
        match (self.since(now_s) / self.interval_s - LATENESS) as i32 {
            ..=0 => 0.0,
            missed => (self.log_miss_chance + (missed - 1) as f32 * FURTHER_MISS_CHANCE.ln()).max(END_PENALTY),
        }
    }

    fn since(&self, now_s: f64) -> f32 {
        (now_s - self.look.time_s) as f32
    }

    /// The variance of the change in log interval. It grows with the step, as the paper has it.
    fn timing_variance(&self, look: &Look, missed: usize) -> f32 {
        let channel_error_s = if look.channel == self.look.channel { 0.0 } else { look.max_delay_s / 2.0 };
        let error = (TIMING_ERROR_S + channel_error_s) / self.interval_s;
        self.jitter * (1.0 + JITTER_PER_MISS * missed as f32) + error * error
    }

    /// Follows delays that agree with the track's. Others replace it only once they have outvoted it.
    fn next_delay(&mut self, look: &Look, gain: f32) -> Option<Delay> {
        let Some((heard, held)) = look.delay.zip(self.look.delay) else { return look.delay.or(self.look.delay) };
        if look.delay_ratio(&self.look, self.since(look.time_s)) > 1.0 {
            self.delay_votes = (self.delay_votes + 1).min(MAX_DELAY_VOTES);
            let seconds = towards(held.seconds, heard.seconds, gain);
            return Some(Delay { seconds, sigma_s: towards(held.sigma_s, heard.sigma_s, gain) });
        }
        let is_outvoted = self.delay_votes == 0;
        self.delay_votes = self.delay_votes.saturating_sub(1);
        Some(if is_outvoted { heard } else { held })
    }
}

fn towards(from: f32, to: f32, gain: f32) -> f32 {
    from + gain * (to - from)
}

/// One step towards the maximum-likelihood variance of `student`, of which `noise` is known. The limits are scales.
fn learn(variance: f32, change: f32, noise: f32, [least, greatest]: [f32; 2]) -> f32 {
    let weight = 4.0 / (3.0 + change * change / (variance + noise));
    towards(variance, weight * change * change - noise, SCALE_GAIN).clamp(least * least, greatest * greatest)
}

/// ln(a / b), to 10% within a factor of 4.5, at a fraction of its cost.
fn log_ratio(a: f32, b: f32) -> f32 {
    (a - b) / (a * b).sqrt()
}
