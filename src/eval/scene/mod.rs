//! A seeded simulator of what a line of hydrophones hears.
//!
//! ```
//! use odonto::{audio::Format, eval::{Scene, Tonal, Train}, event::Class};
//!
//! let scene = Scene::new(Format { rate_hz: 96_000, channels: 2 }, 5.0)
//!     .seed(7)
//!     .with(Tonal::sweep(0.5, 0.8, 8e3, 14e3).snr_db(20.0).harmonics(1))
//!     .with(Train::new(Class::BeakedWhale, 1.0, 2.0).buzz(1.0).bearing(60.0).echo(0.012, -8.0));
//! assert_eq!(scene.render().len(), 5 * 96_000 * 2);
//! assert_eq!(scene.truth().buzzes[0].start_s, 3.0);
//! ```

mod clicker;
mod named;
mod pulse;
mod render;
mod rhythm;
mod sound;
mod tonal;
mod train;

use std::{iter, sync::Arc};

use itertools::Itertools;
use rand::{Rng as _, SeedableRng};

use self::sound::Emitter;
pub use self::{named::Named, render::Renderer, sound::Sound, tonal::Tonal, train::Train};
use super::Detections;
use crate::{
    audio::Format,
    event::{Event, Ids},
};

const SOUND_SPEED_M_PER_S: f64 = 1500.0;

type Rng = rand_pcg::Pcg64Mcg;

/// Makes the sounds that start in one period of a recurring pattern, given when that period starts.
type Episode = fn(f64, &mut Rng) -> Vec<Arc<dyn Emitter>>;

/// White noise and the sounds in it. Times are those at channel 0.
#[derive(Clone)]
pub struct Scene {
    medium: Medium,
    seed: u64,
    /// When the noise changes, and to how many dB over its base level, in time order.
    noise_steps: Vec<(f64, f64)>,
    invalid_per_s: f64,
    sounds: Vec<Arc<dyn Emitter>>,
    episodes: Vec<(f64, Episode)>,
}

/// What a sound must know of the scene to be heard in it.
#[derive(Clone, Debug)]
pub struct Medium {
    format: Format,
    duration_s: f64,
    noise_dbfs: f64,
    /// How far each channel lies astern of channel 0.
    astern_m: Vec<f64>,
}

impl Scene {
    /// Noise at −60 dBFS on hydrophones 0.5 m apart. The duration may be infinite.
    pub fn new(format: Format, duration_s: f64) -> Self {
        let medium = Medium { format, duration_s, noise_dbfs: -60.0, astern_m: Vec::new() };
        Self { medium, seed: 0, noise_steps: Vec::new(), invalid_per_s: 0.0, sounds: Vec::new(), episodes: Vec::new() }
            .spacing(0.5)
    }

    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// A uniform line array, with channel 0 foremost.
    pub fn spacing(self, metres: f64) -> Self {
        let positions: Vec<f64> = (0..self.format().channels).map(|channel| channel as f64 * metres).collect();
        self.positions(&positions)
    }

    /// Each channel's distance astern of any one point, in metres.
    ///
    /// # Panics
    /// Unless there is one for each channel.
    pub fn positions(mut self, astern_m: &[f64]) -> Self {
        assert_eq!(astern_m.len(), self.format().channels, "one position for each channel");
        self.medium.astern_m = astern_m.iter().map(|position| position - astern_m[0]).collect();
        self
    }

    /// The noise's RMS base level. Every sound's SNR refers to it, so this is the gain of the whole scene.
    pub fn noise_dbfs(mut self, level: f64) -> Self {
        self.medium.noise_dbfs = level;
        self
    }

    /// From `time_s` on, the noise is `gain_db` over its base level. Minus infinity turns it off.
    pub fn noise_step(mut self, time_s: f64, gain_db: f64) -> Self {
        self.noise_steps.insert(self.noise_steps.partition_point(|step| step.0 <= time_s), (time_s, gain_db));
        self
    }

    /// Turns about this many samples a second into NaN or infinity.
    pub fn invalid_samples(self, invalid_per_s: f64) -> Self {
        Self { invalid_per_s, ..self }
    }

    /// Adds a [`Tonal`] or a [`Train`].
    pub fn with(mut self, sound: impl Emitter) -> Self {
        self.sounds.push(Arc::new(sound));
        self
    }

