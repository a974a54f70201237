//! Writes the formats from their specifications, so that the readers are not checked against themselves.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub const RATE_HZ: u32 = 48_000;
pub const SECOND: usize = RATE_HZ as usize;
pub const FLAC_BLOCK: usize = 4096;

pub fn noise(frames: usize) -> Vec<i16> {
    let mut random = Pcg64::seed_from_u64(1);
    (0..frames).map(|_| (0..4).map(|_| random.random_range(-60..=60_i16)).sum()).collect()
}

/// Noise with a loud, curved whistle of 0.8 s from each of `starts_s`.
pub fn whistles(seconds: usize, starts_s: &[f64]) -> Vec<i16> {
    let mut samples = noise(seconds * SECOND);
    for (number, start_s) in starts_s.iter().enumerate() {
        let mut phase = 0.0;
        for (index, sample) in samples[(start_s * SECOND as f64) as usize..][..SECOND * 4 / 5].iter_mut().enumerate() {
            let time_s = index as f64 / SECOND as f64;
            phase += TAU * (8e3 + (4e3 + 900.0 * number as f64) * (2.5 * time_s).sin()) / SECOND as f64;
            *sample += (1000.0 * (time_s.min(0.8 - time_s) * 50.0).min(1.0) * phase.sin()) as i16;
        }
    }
    samples
}

pub fn scaled(samples: &[i16]) -> Vec<f32> {
    samples.iter().map(|&sample| f32::from(sample) / 32_768.0).collect()
}

pub fn pcm(samples: &[i16]) -> Vec<u8> {
    samples.iter().flat_map(|sample| sample.to_le_bytes()).collect()
}

pub fn chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

pub fn format_body(code: u16, channels: u16, rate_hz: u32, bits: u16) -> Vec<u8> {
    let frame_bytes = channels * bits / 8;
    let rates = [rate_hz, rate_hz * u32::from(frame_bytes)].map(u32::to_le_bytes).concat();
    [[code, channels].map(u16::to_le_bytes).concat(), rates, [frame_bytes, bits].map(u16::to_le_bytes).concat()]
        .concat()
}

pub fn riff(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE".to_vec(), chunks.concat()].concat())
}

pub fn mono_format(rate_hz: u32) -> Vec<u8> {
    chunk(b"fmt ", &format_body(1, 1, rate_hz, 16))
}

pub fn wav(samples: &[i16]) -> Vec<u8> {
    riff(&[mono_format(RATE_HZ), chunk(b"data", &pcm(samples))])
}

/// With one more chunk before the audio.
pub fn wav_with(id: &[u8; 4], body: &[u8], samples: &[i16]) -> Vec<u8> {
    riff(&[mono_format(RATE_HZ), chunk(id, body), chunk(b"data", &pcm(samples))])
}

pub fn comment(text: &str) -> Vec<u8> {
    [b"INFO".to_vec(), chunk(b"ICMT", text.as_bytes())].concat()
}

/// All of an RF64 file but its audio.
pub fn rf64_header(format_chunk: &[u8], data_bytes: u64) -> Vec<u8> {
    let sizes = [[data_bytes + 72, data_bytes, 0].map(u64::to_le_bytes).concat(), vec![0; 4]].concat();
    [b"RF64\xff\xff\xff\xffWAVE", &chunk(b"ds64", &sizes)[..], format_chunk, b"data\xff\xff\xff\xff"].concat()
}

/// Mono at 48 kHz. `code` is AIFF-C's compression type, or empty for plain AIFF.
pub fn aiff(code: &[u8], bits: u16, audio: &[u8]) -> Vec<u8> {
    let chunk = |id: &[u8], body: &[u8]| [id, &(body.len() as u32).to_be_bytes(), body].concat();
    let frames = (8 * audio.len() as u32 / u32::from(bits)).to_be_bytes();
    let common = [b"\0\x01", &frames[..], &bits.to_be_bytes(), b"\x40\x0e\xbb\x80\0\0\0\0\0\0", code].concat();
    let form = if code.is_empty() { b"AIFF" } else { b"AIFC" };
    chunk(b"FORM", &[form, &chunk(b"COMM", &common)[..], &chunk(b"SSND", &[&[0; 8], audio].concat())].concat())
}

/// A `harp` chunk's body for 26 October 2019. Each block has a second past noon, and a count of frames.
pub fn harp(version: u8, blocks: &[(u8, usize)]) -> Vec<u8> {
    let per_channel = if version == 2 { 4 } else { 0 };
    let mut body = vec![0; 56 + per_channel];
    (body[0], body[36]) = (version, blocks.len() as u8);
    for &(second, frames) in blocks {
        body.extend([19, 10, 26, 12, 0, second, 250, 0, 0, 0, 0, 0]);
        body.extend((2 * frames as u32).to_le_bytes());
        body.extend(vec![0; 16 + per_channel]);
    }
    body
}

/// Mono at 48 kHz, in verbatim subframes. `kept_chunk` is stored as `--keep-foreign-metadata` stores it.
pub fn flac(samples: &[i16], stated_frames: u64, kept_chunk: &[u8]) -> Vec<u8> {
    let crc = |bytes: &[u8], polynomial: u16| {
        let shift = |crc: u16, _| (crc << 1) ^ if crc >> 15 == 1 { polynomial } else { 0 };
        bytes.iter().fold(0, |crc, &byte| (0..8).fold(crc ^ (u16::from(byte) << 8), shift)).to_be_bytes()
    };
    let shape = (u64::from(RATE_HZ) << 44) | (15 << 36) | stated_frames;
    let mut file = [b"fLaC\0\0\0\x22\x10\0\x10\0\0\0\0\0\0\0", &shape.to_be_bytes()[..], &[0; 16]].concat();
    file.extend([&(0x8200_0004 + kept_chunk.len() as u32).to_be_bytes(), b"riff", kept_chunk].concat());
    for (number, block) in samples.chunks(FLAC_BLOCK).enumerate() {
        let mut frame = [&[0xff, 0xf8, 0x70, 0x08, number as u8][..], &(block.len() as u16 - 1).to_be_bytes()].concat();
        frame.extend([crc(&frame, 0x0700)[0], 0x02]);
        frame.extend(block.iter().flat_map(|sample| sample.to_be_bytes()));
        frame.extend(crc(&frame, 0x8005));
        file.extend(frame);
    }
    file
}
