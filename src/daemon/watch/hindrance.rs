//! Reads each `health` for a reason why an animal could have been missed.

use super::{Settings, noise::NoiseGauge};
use crate::{
    event::{FaultKind, Health, Reset, Start, State},
    load::{Shed, Shedding},
};

/// Clipping masks when it takes this share of a channel's samples. A loud snap or a tap takes far less.
const MASKING_CLIPPED_SHARE: f64 = 0.01;
/// With more live audio than this waiting, the clock would speak of the past.
const WORST_LAG_MS: f64 = 2000.0;

pub(super) struct Hindrance {
    pub reset: Reset,
    /// Completes "not listening: ".
    pub detail: String,
}

impl Hindrance {
    pub fn new(reset: Reset, detail: impl Into<String>) -> Self {
        Self { reset, detail: detail.into() }
    }
}

/// The counters of the previous `health`.
#[derive(Default)]
struct Counters {
    time_s: f64,
    deaf_s: f64,
    dropped_samples: u64,
    shed: Shed,
}

pub(super) struct Inspector {
    rate_hz: f64,
    is_live: bool,
    has_detector: bool,
    before: Counters,
    whistle_noise: NoiseGauge,
    click_noise: NoiseGauge,
}

impl Inspector {
    pub fn new(settings: &Settings, start: &Start) -> Self {
        Self {
            rate_hz: start.sample_rate_hz.into(),
            is_live: start.live,
            has_detector: start.whistle_band_hz.or(start.click_band_hz).is_some(),
            before: Counters::default(),
            whistle_noise: NoiseGauge::new("whistle", settings),
            click_noise: NoiseGauge::new("click", settings),
        }
    }

    /// What kept the time since the previous `health` from counting as listening, if anything did.
    pub fn inspect(&mut self, health: &Health) -> Option<Hindrance> {
        let Health { time_s, deaf_s, dropped_samples, shed, .. } = *health;
        let hindrance = self.deafness(health).or_else(|| {
            // Both gauges take every level that was really heard, whatever else is wrong.
            let whistles = health.whistle_noise_dbfs.and_then(|level| self.whistle_noise.judge(level));
            let clicks = health.click_noise_dbfs.and_then(|level| self.click_noise.judge(level));
            whistles.or(clicks).or_else(|| self.loss(health)).or_else(|| fault(health))
        });
        self.before = Counters { time_s, deaf_s, dropped_samples, shed };
        hindrance
    }

    /// Takes the present noise as the normal one.
    pub fn relearn_noise(&mut self) {
        self.whistle_noise.forget();
        self.click_noise.forget();
    }

    fn deafness(&self, health: &Health) -> Option<Hindrance> {
        let is_any_live = health.channels.iter().any(|channel| channel.used && channel.live);
        let has_advanced = health.time_s > self.before.time_s && !health.channels.is_empty();
        first_of([
            (!self.has_detector, Reset::NoDetector, "no detector is on at this sample rate"),
            (health.state == State::Starting, Reset::Start, "no audio has come yet"),
            (!has_advanced, Reset::NoInput, "no audio comes"),
            (!is_any_live || health.deaf_s > self.before.deaf_s, Reset::NoLiveChannel, "no channel is live"),
            (health.state == State::NoInput, Reset::NoInput, "no audio comes"),
        ])
    }

    fn loss(&self, health: &Health) -> Option<Hindrance> {
        let most_clipped = MASKING_CLIPPED_SHARE * (health.time_s - self.before.time_s) * self.rate_hz;
        let clips = health.channels.iter().any(|channel| channel.used && channel.clipped_samples as f64 > most_clipped);
        let sheds = health.shedding != Shedding::None || health.shed != self.before.shed;
        first_of([
            (health.dropped_samples > self.before.dropped_samples, Reset::Gap, "audio was lost"),
            (clips, Reset::Masking, "the input is clipping"),
            (sheds, Reset::Shedding, "there is more sound than can be analysed"),
            (self.is_live && health.lag_ms > WORST_LAG_MS, Reset::Lag, "the analysis is behind"),
        ])
    }
}

fn first_of<const N: usize>(rules: [(bool, Reset, &str); N]) -> Option<Hindrance> {
    rules.into_iter().find(|&(holds, ..)| holds).map(|(_, reset, detail)| Hindrance::new(reset, detail))
}

fn fault(health: &Health) -> Option<Hindrance> {
    health.faults.iter().find_map(|fault| {
        let reset = match fault.kind {
            FaultKind::NoInput => Reset::NoInput,
            FaultKind::InvalidSamples => Reset::Gap,
            FaultKind::Resampled | FaultKind::WrongRate => Reset::WrongRate,
            // These are judged above, by their figures.
            FaultKind::AudioLost
            | FaultKind::SignalLost
            | FaultKind::Clipping
            | FaultKind::Lag
            | FaultKind::Shedding => return None,
            // Listening goes on.
            FaultKind::DeadChannel | FaultKind::Storage | FaultKind::Gps => return None,
        };
        Some(Hindrance::new(reset, &fault.detail))
    })
}