    pub fn with_all(self, sounds: impl IntoIterator<Item = impl Emitter>) -> Self {
        sounds.into_iter().fold(self, Self::with)
    }

    fn every(mut self, period_s: f64, episode: Episode) -> Self {
        self.episodes.push((period_s, episode));
        self
    }

    pub fn format(&self) -> Format {
        self.medium.format
    }

    pub fn duration_s(&self) -> f64 {
        self.medium.duration_s
    }

    /// The whole of a finite scene, interleaved. Samples clip at ±1.
    pub fn render(&self) -> Vec<f32> {
        let mut interleaved = Vec::new();
        self.stream().read(usize::MAX, &mut interleaved);
        interleaved
    }

    /// The same samples, a piece at a time and in constant memory.
    pub fn stream(&self) -> Renderer {
        Renderer::new(self)
    }

    /// What a perfect detector would report of a finite scene.
    pub fn truth(&self) -> Truth {
        self.truth_events().collect()
    }

    /// The same as a stream, in the order in which the sounds start.
    pub fn truth_events(&self) -> impl Iterator<Item = Event> + use<> {
        let (medium, mut ids) = (self.medium.clone(), Ids::new(0, 1));
        self.cues().flat_map(move |cue| cue.sound.truth(&medium, cue.seed, &mut ids))
    }

    /// Every sound that starts within the scene, in time order.
    fn cues(&self) -> impl Iterator<Item = Cue> + Send + use<> {
        let duration_s = self.duration_s();
        let mut rng = Rng::seed_from_u64(self.seed);
        let placed = Cue::in_order(self.sounds.clone(), &mut rng);
        let recurring = self.episodes.iter().map(|&(period_s, episode)| {
            let mut rng = Rng::seed_from_u64(rng.next_u64());
            iter::successors(Some(0.0), move |start_s| Some(start_s + period_s))
                .flat_map(move |start_s| Cue::in_order(episode(start_s, &mut rng), &mut rng))
        });
        let earlier = |a: &Cue, b: &Cue| a.sound.start_s() <= b.sound.start_s();
        let recurring = recurring.collect_vec().into_iter().kmerge_by(earlier);
        placed.into_iter().merge_by(recurring, earlier).take_while(move |cue| cue.sound.start_s() < duration_s)
    }
}

impl Medium {
    /// The RMS amplitude that is `snr_db` over the noise's base level.
    fn amplitude(&self, snr_db: f64) -> f64 {
        gain(self.noise_dbfs + snr_db)
    }

    fn rate_hz(&self) -> f64 {
        self.format.rate_hz.into()
    }

    /// How much later than channel 0 a plane wave reaches each channel.
    fn delays_s(&self, bearing_deg: f64) -> impl Iterator<Item = f64> {
        let slowness = bearing_deg.to_radians().cos() / SOUND_SPEED_M_PER_S;
        self.astern_m.iter().map(move |metres| metres * slowness)
    }

    /// No channel is further from channel 0 than this.
    fn reach_s(&self) -> f64 {
        self.delays_s(0.0).map(f64::abs).fold(0.0, f64::max)
    }

    /// The gain of the converter's anti-aliasing filter.
    fn passes(&self, freq_hz: f64) -> f64 {
        let edge = ((0.5 - freq_hz / self.rate_hz()) / 0.04).clamp(0.0, 1.0);
        edge * edge * (3.0 - 2.0 * edge)
    }
}

/// A sound, with the seed of all that is random in it.
struct Cue {
    sound: Arc<dyn Emitter>,
    seed: u64,
}

impl Cue {
    fn in_order(sounds: Vec<Arc<dyn Emitter>>, rng: &mut Rng) -> Vec<Self> {
        let mut cues = sounds.into_iter().map(|sound| Self { sound, seed: rng.next_u64() }).collect_vec();
        cues.sort_by(|a, b| a.sound.start_s().total_cmp(&b.sound.start_s()));
        cues
    }
}

/// A scene's sounds in the order in which they start. Harmonics, echoes and machines are among them,
/// marked as a detector should mark them.
pub type Truth = Detections;

fn gain(decibels: f64) -> f64 {
    10_f64.powf(decibels / 20.0)
}

fn lerp([from, to]: [f64; 2], fraction: f64) -> f64 {
    from + (to - from) * fraction
}
