//! Audacity's label tracks: a line of times, and a line of frequencies that starts with a backslash.

use std::io::{self, Write};

use super::Detection;

pub(super) fn write(out: &mut impl Write, detection: &Detection) -> io::Result<()> {
    let [start_s, end_s, low_hz, high_hz] = detection.outline();
    writeln!(out, "{start_s:.6}\t{end_s:.6}\t{}\n\\\t{low_hz:.1}\t{high_hz:.1}", detection.label())
}
