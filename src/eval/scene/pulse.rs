//! The waveform of one click, band-limited, and playable at any fraction of a sample.

use std::{cell::RefCell, f64::consts::TAU};

use multiversion::multiversion;
use rand::RngExt;
use rustfft::{FftPlanner, num_complex::Complex};

use super::{Medium, Rng};
use crate::event::Class;

/// A wavelet is tabulated at this many fractions of a sample, and interpolated between them.
const PHASES: usize = 32;
const REFLECTIONS: usize = 4;

/// A click's design.
#[derive(Clone, Copy, Debug)]
pub struct Pulse {
    pub centre_hz: f64,
    /// The standard deviation of its spectrum, in the natural logarithm of frequency.
    width: f64,
    /// How much later a frequency comes than one that is a hertz lower.
    sweep_s_per_hz: f64,
    /// If not zero, it is a tone burst of this length.
    burst_s: f64,
    /// Weaker reflections follow within this time.
    ring_s: f64,
}

impl Pulse {
    pub const SNAP: Self = Self::ringing(12e3, 1.0, 400e-6);
    pub const CAVITATION: Self = Self::ringing(6e3, 1.0, 800e-6);
    pub const AIRGUN: Self = Self::ringing(200.0, 1.8, 15e-3);
    pub const TICK: Self = Self::ringing(20e3, 2.0, 0.0);

    const fn ringing(centre_hz: f64, width: f64, ring_s: f64) -> Self {
        Self { centre_hz, width, sweep_s_per_hz: 0.0, burst_s: 0.0, ring_s }
    }

    pub fn ping(centre_hz: f64) -> Self {
        Self { burst_s: 1.5e-3, ..Self::ringing(centre_hz, 3e3 / centre_hz, 0.0) }
    }

    /// A regular click. For a sperm whale it is one of the click's pulses.
    pub fn of(class: Class) -> Self {
        match class {
            Class::SpermWhale => Self::ringing(10e3, 0.5, 600e-6),
            Class::BeakedWhale => Self { sweep_s_per_hz: 1e-3 / 110e3, ..Self::ringing(39e3, 0.2, 0.0) },
            Class::Delphinid => Self::ringing(48e3, 0.45, 60e-6),
            Class::NarrowbandHf => Self::ringing(132e3, 0.045, 0.0),
            Class::Unknown => Self::ringing(20e3, 0.5, 200e-6),
        }
    }

    /// The same animal's buzz click. A beaked whale's is lower, wider and has no sweep.
    pub fn in_buzz(self) -> Self {
        if self.sweep_s_per_hz == 0.0 { self } else { Self::ringing(0.8 * self.centre_hz, 0.35, 100e-6) }
    }

    /// The band within 10 dB of its strongest frequency, as far as the scene's rate reaches.
    pub fn band_hz(self, medium: &Medium) -> [f64; 2] {
        let top_hz = medium.rate_hz() / 2.0;
        [-1.5, 1.5].map(|side| (self.centre_hz.min(top_hz) * (side * self.width).exp()).min(top_hz).round())
    }

    /// Whether any of it is within 40 dB of its strongest frequency, at the scene's rate.
    pub fn is_audible(self, medium: &Medium) -> bool {
        self.magnitude(self.centre_hz.min(0.47 * medium.rate_hz())) > 0.01
    }

    fn magnitude(self, hz: f64) -> f64 {
        (-0.5 * ((hz / self.centre_hz).ln() / self.width).powi(2)).exp()
    }

    fn spectrum(self, hz: f64) -> Complex<f64> {
        let off_hz = hz - self.centre_hz;
        let turn = TAU / 2.0 * off_hz * self.burst_s;
        let burst = if turn == 0.0 { 1.0 } else { turn.sin() / turn };
        Complex::from_polar(burst * self.magnitude(hz), -TAU / 2.0 * self.sweep_s_per_hz * off_hz * off_hz)
    }

    /// All of it lies within this time of its peak.
    fn reach_s(self) -> f64 {
        let width_hz = self.centre_hz * self.width.min(0.5);
        1.5 / width_hz + 5.0 * width_hz * self.sweep_s_per_hz + self.burst_s / 2.0 + self.ring_s
    }
}

/// A pulse's samples. Its envelope peaks at 1, in the middle.
pub struct Wavelet {
    /// Row `p` is the waveform `p / PHASES` of a sample earlier.
    rows: Vec<Vec<f32>>,
}

impl Wavelet {
    /// `rng` places its reflections.
    pub fn new(pulse: Pulse, medium: &Medium, rng: &mut Rng) -> Self {
        thread_local!(static PLANNER: RefCell<FftPlanner<f32>> = RefCell::new(FftPlanner::new()));
        let length = (2 * (medium.format.frames(pulse.reach_s()) as usize + 24)).next_power_of_two();
        let reflections: [(f64, f64); REFLECTIONS] = std::array::from_fn(|_| {
            let lateness = rng.random_range(0.2..1.0);
            (lateness * pulse.ring_s, rng.random_range(-0.45..0.45) * (1.1 - lateness))
        });
        let mut analytic = vec![Complex::<f32>::ZERO; length * PHASES];
        for (bin, value) in analytic.iter_mut().enumerate().take(length / 2).skip(1) {
            let hz = bin as f64 * medium.rate_hz() / length as f64;
            let ring: Complex<f64> =
                reflections.iter().map(|(s, gain)| Complex::from_polar(*gain, -TAU * hz * s)).sum();
            let exact = pulse.spectrum(hz) * (1.0 + ring) * medium.passes(hz);
            *value = Complex::new(exact.re as f32, exact.im as f32);
        }
        PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(analytic.len())).process(&mut analytic);

        let peak = analytic.iter().map(Complex::norm_sqr).fold(f32::MIN_POSITIVE, f32::max).sqrt();
        analytic.rotate_right(length / 2 * PHASES);
        let row =
            |phase: usize| (0..length).map(|i| analytic.get(i * PHASES + phase).map_or(0.0, |z| z.re / peak)).collect();
        Self { rows: (0..=PHASES).map(row).collect() }
    }

    /// It is silent further than this many samples from its peak.
    pub fn reach(&self) -> usize {
        self.rows[0].len() / 2 + 1
    }

    /// Adds it with its peak at `position`, in samples, which may lie outside `samples`.
    pub fn add(&self, samples: &mut [f32], position: f64, amplitude: f64) {
        let phase = (position.ceil() - position) * PHASES as f64;
        let row = (phase as usize).min(PHASES - 1);
        let late = (amplitude * (phase - row as f64)) as f32;
        let early = amplitude as f32 - late;
        let first = position.ceil() as isize - (self.rows[0].len() / 2) as isize;
        let (into, from) = (first.max(0) as usize, (-first).max(0) as usize);
        let taps = |row: usize| self.rows[row].get(from..).unwrap_or_default();
        add_blend(samples.get_mut(into..).unwrap_or_default(), (early, taps(row)), (late, taps(row + 1)));
    }
}

#[multiversion(targets = "simd")]
fn add_blend(samples: &mut [f32], (early, a): (f32, &[f32]), (late, b): (f32, &[f32])) {
    for (sample, (a, b)) in samples.iter_mut().zip(a.iter().zip(b)) {
        *sample += early * a + late * b;
    }
}
