//! The species group of a train, from its spectrum, duration, sweep and rhythm.

use super::traits::Traits;
use crate::{audio::Format, event::Class};

/// Each vote fades by this factor with every later one, so that a long train can still be judged anew.
const FADE: f32 = 0.98;

/// The class that some clicks suggest, and how much that counts. `None` if they could be several.
pub fn vote(clicks: &Traits, format: Format) -> Option<(Class, f32)> {
    let top_hz = format.rate_hz as f32 / 2.0;
    let Traits { interval_s, centre_hz, width_hz, duration_s, sweep, .. } = *clicks;
    if centre_hz > 100_000.0 && width_hz < 0.25 * centre_hz {
        return Some((Class::NarrowbandHf, 1.0));
    }
    if top_hz > 40_000.0 && centre_hz > 20_000.0 && sweep > 0.3 && duration_s > 60e-6 && interval_s > 0.06 {
        return Some((Class::BeakedWhale, 3.0));
    }
    if centre_hz < 18_000.0 && interval_s > 0.3 {
        return Some((Class::SpermWhale, 3.0));
    }
    Some((Class::Delphinid, if interval_s < 0.02 { 0.3 } else { 1.0 }))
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
