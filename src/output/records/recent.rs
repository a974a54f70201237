//! Finds where a time lies in the journal, so that a report on one hour need not read a year.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp};

use crate::event::Record;

/// Holds several events.
const TAIL_BYTES: u64 = 32 << 10;
/// Events are stored a little out of the order of their times.
const DISORDER: SignedDuration = SignedDuration::from_mins(10);

/// How many of the oldest segments say nothing about `since` or later.
///
/// The last that surely ends before it is not among them, since it leads up to that time. Only a synchronised
/// clock makes that sure.
pub(super) fn count_before(segments: &[PathBuf], since: Timestamp) -> usize {
    let ends = segments.iter().enumerate().filter_map(|(index, segment)| Some((index, last_sure_time(segment)?)));
    ends.take_while(|&(_, end)| since.duration_since(end) > DISORDER).last().map_or(0, |(index, _)| index)
}

fn last_sure_time(segment: &Path) -> Option<Timestamp> {
    let (mut file, mut tail) = (File::open(segment).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let mut records = tail.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Record>(line).ok());
    records.find(|record| record.utc.is_some()).filter(|record| !record.utc_unsynchronised)?.utc
}
