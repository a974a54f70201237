//! The unbroken stretches of a file whose recorder paused.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    ops::Range,
};

use super::{clock::Reading, pcm::Layout};
use crate::audio::Format;

/// An AudioMoth writes in sectors of this many bytes.
const SECTOR: u64 = 512;

/// Sample frames of a file that were recorded without a break.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Take {
    pub frames: Range<u64>,
    /// How long after the file's start it was recorded.
    pub delay_s: f64,
}

/// A HARP dates each block. The last runs to the end of the audio, wherever the table says that is.
pub(super) fn of_harp(blocks: &[(Reading, u64)], frame_bytes: u64, frames: u64) -> Vec<Take> {
    let mut first = 0;
    let takes = blocks.iter().enumerate().map(|(number, (reading, bytes))| {
        let end = if number + 1 == blocks.len() { frames } else { frames.min(first + bytes / frame_bytes) };
        let delay_s = reading.civil.duration_since(blocks[0].0.civil).as_secs_f64();
        Take { frames: std::mem::replace(&mut first, end)..end, delay_s }
    });
    takes.filter(|take| !take.frames.is_empty()).collect()
}

/// A triggered AudioMoth puts one marker sector in place of each quiet stretch.
pub(super) fn of_triggered(file: File, layout: Layout, format: Format, frames: u64) -> io::Result<Vec<Take>> {
    let (mut file, mut sector) = (BufReader::with_capacity(64 << 10, file), [0; SECTOR as usize]);
    let (frame_bytes, aligned) = (layout.frame_bytes(), layout.first_byte.next_multiple_of(SECTOR));
    let sector_frames = SECTOR / frame_bytes;
    file.seek(SeekFrom::Start(aligned))?;
    let (mut takes, mut first, mut left_out) = (Vec::new(), 0, 0);
    let mut at = (aligned - layout.first_byte) / frame_bytes;
    while at + sector_frames <= frames {
        file.read_exact(&mut sector)?;
        if let Some(sectors) = marker(&sector) {
            takes.push(Take { frames: first..at, delay_s: format.seconds(first + left_out) });
            first = at + sector_frames;
            left_out += (sectors - 1) * sector_frames;
        }
        at += sector_frames;
    }
    takes.push(Take { frames: first..frames, delay_s: format.seconds(first + left_out) });
    takes.retain(|take| !take.frames.is_empty());
    Ok(takes)
}

/// How many sectors a marker stands for: 32 samples of ±1 are the count's bits, lowest first, and the rest are 0.
fn marker(sector: &[u8; SECTOR as usize]) -> Option<u64> {
    let (bits, rest) = sector.split_at(64);
    let count = bits.as_chunks().0.iter().rev().try_fold(0, |count, &sample| match i16::from_le_bytes(sample) {
        1 => Some(2 * count + 1),
        -1 => Some(2 * count),
        _ => None,
    })?;
    (count > 0 && rest.iter().all(|&byte| byte == 0)).then_some(count)
}
