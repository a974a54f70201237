//! How a source's clicks change from one to the next: in interval, amplitude, spectrum and delay.
//!
//! Every change follows Student's t with three degrees of freedom, whose tails fit the tables of real clicks. Each
//! track learns its own scales, since a porpoise's buzz keeps time thirty times better than its search clicks do.

use crate::click::{Click, Delay, Settings};

/// The chance that a track ends at any one click. Its logarithm is the end penalty.
pub const END_PENALTY: f32 = -4.0;
/// The chance that a click is missed, at first and at best. Misses come in runs, so a further one is likelier.
const MISS_CHANCE: f32 = 0.1;
const FURTHER_MISS_CHANCE: f32 = 0.45;

/// The scale of the change in log interval: a new track's in a buzz and in slow clicking, and the limits of learning.
const BUZZ_JITTER: f32 = 0.035;
const SLOW_JITTER: f32 = 0.07;
const JITTER_LIMITS: [f32; 2] = [0.012, 0.2];
/// The error in a click's time.
const TIMING_ERROR_S: f32 = 0.000_02;
/// The chance that the rhythm breaks, and the next interval is anywhere within a factor of e^1.5.
const BREAK_CHANCE: f32 = 0.02;
const BREAK_RANGE: f32 = 1.5;

/// Energy in dB, and the logarithms of the spectrum's centre and width.
pub type Features = [f32; 4];
/// The scale of each feature's change: a new track's, and the limits of learning.
const SCALES: Features = [2.0, 0.05, 0.12, 0.45];
const LEAST_SCALES: Features = [0.9, 0.012, 0.04, 0.4];
const GREATEST_SCALES: Features = [5.0, 0.25, 0.4, 0.8];
/// Each feature's error at a blur of one, and at a speckle of one.
const BLUR_SCALES: Features = [7.0, 0.25, 1.0, 3.0];
const SPECKLE_SCALES: Features = [1.0, 0.2, 0.25, 0.5];

/// The share of delays that are wrong by more than their stated error, as by a whole cycle.
const WILD_DELAY_CHANCE: f32 = 0.15;
/// How far a delay moves between clicks, and in a second, as shares of the greatest delay.
const DELAY_JITTER: f32 = 0.01;
const DELAY_DRIFT_PER_S: f32 = 0.02;

/// How far the state moves towards each click, and the scales towards each change.
const INTERVAL_GAIN: f32 = 0.7;
const FEATURE_GAIN: f32 = 0.5;
const SCALE_GAIN: f32 = 0.15;

/// A click as the model sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub time_s: f64,
    pub features: Features,
    /// The variance that noise adds to each feature.
    noise: Features,
    /// As shares of the greatest delay.
    delay: Option<Delay>,
    channel: usize,
    max_delay_s: f32,
}

impl Look {
    pub fn new(click: &Click, time_s: f64, max_delay_s: f32) -> Self {
        let timbre = click.timbre;
        let share = |delay: Delay| Delay { seconds: delay.seconds / max_delay_s, sigma_s: delay.sigma_s / max_delay_s };
        Self {
            time_s,
            features: [timbre.energy_db, timbre.centre_hz.ln(), timbre.width_hz.ln(), click.duration_s.ln()],
            noise: std::array::from_fn(|axis| {
                (BLUR_SCALES[axis] * timbre.blur).powi(2) + (SPECKLE_SCALES[axis] * timbre.speckle).powi(2)
            }),
            delay: click.delay.filter(|_| max_delay_s > 0.0).map(share),
            channel: click.channel,
            max_delay_s,
        }
    }

    /// The same look with time run backwards.
    pub fn reversed(self) -> Self {
        Self { time_s: -self.time_s, ..self }
    }

    /// The density of this look, were it the next from the source of `earlier`.
    pub fn likeness(&self, earlier: &Self) -> f32 {
        self.density(earlier, SCALES.map(|scale| scale * scale), 0.0)
    }

