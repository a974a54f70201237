//! One hydrophone's pulses: whiten, sum the power into short cells, and run the Page test on them.

use std::ops::Range;

use multiversion::multiversion;

use super::{
    features::{Excerpt, Meter},
    keep_strongest,
    page::{self, PageTest, Pulse},
};
use crate::{
    audio::{Channel, Format},
    click::Click,
    dsp::filter::Whitener,
    load::Shed,
};

/// About as long as a short click.
const CELL_S: f64 = 0.000_083;
/// The noise level is the lower quartile of the power in groups of this many cells. They fit between the clicks of the
/// fastest buzz, so a buzz does not raise its own noise estimate.
const GROUP_CELLS: usize = 4;
/// The estimate moves this far towards a block's, unless their ratio is out of this range: then the noise has stepped.
const NOISE_GAIN: f32 = 0.3;
const STEADY_NOISE: Range<f32> = 0.7..1.4;
/// No pulse is longer.
const MAX_PULSE_S: f64 = 0.02;
/// Far below any converter's noise.
const MIN_NOISE: f32 = 1e-20;

pub struct Listener {
    index: usize,
    whitener: Whitener,
    page: PageTest,
    meter: Meter,
    cell_frames: usize,
    /// Cells kept from one block to the next: enough for the longest pulse.
    kept_cells: usize,
    /// The mean power of noise over its lower quartile.
    quartile_to_mean: f32,
    /// The sample index of `raw[0]`.
    origin: u64,
    raw: Vec<f32>,
    /// `white[i]` belongs to `raw[i + whitener.size() / 2]`.
    white: Vec<f32>,
    /// The mean square of each cell of `white`.
    power: Vec<f32>,
    noise: Option<f32>,
    /// Room to work in.
    sums: Vec<f32>,
    pulses: Vec<Pulse>,
}

impl Listener {
    pub fn new(index: usize, format: Format, band_hz: [f64; 2]) -> Self {
        let whitener = Whitener::new(format.rate_hz, band_hz);
        let cell_frames = 4 * (format.frames(CELL_S / 4.0) as usize).max(1);
        let freedom = (2 * cell_frames * whitener.band().len()) as f32 / whitener.size() as f32;
        let freedom = freedom.max(1.0);
        let max_cells = format.frames(MAX_PULSE_S) as usize / cell_frames;
        let kept_cells = max_cells + 2 * page::REFERENCE_CELLS;
        let frames = format.block_frames() + whitener.size() + (kept_cells + 1) * cell_frames;
        Self {
            index,
            page: PageTest::new(freedom, max_cells),
            meter: Meter::new(format.rate_hz, whitener.size()),
            whitener,
            cell_frames,
            kept_cells,
            quartile_to_mean: lower_quartile(freedom * GROUP_CELLS as f32).recip(),
            origin: 0,
            raw: Vec::with_capacity(frames),
            white: Vec::with_capacity(frames),
            power: Vec::with_capacity(frames / cell_frames),
            noise: None,
            sums: Vec::with_capacity(frames / 4),
            pulses: Vec::with_capacity(frames / cell_frames),
        }
    }

    /// No pulse is reported more than this many frames after its peak.
    pub fn latency_frames(&self) -> usize {
        self.kept_cells * self.cell_frames + self.whitener.size()
    }

    /// The noise power in the band, before whitening.
    pub fn noise_power(&self) -> Option<f32> {
        Some(self.noise? * self.whitener.noise_loss())
    }

    /// Adds the pulses that end in this part of a block, in time order.
    pub fn hear(&mut self, start: u64, channel: &Channel, threshold: f32, shed: &mut Shed, found: &mut Vec<Click>) {
        self.forget_old_audio();
        self.origin = start - self.raw.len() as u64;
        self.raw.extend_from_slice(&channel.samples);
        if channel.is_live() {
            self.whitener.learn(&channel.samples);
        }
        let first_cell = self.power.len();
        self.whiten();
        self.estimate_noise(first_cell);
        let Some(noise) = self.noise else { return };

        self.pulses.clear();
        self.page.scan(&self.power, first_cell, noise, threshold, &mut self.pulses);
        shed.clicks += keep_strongest(&mut self.pulses, |pulse| pulse.peak_power);
        self.pulses.sort_unstable_by_key(|pulse| pulse.peak_cell);
        for index in 0..self.pulses.len() {
            found.extend(self.measure(&self.pulses[index].clone(), noise));
        }
    }

