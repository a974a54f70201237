//! Finds where the last run left off, however it ended.

use std::{fs, io, path::Path};

use super::Segments;
use crate::{
    event::{Event, Record},
    output::wire::Message,
};

#[derive(Default)]
pub struct Recovered {
    /// The highest `seq` on disk.
    pub last_seq: u64,
    /// The name of the newest segment, which may be empty.
    pub last_segment: Option<u64>,
    /// The last `health` of the last run. It has no `seq` if it was only a heartbeat.
    pub last_health: Option<Record>,
}

/// Only reads, so it is safe beside a running daemon.
pub fn recover(segments: &Segments) -> io::Result<Recovered> {
    let firsts = segments.list()?;
    let mut recovered = Recovered { last_segment: firsts.last().copied(), ..Recovered::default() };
    for &first_seq in firsts.iter().rev() {
        let bytes = fs::read(segments.path(first_seq))?;
        let lines = || bytes.split_inclusive(|&byte| byte == b'\n').rev();
        if recovered.last_seq == 0 {
            recovered.last_seq = lines().find_map(|line| Message::from_line(line)?.seq).unwrap_or(0);
        }
        recovered.last_health = lines().filter(|line| line.ends_with(b"\n")).find_map(health);
        if recovered.last_health.is_some() {
            break;
        }
    }
    let heartbeat = fs::read(segments.heartbeat_path()).unwrap_or_default();
    if let Some(beat) = heartbeat.split(|&byte| byte == b'\n').next().and_then(health)
        && let Some(stored) = &mut recovered.last_health
        && beat.run == stored.run
        && beat.event.span_s() > stored.event.span_s()
    {
        *stored = beat;
    }
    Ok(recovered)
}

/// Cuts off a last line that a crash tore, so that any JSON Lines reader opens the segment.
pub fn mend(segment: &Path) -> io::Result<()> {
    let bytes = fs::read(segment)?;
    let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    if whole < bytes.len() {
        fs::File::options().write(true).open(segment)?.set_len(whole as u64)?;
    }
    Ok(())
}

fn health(line: &[u8]) -> Option<Record> {
    serde_json::from_slice(line).ok().filter(|record: &Record| matches!(record.event, Event::Health(_)))
}
