//! Files on one timeline, and the source that plays them.

use std::{
    collections::VecDeque,
    hash::{Hash, Hasher},
    io,
    ops::Range,
    path::Path,
    sync::Arc,
};

use jiff::Timestamp;

use super::{Recording, clock::after, file::Decoder, takes::Take};
use crate::{
    Result,
    audio::Format,
    event::GapCause,
    source::{Read, Source},
    timeline::{Anchor, Timeline},
};

/// Files of one recorder and format, on one timeline.
pub struct Stream {
    pub format: Format,
    /// Never empty.
    pieces: Vec<Piece>,
}

#[derive(Clone)]
struct Piece {
    /// Sample frames that were not recorded before it.
    pause: u64,
    recording: Arc<Recording>,
    frames: Range<u64>,
    utc: Option<Timestamp>,
}

impl Stream {
    pub(super) fn new(recording: Arc<Recording>, take: &Take, utc: Option<Timestamp>) -> Self {
        let mut stream = Self { format: recording.format, pieces: Vec::with_capacity(1) };
        stream.push(0, recording, take, utc);
        stream
    }

    pub(super) fn push(&mut self, pause: u64, recording: Arc<Recording>, take: &Take, utc: Option<Timestamp>) {
        self.pieces.push(Piece { pause, recording, frames: take.frames.clone(), utc });
    }

    /// Names it for the `start` event.
    pub fn name(&self) -> String {
        let first = self.pieces[0].recording.path.display();
        match self.pieces.chunk_by(|a, b| Arc::ptr_eq(&a.recording, &b.recording)).count() {
            1 => first.to_string(),
            files => format!("{first} and {} more", files - 1),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.pieces.iter().map(|piece| &*piece.recording.path)
    }

    pub fn start_utc(&self) -> Option<Timestamp> {
        self.pieces[0].utc
    }

    /// The length of its audio, without the gaps.
    pub fn audio_s(&self) -> f64 {
        self.format.seconds(self.pieces.iter().map(|piece| piece.frames.end - piece.frames.start).sum())
    }

    /// Its length, with the gaps.
    pub fn length_s(&self) -> f64 {
        self.audio_s() + self.format.seconds(self.pieces.iter().map(|piece| piece.pause).sum())
    }

    /// Its times and files, under the given run.
    pub fn timeline(&self, run: &str) -> Timeline {
        let (mut timeline, mut position) = (Timeline::new(run), 0);
        for Piece { pause, recording, frames, utc } in &self.pieces {
            position += pause;
            let file = Some((recording.path.to_string_lossy().into(), self.format.seconds(frames.start)));
            timeline.anchor(Anchor { time_s: self.format.seconds(position), utc: *utc, file, ..Anchor::default() });
            position += frames.end - frames.start;
        }
        timeline
    }

    /// The part within these sample frames, on the same timeline. What comes before it becomes a pause.
    pub fn excerpt(&self, range: Range<u64>) -> Self {
        let (mut pieces, mut position, mut played) = (Vec::new(), 0, 0);
        for piece in &self.pieces {
            let start = position + piece.pause;
            position = start + (piece.frames.end - piece.frames.start);
            let (from, to) = (start.max(range.start), position.min(range.end));
            if from < to {
                let frames = piece.frames.start + (from - start)..piece.frames.start + (to - start);
                let utc = piece.utc.map(|utc| after(utc, self.format.seconds(from - start)));
                pieces.push(Piece { pause: from - played, frames, utc, ..piece.clone() });
                played = to;
            }
        }
        if pieces.is_empty() {
            pieces.push(Piece { frames: 0..0, ..self.pieces[0].clone() });
        }
        Self { format: self.format, pieces }
    }

    /// Plays it, with one file open at a time. What cannot be read is logged, and comes as a gap.
    pub fn open(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(Player { format: self.format, pieces: self.pieces.clone().into(), decoder: None }))
    }
}

/// Streams hash alike if their files' paths, lengths and times are the same.
impl Hash for Stream {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.format.rate_hz, self.format.channels).hash(state);
        self.pieces.iter().for_each(|piece| (&piece.recording.path, &piece.frames, piece.utc).hash(state));
    }
}

struct Player {
    format: Format,
    /// What is left to play.
    pieces: VecDeque<Piece>,
    decoder: Option<Box<dyn Decoder>>,
}

impl Source for Player {
    fn format(&self) -> Format {
        self.format
    }

    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read> {
        interleaved.clear();
        let Some(piece) = self.pieces.front_mut() else { return Ok(Read::End) };
        if piece.pause > 0 {
            return Ok(Read::Gap { frames: std::mem::take(&mut piece.pause), cause: GapCause::NotRecorded });
        }
        let (path, left) = (piece.recording.path.display(), piece.frames.end - piece.frames.start);
        let read = decode(&mut self.decoder, piece, interleaved).unwrap_or_else(|error| {
            tracing::warn!("{path}: {error}");
            Read::Gap { frames: left, cause: GapCause::Unreadable }
        });
        if let Read::Gap { frames, .. } = read {
            let [from_s, lost_s] = [piece.frames.start, frames].map(|frames| self.format.seconds(frames));
            tracing::warn!("{path}: cannot read {lost_s:.3} s from {from_s:.3} s on, which count as a gap");
            piece.frames.start += frames;
        }
        piece.frames.start += (interleaved.len() / self.format.channels) as u64;
        if let Some(done) = self.pieces.pop_front_if(|piece| piece.frames.is_empty())
            && !self.pieces.front().is_some_and(|next| done.leads_to(next))
        {
            self.decoder = None;
        }
        Ok(read)
    }
}

impl Piece {
    /// Whether `next` is further on in the same file.
    fn leads_to(&self, next: &Self) -> bool {
        Arc::ptr_eq(&self.recording, &next.recording) && self.frames.end <= next.frames.start
    }
}

fn decode(decoder: &mut Option<Box<dyn Decoder>>, piece: &Piece, samples: &mut Vec<f32>) -> io::Result<Read> {
    let decoder = match decoder {
        Some(decoder) => decoder,
        None => decoder.insert(piece.recording.decoder()?),
    };
    decoder.read(piece.frames.start, piece.frames.end - piece.frames.start, samples)
}
