//! FLAC, through Symphonia. Its frames are numbered and checksummed, so damage shows as a hole.

use std::{
    fs::File,
    io::{self, Cursor, Read as _, Seek, SeekFrom},
};

use symphonia::{
    core::{
        codecs::audio::{AudioCodecParameters, AudioDecoder},
        errors::Error as FlacError,
        formats::{Attachment, FormatReader},
        io::{MediaSource, MediaSourceStream, ReadOnlySource},
    },
    default::{codecs, formats::FlacReader},
};

use super::{
    file::{Decoder, Header, Storage},
    metadata::Metadata,
};
use crate::{audio::Format, event::GapCause, source::Read};

pub(super) const MAGIC: &[u8] = b"fLaC";
/// The magic and the STREAMINFO block.
const HEAD_BYTES: usize = 42;
/// Holds the last few frames of an ordinary file.
const TAIL_BYTES: u64 = 64 << 10;

pub(super) fn header(file: File, length: u64) -> io::Result<Header> {
    let mut reader = open(file.try_clone()?)?;
    let params = parameters(&reader)?;
    let channels = params.channels.as_ref().map_or(0, |channels| channels.count());
    let format = Format { rate_hz: params.sample_rate.unwrap_or(0), channels };
    let bits = params.bits_per_sample.unwrap_or(0);
    let storage = Storage::Flac { frame_bytes: (u64::from(bits.div_ceil(8)) * channels as u64).max(1) };
    let stated = reader.tracks().first().and_then(|track| track.num_frames);
    let frames = match end_of_audio(&file, length.saturating_sub(TAIL_BYTES))? {
        0 => end_of_audio(&file, 0)?,
        frames => frames,
    };
    let note = stated.filter(|&stated| stated != frames).map(|stated| {
        format!("cut short or never closed: its header says {stated} sample frames; reading all {frames}")
    });
    let metadata = metadata(&mut reader);
    Ok(Header {
        format,
        frames,
        encoding: format!("FLAC, {bits}-bit"),
        storage,
        metadata,
        notes: note.into_iter().collect(),
    })
}

fn open(source: impl MediaSource + 'static) -> io::Result<FlacReader<'static>> {
    FlacReader::try_new(MediaSourceStream::new(Box::new(source), Default::default()), Default::default()).map_err(to_io)
}

fn parameters<'a>(reader: &'a FlacReader) -> io::Result<&'a AudioCodecParameters> {
    let params = reader.tracks().first().and_then(|track| track.codec_params.as_ref()?.audio());
    params.ok_or(io::Error::other("it holds no audio"))
}

fn to_io(error: FlacError) -> io::Error {
    match error {
        FlacError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            io::Error::other("it is cut short")
        }
        FlacError::IoError(error) => error,
        other => io::Error::other(other.to_string()),
    }
}

/// Where the last whole frame from `first_byte` on ends, or 0. The header's count may be missing or wrong.
fn end_of_audio(mut file: &File, first_byte: u64) -> io::Result<u64> {
    const LAST_BLOCK: u8 = 0x80;
    let mut head = [0; HEAD_BYTES];
    file.rewind()?;
    file.read_exact(&mut head)?;
    head[MAGIC.len()] |= LAST_BLOCK;
    file.seek(SeekFrom::Start(first_byte.max(HEAD_BYTES as u64)))?;
    let Ok(mut tail) = open(ReadOnlySource::new(Cursor::new(head).chain(file.try_clone()?))) else { return Ok(0) };
    let packets = std::iter::from_fn(|| tail.next_packet().ok()?);
    Ok(packets.map(|packet| packet.pts.get().unsigned_abs() + packet.dur.get()).max().unwrap_or(0))
}

/// What is left of the recorder's metadata: comments, and chunks kept by `flac --keep-foreign-metadata`.
fn metadata(reader: &mut FlacReader) -> Metadata {
    let mut metadata = Metadata::default();
    for attachment in reader.attachments() {
        if let Attachment::VendorData(block) = attachment
            && block.ident == "riff"
            && let (Some(id), Some(body)) = (block.data.first_chunk(), block.data.get(8..))
        {
            metadata.add_chunk(id, body);
        }
    }
    for tag in reader.metadata().current().iter().flat_map(|revision| &revision.media.tags) {
        metadata.add_comment(&tag.raw.value.to_string());
    }
    metadata
}

pub(super) struct FlacDecoder {
    reader: FlacReader<'static>,
    codec: codecs::FlacDecoder,
    /// The sample frames that the codec holds.
    held: std::ops::Range<u64>,
}

impl FlacDecoder {
    pub fn new(file: File) -> io::Result<Self> {
        let reader = open(file)?;
        let codec = codecs::FlacDecoder::try_new(parameters(&reader)?, &Default::default()).map_err(to_io)?;
        Ok(Self { reader, codec, held: 0..0 })
    }
}

impl Decoder for FlacDecoder {
    fn read(&mut self, first: u64, most: u64, samples: &mut Vec<f32>) -> io::Result<Read> {
        while self.held.end <= first {
            let packet = self.reader.next_packet().map_err(to_io)?.ok_or(io::ErrorKind::UnexpectedEof)?;
            let start = packet.pts.get().unsigned_abs();
            if start + packet.dur.get() <= first {
                continue;
            }
            self.held = self.codec.decode(&packet).map_or(0..0, |audio| start..start + audio.frames() as u64);
        }
        if first < self.held.start {
            return Ok(Read::Gap { frames: most.min(self.held.start - first), cause: GapCause::Unreadable });
        }
        let [from, to] = [first, self.held.end.min(first + most)].map(|frame| (frame - self.held.start) as usize);
        self.codec.last_decoded().slice(from..to).copy_to_vec_interleaved(samples);
        Ok(Read::Audio)
    }
}
