//! The quiet-time clock. Airguns start on what it says, so every doubt sets it to zero, and no time is given back.

mod hindrance;
mod noise;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::hindrance::{Hindrance, Inspector};
use crate::{
    Result,
    error::require_within,
    event::{Event, GapCause, Health, Reset, Start, Watch, WatchState, round},
};

/// How long the state stays `animal` after a report.
const ANIMAL_HOLD_S: f64 = 10.0;

/// The quiet-time clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The unbroken listening, with no animal, that counts as quiet. 30 is the usual search before airguns start.
    pub quiet_minutes: f64,
    /// Noise over this level, in either detector's band, masks animals however long it has been there. At -30 a
    /// click has little room between the noise and full scale. Lower it to what your own array can bear.
    pub masking_dbfs: f64,
    /// Noise this far over the quietest half minute of the last six hours masks animals. 10 dB cuts the range of
    /// detection to a third.
    pub masking_rise_db: f64,
    /// Noise this far under that quietest half minute means a failed cable or preamplifier. The sea seldom falls by
    /// 20 dB at once.
    pub signal_loss_db: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { quiet_minutes: 30.0, masking_dbfs: -30.0, masking_rise_db: 10.0, signal_loss_db: 20.0 }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        require_within("watch.quiet_minutes", self.quiet_minutes, 0.01..=1440.0)?;
        require_within("watch.masking_dbfs", self.masking_dbfs, -200.0..=0.0)?;
        require_within("watch.masking_rise_db", self.masking_rise_db, 1.0..=200.0)?;
        require_within("watch.signal_loss_db", self.signal_loss_db, 1.0..=200.0)
    }
}

/// Follows one run. It has no clock of its own: it knows only what the events say.
pub struct Watchkeeper {
    settings: Settings,
    inspector: Inspector,
    live: bool,
    bands_hz: Vec<[f64; 2]>,
    /// The latest time that any event has shown to be analysed.
    now_s: f64,
    /// `None` from a reset until the next `health`, so that a late report counts from when it came.
    quiet_since_s: Option<f64>,
    reset_by: Reset,
    hindrance: Option<Hindrance>,
    last_animal_s: Option<f64>,
    /// The state is `animal` until this time.
    alarm_until_s: f64,
}

