//! What tones and trains share: a time, a level, a bearing and perhaps an echo.

use std::iter;

use super::{Medium, lerp, render::Voice};
use crate::event::{Event, Ids, Interference};

/// One source in a scene: a [`Tonal`](super::Tonal) or a [`Train`](super::Train).
#[derive(Clone, Debug)]
pub struct Sound<K> {
    pub(super) kind: K,
    pub(super) start_s: f64,
    pub(super) snr_db: f64,
    pub(super) interference: Option<Interference>,
    /// At the sound's start and end.
    bearing_deg: [f64; 2],
    /// The second path's delay and gain.
    echo: Option<(f64, f64)>,
}

impl<K> Sound<K> {
    pub(super) fn of(kind: K, start_s: f64, snr_db: f64) -> Self {
        Self { kind, start_s, snr_db, interference: None, bearing_deg: [90.0; 2], echo: None }
    }

    /// For a tone, its power over the noise in 125 Hz, the bin of an 8 ms frame. For a click, its
    /// peak over the noise's RMS in the whole band.
    pub fn snr_db(self, snr_db: f64) -> Self {
        Self { snr_db, ..self }
    }

    /// 0 is ahead and 180 astern. The default is abeam, where there is no delay between channels.
    pub fn bearing(self, degrees: f64) -> Self {
        self.drift(degrees, degrees)
    }

    /// A bearing that changes steadily from the sound's start to its end.
    pub fn drift(self, from_deg: f64, to_deg: f64) -> Self {
        Self { bearing_deg: [from_deg, to_deg], ..self }
    }

    /// Adds a second path by way of the surface, which turns the waveform over.
    pub fn echo(self, delay_s: f64, gain_db: f64) -> Self {
        Self { echo: Some((delay_s, gain_db)), ..self }
    }

    pub(super) fn marked(self, interference: Interference) -> Self {
        Self { interference: Some(interference), ..self }
    }

    pub(super) fn bearing_at(&self, progress: f64) -> f64 {
        lerp(self.bearing_deg, progress.clamp(0.0, 1.0))
    }

    pub(super) fn polarity(&self) -> f64 {
        if self.interference == Some(Interference::Echo) { -1.0 } else { 1.0 }
    }
}

impl<K: Clone> Sound<K> {
    /// The direct sound, then its echo.
    pub(super) fn paths(&self) -> impl Iterator<Item = Self> {
        let echo = self.echo.map(|(delay_s, gain_db)| Self {
            start_s: self.start_s + delay_s,
            snr_db: self.snr_db + gain_db,
            interference: self.interference.or(Some(Interference::Echo)),
            ..self.clone()
        });
        iter::once(self.clone()).chain(echo)
    }
}

/// Anything that a scene can hold. The same seed gives a sound's voices and its truth.
pub trait Emitter: Send + Sync + 'static {
    fn start_s(&self) -> f64;
    fn voices(&self, medium: &Medium, seed: u64) -> Vec<Box<dyn Voice>>;
    fn truth(&self, medium: &Medium, seed: u64, ids: &mut Ids) -> Vec<Event>;
}
