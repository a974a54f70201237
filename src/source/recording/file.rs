//! One file: what it holds, and when it was recorded.

use std::{
    fs::File,
    io::{self, Read as _, Seek},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp, tz::Offset};

use super::{
    Stream, chunks,
    clock::{Reading, after},
    flac::{self, FlacDecoder},
    metadata::Metadata,
    name::{self, Name},
    pcm::{Layout, PcmDecoder},
    takes::{self, Take},
};
use crate::{Result, audio::Format, error::Context, source::Read};

pub struct Recording {
    pub path: PathBuf,
    pub format: Format,
    /// The sample frames that it holds, whatever its header says.
    pub frames: u64,
    /// Such as "WAV, 16-bit integer".
    pub encoding: String,
    /// What was wrong or doubtful, and what was done about it.
    pub notes: Vec<String>,
    pub(super) start: Option<Start>,
    /// Files with the same value may follow one another in a stream. It ends with the name's series.
    pub(super) recorder: String,
    pub(super) takes: Vec<Take>,
    storage: Storage,
}

pub(super) struct Start {
    pub utc: Timestamp,
    pub resolution: SignedDuration,
    /// Where the time came from, and how its zone was settled.
    rule: String,
}

/// What a container's reader finds.
pub(super) struct Header {
    pub format: Format,
    pub frames: u64,
    pub encoding: String,
    pub storage: Storage,
    pub metadata: Metadata,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Storage {
    Pcm(Layout),
    Flac { frame_bytes: u64 },
}

pub(super) trait Decoder: Send {
    /// Fills the empty `samples` with up to `most` frames from frame `first`, or says how many cannot be read.
    /// `first` never goes back.
    fn read(&mut self, first: u64, most: u64, samples: &mut Vec<f32>) -> io::Result<Read>;
}

impl Recording {
    /// `utc_offset` is the zone of times that name none.
    pub(super) fn open(path: &Path, utc_offset: Option<Offset>) -> Result<Self> {
        let read = header(path).and_then(|header| Ok((takes(path, &header)?, header)));
        let (takes, header) = read.context(format_args!("cannot read {}", path.display()))?;
        let Header { format, frames, encoding, storage, metadata, mut notes } = header;
        let name = name::read(path, format.seconds(frames));
        let start = start(&metadata, &name, utc_offset, &mut notes);
        let recorder = format!("{}\n{}", metadata.serial.unwrap_or_default(), name.series);
        Ok(Self { path: path.into(), format, frames, encoding, notes, start, recorder, takes, storage })
    }

    pub fn start_utc(&self) -> Option<Timestamp> {
        self.start.as_ref().map(|start| start.utc)
    }

    /// Where the start time came from, and how its zone was settled.
    pub fn start_rule(&self) -> Option<&str> {
        self.start.as_ref().map(|start| &*start.rule)
    }

    /// Every sample in the file, with no regard to pauses.
    pub fn into_stream(self) -> Stream {
        let whole = Take { frames: 0..self.frames, delay_s: 0.0 };
        Stream::new(Arc::new(self), &whole, None)
    }

    /// Corrects a clock that was wrong.
    pub(super) fn shift(&mut self, by: SignedDuration) {
        if let Some(start) = &mut self.start {
            start.utc = start.utc.checked_add(by).unwrap_or(start.utc);
            start.rule = format!("{}, moved by --start", start.rule);
        }
    }

    /// Dates a file that has no time, and returns its end.
    pub(super) fn start_at(&mut self, utc: Timestamp) -> Timestamp {
        self.start = Some(Start { utc, resolution: SignedDuration::from_millis(1), rule: "--start".into() });
        self.recorder.clear();
        self.notes.retain(|note| !note.ends_with(NO_TIME));
        after(utc, self.format.seconds(self.frames))
    }

