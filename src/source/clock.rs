//! Ties a card's sample count to the monotonic clock.

use std::collections::VecDeque;

/// The origin is the best of this many seconds, in which 100 ppm of drift is 1 ms.
const ORIGIN_SECONDS: usize = 10;
/// The rate is measured over at most this many seconds.
const RATE_SECONDS: usize = 60;
/// How far arrival times may wander without meaning anything.
const JITTER_S: f64 = 0.05;
/// Crystals are within 100 ppm. A rate that is off by this much is a different rate.
const WRONG_RATE: f64 = 0.003;

/// Monotonic seconds. Time asleep counts, so that a closed laptop leaves a gap of the right length.
#[cfg(target_os = "linux")]
pub fn now_s() -> f64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    now.tv_sec as f64 + now.tv_nsec as f64 * 1e-9
}

/// Monotonic seconds.
#[cfg(not(target_os = "linux"))]
pub fn now_s() -> f64 {
    static EPOCH: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    EPOCH.elapsed().as_secs_f64()
}

/// Audio can arrive late but never early, so the earliest arrivals tell when it was sampled.
pub struct SampleClock {
    rate_hz: f64,
    /// The earliest arrival in each of the latest seconds.
    earliest: VecDeque<Arrival>,
}

#[derive(Clone, Copy)]
struct Arrival {
    at_s: f64,
    /// When sample 0 was taken, if this audio came with no delay.
    origin_s: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct MeasuredRate {
    pub hz: f64,
    /// Whether it is further from the nominal rate than drift and jitter explain.
    pub is_wrong: bool,
}

impl SampleClock {
    pub fn new(rate_hz: u32) -> Self {
        Self { rate_hz: rate_hz.into(), earliest: VecDeque::new() }
    }

    /// Notes that all samples before `position` had arrived at `at_s`.
    pub fn observe(&mut self, position: u64, at_s: f64) {
        let arrival = Arrival { at_s, origin_s: at_s - position as f64 / self.rate_hz };
        match self.earliest.back_mut().filter(|last| last.at_s.floor() == at_s.floor()) {
            Some(last) if arrival.origin_s < last.origin_s => *last = arrival,
            Some(_) => {}
            None => self.earliest.push_back(arrival),
        }
        self.earliest.pop_front_if(|oldest| oldest.at_s < at_s - RATE_SECONDS as f64);
    }

    pub fn origin_s(&self) -> Option<f64> {
        Some(earliest(self.earliest.iter().rev().take(ORIGIN_SECONDS))?.origin_s)
    }

    /// Compares the oldest third of the window with the newest.
    pub fn measured_rate(&self) -> Option<MeasuredRate> {
        let third = Some(self.earliest.len() / 3).filter(|&third| third >= 2)?;
        let old = earliest(self.earliest.iter().take(third))?;
        let new = earliest(self.earliest.iter().rev().take(third))?;
        let (span_s, slip_s) = (new.at_s - old.at_s, new.origin_s - old.origin_s);
        Some(MeasuredRate {
            hz: self.rate_hz * (1.0 - slip_s / span_s),
            is_wrong: slip_s.abs() > JITTER_S + WRONG_RATE * span_s,
        })
    }
}

fn earliest<'a>(arrivals: impl Iterator<Item = &'a Arrival>) -> Option<&'a Arrival> {
    arrivals.min_by(|a, b| a.origin_s.total_cmp(&b.origin_s))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Feeds a card that truly runs at `true_hz`, and whose periods come up to 34 ms late.
    fn run_card(true_hz: f64, seconds: u64, mut check: impl FnMut(&SampleClock, u64)) {
        let mut clock = SampleClock::new(192_000);
        let mut rng = rand_pcg::Pcg32::seed_from_u64(1);
        for position in (6144..seconds * 192_000).step_by(6144) {
            clock.observe(position, 5.0 + position as f64 / true_hz + rng.random_range(0.0..0.034));
            if position > 20 * 192_000 && position % (6144 * 30) == 0 {
                check(&clock, position);
            }
        }
    }

    #[test]
    fn follows_100_ppm_for_a_day_within_10_ms() {
        for true_hz in [192_019.2, 191_980.8] {
            run_card(true_hz, 86_400, |clock, position| {
                let sampled_s = clock.origin_s().unwrap() + position as f64 / 192_000.0;
                assert!((sampled_s - (5.0 + position as f64 / true_hz)).abs() < 0.01);
                assert!(!clock.measured_rate().unwrap().is_wrong);
            });
        }
    }

    #[test]
    fn a_card_at_another_rate_is_found_out() {
        run_card(176_400.0, 90, |clock, _| {
            let measured = clock.measured_rate().unwrap();
            assert!(measured.is_wrong && (measured.hz / 176_400.0 - 1.0).abs() < 0.005, "{measured:?}");
        });
    }
}
