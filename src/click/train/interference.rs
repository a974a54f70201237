//! Trains that are not an animal's direct clicks. Each mark needs several signs at once: in doubt, it is an animal.

use super::{
    Beat,
    traits::{Traits, median},
};
use crate::{audio::Format, event::Interference};

/// The longest path by the surface or the seabed, and no longer than this many of the source's clicks.
const MAX_ECHO_LAG_S: f64 = 1.0;
const MAX_ECHO_LAG_CLICKS: usize = 24;
/// Clicks that are tried as echoes, and the share of them that must be.
const ECHO_SAMPLE: usize = 24;
const ECHO_SHARE: f32 = 0.65;

/// The machine that made these clicks, if one did.
pub fn machine(beats: &[Beat], clicks: &Traits, format: Format) -> Option<Interference> {
    let wander_s = median(beats.iter().map(|beat| (beat.interval_s - clicks.interval_s).abs()))?;
    let sample_s = 1.0 / format.rate_hz as f32;
    let is_ping = clicks.duration_s > 400e-6 && clicks.width_hz < (0.1 * clicks.centre_hz).max(2_500.0);
    if is_ping && wander_s < 0.002 * clicks.interval_s + clicks.duration_s / 2.0 && clicks.interval_s > 0.04 {
        return Some(Interference::Echosounder);
    }
    let is_exact = wander_s <= 1.5 * sample_s + 2e-5 * clicks.interval_s && clicks.flutter_db < 1.0;
    // A spike fills most of the band, or a fair part from its very bottom.
    let top_hz = (format.rate_hz as f32 / 2.0).min(160_000.0);
    let least_width_hz = top_hz * if clicks.band_hz[0] < 0.08 * top_hz { 0.15 } else { 0.5 };
    let is_spike =
        clicks.duration_s < 4.0 / least_width_hz && clicks.width_hz > least_width_hz && clicks.pulses_s == 0.0;
    let is_on_all_channels_at_once = clicks.delay_s.is_none_or(|delay_s| delay_s.abs() < sample_s);
    (is_exact && is_spike && is_on_all_channels_at_once).then_some(Interference::Electrical)
}

/// Whether `beats` follow stronger clicks of `source` at a steady lag.
pub fn is_echo(beats: &[Beat], source: &[Beat]) -> bool {
    let covered = source.last().map_or(0, |last| beats.partition_point(|beat| beat.time_s <= last.time_s + 0.05));
    let (all, beats) = (beats.len(), &beats[..covered]);
    let sample: Vec<_> = beats.iter().step_by(beats.len().div_ceil(ECHO_SAMPLE).max(1)).collect();
    if sample.len() < 3 || 2 * covered < all {
        return false;
    }
    let follows = |beat: &Beat, lag_s: f64| {
        let slack_s = 50e-6 + 0.006 * f64::from(beat.interval_s);
        let next = source.partition_point(|cause| cause.time_s < beat.time_s - lag_s - slack_s);
        source.get(next).is_some_and(|cause| cause.time_s <= beat.time_s - lag_s + slack_s && is_weaker(beat, cause))
    };
    // A few clicks propose lags. A track may hop between paths, so more than one lag may explain it.
    let mut explained = 0_u32;
    for beat in sample.iter().step_by(sample.len().div_ceil(4)) {
        let before = &source[..source.partition_point(|cause| cause.time_s < beat.time_s)];
        let lags_s = before.iter().rev().take(MAX_ECHO_LAG_CLICKS).map(|cause| beat.time_s - cause.time_s);
        let followers = |lag_s| sample.iter().fold(0_u32, |bits, beat| bits << 1 | u32::from(follows(beat, lag_s)));
        let best =
            lags_s.take_while(|&lag_s| lag_s < MAX_ECHO_LAG_S).map(followers).max_by_key(|bits| bits.count_ones());
        explained |= best.filter(|bits| bits.count_ones() as usize >= (sample.len() / 4).max(3)).unwrap_or(0);
        if explained.count_ones() as f32 >= ECHO_SHARE * sample.len() as f32 {
            return true;
        }
    }
    false
}

fn is_weaker(echo: &Beat, cause: &Beat) -> bool {
    let (echo, cause) = (echo.click.timbre, cause.click.timbre);
    echo.energy_db < cause.energy_db - 1.0 && (0.6..1.5).contains(&(echo.centre_hz / cause.centre_hz))
}
