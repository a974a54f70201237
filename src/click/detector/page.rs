//! The Page test: a cumulative sum of log-likelihood ratios that finds where energy rises over the noise.

use std::ops::Range;

/// The reference level looks back this many cells, or half a millisecond.
pub const REFERENCE_CELLS: usize = 6;
/// The recent level takes over from the noise only when clearly above it.
const REFERENCE_SHARE: f32 = 0.88;
/// A pulse ends when this many cells in a row are near the noise or 12 dB under its peak.
const QUIET_CELLS: usize = 3;
const QUIET_SHARE: f32 = 1.0 / 16.0;
/// A pulse this short has no reverberation to wait for, so another may follow it closely.
const CLEAN_CELLS: usize = 4;

/// A run of loud cells.
#[derive(Clone, Debug, Default)]
pub struct Pulse {
    pub cells: Range<usize>,
    pub peak_cell: usize,
    pub peak_power: f32,
}

pub struct PageTest {
    /// A cell's log-likelihood ratio is `slope * (power / reference - bias)`.
    slope: f32,
    bias: f32,
    /// What lasts longer is a change in the noise, and no pulse.
    max_cells: usize,
    sum: f32,
    /// Frozen while the sum is positive, so that no pulse raises its own threshold.
    reference: f32,
    pulse: Pulse,
    alarmed: bool,
    /// The end of the last clean pulse, which is no part of the next one's reference.
    clear_from: usize,
}

impl PageTest {
    /// For cells whose power in noise is chi-squared with this many degrees of freedom.
    pub fn new(freedom: f32, max_cells: usize) -> Self {
        // The rise in variance that the test is best for: about the least that it can find in one or two cells.
        let rise = 1.0 + 8.0 / freedom.sqrt();
        let contrast = 1.0 - 1.0 / rise;
        Self {
            slope: contrast * freedom / 2.0,
            bias: rise.ln() / contrast,
            max_cells,
            sum: 0.0,
            reference: 0.0,
            pulse: Pulse::default(),
            alarmed: false,
            clear_from: 0,
        }
    }

    /// Tests `power[from..]`, and adds the pulses that end there.
    pub fn scan(&mut self, power: &[f32], from: usize, noise: f32, threshold: f32, pulses: &mut Vec<Pulse>) {
        for cell in from.max(REFERENCE_CELLS + 1)..power.len() {
            if self.sum <= 0.0 {
                if power[cell] <= self.bias * noise {
                    continue;
                }
                self.begin(power, cell, noise);
            }
            self.add(cell, power[cell], threshold);
            let is_clean = self.alarmed && self.pulse.cells.len() <= CLEAN_CELLS;
            if self.pulse.cells.len() > self.max_cells {
                self.reset();
            } else if cell + 1 >= self.pulse.cells.end + QUIET_CELLS - usize::from(is_clean) {
                self.clear_from = if is_clean { self.pulse.cells.end } else { 0 };
                pulses.extend(self.alarmed.then(|| self.pulse.clone()));
                self.reset();
            }
        }
    }

    /// Follows the caller in dropping its first `cells`, none of which is in an open pulse.
    pub fn shift(&mut self, cells: usize) {
        self.clear_from = self.clear_from.saturating_sub(cells);
        if self.sum > 0.0 {
            self.pulse.cells = self.pulse.cells.start - cells..self.pulse.cells.end - cells;
            self.pulse.peak_cell -= cells;
        }
    }

    /// Follows the caller in dropping all its cells.
    pub fn restart(&mut self) {
        self.reset();
        self.clear_from = 0;
    }

    fn reset(&mut self) {
        (self.sum, self.alarmed) = (0.0, false);
    }

    /// A pulse must rise over what came just before it too, so reverberation, hiss and whistles make none.
    fn begin(&mut self, power: &[f32], cell: usize, noise: f32) {
        let from = (cell - 1 - REFERENCE_CELLS).max(self.clear_from).min(cell - 2);
        let recent = power[from..cell - 1].iter().sum::<f32>() / (cell - 1 - from) as f32;
        self.reference = noise.max(REFERENCE_SHARE * recent);
        self.pulse = Pulse { cells: cell..cell + 1, peak_cell: cell, peak_power: 0.0 };
        self.sum = 0.0;
    }

    fn add(&mut self, cell: usize, power: f32, threshold: f32) {
        if !self.alarmed {
            self.sum += self.slope * (power / self.reference - self.bias);
            self.alarmed = self.sum >= threshold;
        }
        if power > self.pulse.peak_power {
            (self.pulse.peak_cell, self.pulse.peak_power) = (cell, power);
        }
        if power > (self.bias * self.reference).max(QUIET_SHARE * self.pulse.peak_power) {
            self.pulse.cells.end = cell + 1;
        }
    }
}
