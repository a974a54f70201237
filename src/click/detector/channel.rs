//! One hydrophone's pulses: whiten, sum the power into short cells, and run the Page test on them.

use multiversion::multiversion;

use super::{
    MAX_PULSES_PER_BLOCK,
    features::{Excerpt, Meter},
    page::{self, PageTest, Pulse},
};
use crate::{
    audio::{Channel, Format},
    click::{Click, decibels},
    dsp::filter::Whitener,
    load::Shed,
};

/// About as long as a short click.
const CELL_S: f64 = 0.000_083;
/// The noise level is the lower quartile of the power in groups of this many cells. They fit between the clicks of the
/// fastest buzz, so a buzz does not raise its own noise estimate.
const GROUP_CELLS: usize = 4;
/// The usual noise level moves by this factor in a block: 3 dB a second.
const USUAL_NOISE_STEP: f32 = 1.022;
/// The background before a pulse is measured over these cells, counted back from its start: 10 to 15 ms.
const SURGE_CELLS: [usize; 2] = [184, 120];
/// Far below any converter's noise.
const MIN_NOISE: f32 = 1e-20;

pub struct Listener {
    index: usize,
    whitener: Whitener,
    page: PageTest,
    meter: Meter,
    cell_frames: usize,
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
    /// The median of `noise` over the last seconds.
    usual_noise: f32,
    groups: Vec<f32>,
    pulses: Vec<Pulse>,
}

impl Listener {
    pub fn new(index: usize, format: Format, band_hz: [f64; 2]) -> Self {
        let whitener = Whitener::new(format.rate_hz, band_hz);
        let cell_frames = 4 * (format.frames(CELL_S / 4.0) as usize).max(1);
        let freedom = (2 * cell_frames * whitener.band().len()) as f32 / whitener.size() as f32;
        let freedom = freedom.max(1.0);
        // Wilson and Hilferty's approximation to a quantile of chi-squared.
        let spread = 2.0 / (9.0 * freedom * GROUP_CELLS as f32);
        let frames = 2 * format.block_frames() + 4 * whitener.size() + 2 * page::MAX_CELLS * cell_frames;
        Self {
            index,
            page: PageTest::new(freedom),
            meter: Meter::new(format.rate_hz, whitener.size()),
            whitener,
            cell_frames,
            quartile_to_mean: (1.0 - spread - 0.674 * spread.sqrt()).powi(-3),
            origin: 0,
            raw: Vec::with_capacity(frames),
            white: Vec::with_capacity(frames),
            power: Vec::with_capacity(frames / cell_frames),
            noise: None,
            usual_noise: MIN_NOISE,
            groups: Vec::with_capacity(frames / cell_frames),
            pulses: Vec::with_capacity(frames / cell_frames),
        }
    }

    /// No pulse is reported more than this many frames after its peak.
    pub fn latency_frames(&self) -> usize {
        (page::MAX_CELLS + page::REFERENCE_CELLS) * self.cell_frames + 2 * self.whitener.size()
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
        if self.pulses.len() > MAX_PULSES_PER_BLOCK {
            shed.clicks += (self.pulses.len() - MAX_PULSES_PER_BLOCK) as u64;
            self.pulses.sort_unstable_by(|a, b| b.peak_power.total_cmp(&a.peak_power));
            self.pulses.truncate(MAX_PULSES_PER_BLOCK);
            self.pulses.sort_unstable_by_key(|pulse| pulse.peak_cell);
        }
        let (cell, half) = (self.cell_frames, self.whitener.size() / 2);
        for pulse in &self.pulses {
            let excerpt = Excerpt {
                raw: &self.raw,
                white: &self.white,
                span: pulse.cells.start.saturating_sub(1) * cell..(pulse.cells.end + 1) * cell,
                peak: pulse.peak_cell.saturating_sub(1) * cell..(pulse.peak_cell + 2) * cell,
                noise,
            };
            if !excerpt.is_edge_of_silence(2 * half) {
                let click = self.meter.measure(&excerpt, &self.whitener);
                let peak = self.origin + half as u64 + click.peak;
                found.push(Click { peak, channel: self.index, surge_db: self.surge_db(pulse), ..click });
            }
        }
    }

    /// Forgets the audio, so that nothing is heard across a gap. The colour of the noise is kept.
    pub fn restart(&mut self) {
        self.raw.clear();
        self.white.clear();
        self.power.clear();
        self.page.reset();
        self.page.shift(usize::MAX);
        self.noise = None;
    }

    fn surge_db(&self, pulse: &Pulse) -> f32 {
        let [from, to] = SURGE_CELLS.map(|back| pulse.cells.start.saturating_sub(back));
        let sum: f32 = self.power[from..to].iter().sum();
        if from == to { 0.0 } else { decibels(sum / (to - from) as f32) - decibels(self.usual_noise) }
    }

    fn forget_old_audio(&mut self) {
        let cells = self.power.len().saturating_sub(page::MAX_CELLS + 2 * page::REFERENCE_CELLS);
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
        mean_squares(&self.white[done..], self.cell_frames, &mut self.power[done_cells..]);
    }

    fn estimate_noise(&mut self, first_cell: usize) {
        let groups = self.power[first_cell..].as_chunks::<GROUP_CELLS>().0.iter();
        // Digital silence says nothing about the noise that comes before or after it.
        let sounding = groups.filter(|group| group.iter().all(|&power| power > 0.0));
        self.groups.clear();
        self.groups.extend(sounding.map(|group| group.iter().sum::<f32>() / GROUP_CELLS as f32));
        if self.groups.is_empty() {
            return;
        }
        let quartile = self.groups.len() / 4;
        let quartile = *self.groups.select_nth_unstable_by_key(quartile, |power| power.to_bits()).1;
        let now = (quartile * self.quartile_to_mean).max(MIN_NOISE);
        let steady = self.noise.filter(|before| (0.7..1.4).contains(&(now / before)));
        let step = if now > self.usual_noise { USUAL_NOISE_STEP } else { USUAL_NOISE_STEP.recip() };
        self.usual_noise = self.noise.map_or(now, |_| (self.usual_noise * step).clamp(now / 30.0, now * 30.0));
        self.noise = Some(steady.map_or(now, |before| before + 0.3 * (now - before)));
    }
}

/// `cell_frames` is a multiple of four.
#[multiversion(targets = "simd")]
fn mean_squares(samples: &[f32], cell_frames: usize, power: &mut [f32]) {
    for (cell, power) in samples.chunks_exact(cell_frames).zip(power) {
        let mut sums = [0.0; 4];
        for quad in cell.as_chunks::<4>().0 {
            sums = std::array::from_fn(|lane| sums[lane] + quad[lane] * quad[lane]);
        }
        *power = ((sums[0] + sums[2]) + (sums[1] + sums[3])) / cell_frames as f32;
    }
}
