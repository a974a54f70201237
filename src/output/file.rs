//! Makes the files that results go to.

use std::{
    fs::File,
    io::{self, ErrorKind},
    path::Path,
};

use crate::{Error, Result, error::Context};

/// Creates a file to write. One that exists is replaced only with `force`.
pub fn create(path: &Path, force: bool) -> Result<File> {
    // A device or pipe, such as /dev/null, holds nothing to lose.
    let is_special = path.metadata().is_ok_and(|found| !found.is_file());
    let file = if force || is_special { File::create(path) } else { File::create_new(path) };
    file.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => io::Error::new(error.kind(), "it exists; add --force to replace it"),
        _ => error,
    })
    .context(format_args!("cannot create {}", path.display()))
}

/// Refuses an output that is one of the inputs, since not even `--force` means that.
pub fn spare<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    match inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
        true => Err(Error::Unsupported(format!("{} is an input: name another output", output.display()))),
        false => Ok(()),
    }
}

/// Fails as [`create`] would on a file that exists, before long work is spent on it.
pub fn check(path: &Path, force: bool) -> Result<()> {
    if path.is_file() && !force { create(path, false).map(drop) } else { Ok(()) }
}
