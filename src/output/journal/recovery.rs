//! Finds where the last run left off, however it ended.

use std::{fs, io};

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

/// Also cuts off a torn tail, so that any JSON Lines reader opens the files.
pub fn recover(segments: &Segments) -> io::Result<Recovered> {
    let firsts = segments.list()?;
    let mut recovered = Recovered { last_segment: firsts.last().copied(), ..Recovered::default() };
    for &first_seq in firsts.iter().rev() {
        let bytes = fs::read(segments.path(first_seq))?;
        let lines = || bytes.split_inclusive(|&byte| byte == b'\n').rev();
        if recovered.last_seq == 0 {
            let torn = lines().next().filter(|line| !line.ends_with(b"\n")).map_or(0, <[u8]>::len);
            if torn > 0 {
                fs::File::options().write(true).open(segments.path(first_seq))?.set_len((bytes.len() - torn) as u64)?;
            }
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

fn health(line: &[u8]) -> Option<Record> {
    serde_json::from_slice(line).ok().filter(|record: &Record| matches!(record.event, Event::Health(_)))
}