    /// The same for clutter, which is more diffuse than any one source.
    pub fn clutter_kernel(&self, earlier: &Self) -> f32 {
        self.density(earlier, SCALES.map(|scale| (1.5 * scale).powi(2)), 6.0)
    }

    fn density(&self, expected: &Self, variances: Features, elapsed_s: f32) -> f32 {
        let (mut volume, mut falloff) = (1.0, 1.0);
        for (axis, variance) in variances.into_iter().enumerate() {
            let variance = variance + self.noise[axis];
            volume *= variance;
            falloff *= 1.0 + (self.features[axis] - expected.features[axis]).powi(2) / (3.0 * variance);
        }
        STUDENT_PEAK.powi(4) / (volume.sqrt() * falloff * falloff) * self.delay_ratio(expected, elapsed_s)
    }

    /// The density of the delay, over that of a delay from anywhere. One that is not known says nothing.
    fn delay_ratio(&self, expected: &Self, elapsed_s: f32) -> f32 {
        let Some((delay, expected)) = self.delay.zip(expected.delay) else { return 1.0 };
        let variance = delay_variance(expected, elapsed_s) + delay.sigma_s.powi(2);
        let density = student(delay.seconds - expected.seconds, variance.min(0.5));
        WILD_DELAY_CHANCE + (1.0 - WILD_DELAY_CHANCE) * 2.0 * density
    }
}

/// What a track expects of its next click.
#[derive(Clone, Copy, Debug)]
pub struct State {
    /// The time of its last click, and the features that it expects.
    pub look: Look,
    pub interval_s: f32,
    /// The squares of the scales that it has learnt.
    jitter: f32,
    variances: Features,
    /// The chance that it misses a click.
    miss_chance: f32,
    /// It keeps to the delay that it has while this is positive.
    delay_votes: u8,
}

/// One way in which a click may follow a track.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub missed: usize,
    /// The probability density of the click's time, per second.
    pub density: f32,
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
        let jitter = if interval_s < 0.01 { BUZZ_JITTER } else { SLOW_JITTER };
        // An animal has more time to turn its beam between slow clicks.
        let mut variances = SCALES.map(|scale| scale * scale);
        variances[0] *= 1.0 + 5.0 * interval_s.min(0.5);
        let mut state = State {
            look: *first,
            interval_s,
            jitter: jitter * jitter,
            variances,
            miss_chance: MISS_CHANCE,
            delay_votes: 0,
        };
        self.follow(&mut state, second);
        (state, 1.0 / (interval_s * (self.interval_s[1] / self.interval_s[0]).ln()))
    }

    /// Whether a track has coasted too long to take another click.
    pub fn has_ended(&self, state: &State, now_s: f64) -> bool {
        state.since(now_s) > ((self.max_missed as f32 + 1.5) * state.interval_s).min(2.0 * self.interval_s[1])
    }

    /// The log probability that a track has had no click since its last: it coasts, or it has ended.
    pub fn coast_score(&self, state: &State, now_s: f64) -> f32 {
        match (state.since(now_s) / state.interval_s - 0.25) as usize {
            0 => 0.0,
            missed if missed > self.max_missed => END_PENALTY,
            missed => (state.miss_chance.ln() + (missed - 1) as f32 * FURTHER_MISS_CHANCE.ln()).max(END_PENALTY),
        }
    }

    /// The click as the very next one, and as the next after the likeliest number of misses.
    pub fn steps(&self, state: &State, look: &Look) -> [Option<Step>; 2] {
        let elapsed_s = state.since(look.time_s);
        let missed = ((elapsed_s / state.interval_s - 0.5) as usize).min(self.max_missed);
        let step = |missed: usize| {
            let interval_s = elapsed_s / (missed + 1) as f32;
            let change = log_ratio(interval_s, state.interval_s);
            let steady = student(change, state.timing_variance(look, missed));
            let density = match missed {
                0 if change.abs() > BREAK_RANGE => return None,
                0 => (1.0 - state.miss_chance) * (steady + BREAK_CHANCE / (2.0 * BREAK_RANGE)),
                _ => {
                    state.miss_chance
                        * (1.0 - FURTHER_MISS_CHANCE)
                        * FURTHER_MISS_CHANCE.powi(missed as i32 - 1)
                        * steady
                }
            };
            self.allows(interval_s).then_some(Step { missed, density: density / elapsed_s })
        };
        [step(0), if missed > 0 { step(missed) } else { None }]
    }

    /// The state once a track has taken a click.
    pub fn update(&self, mut state: State, look: &Look, step: Step) -> State {
        let interval_s = state.since(look.time_s) / (step.missed + 1) as f32;
        let change = log_ratio(interval_s, state.interval_s);
        // A change far beyond the jitter is a new rhythm, and is taken whole.
        let is_jitter = self.smooth && change * change < 9.0 * state.timing_variance(look, step.missed);
        state.interval_s += if is_jitter { INTERVAL_GAIN } else { 1.0 } * (interval_s - state.interval_s);
        let missed = f32::from(step.missed > 0);
        state.miss_chance = (state.miss_chance + 0.08 * (missed - state.miss_chance)).clamp(0.04, 0.4);
        state.jitter =
            learn(state.jitter, change, 0.0, [0.012 + 0.0 * state.interval_s / (state.interval_s + 0.02), 0.2]);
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
        let delay = state.next_delay(look, gain);
        state.look = Look { features, delay, ..*look };
    }
}

