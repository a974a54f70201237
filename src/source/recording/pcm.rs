//! Reads the uncompressed samples of a file.

use std::{
    fs::File,
    io::{self, Read as _, Seek, SeekFrom},
};

use super::file::Decoder;
use crate::{
    event::GapCause,
    source::{Read, encoding::Encoding},
};

/// Small enough to stay in the cache between reading and converting.
const READ_BYTES: usize = 64 << 10;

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
            Ok(()) => encoding.decode(&self.bytes, samples),
        }
        Ok(Read::Audio)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::*;
    use crate::source::encoding::Kind;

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
