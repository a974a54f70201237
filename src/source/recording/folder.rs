//! From the paths that the user gave to files.

use std::{
    collections::HashSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use walkdir::WalkDir;

use super::file::looks_like_audio;
use crate::{Error, Result, error::Context};

/// A file named like this must be a recording, so it is an error if it is not.
const EXTENSIONS: [&str; 8] = ["wav", "wave", "bwf", "rf64", "flac", "aif", "aiff", "aifc"];

/// Audio that odonto cannot decode, which must not go unmentioned.
const FOREIGN_EXTENSIONS: [&str; 10] = ["sud", "dtg", "wac", "w4v", "w64", "caf", "au", "mp3", "ogg", "m4a"];

/// Files in the order given, with each folder's recordings in the order of their names. None comes twice.
pub(super) fn files(paths: &[PathBuf]) -> Vec<Result<PathBuf>> {
    let mut seen = HashSet::new();
    let all = paths.iter().flat_map(|path| if path.is_dir() { in_folder(path) } else { vec![Ok(path.clone())] });
    all.filter_ok(|path| path.canonicalize().map_or(true, |real| seen.insert(real))).collect()
}

fn in_folder(folder: &Path) -> Vec<Result<PathBuf>> {
    // Hidden files include the `._name.wav` stubs and the trash that a Mac leaves on a card.
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    let mut foreign = Vec::new();
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    let mut files: Vec<Result<PathBuf>> = entries
        .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
        .filter_ok(|entry| entry.file_type().is_file())
        .filter_map(|entry| {
            entry.map_or_else(|error| unlisted(error, folder).map(Err), |entry| Some(Ok(entry.into_path())))
        })
        .filter_ok(|path| {
            let is_recording = has_extension(path, &EXTENSIONS) || looks_like_audio(path);
            foreign.extend((!is_recording && has_extension(path, &FOREIGN_EXTENSIONS)).then(|| path.clone()));
            is_recording
        })
        .collect();
    if let Some(example) = foreign.iter().min().map(|path| path.display()) {
        tracing::warn!("ignoring {} files in other formats, such as {example}: convert them to WAV", foreign.len());
    }
    files.sort_by_cached_key(|file| file.as_deref().ok().map(|path| (counting_order(path), path.to_owned())));
    if files.is_empty() {
        files.push(Err(Error::Unsupported(format!("{} holds no WAV, FLAC or AIFF file", folder.display()))));
    }
    files
}

/// A link back to a folder above it hides nothing, so it is no error.
fn unlisted(error: walkdir::Error, folder: &Path) -> Option<Error> {
    let action = format!("cannot read {}", error.path().unwrap_or(folder).display());
    Err::<(), _>(error.into_io_error()?).context(action).err()
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// A key that puts `part2` before `part10`: each number is led by its length.
fn counting_order(path: &Path) -> Vec<u8> {
    let mut key = Vec::new();
    for run in path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.extend([b'0', run.len() as u8]);
        }
        key.extend(run);
    }
    key
}
