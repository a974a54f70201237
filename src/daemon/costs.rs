//! Histograms of CPU time per frame, over the last minute of audio.

use std::{collections::BTreeMap, time::Duration};

use hdrhistogram::Histogram;

use super::budget::Effort;
use crate::{
    event::{Percentiles, round},
    pipeline::STAGE_NAMES,
};

/// The minute is kept in slices, and the oldest is cleared to make the next.
const SLICES: usize = 6;
const SLICE_S: f64 = 10.0;
/// Tenths of a microsecond.
const TICKS_PER_US: f64 = 10.0;

#[derive(Default)]
pub struct Costs {
    audio_s: f64,
    total: Minute,
    stages: [Minute; STAGE_NAMES.len()],
}

impl Costs {
    pub fn record(&mut self, effort: Effort, stages: [Duration; STAGE_NAMES.len()]) {
        let slice = (self.audio_s / SLICE_S) as usize % SLICES;
        self.audio_s += effort.audio_s;
        self.total.record(slice, effort);
        for (minute, cpu) in self.stages.iter_mut().zip(stages) {
            minute.record(slice, Effort { cpu_s: cpu.as_secs_f64(), ..effort });
        }
    }

    pub fn total(&self) -> Percentiles {
        self.total.percentiles()
    }

    pub fn by_stage(&self) -> BTreeMap<String, Percentiles> {
        STAGE_NAMES.iter().zip(&self.stages).map(|(&name, minute)| (name.into(), minute.percentiles())).collect()
    }
}

struct Minute {
    slices: [Histogram<u32>; SLICES],
    current: usize,
}

impl Default for Minute {
    fn default() -> Self {
        Self { slices: std::array::from_fn(|_| Histogram::new(2).expect("two digits are allowed")), current: 0 }
    }
}

impl Minute {
    fn record(&mut self, slice: usize, effort: Effort) {
        if std::mem::replace(&mut self.current, slice) != slice {
            self.slices[slice].reset();
        }
        self.slices[slice] += (effort.frame_us() * TICKS_PER_US).round() as u64;
    }

    fn percentiles(&self) -> Percentiles {
        let minute: Histogram<u32> = self.slices.iter().cloned().sum();
        let at = |quantile| round(minute.value_at_quantile(quantile) as f64 / TICKS_PER_US, 1);
        Percentiles { p50: at(0.5), p99: at(0.99), p999: at(0.999), max: at(1.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_shows_for_a_minute() {
        let mut costs = Costs::default();
        let mut record = |frame_us: f64, blocks| {
            let effort = Effort { audio_s: 0.032, cpu_s: frame_us * 16e-6, elapsed_s: 0.032, lag_s: 0.0 };
            (0..blocks).for_each(|_| costs.record(effort, Default::default()));
            costs.total()
        };
        record(3000.0, 1);
        let Percentiles { p50, p99, max, .. } = record(12.0, 1500);
        assert!(p50 == 12.0 && p99 == 12.0 && (max - 3000.0).abs() < 30.0);
        assert_eq!(record(12.0, 400).max, 12.0);
    }
}
