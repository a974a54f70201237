//! The spectrogram's rows and bins, which are the units of everything between the samples and the events.

use std::ops::Range;

use super::{Picker, Settings};
use crate::dsp::spectral::fast_size;

/// Bins kept on either side of the band, so that a peak at its edge has surroundings.
const MARGIN_BINS: usize = 8;

/// Row `r` averages `frames_per_row` frames, the first of which starts at sample `r * row_samples()`.
#[derive(Clone, Debug)]
pub struct Grid {
    rate_hz: f64,
    pub frame_samples: usize,
    pub hop_samples: usize,
    pub frames_per_row: usize,
    /// The bins that a row holds: the band and its margins.
    pub bins: Range<usize>,
    /// The indices into a row at which peaks are sought. Each has a neighbour on either side.
    pub band: Range<usize>,
}

impl Grid {
    /// `None` if there is no band to search.
    pub fn new(settings: &Settings, rate_hz: u32) -> Option<Self> {
        let [low_hz, high_hz] = settings.band_hz(rate_hz)?;
        let rate_hz = f64::from(rate_hz);
        let frame_samples = fast_size(settings.frame_ms / 1000.0 * rate_hz);
        let bin = |hz: f64| (hz / rate_hz * frame_samples as f64).round() as usize;
        // Frames less than half their length apart say much the same, so the ridge picker averages them.
        let frames_per_row = match settings.picker {
            Picker::Ridge => (settings.frame_ms / 2.0 / settings.hop_ms).round() as usize,
            Picker::Threshold => 1,
        };
        let band = bin(low_hz).max(1)..(bin(high_hz) + 1).min(frame_samples / 2);
        let bins = band.start.saturating_sub(MARGIN_BINS)..(band.end + MARGIN_BINS).min(frame_samples / 2 + 1);
        Some(Self {
            rate_hz,
            frame_samples,
            hop_samples: ((settings.hop_ms / 1000.0 * rate_hz).round() as usize).min(frame_samples),
            frames_per_row: frames_per_row.max(1),
            band: band.start - bins.start..band.end - bins.start,
            bins,
        })
    }

    /// From the start of one row to the start of the next.
    pub fn row_samples(&self) -> usize {
        self.hop_samples * self.frames_per_row
    }

    /// All the samples that one row is made of.
    pub fn row_span(&self) -> usize {
        self.frame_samples + self.row_samples() - self.hop_samples
    }

    pub fn row_s(&self) -> f64 {
        self.row_samples() as f64 / self.rate_hz
    }

    pub fn bin_hz(&self) -> f64 {
        self.rate_hz / self.frame_samples as f64
    }

    /// The time at a row's centre.
    pub fn time_s(&self, row: u64) -> f64 {
        row as f64 * self.row_s() + self.row_span() as f64 / 2.0 / self.rate_hz
    }

    /// The nearest whole number of rows, and at least one.
    pub fn rows(&self, seconds: f64) -> u64 {
        ((seconds / self.row_s()).round() as u64).max(1)
    }

    pub fn hz_as_bins(&self, hz: f64) -> f32 {
        (hz / self.bin_hz()) as f32
    }
}
