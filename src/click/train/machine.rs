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
        let is_on_all_channels_at_once = clicks.delay_s.is_none_or(|delay_s| delay_s.abs() < hearing.sample_s);
        let is_tick = is_glitch(clicks, wander_s, hearing) || is_mains(beats, clicks, wander_s);
        (is_tick && is_on_all_channels_at_once).then_some(Interference::Electrical)
    }
}

/// Long, narrow pings at a steady rate.
fn is_echosounder(clicks: &Traits, wander_s: f32) -> bool {
    let is_ping = clicks.duration_s > 400e-6 && clicks.width_hz < (0.1 * clicks.centre_hz).max(2_500.0);
    let is_steady = wander_s < 0.002 * clicks.interval_s + clicks.duration_s / 2.0;
    is_ping && is_steady && clicks.interval_s > 0.04
}

/// Spikes that are exact in interval and level.
fn is_glitch(clicks: &Traits, wander_s: f32, hearing: Hearing) -> bool {
    let is_exact = wander_s <= 1.5 * hearing.sample_s + 2e-5 * clicks.interval_s && clicks.flutter_db < 1.0;
    // A spike fills most of the band, or a fair part from its very bottom.
    let least_width_hz = hearing.top_hz * if clicks.band_hz[0] < 0.08 * hearing.top_hz { 0.15 } else { 0.5 };
    let is_spike =
        clicks.width_hz > least_width_hz && clicks.duration_s < 4.0 / least_width_hz && clicks.pulses_s == 0.0;
    is_exact && is_spike
}

/// Low ticks that have kept to the rate of the mains, or twice it, from their start. Old tapes run a little off speed.
fn is_mains(beats: &[Beat], clicks: &Traits, wander_s: f32) -> bool {
    let is_near = |a: f32, b: f32| (a / b - 1.0).abs() < 0.06;
    let is_mains_rate = [50.0, 60.0, 100.0, 120.0].into_iter().any(|hz| is_near(1.0 / clicks.interval_s, hz));
    let has_kept_it = beats.len() >= 40 && is_near(beats[0].interval_s, clicks.interval_s);
    is_mains_rate && has_kept_it && wander_s < 0.008 * clicks.interval_s && clicks.centre_hz < 16e3
}