impl Watchkeeper {
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            inspector: Inspector::new(settings, &Start::default()),
            live: false,
            bands_hz: Vec::new(),
            now_s: 0.0,
            quiet_since_s: None,
            reset_by: Reset::Start,
            hindrance: Some(Hindrance::new(Reset::Start, "starting")),
            last_animal_s: None,
            alarm_until_s: 0.0,
        }
    }

    /// Takes every event of the run but single clicks, `start` first, and returns a `watch` event when one is due.
    pub fn observe(&mut self, event: &Event) -> Option<Watch> {
        let summary = |keeper: &Self| (keeper.state(), keeper.reset_by, keeper.quiet_since_s.is_some());
        let before = summary(self);
        match event {
            Event::Start(start) => self.start(start),
            Event::Health(health) => self.check(health),
            // The downtime before a run comes right after `start`, which has said it all.
            Event::Gap(gap) if gap.cause != GapCause::Downtime => {
                self.hinder(Hindrance::new(Reset::Gap, "audio was lost"))
            }
            // Where the monotonic clock stops while the computer sleeps, this is all that shows of it.
            Event::ClockStep(step) if step.step_s > 1.0 => {
                self.hinder(Hindrance::new(Reset::Gap, "the clock jumped ahead"))
            }
            Event::End(_) => self.hinder(Hindrance::new(Reset::NoInput, "the run has ended")),
            _ if event.is_animal() => self.hear_animal(event.span_s().map_or(self.now_s, |[_, end_s]| end_s)),
            _ => {}
        }
        (matches!(event, Event::Health(_)) || summary(self) != before).then(|| self.report())
    }

    /// Why the hydrophones seem to be cut off, as of the last `health`.
    pub fn lost_signal(&self) -> Option<String> {
        self.hindrance.as_ref().filter(|hindrance| hindrance.reset == Reset::SignalLost).map(|lost| lost.detail.clone())
    }

    fn start(&mut self, start: &Start) {
        let bands_hz = [start.whistle_band_hz, start.click_band_hz].into_iter().flatten();
        let joined = bands_hz
            .sorted_by(|a, b| a[0].total_cmp(&b[0]))
            .coalesce(|low, high| if high[0] <= low[1] { Ok([low[0], low[1].max(high[1])]) } else { Err((low, high)) });
        let inspector = Inspector::new(&self.settings, start);
        *self = Self { live: start.live, bands_hz: joined.collect(), inspector, ..Self::new(&self.settings) };
    }

    fn check(&mut self, health: &Health) {
        self.now_s = self.now_s.max(health.time_s);
        self.hindrance = None;
        match self.inspector.inspect(health) {
            Some(hindrance) => self.hinder(hindrance),
            None => self.quiet_since_s = self.quiet_since_s.or(Some(self.now_s)),
        }
    }

    fn hinder(&mut self, hindrance: Hindrance) {
        (self.quiet_since_s, self.reset_by) = (None, hindrance.reset);
        self.hindrance = Some(hindrance);
    }

    fn hear_animal(&mut self, end_s: f64) {
        // Hearing one proves that it was the sea that fell quiet, as when a ship stops its engine.
        if self.lost_signal().is_some() && end_s > self.now_s {
            self.inspector.relearn_noise();
        }
        self.now_s = self.now_s.max(end_s);
        self.last_animal_s = Some(self.last_animal_s.map_or(end_s, |last_s| last_s.max(end_s)));
        self.alarm_until_s = self.now_s + ANIMAL_HOLD_S;
        (self.quiet_since_s, self.reset_by) = (None, Reset::Animal);
    }

    fn quiet_s(&self) -> f64 {
        self.quiet_since_s.map_or(0.0, |since_s| round(self.now_s - since_s, 3))
    }

    fn required_s(&self) -> f64 {
        round(self.settings.quiet_minutes * 60.0, 3)
    }

    fn state(&self) -> WatchState {
        match self.hindrance {
            // Without input the time stands still, and the hold would never run out.
            Some(Hindrance { reset: Reset::NoInput, .. }) => WatchState::NotListening,
            _ if self.now_s < self.alarm_until_s => WatchState::Animal,
            Some(_) => WatchState::NotListening,
            None if self.quiet_s() < self.required_s() => WatchState::Counting,
            None => WatchState::Quiet,
        }
    }

    fn report(&self) -> Watch {
        Watch {
            time_s: self.now_s,
            state: self.state(),
            live: self.live,
            quiet_s: self.quiet_s(),
            required_s: self.required_s(),
            bands_hz: self.bands_hz.clone(),
            reset_by: self.reset_by,
            last_animal_s: self.last_animal_s,
            claim: format!("{}{}", if self.live { "" } else { "not live: " }, self.claim()),
        }
    }

    fn claim(&self) -> String {
        match (self.state(), &self.hindrance) {
            (WatchState::Animal, _) => "toothed whale detected".into(),
            (_, Some(hindrance)) => format!("not listening: {}", hindrance.detail),
            (_, None) => {
                format!("no toothed whale detected in {} kHz for {}", in_khz(&self.bands_hz), in_words(self.quiet_s()))
            }
        }
    }
}

/// Edges are rounded inward, so that no more is claimed than was searched.
fn in_khz(bands_hz: &[[f64; 2]]) -> String {
    let band = |[low, high]: &[f64; 2]| format!("{}–{}", (low / 100.0).ceil() / 10.0, (high / 100.0).floor() / 10.0);
    bands_hz.iter().map(band).join(" and ")
}

/// Rounded down, for the same reason.
fn in_words(seconds: f64) -> String {
    let (count, unit) = if seconds < 60.0 { (seconds as u64, "second") } else { (seconds as u64 / 60, "minute") };
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}
