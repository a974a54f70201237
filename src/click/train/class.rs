//! The species group of a train, from its spectrum, duration, sweep and rhythm.

use super::traits::Traits;
use crate::event::Class;

/// The weights of votes. A deep diver's regular clicks are like nothing else, while all buzzes are much alike.
const SURE: f32 = 4.0;
const LIKELY: f32 = 1.0;
const WEAK: f32 = 0.3;

/// Dolphins seldom keep to intervals longer than this, or sperm whales to shorter ones, but in codas and creaks.
const SLOW_S: f32 = 0.28;
const BUZZ_S: f32 = 0.03;

/// A sperm or beaked whale, known by its regular clicks.
#[derive(Clone, Copy, Debug)]
pub struct Diver {
    class: Class,
    centre_hz: f32,
}

impl Diver {
    /// The one that made these clicks, if they show it. Nothing is heard above `top_hz`.
    pub fn of(clicks: &Traits, top_hz: f32) -> Option<Self> {
        let Traits { interval_s, centre_hz, band_hz, duration_s, sweep, .. } = *clicks;
        let is_beaked_band = band_hz[0] > 17e3 && centre_hz < 85e3 && top_hz > 40e3;
        // Echoes in a dolphin's head can mimic a slight sweep, so a fast train needs a clear one.
        let is_upsweep = duration_s > 50e-6 && (interval_s > 0.17 && sweep > 0.12 || interval_s > 0.08 && sweep > 0.5);
        if is_beaked_band && is_upsweep {
            return Some(Self { class: Class::BeakedWhale, centre_hz });
        }
        (is_low(clicks) && interval_s >= SLOW_S).then_some(Self { class: Class::SpermWhale, centre_hz })
    }

    /// Whether these could be its buzz.
    fn could_buzz(self, clicks: &Traits) -> bool {
        let octaves = (clicks.centre_hz / self.centre_hz).log2();
        match self.class {
            Class::SpermWhale => clicks.interval_s > 0.011 && is_low(clicks) && octaves.abs() < 0.5,
            _ => clicks.interval_s < BUZZ_S && clicks.centre_hz < 50e3 && octaves.abs() < 1.0,
        }
    }
}

/// The class that some clicks suggest, and how much that counts. `None` if they could be several.
///
/// A deep diver's buzz is much like a dolphin's, so it is known by its `company`: the divers that are about.
pub fn vote(clicks: &Traits, company: &[Diver], top_hz: f32) -> Option<(Class, f32)> {
    let Traits { interval_s, centre_hz, width_hz, pulses_s, .. } = *clicks;
    let is_coda = interval_s > 0.07 && is_low(clicks) && centre_hz < 14e3 && pulses_s > 0.002;
    let is_deep_creak = interval_s > 0.011 && centre_hz < 6e3;
    let weight = if interval_s < BUZZ_S { WEAK } else { LIKELY };
    if centre_hz > 100e3 && width_hz < 0.25 * centre_hz {
        Some((Class::NarrowbandHf, LIKELY))
    } else if let Some(diver) = Diver::of(clicks, top_hz) {
        Some((diver.class, SURE))
    } else if interval_s >= SLOW_S {
        None
    } else if let Some(diver) = company.iter().find(|diver| diver.could_buzz(clicks)) {
        Some((diver.class, weight))
    } else if top_hz < 12e3 || centre_hz > 0.9 * top_hz {
        // What the sample rate leaves of these could be anything's.
        None
    } else if is_coda || is_deep_creak {
        Some((Class::SpermWhale, LIKELY))
    } else {
        Some((Class::Delphinid, weight))
    }
}

fn is_low(clicks: &Traits) -> bool {
    clicks.centre_hz < 22e3 && clicks.band_hz[0] < 11e3
}
