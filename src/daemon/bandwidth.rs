//! Notices audio that was resampled from a lower rate, by the mark that this leaves in its spectrum.

use crate::{
    audio::{Block, Format},
    dsp::spectral::{Stft, Window, decibels},
};

const SIZE: usize = 256;
/// The sea's spectrum never falls this much from 0.75 to 1.2 times a frequency, and stays down.
const CLIFF_DB: f32 = 25.0;
/// A cliff is believed after this many looks in a row.
const LOOKS: u32 = 3;
const USUAL_RATES_HZ: [f64; 7] = [16e3, 22.05e3, 32e3, 44.1e3, 48e3, 96e3, 192e3];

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
        let (spectrum_db, bin_hz) = (power.map(decibels), f64::from(self.format.rate_hz) / SIZE as f64);
        match cliff(&spectrum_db).or_else(|| notch(&spectrum_db, bin_hz).map(|bin| bin / 2)) {
            Some(bin) => {
                self.cliff_hz = bin as f64 * bin_hz;
                self.looks = self.looks.saturating_add(1);
            }
            None => self.looks = 0,
        }
    }
}

/// Good resampling leaves a cliff: the highest bin with sound in all of the band below it, and none above.
/// The top fifth is any converter's roll-off.
fn cliff(spectrum_db: &[f32]) -> Option<usize> {
    (6..spectrum_db.len() * 7 / 10).rev().find(|&bin| {
        let below = spectrum_db[bin / 2..=bin * 3 / 4].iter().copied().fold(f32::INFINITY, f32::min);
        spectrum_db[bin * 6 / 5 + 2..].iter().all(|&above| above < below - CLIFF_DB)
    })
}

/// Linear interpolation, which is ALSA's own, fills the top with images but leaves a notch at the true rate.
fn notch(spectrum_db: &[f32], bin_hz: f64) -> Option<usize> {
    USUAL_RATES_HZ.into_iter().map(|rate_hz| (rate_hz / bin_hz).round() as usize).find(|&bin| {
        let is_shoulder = |side: usize| spectrum_db.get(side).is_some_and(|db| db - spectrum_db[bin] > CLIFF_DB);
        bin >= 8 && is_shoulder(bin * 4 / 3) && is_shoulder(bin * 2 / 3)
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::{audio::Blocker, eval::Named};

    const FORMAT: Format = Format { rate_hz: 192_000, channels: 1 };

    fn verdicts(samples: &[f32]) -> Vec<Option<f64>> {
        let (mut bandwidth, mut verdicts) = (Bandwidth::new(FORMAT), Vec::new());
        Blocker::new(FORMAT).push(samples, |block| {
            bandwidth.look(&block);
            verdicts.push(bandwidth.empty_above_hz());
        });
        verdicts
    }

    #[test]
    fn linear_interpolation_is_found_and_a_busy_sea_is_not_mistaken_for_it() {
        let slow = Named::Noise.scene(Format { rate_hz: 48_000, ..FORMAT }, 1.0).render();
        let between = |(a, b): (f32, f32)| [0.0, 0.25, 0.5, 0.75].map(|share| a + (b - a) * share);
        let interpolated = slow.into_iter().tuple_windows().flat_map(between).collect_vec();
        assert_eq!(verdicts(&interpolated).last(), Some(&Some(24e3)));
        assert!(verdicts(&Named::Busy.scene(FORMAT, 6.0).render()).iter().all(Option::is_none));
    }
}
