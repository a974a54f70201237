//! Notices audio that was resampled from a lower rate, by the cliff above which its spectrum is empty.

use crate::{
    audio::{Block, Format},
    dsp::spectral::{Stft, Window, decibels},
};

const SIZE: usize = 256;
/// The sea's spectrum never falls this much from 0.75 to 1.2 times a frequency, and stays down.
const CLIFF_DB: f32 = 25.0;
/// A cliff is believed after this many looks in a row.
const LOOKS: u32 = 3;

pub struct Bandwidth {
    format: Format,
    stft: Stft,
    cliff_hz: f64,
    looks: u32,
}

impl Bandwidth {
    pub fn new(format: Format) -> Self {
        Self { format, stft: Stft::new(SIZE, Window::Hann), cliff_hz: 0.0, looks: 0 }
    }

    /// About where the spectrum ends, if that is well short of half the rate.
    pub fn empty_above_hz(&self) -> Option<f64> {
        (self.looks >= LOOKS).then_some(self.cliff_hz)
    }

    /// One block a second is plenty.
    pub fn look(&mut self, block: &Block) {
        let mut power = [0.0; SIZE / 2];
        for channel in block.channels.iter().filter(|channel| channel.is_live()) {
            channel.samples.chunks_exact(SIZE).take(8).for_each(|frame| self.stft.add_power(frame, 0, &mut power));
        }
        match cliff(&power.map(decibels)) {
            Some(bin) => {
                self.cliff_hz = bin as f64 * f64::from(self.format.rate_hz) / SIZE as f64;
                self.looks = self.looks.saturating_add(1);
            }
            None => self.looks = 0,
        }
    }
}

/// The highest bin with sound in all of the band below it, and none above. The top fifth is any converter's roll-off.
fn cliff(spectrum_db: &[f32]) -> Option<usize> {
    (6..spectrum_db.len() * 7 / 10).rev().find(|&bin| {
        let below = spectrum_db[bin / 2..=bin * 3 / 4].iter().copied().fold(f32::INFINITY, f32::min);
        spectrum_db[bin * 6 / 5 + 2..].iter().all(|&above| above < below - CLIFF_DB)
    })
}
