//! Uncompressed samples. Symphonia converts them one at a time, at ten times the cost of these loops.

use std::{
    fmt,
    fs::File,
    io::{self, Read as _, Seek, SeekFrom},
};

use byteorder::{BE, ByteOrder, LE};

use super::file::Decoder;
use crate::{event::GapCause, source::Read};

/// Small enough to stay in the cache between reading and converting.
const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Encoding {
    pub kind: Kind,
    pub bytes: usize,
    pub big_endian: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

impl Encoding {
    pub fn is_known(self) -> bool {
        matches!((self.kind, self.bytes), (Kind::Unsigned, 1) | (Kind::Signed, 1..=4) | (Kind::Float, 4 | 8))
    }

    fn decode<Order: ByteOrder>(self, bytes: &[u8], samples: &mut Vec<f32>) {
        fn each<const N: usize>(bytes: &[u8], samples: &mut Vec<f32>, convert: impl Fn(&[u8; N]) -> f32) {
            samples.extend(bytes.as_chunks().0.iter().map(convert));
        }
        match (self.kind, self.bytes) {
            (Kind::Unsigned, _) => each::<1>(bytes, samples, |b| f32::from(b[0]) / 128.0 - 1.0),
            (Kind::Signed, 1) => each::<1>(bytes, samples, |b| f32::from(b[0].cast_signed()) / 128.0),
            (Kind::Signed, 2) => each::<2>(bytes, samples, |b| f32::from(Order::read_i16(b)) / 32_768.0),
            (Kind::Signed, 3) => each::<3>(bytes, samples, |b| Order::read_i24(b) as f32 / 8_388_608.0),
            (Kind::Signed, _) => each::<4>(bytes, samples, |b| Order::read_i32(b) as f32 / 2_147_483_648.0),
            (Kind::Float, 4) => each::<4>(bytes, samples, |b| Order::read_f32(b)),
            (Kind::Float, _) => each::<8>(bytes, samples, |b| Order::read_f64(b) as f32),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-bit {}", 8 * self.bytes, if self.kind == Kind::Float { "float" } else { "integer" })
    }
}

/// Where a file's samples are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub encoding: Encoding,
    pub channels: usize,
    pub first_byte: u64,
}

impl Layout {
    pub fn frame_bytes(self) -> u64 {
        (self.encoding.bytes * self.channels) as u64
    }
}

pub(super) struct PcmDecoder {
    file: File,
    layout: Layout,
    bytes: Vec<u8>,
}

impl PcmDecoder {
    pub fn new(file: File, layout: Layout) -> Self {
        Self { file, layout, bytes: Vec::with_capacity(READ_BYTES) }
    }
}

impl Decoder for PcmDecoder {
    fn read(&mut self, first: u64, most: u64, samples: &mut Vec<f32>) -> io::Result<Read> {
        let (encoding, frame_bytes) = (self.layout.encoding, self.layout.frame_bytes());
        let frames = most.min((READ_BYTES as u64).div_ceil(frame_bytes));
        self.bytes.resize((frames * frame_bytes) as usize, 0);
        self.file.seek(SeekFrom::Start(self.layout.first_byte + first * frame_bytes))?;
        match self.file.read_exact(&mut self.bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(error),
            // A card's bad sector spoils only itself.
            Err(_) => return Ok(Read::Gap { frames, cause: GapCause::Unreadable }),
            Ok(()) if encoding.big_endian => encoding.decode::<BE>(&self.bytes, samples),
            Ok(()) => encoding.decode::<LE>(&self.bytes, samples),
        }
        Ok(Read::Audio)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::*;

    #[test]
    fn frames_past_4_gib_are_reached_and_a_file_that_shrank_is_an_error() {
        const FRAME: u64 = (1 << 32) + 5;
        let sparse = tempfile::tempfile().unwrap();
        sparse.write_all_at(&[0, 0x40], 44 + 2 * FRAME).unwrap();
        let encoding = Encoding { kind: Kind::Signed, bytes: 2, big_endian: false };
        let mut decoder = PcmDecoder::new(sparse, Layout { encoding, channels: 1, first_byte: 44 });
        let mut samples = Vec::new();
        assert_eq!(decoder.read(FRAME - 1, 2, &mut samples).unwrap(), Read::Audio);
        assert_eq!(samples, [0.0, 0.5]);
        assert!(decoder.read(FRAME + 1, 1, &mut samples).is_err());
    }
}
