//! What a run of clicks is typically like.

use super::Beat;
use crate::click::Click;

/// Medians, so that an odd click changes nothing.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub interval_s: f32,
    /// The change in energy from one click to the next.
    pub flutter_db: f32,
    pub energy_db: f32,
    pub centre_hz: f32,
    pub width_hz: f32,
    pub band_hz: [f32; 2],
    pub duration_s: f32,
    pub pulses_s: f32,
    pub sweep: f32,
    pub delay_s: Option<f32>,
}

impl Traits {
    pub fn of(beats: &[Beat]) -> Self {
        let typical = |of: fn(&Click) -> f32| median(beats.iter().map(|beat| of(&beat.click))).unwrap_or_default();
        let change = |of: fn(&Beat) -> f32| {
            median(beats.windows(2).map(|pair| (of(&pair[1]) - of(&pair[0])).abs())).unwrap_or_default()
        };
        Self {
            interval_s: median(beats.iter().map(|beat| beat.interval_s)).unwrap_or_default(),
            flutter_db: change(|beat| beat.click.timbre.energy_db),
            energy_db: typical(|click| click.timbre.energy_db),
            centre_hz: typical(|click| click.timbre.centre_hz),
            width_hz: typical(|click| click.timbre.width_hz),
            band_hz: [typical(|click| click.band_hz[0]), typical(|click| click.band_hz[1])],
            duration_s: typical(|click| click.duration_s),
            pulses_s: typical(|click| click.pulses_s),
            sweep: typical(|click| click.sweep),
            delay_s: median(beats.iter().filter_map(|beat| Some(beat.click.delay?.seconds))),
        }
    }
}

pub fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<_> = values.collect();
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f32::total_cmp).1)
}
