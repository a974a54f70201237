//! Reads events back, from `detect`'s or `listen`'s output or from a state directory.

mod recent;
mod settle;

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    iter,
    path::Path,
};

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

pub use settle::settle;

use super::journal::{self, Segments};
use crate::{
    Error, Result,
    error::Context,
    event::{Event, Record},
};

/// Far longer than any event. It bounds memory when the input is not text.
const LONGEST_LINE: u64 = 64 << 20;

pub type Records = Box<dyn Iterator<Item = Result<Record>>>;

/// Streams the records at `path`, which is a JSON Lines file, a state directory, or `-`.
///
/// Events of unknown types are skipped, and so is what a crash left half written.
pub fn read(path: &Path) -> Result<Records> {
    read_since(path, None)
}

fn read_since(path: &Path, since: Option<Timestamp>) -> Result<Records> {
    if path == Path::new("-") {
        return Ok(Box::new(Lines::new(io::stdin().lock(), "standard input".into(), false)));
    }
    if !path.is_dir() {
        return Ok(Box::new(Lines::open(path, false)?));
    }
    let journal = Segments::in_state_dir(path);
    journal.check_format()?;
    let firsts = journal.list().context(format_args!("cannot list {}", journal.folder().display()))?;
    let paths = firsts.into_iter().map(|first_seq| journal.path(first_seq)).collect_vec();
    let too_old = since.map_or(0, |since| recent::count_before(&paths, since));
    let segments = paths.into_iter().skip(too_old).map(|path| Lines::open(&path, true));
    // The daemon may retire its oldest segment between our listing and our reading.
    let present = segments.filter(
        |segment| !matches!(segment, Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound),
    );
    Ok(Box::new(present.flatten_ok().map(Result::flatten)))
}

/// The last word on each detection at `path`: [`read`], then [`settle()`].
pub fn read_settled(path: &Path) -> Result<Records> {
    read_settled_since(path, None)
}

/// As [`read_settled`], but much of what lies before `since` may be left out.
pub fn read_settled_since(path: &Path, since: Option<Timestamp>) -> Result<Records> {
    let state_dir = path.to_owned();
    let heartbeat = iter::once_with(move || journal::unstored_health(&state_dir)).flatten().map(Ok);
    Ok(Box::new(settle(read_since(path, since)?.chain(heartbeat))))
}

struct Lines<R> {
    reader: R,
    name: String,
    /// Whether a bad line is damage from a power cut, rather than a sign of the wrong file.
    in_journal: bool,
    has_unknown_types: bool,
    number: u64,
    line: Vec<u8>,
}

impl Lines<BufReader<File>> {
    fn open(path: &Path, in_journal: bool) -> Result<Self> {
        let file = File::open(path).context(format_args!("cannot open {}", path.display()))?;
        Ok(Self::new(BufReader::new(file), path.display().to_string(), in_journal))
    }
}

impl<R: BufRead> Lines<R> {
    fn new(reader: R, name: String, in_journal: bool) -> Self {
        Self { reader, name, in_journal, has_unknown_types: false, number: 0, line: Vec::new() }
    }

    fn next_record(&mut self) -> Result<Option<Record>> {
        loop {
            self.line.clear();
            self.number += 1;
            let length = (&mut self.reader).take(LONGEST_LINE).read_until(b'\n', &mut self.line);
            if length.context(format_args!("cannot read {}", self.name))? == 0 {
                return Ok(None);
            }
            if let Some(record) = self.parse_line()? {
                return Ok(Some(record));
            }
        }
    }

    /// `None` for a line to skip.
    fn parse_line(&mut self) -> Result<Option<Record>> {
        let (name, number, torn) = (&self.name, self.number, !self.line.ends_with(b"\n"));
        let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii();
        // The daemon never counts a line as stored before its newline is.
        if line.is_empty() || (torn && self.in_journal) {
            return Ok(None);
        }
        let error = match serde_json::from_slice(line) {
            Ok(record) => return Ok(Some(record)),
            Err(error) => error,
        };
        if let Some(unknown) = unknown_type(line) {
            if !std::mem::replace(&mut self.has_unknown_types, true) {
                tracing::warn!("{name}: skipping events of unknown types, such as {unknown:?} on line {number}");
            }
        } else if self.in_journal || (torn && number > 1 && error.is_eof()) {
            tracing::warn!("{name}: skipped line {number}, which is damaged");
        } else {
            let cause = error.to_string().replace("line 1 column", "column");
            let message =
                format!("{name}: line {number} is not an event ({cause}): give odonto's JSON Lines, in UTF-8");
            return Err(Error::Malformed(message));
        }
        Ok(None)
    }
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}

/// The `type` of an event that only a newer odonto knows.
fn unknown_type(line: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Typed {
        r#type: String,
    }
    let Typed { r#type } = serde_json::from_slice(line).ok()?;
    (!Event::TYPES.contains(&&*r#type)).then_some(r#type)
}
