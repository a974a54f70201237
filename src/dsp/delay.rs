//! The delay between two channels, to a fraction of a sample, from their cross-spectrum.
//!
//! The correlation of a narrowband sound has many crests of nearly equal height. They are compared on the
//! envelope of the analytic correlation and timed by its phase, so neither depends on where the samples fall.

use std::f32::consts::TAU;

use rustfft::{FftPlanner, num_complex::Complex32};

/// Lags per resolution cell. At this density a parabola follows the envelope to a small fraction of a cycle.
const OVERSAMPLING: usize = 3;
const FEWEST_LAGS: usize = 64;
/// Crests under this share of the envelope's top are not rivals.
const RIVAL_HEIGHT: f32 = 0.6;
/// Rivals within this share of the limit are under 2° apart abeam. Their mean errs less than a choice between them.
const NEAR_SHARE: f32 = 0.03;
/// No two hydrophones match better than this, in rad².
const LEAST_PHASE_VARIANCE: f32 = 0.003;

/// How much later a sound reaches the second channel than the first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lag {
    pub seconds: f32,
    /// One standard deviation, counting the chance that another crest is the true one.
    pub sigma_s: f32,
}

/// Consecutive bins of the second channel's spectrum times the conjugate of the first's.
#[derive(Clone, Copy)]
pub struct CrossSpectrum<'a> {
    pub bins: &'a [Complex32],
    /// The frequency of `bins[0]`.
    pub first_hz: f32,
    pub bin_hz: f32,
}

/// A local maximum of the real correlation.
#[derive(Clone, Copy)]
struct Crest {
    lag_s: f32,
    height: f32,
    radians_per_s: f32,
}

/// Keeps the plans and buffers that [`lag`](Self::lag) needs.
pub struct Correlator {
    planner: FftPlanner<f32>,
    /// The analytic correlation, shifted down by the first bin's frequency. It is circular.
    baseband: Vec<Complex32>,
    scratch: Vec<Complex32>,
    crests: Vec<Crest>,
}

impl Default for Correlator {
    fn default() -> Self {
        Self { planner: FftPlanner::new(), baseband: Vec::new(), scratch: Vec::new(), crests: Vec::new() }
    }
}

impl Correlator {
    /// The likeliest lag within ±`limit_s`, which must be under half of `1 / bin_hz`.
    pub fn lag(&mut self, cross: CrossSpectrum, limit_s: f32) -> Option<Lag> {
        let size = (cross.bins.len() * OVERSAMPLING).max(FEWEST_LAGS).next_power_of_two();
        let fft = self.planner.plan_fft_inverse(size);
        // Scaled to a largest part of 1, so that no level overflows or vanishes when it is squared.
        let scale = cross.bins.iter().map(|bin| bin.l1_norm()).fold(f32::MIN_POSITIVE, f32::max).recip();
        self.baseband.clear();
        self.baseband.extend(cross.bins.iter().map(|bin| bin * scale));
        let (total, squares) = self
            .baseband
            .iter()
            .fold((0.0, 0.0), |(total, squares), bin| (total + bin.norm_sqr().sqrt(), squares + bin.norm_sqr()));
        self.baseband.resize(size, Complex32::ZERO);
        self.scratch.resize(fft.get_inplace_scratch_len(), Complex32::ZERO);
        fft.process_with_scratch(&mut self.baseband, &mut self.scratch);

        self.find_crests(cross.first_hz, 1.0 / (cross.bin_hz * size as f32), limit_s);
        let best = *self.crests.iter().max_by(|a, b| a.height.total_cmp(&b.height))?;
        let phase_variance = ((total / best.height).powi(2) - 1.0).max(0.0) + LEAST_PHASE_VARIANCE;
        let lag = self.posterior(best, total * total / squares / phase_variance, NEAR_SHARE * limit_s);
        lag.sigma_s.is_finite().then_some(lag)
    }

    fn find_crests(&mut self, first_hz: f32, step_s: f32, limit_s: f32) {
        let at = |lag: i32| self.baseband[lag as usize & (self.baseband.len() - 1)];
        let reach = (limit_s / step_s).round() as i32;
        let top = (-reach..=reach).map(|lag| at(lag).norm_sqr()).fold(0.0, f32::max);
        self.crests.clear();
        for lag in (-reach..=reach).filter(|&lag| at(lag).norm_sqr() > top * RIVAL_HEIGHT.powi(2)) {
            let around = [at(lag - 1), at(lag), at(lag + 1)];
            let crests = crests_near(around, lag as f32 * step_s, step_s, first_hz);
            self.crests.extend(crests.filter(|crest| crest.lag_s.abs() <= limit_s));
        }
    }

