//! A band-pass filter that learns the noise and makes it white.

use std::{
    f32::consts::PI,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use multiversion::multiversion;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex, num_complex::Complex32, num_traits::Zero};

/// The filter spans about this long, which resolves the noise to 1.5 kHz.
const SPAN_S: f64 = 0.000_67;
const SIZES: RangeInclusive<usize> = 64..=256;
/// The noise spectrum is the mean of this many frames: about a second's worth.
const MEMORY_FRAMES: u32 = 64;
/// Frames taken from each block, and from the first, which must do alone.
const FRAMES_PER_BLOCK: usize = 2;
const FIRST_FRAMES: usize = 16;
/// The taps follow the noise in steps of this many frames.
const FRAMES_PER_DESIGN: u32 = 8;
/// No frequency is raised by more than 20 dB, or a band that a codec emptied would drown the rest.
const MAX_GAIN: f32 = 10.0;
/// Outputs computed at once, so that their sums stay in vector registers.
const LANES: usize = 64;

/// An FIR filter with a gain of one at the band's median noise level.
///
/// Its taps are antisymmetric, so it rejects DC exactly and delays no frequency more than another.
/// It has no state but its taps, so it changes them between blocks without a glitch.
pub struct Whitener {
    band: Range<usize>,
    /// Mean logarithm of each bin's power. Unlike a mean of powers, it shrugs off a loud frame.
    log_noise: Vec<f32>,
    frames: u32,
    frames_since_design: u32,
    gain: Vec<f32>,
    /// The later half: the earlier is its negative.
    taps: Vec<f32>,
    window: Vec<f32>,
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    frame: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Whitener {
    /// A plain band-pass until it has learnt some noise.
    pub fn new(rate_hz: u32, band_hz: [f64; 2]) -> Self {
        let size = 1 << (f64::from(rate_hz) * SPAN_S).log2().round() as u32;
        let size = usize::clamp(size, *SIZES.start(), *SIZES.end());
        let [low, high] = band_hz.map(|hz| (hz / f64::from(rate_hz) * size as f64).round() as usize);
        let low = low.clamp(1, size / 2 - 1);
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let mut whitener = Self {
            band: low..(high + 1).clamp(low + 1, size / 2),
            log_noise: vec![0.0; size / 2 + 1],
            frames: 0,
            frames_since_design: 0,
            gain: vec![0.0; size / 2 + 1],
            taps: vec![0.0; size / 2],
            window: (0..size).map(|i| (PI * i as f32 / size as f32).sin().powi(2)).collect(),
            frame: vec![0.0; size],
            spectrum: forward.make_output_vec(),
            scratch: vec![Complex32::zero(); forward.get_scratch_len().max(inverse.get_scratch_len())],
            forward,
            inverse,
        };
        whitener.design();
        whitener
    }

    /// The length of the filter, and of the transforms that its bins belong to.
    pub fn size(&self) -> usize {
        self.window.len()
    }

    /// The bins that it passes.
    pub fn band(&self) -> Range<usize> {
        self.band.clone()
    }

    /// The amplitude gain of each bin.
    pub fn gain(&self) -> &[f32] {
        &self.gain
    }

    /// The noise power in the band before the filter, over that after it.
    pub fn noise_loss(&self) -> f32 {
        let noise = |bin: usize| self.log_noise[bin].exp();
        self.band().map(noise).sum::<f32>() / self.band().map(|bin| noise(bin) * self.gain[bin].powi(2)).sum::<f32>()
    }

    /// Learns from the quietest frames of a block, which lie between its clicks.
    pub fn learn(&mut self, samples: &[f32]) {
        let (size, is_first) = (self.size(), self.frames == 0);
        let sections = if is_first { FIRST_FRAMES } else { FRAMES_PER_BLOCK };
        for section in samples.chunks((samples.len() / sections).max(size + 1)) {
            let frames = section.chunks_exact(size + 1).filter(|frame| !touches_silence(frame));
            if let Some(frame) = frames.min_by_key(|frame| roughness(frame).to_bits()) {
                self.add_frame(frame);
            }
        }
        if is_first || self.frames_since_design >= FRAMES_PER_DESIGN {
            self.design();
        }
    }

    /// Sets `output[i]` from the samples around `input[i + size / 2]`. `input` is `size` longer than `output`.
    pub fn apply(&self, input: &[f32], output: &mut [f32]) {
        convolve(&self.taps, input, output);
    }

    fn add_frame(&mut self, samples: &[f32]) {
        // Differences keep DC and rumble from leaking into the band.
        for ((out, pair), weight) in self.frame.iter_mut().zip(samples.windows(2)).zip(&self.window) {
            *out = (pair[1] - pair[0]) * weight;
        }
        let transformed = self.forward.process_with_scratch(&mut self.frame, &mut self.spectrum, &mut self.scratch);
        debug_assert!(transformed.is_ok());
        self.frames = (self.frames + 1).min(MEMORY_FRAMES);
        self.frames_since_design += 1;
        for bin in self.band() {
            let difference_gain = 4.0 * self.window[bin];
            let level = (self.spectrum[bin].norm_sqr() / difference_gain).max(1e-24).ln();
            self.log_noise[bin] += (level - self.log_noise[bin]) / self.frames as f32;
        }
    }

    /// The window method, on the inverse of the noise's amplitude spectrum.
    fn design(&mut self) {
        self.frames_since_design = 0;
        let (size, levels) = (self.size(), &mut self.frame[self.band.clone()]);
        levels.copy_from_slice(&self.log_noise[self.band.clone()]);
        let median = *levels.select_nth_unstable_by(levels.len() / 2, f32::total_cmp).1;
        self.spectrum.fill(Complex32::zero());
        for bin in self.band() {
            self.gain[bin] = (0.5 * (median - self.log_noise[bin])).exp().clamp(1e-4, MAX_GAIN);
            self.spectrum[bin].im = self.gain[bin] / size as f32;
        }
        let transformed = self.inverse.process_with_scratch(&mut self.spectrum, &mut self.frame, &mut self.scratch);
        debug_assert!(transformed.is_ok());
        for ((tap, response), weight) in self.taps.iter_mut().zip(&self.frame).zip(&self.window[size / 2..]) {
            *tap = response * weight;
        }
    }
}

/// Whether samples are exactly constant, as no working hydrophone's are.
pub fn is_flat(samples: &[f32]) -> bool {
    samples.windows(2).all(|pair| pair[0] == pair[1])
}

fn touches_silence(frame: &[f32]) -> bool {
    is_flat(&frame[..8]) || is_flat(&frame[frame.len() - 8..])
}

/// The energy of the differences, which a click raises more than rumble does.
#[multiversion(targets = "simd")]
fn roughness(frame: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for (earlier, later) in frame.as_chunks::<16>().0.iter().zip(frame[1..].as_chunks::<16>().0) {
        for lane in 0..16 {
            sums[lane] += (later[lane] - earlier[lane]).powi(2);
        }
    }
    sums.iter().sum()
}

#[multiversion(targets = "simd")]
fn convolve(taps: &[f32], input: &[f32], output: &mut [f32]) {
    #[inline(always)]
    fn outputs<const N: usize>(taps: &[f32], input: &[f32]) -> [f32; N] {
        let (half, mut sums) = (taps.len(), [0.0; N]);
        for (lag, tap) in taps.iter().enumerate().skip(1) {
            let (earlier, later) = (&input[half - lag..][..N], &input[half + lag..][..N]);
            for lane in 0..N {
                sums[lane] += tap * (later[lane] - earlier[lane]);
            }
        }
        sums
    }
    let (chunks, rest) = output.as_chunks_mut::<LANES>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        *chunk = outputs(taps, &input[index * LANES..]);
    }
    for (index, sample) in rest.iter_mut().enumerate() {
        [*sample] = outputs(taps, &input[chunks.len() * LANES + index..]);
    }
}
