//! Reads events back, from `detect`'s or `listen`'s output or from a state directory.

use std::path::Path;

use crate::{Error, Result, event::Record};

/// Streams the records at `path`, which is a JSON Lines file, a state directory, or `-`.
pub fn read(_path: &Path) -> Result<Box<dyn Iterator<Item = Result<Record>>>> {
    Err(Error::Unsupported("not built yet".into()))
}
