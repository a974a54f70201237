//! From audio to spectral peaks.

mod comb;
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

enum AnyPicker {
    Ridge(RidgePicker),
    Threshold(ThresholdPicker),
}

/// Picks the peaks of one sensor's spectrogram. Given the same [`Peaks`] each time, it allocates only at first.
pub struct FrontEnd {
    spectrogram: Spectrogram,
    picker: AnyPicker,
    delay_rows: u64,
    /// One row's peaks.
    picked: Vec<Peak>,
    /// The most peaks that a block can give.
    max_block_peaks: usize,
}

impl FrontEnd {
    /// `None` if there is no band to search.
    pub fn new(settings: &Settings, format: Format) -> Option<Self> {
        let grid = Grid::new(settings, format.rate_hz)?;
        let window = if settings.picker == Picker::Ridge && HANN > 0.0 { Window::Hann } else { Window::Hamming };
        let spectrogram = Spectrogram::new(&grid, window, format.channels, format.block_frames());
        let (bins, threshold_db) = (spectrogram.bins(), settings.threshold_db as f32);
        let (picker, delay_rows) = match settings.picker {
            Picker::Ridge => {
                (AnyPicker::Ridge(RidgePicker::new(bins, &grid.band, threshold_db)), RidgePicker::DELAY_ROWS)
            }
            Picker::Threshold => {
                (AnyPicker::Threshold(ThresholdPicker::new(bins, &grid, threshold_db)), ThresholdPicker::DELAY_ROWS)
            }
        };
        Some(Self {
            spectrogram,
            picker,
            delay_rows: delay_rows as u64,
            picked: Vec::with_capacity(grid.band.len()),
            max_block_peaks: MAX_PEAKS * format.block_frames().div_ceil(grid.row_samples()),
        })
    }

    /// Replaces `peaks` with those that this block completes.
    pub fn process(&mut self, block: &Block, load: &mut Load, peaks: &mut Peaks) {
        self.spectrogram.push(block);
        peaks.restart(self.spectrogram.next_row().saturating_sub(self.delay_rows));
        peaks.found.reserve(self.max_block_peaks);
        let mut heard = false;
        while self.spectrogram.has_row() {
            let row = self.spectrogram.next_row().saturating_sub(self.delay_rows);
            let row_db = self.spectrogram.advance();
            heard = row_db.is_some();
            self.picker.push(row_db, row, &mut self.picked);
            self.hand_over(load, peaks);
        }
        peaks.rows.end = self.spectrogram.next_row().saturating_sub(self.delay_rows);
        peaks.noise_dbfs = heard.then(|| match &self.picker {
            AnyPicker::Ridge(picker) => self.spectrogram.band_dbfs(picker.floor.level_db()),
            AnyPicker::Threshold(picker) => self.spectrogram.band_dbfs(picker.level_db()),
        });
    }

    /// At a gap or the end: replaces `peaks` with those held for look-ahead, and starts afresh.
    pub fn flush(&mut self, load: &mut Load, peaks: &mut Peaks) {
        let end = self.spectrogram.next_row();
        peaks.restart(end.saturating_sub(self.delay_rows));
        peaks.rows.end = end;
        // Twice the delay leaves nothing of the old audio in the picker.
        for row in end..end + 2 * self.delay_rows {
            self.picker.push(None, row.saturating_sub(self.delay_rows), &mut self.picked);
            self.hand_over(load, peaks);
        }
        match &mut self.picker {
            AnyPicker::Ridge(picker) => picker.floor.reset(),
            AnyPicker::Threshold(picker) => picker.reset(),
        }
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
const HANN: f32 = 1.0;

impl AnyPicker {
    fn push(&mut self, row_db: Option<&[f32]>, row: u64, peaks: &mut Vec<Peak>) {
        match self {
            Self::Ridge(picker) => picker.push(row_db, row, peaks),
            Self::Threshold(picker) => picker.push(row_db, row, peaks),
        }
    }
}

impl Peaks {
    fn restart(&mut self, row: u64) {
        self.found.clear();
        self.rows = row..row;
        self.noise_dbfs = None;
    }
}
