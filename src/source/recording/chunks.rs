//! The chunks of WAV, RF64 and AIFF files.
//!
//! Symphonia reads no RF64, hides recorders' own chunks, and trusts size fields that a power loss leaves wrong.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use byteorder::{BE, ByteOrder, LE};

use super::{
    file::{Header, Storage},
    metadata::{self, Metadata},
    pcm::Layout,
};
use crate::audio::Format;
use crate::source::encoding::{Encoding, Kind};

/// Some programs leave a few bytes of their own after the last chunk. More than this is taken for audio.
const LONGEST_TRAILER: u64 = 4096;
/// Room for the largest `harp` chunk.
const LONGEST_BODY: u64 = 4 << 20;
const MOST_CHUNKS: usize = 1000;

type Id = [u8; 4];

/// The container's name, if the file's first 12 bytes are of one that this module reads.
pub(super) fn container(magic: &[u8]) -> Option<&'static str> {
    match (magic.get(..4)?, magic.get(8..12)?) {
        (b"RIFF", b"WAVE") => Some("WAV"),
        (b"RIFX", b"WAVE") => Some("RIFX"),
        (b"RF64" | b"BW64", b"WAVE") => Some("RF64"),
        (b"FORM", b"AIFF" | b"AIFC") => Some("AIFF"),
        _ => None,
    }
}

pub(super) fn header(file: impl Read + Seek, length: u64, container: &str) -> io::Result<Header> {
    let big_endian = matches!(container, "AIFF" | "RIFX");
    let mut walk = Walk { file: BufReader::new(file), length, big_endian, at: 12, found: Found::default() };
    let damaged = || io::Error::other("its header is cut short or damaged");
    let audio = walk.find_audio()?.ok_or_else(damaged)?;
    let (bytes, note) = walk.audio_bytes(&audio)?;
    let (format, encoding) = walk.found.description.ok_or_else(damaged)?;
    if !encoding.is_known() || format.channels == 0 || format.rate_hz == 0 {
        let Format { rate_hz, channels } = format;
        return Err(io::Error::other(format!("its header says {channels} channels of {encoding} at {rate_hz} Hz")));
    }
    let layout = Layout { encoding, channels: format.channels, first_byte: audio.first_byte };
    Ok(Header {
        format,
        frames: bytes / layout.frame_bytes(),
        encoding: format!("{container}, {encoding}"),
        storage: Storage::Pcm(layout),
        metadata: walk.found.metadata,
        notes: note.into_iter().collect(),
    })
}

struct Walk<R> {
    file: BufReader<R>,
    length: u64,
    big_endian: bool,
    at: u64,
    found: Found,
}

/// What the chunks on either side of the audio say.
#[derive(Default)]
struct Found {
    description: Option<(Format, Encoding)>,
    /// RF64's 64-bit size of the audio.
    long_size: Option<u64>,
    metadata: Metadata,
}

/// The audio chunk as the header has it.
struct Audio {
    first_byte: u64,
    stated_bytes: u64,
}

impl<R: Read + Seek> Walk<R> {
    /// Reads a chunk's id and size, if one starts here.
    fn chunk(&mut self) -> io::Result<Option<(Id, u64)>> {
        let bytes = self.peek(9)?;
        // Odd sizes should be padded with a zero, and often are not.
        let padding = usize::from(bytes.first() == Some(&0));
        let Some((id, size)) = bytes[padding..].split_first_chunk::<4>().filter(|(_, size)| size.len() >= 4) else {
            return Ok(None);
        };
        if !id.iter().all(|byte| (b' '..=b'~').contains(byte)) {
            return Ok(None);
        }
        self.at += 8 + padding as u64;
        Ok(Some((*id, if self.big_endian { BE::read_u32(size) } else { LE::read_u32(size) }.into())))
    }

    fn peek(&mut self, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(self.at))?;
        (&mut self.file).take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn body(&mut self, size: u64) -> io::Result<Vec<u8>> {
        let body = self.peek(size.min(LONGEST_BODY));
        self.at += size;
        body
    }

