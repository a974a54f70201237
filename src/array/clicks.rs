//! Times each click on every live hydrophone.

use std::ops::Range;

use itertools::Itertools;
use realfft::{RealFftPlanner, num_complex::Complex32};

use super::{Sensor, sensor::Element, wavefront};
use crate::{
    audio::{Block, History},
    click::{Click, Delay, MAX_LATENCY_S},
    dsp::delay::{Correlator, CrossSpectrum},
};

/// The template reaches one click duration to each side of the peak, within these limits, and then fades for half as
/// long. A shorter one would cut into the envelope that tells the cycles apart; a longer one lets other clicks in.
const TEMPLATE_REACH_S: [f32; 2] = [120e-6, 600e-6];
/// Samples correlated in one block: about 2 ms of work. Past it, fewer pairs are used, and then fewer clicks.
const SAMPLES_PER_BLOCK: usize = 300_000;
/// The click's band is widened by this share on each side, because its skirts tell the cycles apart.
const BAND_MARGIN: f32 = 0.15;

/// Measures the delay of each click across the array.
pub struct ClickDelays {
    sensor: Sensor,
    history: History,
    transform: Transform,
    template: Vec<Complex32>,
    correlator: Correlator,
}

impl ClickDelays {
    /// `None` if the sensor has no delays to measure.
    pub fn new(sensor: &Sensor) -> Option<Self> {
        (sensor.channels.len() > 1).then(|| Self {
            sensor: sensor.clone(),
            history: History::new(sensor.format().frames(MAX_LATENCY_S + 2.0 * sensor.max_delay_s())),
            transform: Transform::default(),
            template: Vec::new(),
            correlator: Correlator::default(),
        })
    }

    pub fn hear(&mut self, block: &Block) {
        self.history.push(block);
    }

    /// Sets the `delay` of clicks in the audio just heard.
    pub fn measure(&mut self, clicks: &mut [Click]) {
        let one_pair_each: usize = clicks.iter().map(|click| self.window(click).size).sum();
        let pairs = (SAMPLES_PER_BLOCK / one_pair_each.max(1)).max(1);
        let mut spent = 0;
        for click in clicks.iter_mut().sorted_by(|a, b| b.snr_db.total_cmp(&a.snr_db)) {
            click.delay = self.delay(click, pairs);
            spent += self.window(click).size;
            if spent > SAMPLES_PER_BLOCK {
                break;
            }
        }
    }

    /// Correlates the click, cut from the channel that found it, with up to `pairs` others, the farthest first.
    fn delay(&mut self, click: &Click, pairs: usize) -> Option<Delay> {
        let window = self.window(click);
        let mut others = self.sensor.elements(|channel| self.history.is_live(channel, window.span()));
        let reference = others.iter().position(|element| element.channel == click.channel).unwrap_or(0);
        let reference = (others.len() > 1).then(|| others.remove(reference))?;
        others
            .sort_by(|a, b| self.sensor.lag_limit_s(reference, *b).total_cmp(&self.sensor.lag_limit_s(reference, *a)));

        let bin_hz = self.sensor.format().rate_hz as f32 / window.size as f32;
        let band = band_bins(click, bin_hz, window.size);
        let samples = self.transform.load(&self.history, reference.channel, window);
        if reference.channel == click.channel {
            window.isolate_click(samples);
        }
        // Sea noise falls with frequency, but less steeply than `load` tilts the two spectra, so half is taken back.
        let spectrum = self.transform.spectrum().get(band.clone())?;
        self.template.clear();
        self.template.extend(spectrum.iter().zip(band.clone()).map(|(value, bin)| value.conj() / bin as f32));

        let lag_behind_reference = |other: Element| {
            self.transform.load(&self.history, other.channel, window);
            let bins = &mut self.transform.spectrum()[band.clone()];
            bins.iter_mut().zip(&self.template).for_each(|(bin, template)| *bin *= template);
            let cross = CrossSpectrum { bins, first_hz: band.start as f32 * bin_hz, bin_hz };
            Some((other, self.correlator.lag(cross, self.sensor.lag_limit_s(reference, other))?))
        };
        wavefront::fit(reference, &others.into_iter().take(pairs).filter_map(lag_behind_reference).collect_vec())
    }

    fn window(&self, click: &Click) -> Window {
        let format = self.sensor.format();
        let reach = format.frames(click.duration_s.clamp(TEMPLATE_REACH_S[0], TEMPLATE_REACH_S[1]).into()).max(8);
        let needed = (3 * reach + format.frames(2.1 * self.sensor.max_delay_s())) as usize;
        let size = needed.next_power_of_two();
        let size = if size / 4 * 3 >= needed { size / 4 * 3 } else { size };
        Window { start: click.peak as i64 - size as i64 / 2, size, reach: reach as f32 }
    }
}

/// The bins to correlate, without those at 0 Hz and half the rate, which have no phase.
fn band_bins(click: &Click, bin_hz: f32, size: usize) -> Range<usize> {
    let [low_hz, high_hz] = click.band_hz;
    let margin_hz = BAND_MARGIN * (high_hz - low_hz);
    let low_hz = (low_hz - margin_hz).max(low_hz * (1.0 - BAND_MARGIN));
    ((low_hz / bin_hz) as usize).max(1)..(((high_hz + margin_hz) / bin_hz + 2.0) as usize).min(size / 2)
}

/// The samples, centred on a click's peak, that hold it on every channel.
#[derive(Clone, Copy)]
struct Window {
    start: i64,
    size: usize,
    /// The samples to each side of the peak that belong to the click.
    reach: f32,
}

impl Window {
    fn span(self) -> Range<i64> {
        self.start..self.start + self.size as i64
    }

    fn isolate_click(self, samples: &mut [f32]) {
        for (index, sample) in (-(self.size as i32) / 2..).zip(samples) {
            let inside = (3.0 - 2.0 * index.abs() as f32 / self.reach).clamp(0.0, 1.0);
            *sample *= inside * inside * (3.0 - 2.0 * inside);
        }
    }
}

/// Real transforms of any size, in buffers that are reused.
#[derive(Default)]
struct Transform {
    planner: RealFftPlanner<f32>,
    samples: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Transform {
    /// Takes a window's first differences, so that loud flow noise does not leak into the click's band.
    fn load(&mut self, history: &History, channel: usize, window: Window) -> &mut [f32] {
        self.samples.resize(window.size + 1, 0.0);
        history.read(channel, window.start, &mut self.samples);
        for index in 0..window.size {
            self.samples[index] = self.samples[index + 1] - self.samples[index];
        }
        self.samples.truncate(window.size);
        // The history reads as zeros past its ends, and the step to them is no sound.
        for edge in [history.span().start, history.span().end] {
            let index = usize::try_from(edge as i64 - 1 - window.start).ok();
            if let Some(step) = index.and_then(|index| self.samples.get_mut(index)) {
                *step = 0.0;
            }
        }
        &mut self.samples
    }

    /// The spectrum of what was loaded.
    fn spectrum(&mut self) -> &mut [Complex32] {
        let fft = self.planner.plan_fft_forward(self.samples.len());
        self.spectrum.resize(fft.complex_len(), Complex32::ZERO);
        self.scratch.resize(fft.get_scratch_len(), Complex32::ZERO);
        fft.process_with_scratch(&mut self.samples, &mut self.spectrum, &mut self.scratch)
            .expect("the buffers were sized by the plan");
        &mut self.spectrum
    }
}
