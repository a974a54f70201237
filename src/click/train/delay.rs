//! Smooths the delays between channels along a train. A source moves slowly, so a straight line fits them for seconds.

use super::{Beat, traits::median};
use crate::event::round;

/// One line serves this many clicks, and is fitted to this many more on either side, if they are near enough in time.
const STRIDE: usize = 16;
const CONTEXT: usize = 24;
const CONTEXT_S: f64 = 6.0;
/// A delay that is this many standard deviations off the line has no weight.
const OUTLIER: f64 = 4.0;

/// The delay of each click from `first` on, and the standard error of the last.
pub fn smooth(beats: &[Beat], first: usize) -> (Vec<Option<f64>>, Option<f64>) {
    let (mut delays_s, mut error_s) = (Vec::with_capacity(beats.len() - first), None);
    for start in (first..beats.len()).step_by(STRIDE) {
        let own = &beats[start..beats.len().min(start + STRIDE)];
        let origin_s = own[0].time_s;
        let context = &beats[start.saturating_sub(CONTEXT)..beats.len().min(start + STRIDE + CONTEXT)];
        let points: Vec<_> = context
            .iter()
            .filter(|beat| beat.time_s > origin_s - CONTEXT_S)
            .filter_map(|beat| {
                let delay = beat.click.delay?;
                Some(Point {
                    at_s: beat.time_s - origin_s,
                    delay_s: delay.seconds.into(),
                    sigma_s: delay.sigma_s.into(),
                })
            })
            .collect();
        let line = Line::fit(&points);
        delays_s.extend(own.iter().map(|beat| Some(round(line?.at(beat.time_s - origin_s), 9))));
        error_s = line.map(|line| round(line.error_s, 9));
    }
    (delays_s, error_s)
}

struct Point {
    at_s: f64,
    delay_s: f64,
    sigma_s: f64,
}

#[derive(Clone, Copy)]
struct Line {
    delay_s: f64,
    slope: f64,
    error_s: f64,
}

impl Line {
    /// Starts level at the median, and refits with Tukey's weights.
    fn fit(points: &[Point]) -> Option<Self> {
        let delay_s = median(points.iter().map(|point| point.delay_s as f32))?.into();
        (0..3).try_fold(Self { delay_s, slope: 0.0, error_s: 0.0 }, |line, _| line.refit(points))
    }

    fn at(self, at_s: f64) -> f64 {
        self.delay_s + self.slope * at_s
    }

    fn refit(self, points: &[Point]) -> Option<Self> {
        let miss_s = |point: &Point| point.delay_s - self.at(point.at_s);
        let scatter_s = 1.48 * f64::from(median(points.iter().map(|point| miss_s(point).abs() as f32))?);
        let [mut total, mut t, mut tt, mut d, mut td] = [0.0; 5];
        for point in points {
            let variance = point.sigma_s.max(scatter_s).max(1e-9).powi(2);
            let weight = (1.0 - miss_s(point).powi(2) / (OUTLIER * OUTLIER * variance)).max(0.0).powi(2) / variance;
            total += weight;
            t += weight * point.at_s;
            tt += weight * point.at_s * point.at_s;
            d += weight * point.delay_s;
            td += weight * point.at_s * point.delay_s;
        }
        // As if each point were spread over a few milliseconds, so that a lone one gives a level line.
        let slope = (td - t * d / total) / (tt - t * t / total + 1e-5 * total);
        (total > 0.0).then(|| Self { delay_s: (d - slope * t) / total, slope, error_s: 2.0 / total.sqrt() })
    }
}
