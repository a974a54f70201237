//! Raven's selection tables: tab-separated, with no quoting.

use std::{
    io::{self, Write},
    path,
};

use super::Detection;
use crate::{event::Event, output::words::printable};

pub(super) fn write_header(out: &mut impl Write, with_files: bool) -> io::Result<()> {
    write!(out, "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t")?;
    if with_files {
        write!(out, "Begin Path\tFile Offset (s)\t")?;
    }
    writeln!(out, "UTC\tAnnotation")
}

pub(super) fn write(out: &mut impl Write, with_files: bool, number: u64, detection: &Detection) -> io::Result<()> {
    let (record, [start_s, end_s, low_hz, high_hz]) = (&detection.record, detection.outline());
    // Only a single click belongs to one channel; the rest are heard by the array as a whole.
    let channel = if let Event::Click(click) = &record.event { click.channel.saturating_add(1) } else { 1 };
    write!(out, "{number}\tSpectrogram 1\t{channel}\t{start_s:.6}\t{end_s:.6}\t{low_hz:.1}\t{high_hz:.1}\t")?;
    match record.file.as_deref().zip(record.file_offset_s) {
        _ if !with_files => {}
        // Raven needs a full path, which also keeps a spreadsheet from taking a name for a formula.
        Some((file, offset_s)) => {
            write!(out, "{}\t{offset_s:.6}\t", printable(&path::absolute(file)?.to_string_lossy()))?;
        }
        None => write!(out, "\t\t")?,
    }
    writeln!(out, "{}\t{}", record.utc.map(|utc| utc.to_string()).unwrap_or_default(), detection.label())
}