    /// Reads or skips the body of any chunk but the audio.
    fn visit(&mut self, id: &Id, size: u64) -> io::Result<()> {
        match id {
            b"fmt " if self.big_endian => self.found.description = Some(wave_format::<BE>(&self.body(size)?, true)?),
            b"fmt " => self.found.description = Some(wave_format::<LE>(&self.body(size)?, false)?),
            b"COMM" => self.found.description = Some(aiff_format(&self.body(size)?)?),
            b"ds64" => self.found.long_size = self.body(size)?.get(8..16).map(LE::read_u64),
            _ if metadata::CHUNKS.contains(&id) => {
                let body = self.body(size)?;
                self.found.metadata.add_chunk(id, &body);
            }
            _ => self.at += size,
        }
        Ok(())
    }

    fn find_audio(&mut self) -> io::Result<Option<Audio>> {
        for _ in 0..MOST_CHUNKS {
            let Some((id, size)) = self.chunk()? else { break };
            let preamble = match &id {
                b"data" => 0,
                b"SSND" => 8 + self.peek(4)?.get(..4).map_or(0, |offset| u64::from(BE::read_u32(offset))),
                _ => {
                    self.visit(&id, size)?;
                    continue;
                }
            };
            let stated_bytes = self.found.long_size.unwrap_or(size).saturating_sub(preamble);
            return Ok(Some(Audio { first_byte: self.at + preamble, stated_bytes }));
        }
        Ok(None)
    }

    /// How much audio there really is, with a note if the header is in doubt. Reads the chunks after it.
    fn audio_bytes(&mut self, audio: &Audio) -> io::Result<(u64, Option<String>)> {
        let (stated, present) = (audio.stated_bytes, self.length.saturating_sub(audio.first_byte));
        let all = |fault| Some(format!("{fault}: its header says {stated} bytes of audio; reading all {present}"));
        if stated > present {
            return Ok((present, all("cut short or never closed")));
        }
        self.at = audio.first_byte + stated;
        let mut has_tags = self.peek(3)? == b"ID3";
        for _ in 0..MOST_CHUNKS {
            let before = self.at;
            match self.chunk()? {
                Some((id, size)) if metadata::CHUNKS.contains(&&id) || size <= self.length.saturating_sub(self.at) => {
                    has_tags |= metadata::CHUNKS.contains(&&id);
                    self.visit(&id, size)?;
                }
                _ => {
                    self.at = before;
                    break;
                }
            }
        }
        // Audio may pass for a chunk by chance, but not for a known one, or for a chain that ends with the file.
        Ok(match self.length.saturating_sub(self.at) {
            trailer if has_tags || trailer <= 1 => (stated, None),
            trailer if trailer <= LONGEST_TRAILER && stated > 0 => {
                (stated, Some(format!("ignoring {trailer} bytes after the audio")))
            }
            _ => (present, all("never closed")),
        })
    }
}

fn compressed(code: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("its samples are compressed (code {code}): convert it to PCM or FLAC"))
}

fn wave_format<Order: ByteOrder>(body: &[u8], big_endian: bool) -> io::Result<(Format, Encoding)> {
    const EXTENSIBLE: u16 = 0xfffe;
    let body = Some(body).filter(|body| body.len() >= 16).ok_or(io::Error::other("its format chunk is cut short"))?;
    let code = match (Order::read_u16(body), body.get(24..26)) {
        (EXTENSIBLE, Some(subformat)) => Order::read_u16(subformat),
        (code, _) => code,
    };
    let format = Format { channels: Order::read_u16(&body[2..]).into(), rate_hz: Order::read_u32(&body[4..]) };
    let [frame_bytes, bits] = [12, 14].map(|at| usize::from(Order::read_u16(&body[at..])));
    // Samples may be stored wider than they are, as 24 bits in 32.
    let bytes = bits.div_ceil(8).max(frame_bytes / format.channels.max(1));
    let kind = match code {
        1 if bytes == 1 => Kind::Unsigned,
        1 => Kind::Signed,
        3 => Kind::Float,
        _ => return Err(compressed(code)),
    };
    Ok((format, Encoding { kind, bytes, big_endian }))
}

