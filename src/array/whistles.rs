//! Bearings of whistles, from the phase between hydrophones along each contour.
//!
//! Only the bins under the contour count, so whistles that overlap in time keep their own bearings.

use std::f32::consts::TAU;

use itertools::{Itertools, MinMaxResult, izip};
use realfft::num_complex::Complex32;

use super::{Sensor, sensor::Element, wavefront};
use crate::{
    audio::{Block, History},
    click::Delay,
    dsp::{
        delay::{Correlator, CrossSpectrum, Lag},
        spectral::{Stft, Window, fast_size},
    },
    event::Whistle,
};

/// A contour is reported within about 2 s of its end, so at least its last second is still held.
const HISTORY_S: f64 = 3.0;
const FRAME_S: f64 = 0.008;
/// The bins to each side of the contour that hold the whistle: the taper's main lobe.
const SIDE_BINS: usize = 2;
/// The fewest and most frames, spread along the contour, that make a bearing.
const FRAMES: [usize; 2] = [4, 64];
/// Samples transformed in one block: about 3 ms of work. Each whistle may take a quarter of what is left.
const SAMPLES_PER_BLOCK: usize = 1_500_000;
/// The grid on which the frames' phases are gathered into one cross-spectrum.
const GRID_HZ: f32 = 8.0;
/// A frame whose phase is further than this from the fit is taken for another sound.
const STRAY_RADIANS: f32 = 0.8;
/// The share of frames that must fit before the others are dropped. Of pure noise, a quarter would.
const MAJORITY: f32 = 0.6;

/// The bins of one frame that lie under the contour.
type Lobe = [Complex32; 2 * SIDE_BINS + 1];

/// The phase of one element against the reference in one frame, as a unit vector.
#[derive(Clone, Copy)]
struct Phase {
    freq_hz: f32,
    vector: Complex32,
}

impl Phase {
    /// Every frame counts alike, so that a loud click or a crossing whistle spoils only its own.
    fn between(reference: &Lobe, other: &Lobe, middle_bin: usize, bin_hz: f32) -> Option<Self> {
        let (mut sum, mut weight, mut moment) = (Complex32::ZERO, 0.0, 0.0);
        for (bin, reference, other) in izip!(middle_bin - SIDE_BINS.., reference, other) {
            let cross = other * reference.conj();
            sum += cross;
            weight += cross.norm();
            moment += cross.norm() * bin as f32;
        }
        // The phase belongs to the whistle's own frequency, which lies between the bins.
        sum.norm().is_normal().then(|| Self { freq_hz: moment / weight * bin_hz, vector: sum / sum.norm() })
    }
}

/// How much of the power lies right on the contour. It is lowest on a hydrophone that hears only its own noise.
fn clarity(lobes: &[Lobe]) -> f32 {
    let power = |lobe: &Lobe| lobe.iter().map(Complex32::norm_sqr).sum::<f32>() + f32::MIN_POSITIVE;
    lobes.iter().map(|lobe| lobe[SIDE_BINS].norm_sqr() / power(lobe)).sum()
}

/// Measures the bearing of each whistle.
pub struct WhistleBearings {
    sensor: Sensor,
    history: History,
    stft: Stft,
    frame: Vec<f32>,
    correlator: Correlator,
    /// What is left of [`SAMPLES_PER_BLOCK`].
    allowance: usize,
}

impl WhistleBearings {
    /// `None` if the sensor gives no bearings.
    pub fn new(sensor: &Sensor) -> Option<Self> {
        let size = fast_size(FRAME_S * f64::from(sensor.format().rate_hz));
        sensor.has_geometry().then(|| Self {
            sensor: sensor.clone(),
            history: History::new(sensor.format().frames(HISTORY_S)),
            stft: Stft::new(size, Window::Hann),
            frame: vec![0.0; size],
            correlator: Correlator::default(),
            allowance: SAMPLES_PER_BLOCK,
        })
    }

    pub fn hear(&mut self, block: &Block) {
        self.history.push(block);
        self.allowance = SAMPLES_PER_BLOCK;
    }

    /// Sets the bearing of a whistle in the audio just heard.
    pub fn locate(&mut self, whistle: &mut Whistle) {
        if let Some(delay) = self.delay(whistle) {
            (whistle.bearing_deg, whistle.bearing_error_deg) = self.sensor.bearing_and_error_deg(delay).unzip();
        }
    }