    pub(super) fn decoder(&self) -> io::Result<Box<dyn Decoder>> {
        let file = File::open(&self.path)?;
        Ok(match self.storage {
            Storage::Pcm(layout) => Box::new(PcmDecoder::new(file, layout)),
            Storage::Flac { .. } => Box::new(FlacDecoder::new(file)?),
        })
    }
}

/// Whether the file starts as a recording does.
pub(super) fn looks_like_audio(path: &Path) -> bool {
    let magic = File::open(path).and_then(|file| magic(&file));
    magic.is_ok_and(|magic| magic.starts_with(flac::MAGIC) || chunks::container(&magic).is_some())
}

fn magic(mut file: &File) -> io::Result<Vec<u8>> {
    let mut magic = Vec::new();
    file.take(12).read_to_end(&mut magic)?;
    file.rewind()?;
    Ok(magic)
}

fn header(path: &Path) -> io::Result<Header> {
    let found = path.metadata()?;
    if !found.is_file() {
        return Err(io::Error::other("it is not a file: save the audio first, or give raw PCM to `odonto run`"));
    }
    let file = File::open(path)?;
    let magic = magic(&file)?;
    let header = match chunks::container(&magic) {
        Some(container) => chunks::header(file, found.len(), container)?,
        None if magic.starts_with(flac::MAGIC) => flac::header(file, found.len())?,
        None if magic.is_empty() => return Err(io::Error::other("it is empty")),
        None if magic.iter().all(|&byte| byte == 0) => {
            return Err(io::Error::other("its header is blank, as after a power loss: copy one from a file like it"));
        }
        None => return Err(io::Error::other("it is not WAV, FLAC or AIFF")),
    };
    if header.frames == 0 {
        return Err(io::Error::other("it has a header, but no audio"));
    }
    Ok(header)
}

fn takes(path: &Path, header: &Header) -> io::Result<Vec<Take>> {
    let &Header { format, frames, storage, ref metadata, .. } = header;
    Ok(match (storage, &metadata.blocks[..]) {
        (Storage::Pcm(layout), []) if metadata.triggered && layout.frame_bytes() == 2 => {
            takes::of_triggered(File::open(path)?, layout, format, frames)?
        }
        (_, []) => vec![Take { frames: 0..frames, delay_s: 0.0 }],
        (Storage::Pcm(layout), blocks) => takes::of_harp(blocks, layout.frame_bytes(), frames),
        (Storage::Flac { frame_bytes }, blocks) => takes::of_harp(blocks, frame_bytes, frames),
    })
}

const NO_TIME: &str = "so its time is unknown: give it with --start";

/// Metadata comes before the name, but any time with a zone comes before one without.
fn start(metadata: &Metadata, name: &Name, utc_offset: Option<Offset>, notes: &mut Vec<String>) -> Option<Start> {
    let named = name.time.clone().unwrap_or_default();
    let candidates = metadata.times.iter().copied().chain(named);
    let Some((reading, source)) = candidates.min_by_key(|(reading, _)| reading.offset.is_none()) else {
        notes.extend(name.time.as_ref().err().map(|doubt| format!("{doubt}, {NO_TIME}")));
        return None;
    };
    let utc = reading.utc(utc_offset);
    if let Some((named, _)) = named.filter(|&(named, _)| disagree(named, reading)) {
        notes.push(format!("the name says {}, but {source} says {utc}, which is used: see --start", named.civil));
    }
    let zone = match (reading.offset, utc_offset) {
        (Some(Offset::UTC), _) => "in UTC".into(),
        (Some(offset), _) => format!("at UTC{offset}"),
        (None, Some(offset)) => format!("at UTC{offset} by --utc-offset"),
        (None, None) => "taken as UTC (no zone is stated: see --utc-offset)".into(),
    };
    Some(Start { utc, resolution: reading.resolution, rule: format!("{source}, {zone}") })
}

/// Whether two clocks differ by more than rounding and a time zone could explain.
fn disagree(one: Reading, other: Reading) -> bool {
    const ZONE_STEP_S: f64 = 900.0;
    let apart_s = one.civil.duration_since(other.civil).as_secs_f64().abs();
    apart_s > 14.0 * 3600.0 + 2.0 || (apart_s + 2.0) % ZONE_STEP_S > 4.0
}
