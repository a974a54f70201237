//! Power spectra of windowed frames.

use std::{f64::consts::TAU, sync::Arc};

use itertools::{iproduct, izip};
use multiversion::multiversion;
use realfft::{RealFftPlanner, RealToComplex, num_complex::Complex32};
use rustfft::{Fft, FftPlanner};

/// The taper on each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// A slightly narrower peak.
    Hamming,
    /// Far less leakage from loud sounds into distant bins.
    Hann,
}

impl Window {
    fn mean(self) -> f64 {
        match self {
            Self::Hamming => 0.54,
            Self::Hann => 0.5,
        }
    }

    fn taper(self, size: usize) -> Vec<f32> {
        let (mean, size_f64) = (self.mean(), size as f64);
        let weight = |n: usize| mean - (1.0 - mean) * (TAU * n as f64 / size_f64).cos();
        (0..size).map(|n| (weight(n) * 2_f64.sqrt() / (mean * size_f64)) as f32).collect()
    }
}

/// The size nearest to `samples` that has a fast transform. It is at least 16, and from 64 up within 10%.
pub fn fast_size(samples: f64) -> usize {
    let misfit = |size: &usize| (*size as f64 / samples).ln().abs();
    let sizes = iproduct!([1, 3, 5, 9, 15, 27], 3..24).map(|(odd, twos)| odd << twos).filter(|&size| size >= 16);
    sizes.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(16)
}

/// Transforms frames of one size, without allocating. Bin `k` is at `k * rate / size` Hz.
///
/// Power is scaled so that a sine on a bin's centre reads its mean square: 0.5 at full scale.
pub struct Stft {
    fft: Arc<dyn RealToComplex<f32>>,
    window: Window,
    taper: Vec<f32>,

    tapered: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Stft {
    /// Any size works, and a [`fast_size`] works best.
    pub fn new(size: usize, window: Window) -> Self {
        let fft = RealFftPlanner::new().plan_fft_forward(size);
        Self {
            window,
            taper: window.taper(size),
            tapered: fft.make_input_vec(),
            spectrum: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            fft,
        }
    }

    /// Samples in a frame.
    pub fn size(&self) -> usize {
        self.taper.len()
    }

    /// Bins from 0 Hz to half the rate.
    pub fn bins(&self) -> usize {
        self.spectrum.len()
    }

    /// The noise bandwidth of a bin, in bins. Summed power over this is the mean square in a band.
    pub fn noise_bins(&self) -> f32 {
        (1.0 + 0.5 * (1.0 / self.window.mean() - 1.0).powi(2)) as f32
    }

    /// The spectrum of the first [`size`](Self::size) samples of `frame`, which must have that many.
    pub fn transform(&mut self, frame: &[f32]) -> &[Complex32] {
        multiply(&frame[..self.taper.len()], &self.taper, &mut self.tapered);
        self.fft
            .process_with_scratch(&mut self.tapered, &mut self.spectrum, &mut self.scratch)
            .expect("the plan made these buffers");
        &self.spectrum
    }

    /// Adds the power of `frame`, from `first_bin` up, to `power`. Adding lets channels or frames share a row.
    pub fn add_power(&mut self, frame: &[f32], first_bin: usize, power: &mut [f32]) {
        add_squares(&self.transform(frame)[first_bin..], power);
    }
}

/// Sums the power of two frames, at little more than the cost of one: they ride as the real and imaginary parts
/// of a single transform. The scale is that of [`Stft`].
pub struct PairedStft {
    fft: Arc<dyn Fft<f32>>,
    taper: Vec<f32>,
    tapered: Vec<Complex32>,
    /// Bin 0 is repeated at the end, as its own mirror image.
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl PairedStft {
    pub fn new(size: usize, window: Window) -> Self {
        let fft = FftPlanner::new().plan_fft_forward(size);
        Self {
            taper: window.taper(size),
            tapered: vec![Complex32::ZERO; size],
            spectrum: vec![Complex32::ZERO; size + 1],
            scratch: vec![Complex32::ZERO; fft.get_outofplace_scratch_len()],
            fft,
        }
    }

    /// Adds the power of both frames, from `first_bin` up, to `power`.
    pub fn add_power(&mut self, [first, second]: [&[f32]; 2], first_bin: usize, power: &mut [f32]) {
        let size = self.taper.len();
        multiply_pair(&first[..size], &second[..size], &self.taper, &mut self.tapered);
        self.fft.process_outofplace_with_scratch(&mut self.tapered, &mut self.spectrum[..size], &mut self.scratch);
        self.spectrum[size] = self.spectrum[0];
        add_mirrored_squares(&self.spectrum[first_bin..=size - first_bin], power);
    }
}

#[multiversion(targets = "simd")]
fn multiply_pair(real: &[f32], imaginary: &[f32], taper: &[f32], tapered: &mut [Complex32]) {
    for (tapered, real, imaginary, weight) in izip!(tapered, real, imaginary, taper) {
        *tapered = Complex32::new(real * weight, imaginary * weight);
    }
}

/// For Z = X + iY with real signals behind X and Y, |X(k)|² + |Y(k)|² is the mean of |Z(k)|² and |Z(−k)|².
#[multiversion(targets = "simd")]
fn add_mirrored_squares(spectrum: &[Complex32], power: &mut [f32]) {
    for (power, bin, mirror) in izip!(power, spectrum, spectrum.iter().rev()) {
        *power += 0.5 * (bin.norm_sqr() + mirror.norm_sqr());
    }
}

#[multiversion(targets = "simd")]
fn multiply(samples: &[f32], taper: &[f32], tapered: &mut [f32]) {
    for ((tapered, sample), weight) in tapered.iter_mut().zip(samples).zip(taper) {
        *tapered = sample * weight;
    }
}

#[multiversion(targets = "simd")]
fn add_squares(spectrum: &[Complex32], power: &mut [f32]) {
    for (power, bin) in power.iter_mut().zip(spectrum) {
        *power += bin.norm_sqr();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sine_reads_its_mean_square() {
        let sine: Vec<_> = (0..384).map(|n| (TAU * 40.0 * f64::from(n) / 384.0).sin() as f32).collect();
        for window in [Window::Hamming, Window::Hann] {
            let mut stft = Stft::new(384, window);
            let mut power = [0.0; 21];
            stft.add_power(&sine, 30, &mut power);
            assert!((power[10] - 0.5).abs() < 1e-4);
            assert!((power.iter().sum::<f32>() / stft.noise_bins() - 0.5).abs() < 1e-4);
        }
    }

    #[test]
    fn a_pair_of_frames_has_the_power_of_the_two_alone() {
        let chirp: Vec<_> = (0..80).map(|n| (0.3 + 0.02 * (n * n) as f32).sin()).collect();
        let (mut alone, mut paired) = ([0.0; 25], [0.0; 25]);
        for frame in [&chirp, &chirp[30..]] {
            Stft::new(48, Window::Hann).add_power(frame, 0, &mut alone);
        }
        PairedStft::new(48, Window::Hann).add_power([&chirp, &chirp[30..]], 0, &mut paired);
        assert!(alone.iter().zip(paired).all(|(alone, paired)| (alone - paired).abs() < 1e-6));
    }

    #[test]
    fn odd_rates_get_fast_sizes_near_the_frame_asked_for() {
        let sizes = [44_100.0, 81_920.0, 192_000.0, 250_000.0, 500_000.0].map(|rate| fast_size(rate * 0.008));
        assert_eq!(sizes, [384, 640, 1536, 2048, 4096]);
    }
}
