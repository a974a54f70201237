//! A spectrogram's frames, from audio that comes in pieces of any size.

use crate::{
    audio::Format,
    dsp::spectral::{Stft, Window, fast_size},
};

/// A sample beyond this is not sound, and counts as zero.
const LARGEST_SAMPLE: f32 = 1e6;

pub struct Framer {
    format: Format,
    stft: Stft,
    hop: usize,
    /// Each channel's samples from `start` on.
    pending: Vec<Vec<f32>>,
    start: u64,
    power: Vec<f32>,
}

impl Framer {
    /// The hop is at most half a frame, so that no click falls between frames.
    pub fn new(format: Format, frame_s: f64, hop_s: f64, window: Window) -> Self {
        let stft = Stft::new(fast_size(format.frames(frame_s) as f64), window);
        Self {
            format,
            hop: (format.frames(hop_s) as usize).clamp(1, stft.size() / 2),
            pending: vec![Vec::new(); format.channels],
            start: 0,
            power: vec![0.0; stft.bins()],
            stft,
        }
    }

    pub fn bins(&self) -> usize {
        self.stft.bins()
    }

    pub fn bin_hz(&self) -> f64 {
        f64::from(self.format.rate_hz) / self.stft.size() as f64
    }

    pub fn hop_s(&self) -> f64 {
        self.format.seconds(self.hop as u64)
    }

    /// Turns a frame's power into the channels' mean power in one hertz.
    pub fn density(&self) -> f32 {
        1.0 / (self.stft.noise_bins() * self.bin_hz() as f32 * self.format.channels as f32)
    }

    /// Takes audio whose first sample has index `start`, and calls `each` with the centre time and the
    /// power, summed over channels, of every frame that it completes. No frame spans a gap.
    pub fn push(&mut self, start: u64, interleaved: &[f32], mut each: impl FnMut(f64, &[f32])) {
        if start != self.start + self.pending[0].len() as u64 {
            self.pending.iter_mut().for_each(Vec::clear);
            self.start = start;
        }
        for (channel, pending) in self.pending.iter_mut().enumerate() {
            let samples = interleaved.chunks_exact(self.format.channels).map(|frame| frame[channel]);
            pending.extend(samples.map(|sample| if sample.abs() < LARGEST_SAMPLE { sample } else { 0.0 }));
        }
        let mut offset = 0;
        while offset + self.stft.size() <= self.pending[0].len() {
            self.power.fill(0.0);
            self.pending.iter().for_each(|samples| self.stft.add_power(&samples[offset..], 0, &mut self.power));
            each(self.format.seconds(self.start + (offset + self.stft.size() / 2) as u64), &self.power);
            offset += self.hop;
        }
        self.pending.iter_mut().for_each(|pending| drop(pending.drain(..offset)));
        self.start += offset as u64;
    }
}
