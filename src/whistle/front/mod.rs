//! From audio to spectral peaks.

mod comb;
mod flags;
mod floor;
mod lines;
mod ridge;
mod spectrogram;
mod threshold;

use self::{ridge::RidgePicker, spectrogram::Spectrogram, threshold::ThresholdPicker};
use super::{Peak, Peaks, Picker, Settings, grid::Grid};
use crate::{
    audio::{Block, Format},
    dsp::spectral::Window,
    load::{Load, Shedding},
};

/// The most peaks that one row may have. The strongest are kept.
const MAX_PEAKS: usize = 64;
/// The same from [`Shedding::FewerPeaks`] on.
const FEWER_PEAKS: usize = 8;

/// A method of picking peaks.
trait Pick: Send {
    /// A row is searched when this many more have come.
    fn delay_rows(&self) -> u64;
    /// Takes a row, or `None` for silence. Adds the peaks of the delayed row, whose number is `row`, to an empty list.
    fn push(&mut self, row_db: Option<&[f32]>, row: u64, peaks: &mut Vec<Peak>);
    /// The typical noise level at an index into a row.
    fn noise_db(&self, index: usize) -> f32;
    /// Forgets the noise.
    fn reset(&mut self);
}

/// Picks the peaks of one sensor's spectrogram. Given the same [`Peaks`] each time, it allocates only at first.
pub struct FrontEnd {
    spectrogram: Spectrogram,
    picker: Box<dyn Pick>,
    /// One row's peaks.
    picked: Vec<Peak>,
    /// The most peaks that a block can give.
    max_block_peaks: usize,
}

impl FrontEnd {
    /// `None` if there is no band to search.
    pub fn new(settings: &Settings, format: Format) -> Option<Self> {
        let grid = Grid::new(settings, format.rate_hz)?;
        let threshold_db = settings.threshold_db as f32;
        let (window, picker): (_, Box<dyn Pick>) = match settings.picker {
            Picker::Ridge => (Window::Hann, Box::new(RidgePicker::new(&grid, threshold_db))),
            Picker::Threshold => (Window::Hamming, Box::new(ThresholdPicker::new(&grid, threshold_db))),
        };
        Some(Self {
            picker,
            picked: Vec::with_capacity(grid.band.len()),
            max_block_peaks: MAX_PEAKS * format.block_frames().div_ceil(grid.row_samples()),
            spectrogram: Spectrogram::new(grid, window, format),
        })
    }

    /// Replaces `peaks` with those that this block completes.
    pub fn process(&mut self, block: &Block, load: &mut Load, peaks: &mut Peaks) {
        self.spectrogram.push(block);
        peaks.restart(self.delayed_row());
        peaks.found.reserve(self.max_block_peaks);
        let mut is_heard = false;
        while self.spectrogram.has_row() {
            let row = self.delayed_row();
            let row_db = self.spectrogram.advance();
            is_heard = row_db.is_some();
            self.picker.push(row_db, row, &mut self.picked);
            self.hand_over(load, peaks);
        }
        peaks.rows.end = self.delayed_row();
        peaks.noise_dbfs = is_heard.then(|| self.spectrogram.band_dbfs(|index| self.picker.noise_db(index)));
    }

    /// At a gap or the end: replaces `peaks` with those held for look-ahead, and starts afresh.
    pub fn flush(&mut self, load: &mut Load, peaks: &mut Peaks) {
        let (end, delay) = (self.spectrogram.rows().end, self.picker.delay_rows());
        peaks.restart(self.delayed_row());
        peaks.rows.end = end;
        // Twice the delay leaves nothing of the old audio in the picker.
        for row in end..end + 2 * delay {
            self.picker.push(None, row.saturating_sub(delay), &mut self.picked);
            self.hand_over(load, peaks);
        }
        self.picker.reset();
    }

    /// The first row that has not been searched.
    fn delayed_row(&self) -> u64 {
        let rows = self.spectrogram.rows();
        rows.end.saturating_sub(self.picker.delay_rows()).max(rows.start)
    }

    /// Moves a row's peaks to `peaks`, or only the strongest if there are too many.
    fn hand_over(&mut self, load: &mut Load, peaks: &mut Peaks) {
        let limit = if load.level >= Shedding::FewerPeaks { FEWER_PEAKS } else { MAX_PEAKS };
        if self.picked.len() > limit {
            load.shed.peaks += (self.picked.len() - limit) as u64;
            self.picked.select_nth_unstable_by(limit, |a, b| b.snr_db.total_cmp(&a.snr_db));
            self.picked.truncate(limit);
            self.picked.sort_unstable_by(|a, b| a.bin.total_cmp(&b.bin));
        }
        peaks.found.append(&mut self.picked);
    }
}

impl Peaks {
    fn restart(&mut self, row: u64) {
        self.found.clear();
        self.rows = row..row;
        self.noise_dbfs = None;
    }
}
