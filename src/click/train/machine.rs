//! Trains that machines make. Each mark needs several signs at once: in doubt, a sound is an animal.

use super::{
    Beat, Hearing,
    traits::{Traits, median},
};
use crate::event::Interference;

/// The machine that made `beats`, if one did. `clicks` describes the latest of them.
pub fn recognise(beats: &[Beat], clicks: &Traits, hearing: Hearing) -> Option<Interference> {
    // An animal can keep time from click to click, but its rate drifts.
    let wander_s = median(beats.iter().map(|beat| (beat.interval_s - clicks.interval_s).abs()))?;
    if is_echosounder(clicks, wander_s) {
        Some(Interference::Echosounder)
    } else {
        is_electrical(clicks, wander_s, hearing).then_some(Interference::Electrical)
    }
}

/// Long, narrow pings at a steady rate.
fn is_echosounder(clicks: &Traits, wander_s: f32) -> bool {
    let is_ping = clicks.duration_s > 400e-6 && clicks.width_hz < (0.1 * clicks.centre_hz).max(2_500.0);
    let is_steady = wander_s < 0.002 * clicks.interval_s + clicks.duration_s / 2.0;
    is_ping && is_steady && clicks.interval_s > 0.04
}

/// Spikes that are exact in interval and level, and on all channels at once.
fn is_electrical(clicks: &Traits, wander_s: f32, hearing: Hearing) -> bool {
    let is_exact = wander_s <= 1.5 * hearing.sample_s + 2e-5 * clicks.interval_s && clicks.flutter_db < 1.0;
    // A spike fills most of the band, or a fair part from its very bottom.
    let least_width_hz = hearing.top_hz * if clicks.band_hz[0] < 0.08 * hearing.top_hz { 0.15 } else { 0.5 };
    let is_spike =
        clicks.width_hz > least_width_hz && clicks.duration_s < 4.0 / least_width_hz && clicks.pulses_s == 0.0;
    is_exact && is_spike && clicks.delay_s.is_none_or(|delay_s| delay_s.abs() < hearing.sample_s)
}