impl State {
    /// The density of a click's features and delay, were it this track's.
    pub fn likeness(&self, look: &Look) -> f32 {
        look.density(&self.look, self.variances, self.since(look.time_s))
    }

    pub fn since(&self, now_s: f64) -> f32 {
        (now_s - self.look.time_s) as f32
    }

    /// The variance of the change in log interval. It grows with the step, as the paper has it.
    fn timing_variance(&self, look: &Look, missed: usize) -> f32 {
        let channel_error_s = if look.channel == self.look.channel { 0.0 } else { look.max_delay_s / 2.0 };
        self.jitter * (1.0 + 0.2 * missed as f32) + ((TIMING_ERROR_S + channel_error_s) / self.interval_s).powi(2)
    }

    /// Follows delays that agree with the track's. Others replace it only once they have outvoted it.
    fn next_delay(&mut self, look: &Look, gain: f32) -> Option<Delay> {
        let Some((heard, held)) = look.delay.zip(self.look.delay) else { return look.delay.or(self.look.delay) };
        if look.delay_ratio(&self.look, self.since(look.time_s)) > 1.0 {
            self.delay_votes = (self.delay_votes + 1).min(3);
            let towards = |from: f32, to: f32| from + gain * (to - from);
            return Some(Delay {
                seconds: towards(held.seconds, heard.seconds),
                sigma_s: towards(held.sigma_s, heard.sigma_s),
            });
        }
        let outvoted = self.delay_votes == 0;
        self.delay_votes = self.delay_votes.saturating_sub(1);
        Some(if outvoted { heard } else { held })
    }
}

const STUDENT_PEAK: f32 = 0.367_55;

/// Student's t density with three degrees of freedom. `variance` is the square of its scale.
fn student(change: f32, variance: f32) -> f32 {
    STUDENT_PEAK / (variance.sqrt() * (1.0 + change * change / (3.0 * variance)).powi(2))
}

/// One step towards the maximum-likelihood scale of that density, of which `noise` is known.
fn learn(variance: f32, change: f32, noise: f32, [least, greatest]: [f32; 2]) -> f32 {
    let weight = 4.0 / (3.0 + change * change / (variance + noise));
    (variance + SCALE_GAIN * (weight * change * change - noise - variance)).clamp(least * least, greatest * greatest)
}

fn delay_variance(delay: Delay, elapsed_s: f32) -> f32 {
    delay.sigma_s.powi(2) + (DELAY_JITTER + DELAY_DRIFT_PER_S * elapsed_s).powi(2)
}

/// ln(a / b), to 10% within a factor of 4.5, at a fraction of its cost.
fn log_ratio(a: f32, b: f32) -> f32 {
    (a - b) / (a * b).sqrt()
}