    /// Forgets the audio, so that nothing is heard across a gap. The colour of the noise is kept.
    pub fn restart(&mut self) {
        self.raw.clear();
        self.white.clear();
        self.power.clear();
        self.page.restart();
        self.noise = None;
    }

    fn measure(&mut self, pulse: &Pulse, noise: f32) -> Option<Click> {
        let (cell, size) = (self.cell_frames, self.whitener.size());
        let excerpt = Excerpt {
            raw: &self.raw,
            white: &self.white,
            span: (pulse.cells.start - 1) * cell..(pulse.cells.end + 1) * cell,
            peak: (pulse.peak_cell - 1) * cell..(pulse.peak_cell + 2) * cell,
            noise,
        };
        if excerpt.is_edge_of_silence(size) {
            return None;
        }
        let click = self.meter.measure(&excerpt, &self.whitener);
        let peak = self.origin + size as u64 / 2 + click.peak;
        Some(Click { peak, channel: self.index, ..click })
    }

    fn forget_old_audio(&mut self) {
        let cells = self.power.len().saturating_sub(self.kept_cells);
        self.raw.drain(..cells * self.cell_frames);
        self.white.drain(..cells * self.cell_frames);
        self.power.drain(..cells);
        self.page.shift(cells);
    }

    /// Extends `white` and `power` by as many whole cells as `raw` allows.
    fn whiten(&mut self) {
        let (done_cells, done) = (self.power.len(), self.white.len());
        let cells = self.raw.len().saturating_sub(self.whitener.size()) / self.cell_frames;
        self.white.resize(cells * self.cell_frames, 0.0);
        self.power.resize(cells, 0.0);
        self.whitener.apply(&self.raw[done..], &mut self.white[done..]);
        mean_squares(&self.white[done..], self.cell_frames, &mut self.sums, &mut self.power[done_cells..]);
    }

    fn estimate_noise(&mut self, first_cell: usize) {
        let groups = self.power[first_cell..].as_chunks::<GROUP_CELLS>().0.iter();
        // Digital silence says nothing about the noise that comes before or after it.
        let sounding = groups.filter(|group| group.iter().all(|&power| power > 0.0));
        self.sums.clear();
        self.sums.extend(sounding.map(|group| group.iter().sum::<f32>() / GROUP_CELLS as f32));
        if self.sums.is_empty() {
            return;
        }
        let quartile = self.sums.len() / 4;
        let quartile = *self.sums.select_nth_unstable_by_key(quartile, |power| power.to_bits()).1;
        let now = (quartile * self.quartile_to_mean).max(MIN_NOISE);
        let steady = self.noise.filter(|before| STEADY_NOISE.contains(&(now / before)));
        self.noise = Some(steady.map_or(now, |before| before + NOISE_GAIN * (now - before)));
    }
}

/// Of chi-squared with a mean of one, by Wilson and Hilferty's approximation.
fn lower_quartile(freedom: f32) -> f32 {
    let variance = 2.0 / (9.0 * freedom);
    (1.0 - variance - 0.674 * variance.sqrt()).powi(3)
}

/// `cell_frames` is a multiple of four. Summing fours first leaves a quarter of the work to the loop that cannot be
/// vectorised.
#[multiversion(targets = "simd")]
fn mean_squares(samples: &[f32], cell_frames: usize, fours: &mut Vec<f32>, power: &mut [f32]) {
    fours.resize(samples.len() / 4, 0.0);
    for (sum, [a, b, c, d]) in fours.iter_mut().zip(samples.as_chunks().0) {
        *sum = (a * a + b * b) + (c * c + d * d);
    }
    let scale = 1.0 / cell_frames as f32;
    for (power, cell) in power.iter_mut().zip(fours.chunks_exact(cell_frames / 4)) {
        *power = cell.iter().sum::<f32>() * scale;
    }
}
