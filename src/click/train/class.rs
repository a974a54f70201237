//! The species group of a train, from its spectrum, duration, sweep and rhythm.

use super::traits::Traits;
use crate::event::Class;

/// Each vote fades by this factor with every later one, so that a long train can still be judged anew.
const FADE: f32 = 0.98;
/// The weight of a vote from a deep diver's regular clicks, which are like nothing else.
pub const SURE: f32 = 4.0;

/// The class that some clicks suggest, and how much that counts. `None` if they could be several.
///
/// A deep diver's buzz is much like a dolphin's, so it is known by its `company`: the last regular clicks of a deep diver.
pub fn vote(clicks: &Traits, company: Option<(Class, Traits)>, top_hz: f32) -> Option<(Class, f32)> {
    let Traits { interval_s, centre_hz, width_hz, band_hz, duration_s, pulses_s, sweep, .. } = *clicks;
    let is_low = centre_hz < 22_000.0 && band_hz[0] < 11_000.0;
    let is_beaked_band = band_hz[0] > 17_000.0 && centre_hz < 85_000.0 && top_hz > 40_000.0;
    let is_upsweep = duration_s > 50e-6 && sweep > if interval_s > 0.17 { 0.12 } else { 0.5 };
    let is_in_company = |class, octaves: f32| {
        company.is_some_and(|(its, like)| its == class && (centre_hz / like.centre_hz).log2().abs() < octaves)
    };
    Some(match interval_s {
        _ if centre_hz > 100_000.0 && width_hz < 0.25 * centre_hz => (Class::NarrowbandHf, 1.0),
        0.08.. if is_beaked_band && is_upsweep => (Class::BeakedWhale, SURE),
        0.28.. if is_low => (Class::SpermWhale, SURE),
        0.28.. => return None,
        // A coda, by its pulses, and a creak, by its depth of tone or its company.
        0.07.. if is_low && centre_hz < 14_000.0 && pulses_s > 0.002 => (Class::SpermWhale, 1.0),
        0.012.. if is_low && (centre_hz < 6_000.0 && top_hz > 12_000.0 || is_in_company(Class::SpermWhale, 0.5)) => {
            (Class::SpermWhale, 1.0)
        }
        ..0.03 if is_in_company(Class::BeakedWhale, 1.0) && centre_hz < 50_000.0 => (Class::BeakedWhale, 0.3),
        // What the rate leaves of these could be anything's.
        _ if top_hz < 12_000.0 || centre_hz > 0.9 * top_hz => return None,
        ..0.03 => (Class::Delphinid, 0.3),
        _ => (Class::Delphinid, 1.0),
    })
}

/// Weighted votes.
pub struct Ballot<T>(Vec<(T, f32)>);

impl<T> Default for Ballot<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Ballot<T> {
    pub fn add(&mut self, choice: T, weight: f32) {
        self.0.iter_mut().for_each(|(_, total)| *total *= FADE);
        match self.0.iter_mut().find(|(known, _)| *known == choice) {
            Some((_, total)) => *total += weight,
            None => self.0.push((choice, weight)),
        }
    }

    pub fn winner(&self) -> Option<T> {
        self.0.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(choice, _)| choice)
    }
}