    fn delay(&mut self, whistle: &Whistle) -> Option<Delay> {
        let frames = self.choose_frames(whistle);
        let span = frames.first()?.0..frames.last()?.0 + self.frame.len() as i64;
        let elements = self.sensor.elements(|channel| self.history.is_live(channel, span.clone()));
        self.allowance = self.allowance.checked_sub(frames.len() * self.frame_cost())?;

        let listen = |element| (element, frames.iter().map(|&frame| self.lobe(element, frame)).collect_vec());
        let mut others = elements.into_iter().map(listen).collect_vec();
        let clearest = others.iter().map(|(_, lobes)| clarity(lobes)).position_max_by(f32::total_cmp)?;
        let (reference, heard) = others.swap_remove(clearest);
        let lag_behind_reference = |(other, lobes): (Element, Vec<Lobe>)| {
            let phase = |(&(_, bin), heard, lobe)| Phase::between(heard, lobe, bin, self.bin_hz());
            let phases = izip!(&frames, &heard, &lobes).filter_map(phase).collect_vec();
            Some((other, self.robust_lag(phases, self.sensor.lag_limit_s(reference, other))?))
        };
        wavefront::fit(reference, &others.into_iter().filter_map(lag_behind_reference).collect_vec())
    }

    /// The first sample and the contour's bin of each frame to measure: the clearest in each equal part of it.
    fn choose_frames(&self, whistle: &Whistle) -> Vec<(i64, usize)> {
        let (format, held, size) = (self.sensor.format(), self.history.span(), self.frame.len() as i64);
        let frame = |(&time_s, &freq_hz, &snr_db): (&f64, &f64, &f64)| {
            let start = format.frames(time_s) as i64 - size / 2;
            let bin = (freq_hz / f64::from(self.bin_hz())).round() as usize;
            let is_held = start >= held.start as i64 && start + size <= held.end as i64;
            (is_held && (SIDE_BINS..self.stft.bins() - SIDE_BINS).contains(&bin)).then_some((start, bin, snr_db))
        };
        let usable = izip!(&whistle.time_s, &whistle.freq_hz, &whistle.snr_db).filter_map(frame).collect_vec();
        let wanted = (self.allowance / 4 / self.frame_cost()).clamp(FRAMES[0], FRAMES[1]);
        let parts = usable.chunks(usable.len().div_ceil(wanted).max(1));
        let clearest = parts.filter_map(|part| part.iter().max_by(|a, b| a.2.total_cmp(&b.2)));
        clearest.map(|&(start, bin, _)| (start, bin)).collect()
    }

    fn lobe(&mut self, element: Element, (start, bin): (i64, usize)) -> Lobe {
        self.history.read(element.channel, start, &mut self.frame);
        let spectrum = self.stft.transform(&self.frame);
        std::array::from_fn(|index| spectrum[bin - SIDE_BINS + index])
    }

    /// Tries again without the frames that belong to another sound, if they are a clear minority.
    fn robust_lag(&mut self, mut phases: Vec<Phase>, limit_s: f32) -> Option<Lag> {
        let (first, all) = (self.lag(&phases, limit_s)?, phases.len());
        let misfit = |phase: &Phase| (phase.vector * Complex32::cis(TAU * phase.freq_hz * first.seconds)).arg().abs();
        phases.retain(|phase| misfit(phase) < STRAY_RADIANS);
        let kept = phases.len() as f32 / all as f32;
        if (MAJORITY..1.0).contains(&kept) { self.lag(&phases, limit_s) } else { Some(first) }
    }

    fn lag(&mut self, phases: &[Phase], limit_s: f32) -> Option<Lag> {
        let cell = |phase: &Phase| (phase.freq_hz / GRID_HZ).round() as usize;
        let MinMaxResult::MinMax(first, last) = phases.iter().map(cell).minmax() else { return None };
        let mut bins = vec![Complex32::ZERO; last - first + 1];
        phases.iter().for_each(|phase| bins[cell(phase) - first] += phase.vector);
        self.correlator.lag(CrossSpectrum { bins: &bins, first_hz: first as f32 * GRID_HZ, bin_hz: GRID_HZ }, limit_s)
    }

    fn frame_cost(&self) -> usize {
        self.frame.len() * self.sensor.channels.len()
    }

    fn bin_hz(&self) -> f32 {
        self.sensor.format().rate_hz as f32 / self.frame.len() as f32
    }
}
