//! Reads stored events back for a subscriber, a little at a time.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
};

use super::Segments;
use crate::{
    event::{Missed, MissedCause},
    output::wire::Message,
};

/// An event, or word of some that cannot be had.
pub type Entry = Result<Message, Missed>;

pub struct Replay {
    segments: Segments,
    after_seq: u64,
    until_seq: u64,
    /// The segments still to open, newest first. `None` before they are listed.
    unread: Option<Vec<u64>>,
    reader: Option<BufReader<File>>,
}

impl Replay {
    /// The events after `after_seq`, up to and including `until_seq`. Touches no file yet.
    pub fn new(segments: Segments, after_seq: u64, until_seq: u64) -> Self {
        Self { segments, after_seq, until_seq, unread: None, reader: None }
    }

    pub fn is_done(&self) -> bool {
        self.after_seq >= self.until_seq
    }

    /// Reads about `bytes` more.
    pub fn read(&mut self, bytes: usize) -> Vec<Entry> {
        let (mut entries, mut line, mut scanned) = (Vec::new(), Vec::new(), 0);
        while scanned < bytes && !self.is_done() {
            line.clear();
            let step = match &mut self.reader {
                Some(reader) => reader.read_until(b'\n', &mut line).map(|_| self.take_line(&line)),
                None => self.open_next(),
            };
            scanned += line.len();
            entries.extend(step.unwrap_or_else(|error| {
                self.reader = None;
                let last_seq = self.unread.iter().flatten().last().map_or(self.until_seq, |next| next - 1);
                self.skip_to(last_seq, MissedCause::NotStored, &format!("the journal cannot be read: {error}"))
            }));
        }
        entries
    }

    fn take_line(&mut self, line: &[u8]) -> Option<Entry> {
        if !line.ends_with(b"\n") {
            self.reader = None;
            return None;
        }
        let Some(message) = Message::from_line(line) else {
            return Some(Err(Missed::new(MissedCause::NotStored, "a line of the journal is damaged")));
        };
        let seq = message.seq.filter(|&seq| seq > self.after_seq)?;
        if seq > self.until_seq {
            return self.skip_to(self.until_seq, MissedCause::NotStored, "they are not in the journal");
        }
        self.after_seq = seq;
        Some(Ok(message))
    }

    fn open_next(&mut self) -> io::Result<Option<Entry>> {
        let segments = &self.segments;
        let Some(unread) = &mut self.unread else {
            let firsts = segments.list()?;
            let begun = firsts.partition_point(|&first_seq| first_seq <= self.after_seq + 1);
            self.unread = Some(firsts[begun.saturating_sub(1)..].iter().rev().copied().collect());
            let oldest = firsts.first().filter(|_| begun == 0 && segments.some_expired());
            return Ok(oldest.and_then(|oldest| {
                self.skip_to(oldest - 1, MissedCause::Expired, "the retention limit deleted them")
            }));
        };
        let Some(first_seq) = unread.pop() else {
            return Ok(self.skip_to(self.until_seq, MissedCause::NotStored, "they are not on the disk"));
        };
        self.reader = Some(BufReader::with_capacity(64 << 10, File::open(segments.path(first_seq))?));
        Ok(None)
    }

    fn skip_to(&mut self, last_seq: u64, cause: MissedCause, detail: &str) -> Option<Entry> {
        let last_seq = last_seq.clamp(self.after_seq, self.until_seq);
        let first_seq = std::mem::replace(&mut self.after_seq, last_seq) + 1;
        let missed = Missed { first_seq: Some(first_seq), last_seq: Some(last_seq), ..Missed::new(cause, detail) };
        (first_seq <= last_seq).then_some(Err(missed))
    }
}
