//! Finds where an interrupted batch got to. The output is its own checkpoint: a run with an `end` is done.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

use serde::Deserialize;

use crate::{Result, error::Context};

const OPENING: &[u8] = br#"{"type":"start""#;

/// The part of an earlier output that stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Kept {
    pub runs: usize,
    pub has_unreadable_audio: bool,
    bytes: u64,
}

/// Opens or creates the output of `runs`, and cuts off the one that it did not finish.
pub(super) fn open(path: &Path, runs: &[String]) -> Result<(File, Kept)> {
    let reopen = || {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let kept = scan(BufReader::new(&file), runs)?;
        file.set_len(kept.bytes)?;
        file.seek(SeekFrom::Start(kept.bytes))?;
        io::Result::Ok((file, kept))
    };
    let (file, kept) = reopen().context(format_args!("cannot resume {}", path.display()))?;
    if kept.runs > 0 {
        tracing::info!("{} already holds {} of {} streams", path.display(), kept.runs, runs.len());
    }
    Ok((file, kept))
}

fn scan(mut output: impl BufRead, runs: &[String]) -> io::Result<Kept> {
    #[derive(Deserialize)]
    struct Line<'a> {
        r#type: &'a str,
        run: &'a str,
        cause: Option<&'a str>,
    }
    let foreign =
        || io::Error::other("it comes from other files, settings or another version: name a new file, or use --force");
    if !output.fill_buf()?.iter().zip(OPENING).all(|(found, expected)| found == expected) {
        return Err(foreign());
    }
    let (mut kept, mut seen, mut text) = (Kept::default(), Kept::default(), Vec::new());
    // A line that is torn or damaged ends what can be trusted.
    while output.read_until(b'\n', &mut text)? > 0
        && text.ends_with(b"\n")
        && let Ok(line) = serde_json::from_slice::<Line>(&text)
    {
        if runs.get(kept.runs).is_none_or(|run| run != line.run) {
            return Err(foreign());
        }
        seen.bytes += text.len() as u64;
        seen.has_unreadable_audio |= line.cause == Some("unreadable");
        if line.r#type == "end" {
            seen.runs += 1;
            kept = seen;
        }
        text.clear();
    }
    Ok(kept)
}
