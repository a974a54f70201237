//! A subscriber's own file of events, which says where to resume.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use super::wire::Message;
use crate::{Error, Result, error::Context, event::Event};

const FIRST_LOOK_BYTES: u64 = 1 << 16;

/// Opens a JSON Lines file to append to, and finds its last `seq`: 0 if it has none.
///
/// A line that a crash tore is cut off, since it will be replayed. A file of anything else is left alone.
pub fn open(path: &Path) -> Result<(File, u64)> {
    let name = path.display();
    let action = format!("cannot log to {name}");
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).context(&action)?;
    if !file.metadata().context(&action)?.is_file() {
        return Ok((file, 0));
    }
    if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
        return Err(Error::Unsupported(format!("another `odonto listen` is logging to {name}: give another --output")));
    }
    let mut start = Vec::new();
    (&file).take(32).read_to_end(&mut start).context(&action)?;
    if !begins_like_an_event(&start) {
        return Err(Error::Malformed(format!(
            "{name} holds something other than odonto's events: give another --output"
        )));
    }
    let last_seq = resume(&mut file).context(&action)?;
    Ok((file, last_seq))
}

/// True also of nothing, and of a first line that was torn early.
fn begins_like_an_event(start: &[u8]) -> bool {
    let openings = Event::TYPES.map(|name| format!(r#"{{"type":"{name}","#).into_bytes());
    openings.iter().any(|opening| start.starts_with(opening) || opening.starts_with(start))
}

/// Looks back over ever more of the file, and leaves it positioned after its last whole line.
fn resume(file: &mut File) -> io::Result<u64> {
    let length = file.metadata()?.len();
    let mut look = FIRST_LOOK_BYTES;
    loop {
        let mut tail = Vec::new();
        let from = file.seek(SeekFrom::Start(length.saturating_sub(look)))?;
        file.read_to_end(&mut tail)?;
        let last_seq = tail.split_inclusive(|&byte| byte == b'\n').rev().find_map(|line| Message::from_line(line)?.seq);
        if last_seq.is_some() || from == 0 {
            let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
            let end = file.seek(SeekFrom::Start(from + whole as u64))?;
            file.set_len(end)?;
            return Ok(last_seq.unwrap_or(0));
        }
        look *= 4;
    }
}
