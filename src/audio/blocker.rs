//! Cuts interleaved audio into equal blocks, so that results never depend on how it arrived.

use std::sync::Arc;

use multiversion::multiversion;

use super::{Block, Channel, Format, Level};

/// The largest value of a 16-bit sample, less a little for converters that stop short of it.
const FULL_SCALE: f32 = 0.9995;
/// Float files may hold unscaled 32-bit integers; anything larger is corrupt.
const LARGEST: f32 = 4.3e9;
/// Smaller samples are zeroed, since their squares are subnormal and slow.
const SMALLEST: f32 = 1e-18;
const LANES: usize = 16;

pub struct Blocker {
    format: Format,
    /// Index of the first sample in `pending`.
    position: u64,
    pending: Vec<f32>,
}

impl Blocker {
    pub fn new(format: Format) -> Self {
        Self { format, position: 0, pending: Vec::new() }
    }

    /// Index of the next sample to arrive.
    pub fn position(&self) -> u64 {
        self.position + (self.pending.len() / self.format.channels) as u64
    }

    /// Takes any number of interleaved samples, and emits the blocks that they complete.
    pub fn push(&mut self, mut interleaved: &[f32], mut emit: impl FnMut(Block)) {
        let block_samples = self.format.block_frames() * self.format.channels;
        if !self.pending.is_empty() {
            let wanted = interleaved.len().min(block_samples - self.pending.len());
            self.pending.extend_from_slice(&interleaved[..wanted]);
            interleaved = &interleaved[wanted..];
            if self.pending.len() == block_samples {
                self.flush().into_iter().for_each(&mut emit);
            }
        }
        let whole = interleaved.chunks_exact(block_samples);
        self.pending.extend_from_slice(whole.remainder());
        for samples in whole {
            let block = planar(self.position, samples, self.format.channels);
            self.position = block.end();
            emit(block);
        }
    }

    /// Returns what is left as a short block.
    pub fn flush(&mut self) -> Option<Block> {
        let block = planar(self.position, &self.pending, self.format.channels);
        self.position = block.end();
        self.pending.clear();
        (block.frames() > 0).then_some(block)
    }

    /// Steps over lost audio. Call [`Self::flush`] first.
    pub fn skip(&mut self, frames: u64) {
        self.position += frames;
    }
}

fn planar(start: u64, interleaved: &[f32], channels: usize) -> Block {
    let channel = |index: usize| {
        let mut samples: Arc<[f32]> = match channels {
            1 => interleaved.into(),
            _ => interleaved.chunks_exact(channels).map(|frame| frame[index]).collect(),
        };
        let level = clean_and_measure(Arc::make_mut(&mut samples));
        Channel { samples, level }
    };
    Block { start, channels: (0..channels).map(channel).collect() }
}

#[multiversion(targets = "simd")]
fn clean_and_measure(samples: &mut [f32]) -> Level {
    let (mut clipped, mut invalid) = (0, 0);
    for sample in samples.iter_mut() {
        let size = sample.abs();
        let valid = size <= LARGEST;
        invalid += u32::from(!valid);
        clipped += u32::from(valid & (size >= FULL_SCALE));
        *sample = if valid & (size >= SMALLEST) { *sample } else { 0.0 };
    }

    // Sums are taken about the first sample, or a large offset would swamp a faint signal.
    let origin = samples.first().copied().unwrap_or_default();
    let (mut min, mut max) = ([origin; LANES], [origin; LANES]);
    let (mut sum, mut squares) = ([0.0; LANES], [0.0; LANES]);
    let (whole, rest) = samples.as_chunks::<LANES>();
    let mut padded = [origin; LANES];
    padded[..rest.len()].copy_from_slice(rest);
    for chunks in [whole, &[padded]] {
        for chunk in chunks {
            for (lane, &sample) in chunk.iter().enumerate() {
                min[lane] = if sample < min[lane] { sample } else { min[lane] };
                max[lane] = if sample > max[lane] { sample } else { max[lane] };
                sum[lane] += sample - origin;
                squares[lane] += (sample - origin) * (sample - origin);
            }
        }
    }
    let count = samples.len().max(1) as f32;
    let mean = sum.iter().sum::<f32>() / count;
    Level {
        min: min.into_iter().fold(origin, f32::min),
        max: max.into_iter().fold(origin, f32::max),
        power: (squares.iter().sum::<f32>() / count - mean * mean).max(0.0),
        clipped,
        invalid,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_samples_become_zero_and_are_counted() {
        let mut samples = [0.5, f32::NAN, f32::INFINITY, -1.0, 1e-40, f32::MAX];
        let level = clean_and_measure(&mut samples);
        assert_eq!(samples, [0.5, 0.0, 0.0, -1.0, 0.0, 0.0]);
        assert_eq!((level.invalid, level.clipped, level.min, level.max), (3, 1, -1.0, 0.5));
    }

    #[test]
    fn power_ignores_an_offset() {
        let mut samples: Vec<f32> = (0..1000).map(|i| if i % 2 == 0 { 0.501 } else { 0.499 }).collect();
        assert!((clean_and_measure(&mut samples).power / 1e-6 - 1.0).abs() < 0.01);
    }

    #[test]
    fn a_push_that_splits_a_frame_does_not_rotate_the_channels() {
        let mut blocker = Blocker::new(Format { rate_hz: 8000, channels: 2 });
        let mut blocks = Vec::new();
        for piece in [0.25, -0.25].repeat(600).chunks(7) {
            blocker.push(piece, |block| blocks.push(block));
        }
        blocks.extend(blocker.flush());
        assert_eq!(blocks.iter().map(Block::end).collect::<Vec<_>>(), [256, 512, 600]);
        assert!(blocks.iter().all(|block| block.channels[1].samples.iter().all(|&sample| sample == -0.25)));
    }
}