    /// The mean of the crests within `near_s` of the best, and the spread of them all, each by its likelihood.
    /// `precision` is the inverse variance of the correlation's phase.
    fn posterior(&self, best: Crest, precision: f32, near_s: f32) -> Lag {
        let (mut odds, mut spread, mut near_odds, mut shift_s) = (0.0, 0.0, 0.0, 0.0);
        for crest in &self.crests {
            let likelihood = (precision * (crest.height / best.height - 1.0)).exp();
            let offset_s = crest.lag_s - best.lag_s;
            odds += likelihood;
            spread += likelihood * offset_s.powi(2);
            if offset_s.abs() <= near_s {
                near_odds += likelihood;
                shift_s += likelihood * offset_s;
            }
        }
        let jitter = (precision.recip() + LEAST_PHASE_VARIANCE) / best.radians_per_s.powi(2);
        Lag { seconds: best.lag_s + shift_s / near_odds, sigma_s: (spread / odds + jitter).sqrt() }
    }
}

/// The crests within half a step of the middle one of three baseband values, which is at `lag_s`.
fn crests_near(around: [Complex32; 3], lag_s: f32, step_s: f32, first_hz: f32) -> impl Iterator<Item = Crest> {
    // A little over a half, so that no crest slips between two neighbours.
    const REACH: f32 = 0.52;
    let [before, here, after] = around.map(|value| value.norm_sqr().sqrt());
    let turn = (around[2] * around[1].conj() + around[1] * around[0].conj()).arg();
    let cycles_per_step = turn / TAU + first_hz * step_s;
    let cycles = around[1].arg() / TAU + (first_hz * lag_s).fract();
    let [first, last] = [(cycles - REACH * cycles_per_step).ceil(), (cycles + REACH * cycles_per_step).floor()];
    (first as i32..=last as i32).map(move |cycle| {
        let steps = (cycle as f32 - cycles) / cycles_per_step;
        Crest {
            lag_s: lag_s + steps * step_s,
            height: here + 0.5 * steps * (after - before + steps * (after - 2.0 * here + before)),
            radians_per_s: TAU * cycles_per_step / step_s,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lag found for a Gaussian spectrum, in bins of 250 Hz, that is delayed by `seconds`.
    fn lag_of(centre_hz: f32, width_hz: f32, seconds: f32) -> Option<Lag> {
        let first_hz = centre_hz - 3.0 * width_hz;
        let bins: Vec<_> = (0..=(6.0 * width_hz / 250.0) as usize)
            .map(|bin| first_hz + 250.0 * bin as f32)
            .map(|hz| Complex32::from_polar((-((hz - centre_hz) / width_hz).powi(2)).exp(), -TAU * hz * seconds))
            .collect();
        Correlator::default().lag(CrossSpectrum { bins: &bins, first_hz, bin_hz: 250.0 }, 1e-3)
    }

    #[test]
    fn broad_and_narrow_bands_give_the_right_crest() {
        for (centre_hz, width_hz) in [(12e3, 4e3), (130e3, 5e3), (130e3, 1.5e3)] {
            for seconds in (-9..=9).map(|step| step as f32 * 1.037e-4) {
                let lag = lag_of(centre_hz, width_hz, seconds).unwrap();
                assert!((lag.seconds - seconds).abs() < 0.01 / centre_hz, "{centre_hz} Hz, {seconds} s: {lag:?}");
            }
        }
    }

    #[test]
    fn a_pure_tone_owns_up_to_its_ambiguity() {
        let tone = CrossSpectrum { bins: &[Complex32::I], first_hz: 10e3, bin_hz: 8.0 };
        assert!(Correlator::default().lag(tone, 1e-3).unwrap().sigma_s > 4e-4);
        // Within half a period there is only one crest.
        let lag = Correlator::default().lag(tone, 4e-5).unwrap();
        assert!((lag.seconds + 2.5e-5).abs() < 1e-7 && lag.sigma_s < 2e-6, "{lag:?}");
    }

    #[test]
    fn silence_has_no_lag() {
        let silence = CrossSpectrum { bins: &[Complex32::ZERO; 9], first_hz: 10e3, bin_hz: 250.0 };
        assert_eq!(Correlator::default().lag(silence, 1e-3), None);
    }
}
