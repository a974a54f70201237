//! Measures a pulse: its time, duration, amplitude, spectrum and sweep.

use std::{ops::Range, sync::Arc};

use realfft::{RealFftPlanner, RealToComplex, num_complex::Complex32};

use crate::{
    click::{Click, Timbre, decibels},
    dsp::filter::{Whitener, is_flat},
};

/// A bin counts only by what it has over this many times the noise.
const NOISE_MARGIN: f32 = 2.0;
/// It can be the peak at this many times the noise, and has half its weight in the centre at that many.
const PEAK_MARGIN: f32 = 4.0;
const HALF_WEIGHT_MARGIN: f32 = 20.0;
/// A click's band is where its spectrum is within 10 dB of its top.
const BAND_SHARE: f32 = 0.1;
/// A pulse whose duration times its width is greater than this has come by many paths.
const CLEAN_TIME_BANDWIDTH: f32 = 3.5;

/// A pulse in its audio.
pub struct Excerpt<'a> {
    /// Starts half a filter before `white`, and ends as much after it.
    pub raw: &'a [f32],
    pub white: &'a [f32],
    /// The pulse in `white`.
    pub span: Range<usize>,
    /// The part of it that holds the peak.
    pub peak: Range<usize>,
    /// The mean square of the noise in `white`.
    pub noise: f32,
}

impl Excerpt<'_> {
    /// Whether this is only the step that a channel makes as it dies or comes back.
    pub fn is_edge_of_silence(&self, filter_size: usize) -> bool {
        let around = &self.raw[self.span.start..self.span.end + filter_size];
        let (before, after) = (&around[..filter_size / 4], &around[around.len() - filter_size / 4..]);
        let reach = |samples: &[f32], from: f32| samples.iter().map(|x| (x - from).abs()).fold(0.0, f32::max);
        let steps = |silent: &[f32], other| is_flat(silent) && reach(other, silent[0]) > 0.2 * reach(around, silent[0]);
        steps(before, after) || steps(after, before)
    }

    /// The middle of the peak's envelope, which does not jump from one cycle to another as the largest sample does.
    fn centre(&self, scale: f32) -> usize {
        let (mut moment, mut total) = (0.0, f32::MIN_POSITIVE);
        for (offset, sample) in self.white[self.peak.clone()].iter().enumerate() {
            let weight = (sample * scale).powi(4);
            moment += weight * offset as f32;
            total += weight;
        }
        self.peak.start + (moment / total + 0.5) as usize
    }

    /// The energy over the noise, and the frames that hold the middle 80% of it.
    fn energy_and_frames(&self) -> (f32, usize) {
        let excess = || self.white[self.span.clone()].iter().map(|sample| sample * sample - self.noise);
        let energy = excess().sum::<f32>().max(self.noise);
        let (mut so_far, mut frames) = (0.0, 1);
        for power in excess() {
            so_far += power;
            frames += usize::from(so_far > 0.1 * energy && so_far < 0.9 * energy);
        }
        (energy, frames)
    }

    /// The largest excursion of the unfiltered peak from the level around it.
    fn amplitude(&self, centre: usize, filter_size: usize) -> f32 {
        let (around, peak) = (&self.raw[centre..][..filter_size], &self.raw[filter_size / 2..][self.peak.clone()]);
        let ends = around[..filter_size / 4].iter().chain(&around[filter_size * 3 / 4..]);
        let baseline = ends.sum::<f32>() / (filter_size / 2) as f32;
        peak.iter().map(|sample| (sample - baseline).abs()).fold(0.0, f32::max)
    }
}

pub struct Meter {
    rate_hz: f32,
    fft: Arc<dyn RealToComplex<f32>>,
    frame: Vec<f32>,
    spectrum: Vec<Complex32>,
    /// The spectrum of the pulse times time, whose ratio to `spectrum` is each bin's group delay.
    timed_spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
    /// Each bin's power over the noise.
    excess: Vec<f32>,
}

impl Meter {
    pub fn new(rate_hz: u32, size: usize) -> Self {
        let fft = RealFftPlanner::new().plan_fft_forward(size);
        Self {
            rate_hz: rate_hz as f32,
            frame: fft.make_input_vec(),
            spectrum: fft.make_output_vec(),
            timed_spectrum: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            excess: vec![0.0; size / 2 + 1],
            fft,
        }
    }

