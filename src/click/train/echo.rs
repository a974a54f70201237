//! Trains that are another's clicks by a longer path: off the surface, the seabed or the inside of the head.

use super::Beat;

/// The longest lag, in time and in the source's clicks.
const MAX_LAG_S: f64 = 1.0;
const MAX_LAG_CLICKS: usize = 24;
/// A lag is steady to within this time and this share of the interval. Two animals' clicks drift apart faster.
const SLACK_S: f64 = 50e-6;
const SLACK_SHARE: f64 = 0.006;
/// The source's clicks may be resolved this much later than their echoes, and still cover them.
const COVER_S: f64 = 0.05;
/// Clicks that are tried as echoes, one bit each, and those of them that propose lags.
const SAMPLE: usize = 24;
const PROPOSERS: usize = 4;
/// A lag must explain this many clicks and this share of the sample, and all such lags together the last share.
const MIN_CLICKS: usize = 3;
const LAG_SHARE: f32 = 0.25;
const ECHO_SHARE: f32 = 0.65;

/// Whether `beats` follow stronger clicks of `source` at steady lags. A track may hop between paths, so there may be
/// more than one.
pub fn is_echo(beats: &[Beat], source: &[Beat]) -> bool {
    let covered = source.last().map_or(0, |last| beats.partition_point(|beat| beat.time_s <= last.time_s + COVER_S));
    if covered < MIN_CLICKS || 2 * covered < beats.len() {
        return false;
    }
    let sample: Vec<_> = beats[..covered].iter().step_by(covered.div_ceil(SAMPLE)).collect();
    let share = |bits: u32| bits.count_ones() as f32 / sample.len() as f32;
    let followers = |lag_s| sample.iter().fold(0, |bits, beat| bits << 1 | u32::from(follows(beat, lag_s, source)));
    let mut explained = 0;
    sample.iter().step_by(sample.len().div_ceil(PROPOSERS)).any(|beat| {
        let before = &source[..source.partition_point(|cause| cause.time_s < beat.time_s)];
        let causes = before.iter().rev().take(MAX_LAG_CLICKS).filter(|cause| could_cause(cause, beat));
        let lags_s = causes.map(|cause| beat.time_s - cause.time_s).take_while(|&lag_s| lag_s < MAX_LAG_S);
        let best = lags_s.map(followers).max_by_key(|bits| bits.count_ones()).unwrap_or(0);
        if best.count_ones() as usize >= MIN_CLICKS && share(best) >= LAG_SHARE {
            explained |= best;
        }
        share(explained) >= ECHO_SHARE
    })
}

fn follows(beat: &Beat, lag_s: f64, source: &[Beat]) -> bool {
    let (due_s, slack_s) = (beat.time_s - lag_s, SLACK_S + SLACK_SHARE * f64::from(beat.interval_s));
    let next = source.partition_point(|cause| cause.time_s < due_s - slack_s);
    source.get(next).is_some_and(|cause| cause.time_s <= due_s + slack_s && could_cause(cause, beat))
}

/// An echo is weaker than its cause, and of much the same pitch and rate. Any slow click follows some click of a buzz.
fn could_cause(cause: &Beat, echo: &Beat) -> bool {
    let is_as_fast = echo.interval_s < 3.5 * cause.interval_s;
    let (cause, echo) = (cause.click.timbre, echo.click.timbre);
    is_as_fast && echo.energy_db < cause.energy_db - 1.0 && (0.72..1.3).contains(&(echo.centre_hz / cause.centre_hz))
}
