//! A click as the tracker sees it, and how alike two are.
//!
//! Every change from click to click follows Student's t with three degrees of freedom, whose tails fit real clicks.

use crate::click::{Click, Delay};

/// Energy in dB, and the logarithms of the spectrum's centre, of its width and of the duration.
pub type Features = [f32; 4];

/// The scale of each feature's change between one animal's clicks.
pub const SCALES: Features = [2.0, 0.05, 0.12, 0.45];
/// Each feature's error at a blur of one, and at a speckle of one.
const BLUR_SCALES: Features = [7.0, 0.25, 1.0, 3.0];
const SPECKLE_SCALES: Features = [1.0, 0.2, 0.25, 0.5];
/// Clutter is this much more diffuse than one animal. Its delay need not be: a propeller stays where it is.
const CLUTTER_WIDENING: f32 = 1.5;

/// The share of delays that are wrong by more than their stated error, as by a whole cycle.
const WILD_DELAY_CHANCE: f32 = 0.15;
/// How far a delay moves between clicks, and in a second, as shares of the greatest delay.
const DELAY_JITTER: f32 = 0.01;
const DELAY_DRIFT_PER_S: f32 = 0.02;

/// The density of Student's t at its centre, for a scale of one.
const STUDENT_PEAK: f32 = 0.367_55;

#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub time_s: f64,
    pub features: Features,
    /// The variance that noise and reverberation add to each feature.
    pub noise: Features,
    pub delay: Option<Delay>,
    pub channel: usize,
    pub max_delay_s: f32,
}

impl Look {
    pub fn new(click: &Click, time_s: f64, max_delay_s: f32) -> Self {
        let timbre = click.timbre;
        Self {
            time_s,
            features: [timbre.energy_db, timbre.centre_hz.ln(), timbre.width_hz.ln(), click.duration_s.ln()],
            noise: std::array::from_fn(|axis| {
                (BLUR_SCALES[axis] * timbre.blur).powi(2) + (SPECKLE_SCALES[axis] * timbre.speckle).powi(2)
            }),
            delay: click.delay.filter(|_| max_delay_s > 0.0),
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

    /// The same, were both clutter.
    pub fn clutter_kernel(&self, earlier: &Self) -> f32 {
        self.density(
            earlier,
            SCALES.map(|scale| (CLUTTER_WIDENING * scale).powi(2)),
            (self.time_s - earlier.time_s) as f32,
        )
    }

    /// The product of every feature's `student`, arranged to need one root and one division, times the delay's ratio.
    #[inline(always)]
    pub fn density(&self, expected: &Self, variances: Features, elapsed_s: f32) -> f32 {
        let (mut volume, mut falloff) = (1.0, 1.0);
        for (axis, variance) in variances.into_iter().enumerate() {
            let variance = variance + self.noise[axis];
            volume *= variance;
            falloff *= variance + (self.features[axis] - expected.features[axis]).powi(2) * (1.0 / 3.0);
        }
        STUDENT_PEAK.powi(4) * volume * volume.sqrt() / (falloff * falloff) * self.delay_ratio(expected, elapsed_s)
    }

    /// The density of the delay, over that of a delay from anywhere. One that is not known says nothing.
    #[inline]
    pub fn delay_ratio(&self, expected: &Self, elapsed_s: f32) -> f32 {
        let Some((heard, expected)) = self.delay.zip(expected.delay) else { return 1.0 };
        let motion_s = (DELAY_JITTER + DELAY_DRIFT_PER_S * elapsed_s) * self.max_delay_s;
        let variance = heard.sigma_s.powi(2) + expected.sigma_s.powi(2) + motion_s.powi(2);
        let density = student(heard.seconds - expected.seconds, variance.min(self.max_delay_s.powi(2) / 2.0));
        WILD_DELAY_CHANCE + (1.0 - WILD_DELAY_CHANCE) * 2.0 * self.max_delay_s * density
    }
}

/// Student's t density with three degrees of freedom. `variance` is the square of its scale.
#[inline]
pub fn student(change: f32, variance: f32) -> f32 {
    STUDENT_PEAK / (variance.sqrt() * (1.0 + change * change / (3.0 * variance)).powi(2))
}