    /// The click's `peak` is an index into the excerpt's `white`.
    pub fn measure(&mut self, excerpt: &Excerpt, whitener: &Whitener) -> Click {
        let size = self.frame.len();
        let (energy, frames) = excerpt.energy_and_frames();
        // At unit energy, no power of a sample overflows.
        let scale = energy.sqrt().recip();
        let centre = excerpt.centre(scale);
        let start = excerpt.span.start.max(centre.saturating_sub(size / 2));
        let end = excerpt.span.end.min(start + size);
        // A reverberant pulse outlasts the frame, and the spectrum of any one frame of it is mostly chance.
        let (before, after) = (&excerpt.white[excerpt.span.start..start], &excerpt.white[end..excerpt.span.end]);
        self.excess.fill(0.0);
        for frame in before.rchunks(size).chain(after.chunks(size)) {
            self.add_power(frame, scale);
        }
        self.add_power(&excerpt.white[start..end], scale);
        self.transform_timed(&excerpt.white[start..end], scale, centre - start);

        let band = whitener.band();
        let bin_noise = excerpt.noise / energy * (excerpt.span.len() * size / 2) as f32 / band.len() as f32;
        let strongest = self.top(band.clone()).max(1e-9);
        let floor = (NOISE_MARGIN * bin_noise).min(strongest / 2.0);
        self.excess[band.clone()].iter_mut().for_each(|power| *power = (*power - floor).max(1e-12));
        let bin_hz = self.rate_hz / size as f32;
        let (centre_bin, width_bins) = self.centre_and_width(band.clone(), bin_noise);
        let peak_power = excerpt.white[excerpt.peak.clone()].iter().map(|sample| sample * sample).fold(0.0, f32::max);
        Click {
            peak: centre as u64,
            duration_s: frames as f32 / self.rate_hz,
            level_dbfs: decibels(excerpt.amplitude(centre, size).powi(2)),
            snr_db: decibels(peak_power) - decibels(excerpt.noise),
            peak_hz: self.peak_bin(whitener, bin_noise) as f32 * bin_hz,
            band_hz: self.edges(band.clone()).map(|bin| bin * bin_hz),
            sweep: self.sweep(band, frames),
            timbre: Timbre {
                energy_db: decibels(energy),
                centre_hz: centre_bin * bin_hz,
                width_hz: width_bins * bin_hz,
                blur: (excerpt.noise / energy).sqrt(),
                speckle: (1.0 - CLEAN_TIME_BANDWIDTH * size as f32 / (frames as f32 * width_bins)).max(0.0),
            },
            ..Click::default()
        }
    }

    /// Leaves the frame's own transform in `spectrum`.
    fn add_power(&mut self, samples: &[f32], scale: f32) {
        self.frame.fill(0.0);
        self.frame.iter_mut().zip(samples).for_each(|(out, sample)| *out = sample * scale);
        let transformed = self.fft.process_with_scratch(&mut self.frame, &mut self.spectrum, &mut self.scratch);
        debug_assert!(transformed.is_ok());
        self.excess.iter_mut().zip(&self.spectrum).for_each(|(power, value)| *power += value.norm_sqr());
    }

    fn transform_timed(&mut self, samples: &[f32], scale: f32, centre: usize) {
        self.frame.fill(0.0);
        for (index, (out, sample)) in (0_i32..).zip(self.frame.iter_mut().zip(samples)) {
            *out = sample * scale * (index - centre as i32) as f32;
        }
        let transformed = self.fft.process_with_scratch(&mut self.frame, &mut self.timed_spectrum, &mut self.scratch);
        debug_assert!(transformed.is_ok());
    }

    /// Bins near the noise count for less in the centre, or stray ones would pull it.
    fn centre_and_width(&self, band: Range<usize>, bin_noise: f32) -> (f32, f32) {
        let [mut sum, mut squares, mut weights, mut moment] = [0.0; 4];
        for bin in band {
            let power = self.excess[bin];
            let weight = power * power / (power + HALF_WEIGHT_MARGIN * bin_noise);
            sum += power;
            squares += power * power;
            weights += weight;
            moment += weight * bin as f32;
        }
        (moment / weights, sum * sum / squares)
    }

    /// The strongest bin before whitening, among those that are clear of the noise.
    fn peak_bin(&self, whitener: &Whitener, bin_noise: f32) -> usize {
        let clear = (PEAK_MARGIN * bin_noise).min(self.top(whitener.band()));
        let bins = whitener.band().filter(|&bin| self.excess[bin] >= clear);
        bins.max_by_key(|&bin| (self.excess[bin] / whitener.gain()[bin].powi(2)).to_bits()).unwrap_or_default()
    }

    fn edges(&self, band: Range<usize>) -> [f32; 2] {
        let floor = BAND_SHARE * self.top(band.clone());
        let mut strong = band.filter(|&bin| self.excess[bin] >= floor);
        let low = strong.next().unwrap_or(1);
        [low as f32 - 0.5, strong.next_back().unwrap_or(low) as f32 + 0.5]
    }

    fn top(&self, band: Range<usize>) -> f32 {
        self.excess[band].iter().copied().fold(0.0, f32::max)
    }

    /// The covariance of frequency and group delay, over their spreads.
    fn sweep(&self, band: Range<usize>, frames: usize) -> f32 {
        let [mut total, mut f, mut t, mut ff, mut ft] = [0.0; 5];
        for bin in band {
            let (weight, at, value) = (self.excess[bin], bin as f32, self.spectrum[bin]);
            let delay = (self.timed_spectrum[bin] * value.conj()).re / (value.norm_sqr() + 1e-9);
            total += weight;
            f += weight * at;
            t += weight * delay;
            ff += weight * at * at;
            ft += weight * at * delay;
        }
        let spread_bins = (ff / total - (f / total).powi(2)).max(0.25).sqrt();
        // The middle 80% of a Gaussian spans 2.56 standard deviations.
        let spread_frames = frames as f32 / 2.56;
        ((ft / total - f * t / (total * total)) / (spread_bins * spread_frames)).clamp(-1.0, 1.0)
    }
}
