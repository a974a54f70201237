//! A contour in seconds and hertz.

use crate::whistle::{Peak, grid::Grid};

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub time_s: f64,
    pub freq_hz: f64,
    pub snr_db: f64,
}

/// At least one point, in order of time.
#[derive(Clone, Debug)]
pub struct Trace {
    pub points: Vec<Point>,
    pub median_hz: f64,
}

impl Trace {
    pub fn new(points: Vec<Point>) -> Self {
        Self { median_hz: median(points.iter().map(|point| point.freq_hz)), points }
    }

    pub fn from_peaks(peaks: &[Peak], grid: &Grid) -> Self {
        let point = |peak: &Peak| Point {
            time_s: grid.time_s(peak.row),
            freq_hz: f64::from(peak.bin) * grid.bin_hz(),
            snr_db: f64::from(peak.snr_db),
        };
        Self::new(peaks.iter().map(point).collect())
    }

    pub fn start_s(&self) -> f64 {
        self.points[0].time_s
    }

    pub fn end_s(&self) -> f64 {
        self.points[self.points.len() - 1].time_s
    }

    pub fn duration_s(&self) -> f64 {
        self.end_s() - self.start_s()
    }

    /// In hertz a second, over 20 ms.
    pub fn slope(&self, time_s: f64) -> f64 {
        (self.freq_hz(time_s + 0.01) - self.freq_hz(time_s - 0.01)) / 0.02
    }

    /// The frequency between the points, or that of the nearer end outside them.
    pub fn freq_hz(&self, time_s: f64) -> f64 {
        let next = self.points.partition_point(|point| point.time_s < time_s);
        let (a, b) = (self.points[next.saturating_sub(1)], self.points[next.min(self.points.len() - 1)]);
        if a.time_s == b.time_s {
            return a.freq_hz;
        }
        a.freq_hz + (b.freq_hz - a.freq_hz) * (time_s - a.time_s) / (b.time_s - a.time_s)
    }
}

/// Times spread evenly over a span, at which to compare two traces.
pub fn probes(start_s: f64, end_s: f64) -> [f64; 16] {
    std::array::from_fn(|probe| start_s + (end_s - start_s) * (probe as f64 + 0.5) / 16.0)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The value that this share of the values, of which there is at least one, lie below. The share is under 1.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let rank = (values.len() as f64 * share) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