fn aiff_format(body: &[u8]) -> io::Result<(Format, Encoding)> {
    let body = Some(body).filter(|body| body.len() >= 18).ok_or(io::Error::other("its format chunk is cut short"))?;
    // The rate is an 80-bit float: a biased exponent, and a mantissa with its point after the first bit.
    let rate_hz = BE::read_u64(&body[10..]) as f64 * 2_f64.powi(i32::from(BE::read_u16(&body[8..])) - 16_383 - 63);
    let format = Format { channels: BE::read_u16(body).into(), rate_hz: rate_hz.round() as u32 };
    let width = usize::from(BE::read_u16(&body[6..])).div_ceil(8);
    let code = body.get(18..22).unwrap_or(b"none").to_ascii_lowercase();
    let (kind, bytes) = match &code[..] {
        b"none" | b"twos" | b"sowt" | b"in24" | b"in32" => (Kind::Signed, width),
        b"raw " => (Kind::Unsigned, width),
        b"fl32" => (Kind::Float, 4),
        b"fl64" => (Kind::Float, 8),
        _ => return Err(compressed(code.escape_ascii())),
    };
    Ok((format, Encoding { kind, bytes, big_endian: code != b"sowt" }))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::{collection::vec, prelude::*, sample::select};

    use super::*;

    const MONO_16_BIT: &[u8] = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x80\xbb\0\0\0\x77\x01\0\x02\0\x10\0";

    fn read(file: &[u8], container: &str) -> io::Result<Header> {
        header(Cursor::new(file), file.len() as u64, container)
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn no_size_field_hides_audio(audio in vec(any::<u8>(), 9000..9100), size in prop_oneof![0..4000_u32, 9100_u32..]) {
            let file = [MONO_16_BIT, b"data", &size.to_le_bytes(), &audio].concat();
            let header = read(&file, "WAV").unwrap();
            prop_assert_eq!((header.frames, header.notes.len()), (audio.len() as u64 / 2, 1));
        }

        #[test]
        fn chunks_after_the_audio_are_not_audio(frames in 1..100_u32, length in 0..9000_u32, padded: bool) {
            let body = vec![7; length as usize];
            let tag = [b"abcd", &length.to_le_bytes()[..], &body, &[0][..usize::from(padded && length % 2 == 1)]].concat();
            let audio = vec![1; 2 * frames as usize];
            let file = [MONO_16_BIT, b"data", &(2 * frames).to_le_bytes(), &audio, &tag, &tag].concat();
            let header = read(&file, "WAV").unwrap();
            prop_assert_eq!((header.frames, header.notes.len()), (frames.into(), 0));
        }

        #[test]
        fn damaged_chunks_never_claim_more_than_the_file_holds(
            chunks in vec((
                select(&[b"fmt ", b"ds64", b"data", b"harp", b"wamd", b"LIST", b"bext", b"guan"][..]),
                proptest::option::weighted(0.2, any::<u32>()),
                vec(any::<u8>(), 0..400),
            ), 0..6),
        ) {
            let mut file = MONO_16_BIT.to_vec();
            for (id, wrong_size, body) in chunks {
                file.extend([id, &wrong_size.unwrap_or(body.len() as u32).to_le_bytes(), &body[..]].concat());
            }
            prop_assert!(read(&file, "WAV").map_or(0, |header| header.frames) <= file.len() as u64);
        }

        #[test]
        fn any_whole_aiff_rate_reads_exactly(rate_hz in 1_u32..) {
            let shift = u64::from(rate_hz).leading_zeros();
            let (exponent, mantissa) = (16_383 + 63 - shift as u16, u64::from(rate_hz) << shift);
            let body = [b"\0\x01\0\0\0\0\0\x10", &exponent.to_be_bytes()[..], &mantissa.to_be_bytes()].concat();
            prop_assert_eq!(aiff_format(&body).unwrap().0.rate_hz, rate_hz);
        }
    }
}
