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
const ECHO_SHARE: f32 = 0.7;

/// The machine that made these clicks, if one did.
pub fn machine(beats: &[Beat], clicks: &Traits, format: Format) -> Option<Interference> {
    let wander_s = median(beats.iter().map(|beat| (beat.interval_s - clicks.interval_s).abs()))?;
    let sample_s = 1.0 / format.rate_hz as f32;
    let is_ping = clicks.duration_s > 400e-6 && clicks.width_hz < (0.1 * clicks.centre_hz).max(2_500.0);
    if is_ping && wander_s < 0.002 * clicks.interval_s + clicks.duration_s / 2.0 && clicks.interval_s > 0.04 {
        return Some(Interference::Echosounder);
    }
    let is_exact = wander_s <= 1.5 * sample_s + 2e-5 * clicks.interval_s && clicks.flutter_db < 1.0;
    let is_spike = clicks.duration_s < 12.0 * sample_s && clicks.width_hz > 0.15 * format.rate_hz as f32;
    let is_on_all_channels_at_once = clicks.delay_s.is_none_or(|delay_s| delay_s.abs() < sample_s);
    (is_exact && is_spike && is_on_all_channels_at_once).then_some(Interference::Electrical)
}

/// Whether `beats` follow stronger clicks of `source` at a steady lag.
pub fn is_echo(beats: &[Beat], source: &[Beat]) -> bool {
    let covered = source.last().map_or(0, |last| beats.partition_point(|beat| beat.time_s <= last.time_s + 0.05));
    let beats = &beats[..covered];
    let sample: Vec<_> = beats.iter().step_by(beats.len().div_ceil(ECHO_SAMPLE).max(1)).collect();
    if sample.len() < 3 {
        return false;
    }
    let follows = |beat: &Beat, lag_s: f64| {
        let slack_s = 50e-6 + 0.006 * f64::from(beat.interval_s);
        let next = source.partition_point(|cause| cause.time_s < beat.time_s - lag_s - slack_s);
        source.get(next).is_some_and(|cause| cause.time_s <= beat.time_s - lag_s + slack_s && is_weaker(beat, cause))
    };
    let needed = (ECHO_SHARE * sample.len() as f32).ceil() as usize;
    // Two clicks propose lags, as the source may have missed the cause of one.
    [sample[0], sample[sample.len() / 2]].into_iter().any(|beat| {
        let before = &source[..source.partition_point(|cause| cause.time_s < beat.time_s)];
        let lags_s = before.iter().rev().take(MAX_ECHO_LAG_CLICKS).map(|cause| beat.time_s - cause.time_s);
        lags_s
            .take_while(|&lag_s| lag_s < MAX_ECHO_LAG_S)
            .any(|lag_s| sample.iter().filter(|beat| !follows(beat, lag_s)).nth(sample.len() - needed).is_none())
    })
}

fn is_weaker(echo: &Beat, cause: &Beat) -> bool {
    echo.click.timbre.energy_db < cause.click.timbre.energy_db
}
