//! Turns a scene into samples, one fixed tile at a time, so that the size of a read changes nothing.

use std::{iter::Peekable, sync::LazyLock};

use rand::{Rng as _, RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{Cue, Medium, Rng, Scene};

const TILE_FRAMES: usize = 4096;

/// No sound is heard this long before its start, array aside.
const LEAD_S: f64 = 0.1;

/// A look-up is several times faster than drawing each sample, and 2^16 values reach past 4 σ.
static GAUSSIAN: LazyLock<Box<[f32; 1 << 16]>> = LazyLock::new(|| {
    let draws = Rng::seed_from_u64(0).sample_iter::<f32, _>(StandardNormal);
    let symmetric: Box<[f32]> = draws.take(1 << 15).flat_map(|value| [value, -value]).collect();
    symmetric.try_into().expect("2^16 values")
});

/// The stretch of audio that is being mixed.
pub struct Tile {
    pub start: u64,
    pub channels: Vec<[f32; TILE_FRAMES]>,
}

impl Tile {
    pub fn span_s(&self, medium: &Medium) -> [f64; 2] {
        [self.start, self.start + TILE_FRAMES as u64].map(|frame| medium.format.seconds(frame))
    }
}

/// A sound while it plays.
pub trait Voice: Send {
    /// Adds its part of the next tile, and says whether it has more to come.
    fn mix(&mut self, medium: &Medium, tile: &mut Tile) -> bool;
}

/// A scene as a stream.
pub struct Renderer {
    scene: Scene,
    cues: Peekable<Box<dyn Iterator<Item = Cue> + Send>>,
    voices: Vec<Box<dyn Voice>>,
    rng: Rng,
    tile: Tile,
    position: u64,
}

impl Renderer {
    pub(super) fn new(scene: &Scene) -> Self {
        let cues: Box<dyn Iterator<Item = Cue> + Send> = Box::new(scene.cues());
        Self {
            scene: scene.clone(),
            cues: cues.peekable(),
            voices: Vec::new(),
            rng: Rng::seed_from_u64(!scene.seed),
            tile: Tile { start: 0, channels: vec![[0.0; TILE_FRAMES]; scene.format().channels] },
            position: 0,
        }
    }

    /// Replaces `interleaved` with the next `frames` frames, and returns how many there were: 0 at the end.
    pub fn read(&mut self, frames: usize, interleaved: &mut Vec<f32>) -> usize {
        let format = self.scene.format();
        let frames = (frames as u64).min(format.frames(self.scene.duration_s()) - self.position) as usize;
        interleaved.resize(frames * format.channels, 0.0);
        let mut rest = interleaved.as_mut_slice();
        while !rest.is_empty() {
            let offset = (self.position % TILE_FRAMES as u64) as usize;
            if offset == 0 {
                self.mix_tile();
            }
            let count = (TILE_FRAMES - offset).min(rest.len() / format.channels);
            let (now, later) = rest.split_at_mut(count * format.channels);
            for (channel, samples) in self.tile.channels.iter().enumerate() {
                for (frame, sample) in now.chunks_exact_mut(format.channels).zip(&samples[offset..]) {
                    frame[channel] = *sample;
                }
            }
            self.position += count as u64;
            rest = later;
        }
        frames
    }

    fn mix_tile(&mut self) {
        self.tile.start = self.position;
        self.fill_with_noise();
        let medium = &self.scene.medium;
        let horizon_s = self.tile.span_s(medium)[1] + medium.reach_s() + LEAD_S;
        while let Some(cue) = self.cues.next_if(|cue| cue.sound.start_s() < horizon_s) {
            self.voices.extend(cue.sound.voices(medium, cue.seed));
        }
        self.voices.retain_mut(|voice| voice.mix(medium, &mut self.tile));
        for sample in self.tile.channels.as_flattened_mut() {
            *sample = sample.clamp(-1.0, 1.0);
        }
        self.spoil_samples();
    }

    fn fill_with_noise(&mut self) {
        let (medium, gaussian) = (&self.scene.medium, &**GAUSSIAN);
        let mut rms = [medium.amplitude(0.0) as f32; TILE_FRAMES];
        for &(time_s, gain_db) in &self.scene.noise_steps {
            let from = medium.format.frames(time_s).saturating_sub(self.tile.start).min(TILE_FRAMES as u64);
            rms[from as usize..].fill(medium.amplitude(gain_db) as f32);
        }
        for channel in &mut self.tile.channels {
            for (samples, rms) in channel.as_chunks_mut::<4>().0.iter_mut().zip(rms.as_chunks::<4>().0) {
                let bits = self.rng.next_u64();
                for (index, (sample, rms)) in samples.iter_mut().zip(rms).enumerate() {
                    *sample = gaussian[usize::from((bits >> (16 * index)) as u16)] * rms;
                }
            }
        }
    }

    fn spoil_samples(&mut self) {
        let expected = self.scene.invalid_per_s * self.scene.format().seconds(TILE_FRAMES as u64);
        let samples = self.tile.channels.as_flattened_mut();
        for _ in 0..(expected + self.rng.random::<f64>()) as usize {
            let value = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][self.rng.random_range(0..3)];
            samples[self.rng.random_range(0..samples.len())] = value;
        }
    }
}
