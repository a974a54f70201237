//! Machines give themselves away by being exact: in holding a frequency, or in repeating a sweep.

use itertools::Itertools;

use super::trace::{Point, Trace, median, probes, quantile};
use crate::event::Interference;

/// A steady tone drifts by no more than this for each second that it lasts, and may always drift by the next.
const DRIFT_HZ_PER_S: f64 = 30.0;
const MIN_DRIFT_HZ: f64 = 8.0;
/// A ping, which dies away by this much, may drift by the next: its echoes blur it.
const PING_DECAY_DB: f64 = 8.0;
const PING_DRIFT_HZ: f64 = 50.0;
/// Most of a steady tone's points lie this near its median, drift aside.
const SCATTER_HZ: f64 = 60.0;
/// A contour that starts or ends with this much of a steady tone has run into one, and is split.
const STEADY_END_S: f64 = 0.5;
/// A copy differs from its original by no more than this, over most of its length.
const COPY_ERROR_HZ: f64 = 25.0;
/// Noise may hide this much of a copy's ends.
const COPY_END_S: f64 = 0.03;
/// Copies come on a beat if their intervals agree this well.
const BEAT_ERROR_S: f64 = 0.005;
/// This many earlier copies show a machine, even with no beat.
const MANY_COPIES: usize = 6;

/// What a contour is, if it holds its frequency as no animal does.
///
/// Less is asked of it on one of the `known_lines_hz`, where pings or tones were heard a moment ago.
pub fn steady(points: &[Point], known_lines_hz: &[f64]) -> Option<Interference> {
    let duration_s = points.last()?.time_s - points[0].time_s;
    let quarters = points.chunks(points.len().div_ceil(4));
    let medians = |of: fn(&Point) -> f64| quarters.clone().map(move |quarter| median(quarter.iter().map(of)));
    let (low_hz, high_hz) = medians(|point| point.freq_hz).minmax().into_option()?;
    let levels_db = medians(|point| point.snr_db).collect_vec();
    let is_ping = levels_db.iter().take(2).any(|early_db| early_db - levels_db[levels_db.len() - 1] >= PING_DECAY_DB);

    let line_hz = low_hz.midpoint(high_hz);
    let is_on_known_line = known_lines_hz.iter().any(|known_hz| (known_hz - line_hz).abs() <= PING_DRIFT_HZ);
    let least_drift_hz = if is_ping || is_on_known_line { PING_DRIFT_HZ } else { MIN_DRIFT_HZ };
    let drift_hz = least_drift_hz.max(DRIFT_HZ_PER_S * duration_s);
    let scatter_hz = quantile(points.iter().map(|point| (point.freq_hz - line_hz).abs()), 0.8);
    let kind = if is_ping { Interference::Sonar } else { Interference::Tone };
    (high_hz - low_hz <= drift_hz && scatter_hz <= SCATTER_HZ.max(drift_hz)).then_some(kind)
}

/// Cuts a long steady start or end off a contour, so that a whistle that touches a ping's echo is judged alone.
pub fn split_off_steady_ends(trace: Trace, known_lines_hz: &[f64]) -> Vec<Trace> {
    let points = &trace.points;
    if trace.duration_s() < STEADY_END_S {
        return vec![trace];
    }
    let head = &points[..points.partition_point(|point| point.time_s <= trace.start_s() + STEADY_END_S)];
    let tail = &points[points.partition_point(|point| point.time_s < trace.end_s() - STEADY_END_S)..];
    let leaves_line = |end: &[Point]| {
        let line_hz = steady(end, known_lines_hz).map(|_| median(end.iter().map(|point| point.freq_hz)))?;
        Some(move |point: &Point| (point.freq_hz - line_hz).abs() > 3.0 * SCATTER_HZ)
    };
    let first = leaves_line(head).and_then(|leaves| Some(head.len() + points[head.len()..].iter().position(leaves)?));
    let last =
        leaves_line(tail).and_then(|leaves| Some(1 + points[..points.len() - tail.len()].iter().rposition(leaves)?));
    let cuts = [Some(0), first, last, Some(points.len())].into_iter().flatten().sorted().dedup();
    cuts.tuple_windows().map(|(start, end)| Trace::new(points[start..end].to_vec())).collect()
}

/// How long after `earlier` an exact copy of it comes, if `later` is one.
pub fn copy_delay_s(earlier: &Trace, later: &Trace) -> Option<f64> {
    let ends_delay_s = (later.start_s() - earlier.start_s()).midpoint(later.end_s() - earlier.end_s());
    let slack_s = COPY_END_S + 0.05 * later.duration_s();
    if (later.duration_s() - earlier.duration_s()).abs() > 2.0 * slack_s
        || earlier.end_s() > later.start_s()
        || (later.median_hz - earlier.median_hz).abs() > 0.05 * later.median_hz
    {
        return None;
    }
    let times_s = probes(later.start_s() + slack_s / 2.0, later.end_s() - slack_s / 2.0);
    let error_hz = |time_s: f64, delay_s: f64| later.freq_hz(time_s) - earlier.freq_hz(time_s - delay_s);
    let slopes = times_s.map(|time_s| later.slope(time_s));
    // The ends give the delay roughly, and Gauss-Newton steps refine it. The damping holds a level contour still.
    let stiffness = slopes.iter().map(|slope| slope * slope).sum::<f64>() + (COPY_ERROR_HZ / BEAT_ERROR_S).powi(2);
    let delay_s = (0..3).fold(ends_delay_s, |delay_s, _| {
        let pull: f64 = times_s.iter().zip(slopes).map(|(&time_s, slope)| slope * error_hz(time_s, delay_s)).sum();
        delay_s - pull / stiffness
    });
    let misfit_hz = quantile(times_s.map(|time_s| error_hz(time_s, delay_s).abs()), 0.75);
    (misfit_hz <= COPY_ERROR_HZ && (delay_s - ends_delay_s).abs() <= slack_s).then_some(delay_s)
}

/// Whether copies at these delays are a machine's: there are many, or two of them and the original keep a beat.
pub fn is_mechanical(delays_s: &[f64]) -> bool {
    let on_a_beat = |a: f64, b: f64| (a.max(b) - 2.0 * a.min(b)).abs() <= BEAT_ERROR_S;
    delays_s.len() >= MANY_COPIES || delays_s.iter().array_combinations().any(|[&a, &b]| on_a_beat(a, b))
}
