//! The lock-free ring between the capture thread and the rest.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use ringbuf::{
    HeapCons, HeapProd, HeapRb,
    traits::{Consumer, Observer, Producer, Split},
};

use crate::audio::Format;

/// How much audio can wait before a card's is dropped, or a pipe's writer is held up.
const SECONDS: usize = 2;
/// Enough for periods of half a millisecond.
const CHUNKS: usize = 4096;

/// What one callback delivered. The samples follow in a ring of their own.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    pub frames: usize,
    /// On [`super::clock::now_s`].
    pub arrived_s: f64,
    /// Frames just before this chunk for which there was no room.
    pub dropped_before: u64,
    /// Whether the driver lost frames just before this chunk. It never says how many.
    pub after_overrun: bool,
}

pub fn ring(format: Format) -> (Writer, Reader) {
    let channels = format.channels;
    let (samples_in, samples_out) = HeapRb::new(SECONDS * format.rate_hz as usize * channels).split();
    let (chunks_in, chunks_out) = HeapRb::new(CHUNKS).split();
    let dropped = Arc::<AtomicU64>::default();
    let writer = Writer { samples: samples_in, chunks: chunks_in, channels, dropped: dropped.clone(), overrun: false };
    (writer, Reader { samples: samples_out, chunks: chunks_out, channels, dropped })
}

/// Never allocates, locks or waits.
pub struct Writer {
    samples: HeapProd<f32>,
    chunks: HeapProd<Chunk>,
    channels: usize,
    dropped: Arc<AtomicU64>,
    overrun: bool,
}

impl Writer {
    pub fn has_room_for(&self, samples: usize) -> bool {
        !self.chunks.is_full() && self.samples.vacant_len() >= samples
    }

    pub fn has_reader(&self) -> bool {
        self.chunks.read_is_held()
    }

    /// Takes all of the samples or none, since a part would rotate the channels.
    pub fn write(&mut self, interleaved: impl ExactSizeIterator<Item = f32>, arrived_s: f64, after_overrun: bool) {
        let frames = interleaved.len() / self.channels;
        self.overrun |= after_overrun;
        // One long gap is better than many short ones with nothing detectable between them.
        let draining = self.dropped.load(Relaxed) > 0 && self.samples.occupied_len() > self.samples.vacant_len();
        if draining || !self.has_room_for(interleaved.len()) {
            self.dropped.fetch_add(frames as u64, Relaxed);
            return;
        }
        self.samples.push_iter(interleaved.take(frames * self.channels));
        let (dropped_before, after_overrun) = (self.dropped.swap(0, Relaxed), std::mem::take(&mut self.overrun));
        self.chunks.push_iter([Chunk { frames, arrived_s, dropped_before, after_overrun }].into_iter());
    }
}

pub struct Reader {
    samples: HeapCons<f32>,
    chunks: HeapCons<Chunk>,
    channels: usize,
    dropped: Arc<AtomicU64>,
}

impl Reader {
    /// The chunks that wait, oldest first.
    pub fn waiting(&self) -> impl Iterator<Item = &Chunk> {
        self.chunks.iter()
    }

    /// Frames dropped since the newest chunk. The next one will tell of them.
    pub fn dropping(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    pub fn waiting_frames(&self) -> u64 {
        (self.samples.occupied_len() / self.channels) as u64
    }

    /// Appends the oldest chunk's samples.
    pub fn pop(&mut self, interleaved: &mut Vec<f32>) -> Option<Chunk> {
        let chunk = self.chunks.try_pop()?;
        let start = interleaved.len();
        interleaved.resize(start + chunk.frames * self.channels, 0.0);
        self.samples.pop_slice(&mut interleaved[start..]);
        Some(chunk)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_ring_drops_whole_chunks_until_half_is_free_and_counts_them() {
        let (mut writer, mut reader) = ring(Format { rate_hz: 8000, channels: 3 });
        let mut write = || writer.write((0..3 * 3000).map(|index| (index % 3) as f32), 0.0, false);
        let mut samples = Vec::new();
        (0..6).for_each(|_| write());
        for _ in 0..3 {
            reader.pop(&mut samples);
            write();
        }
        let dropped: Vec<_> =
            std::iter::from_fn(|| reader.pop(&mut samples)).map(|chunk| chunk.dropped_before).collect();
        assert_eq!(dropped, [0, 0, 9000]);
        assert!(samples.chunks(3).all(|frame| frame == [0.0, 1.0, 2.0]));
    }
}
