//! Other tools' formats.

mod audacity;
mod detection;
mod raven;
pub mod silbido;
mod tidy;

use std::io::{self, Write};

pub use detection::{Detection, detections};

use crate::event::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// One row for each detection, with its measures
    Csv,
    /// A Raven selection table, which PAMGuard imports too
    Raven,
    /// Audacity labels, with their frequency ranges
    Audacity,
    /// silbido's binary file, of animals' whistles only
    Silbido,
}

impl Format {
    /// What follows a recording's stem in the name of its own export.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Raven => "selections.txt",
            Self::Audacity => "labels.txt",
            Self::Silbido => "det",
        }
    }

    /// `with_files` says whether the detections come from recordings.
    pub fn write_header(self, out: &mut impl Write, with_files: bool) -> io::Result<()> {
        match self {
            Self::Csv => tidy::write_header(out),
            Self::Raven => raven::write_header(out, with_files),
            Self::Audacity => Ok(()),
            Self::Silbido => silbido::write_header(out),
        }
    }

    /// `number` counts the detections in the file from 1.
    pub fn write(self, out: &mut impl Write, with_files: bool, number: u64, detection: &Detection) -> io::Result<()> {
        match (self, &detection.record.event) {
            (Self::Csv, _) => tidy::write(out, detection),
            (Self::Raven, _) => raven::write(out, with_files, number, detection),
            (Self::Audacity, _) => audacity::write(out, detection),
            // The format has no way to mark a contour as interference.
            (Self::Silbido, Event::Whistle(whistle)) if whistle.interference.is_none() => {
                let shift_s = detection.audio_s - detection.span_s[0];
                let time_s = whistle.time_s.iter().map(|time_s| time_s + shift_s).collect();
                silbido::write_contour(out, number, &silbido::Contour { time_s, freq_hz: whistle.freq_hz.clone() })
            }
            (Self::Silbido, _) => Ok(()),
        }
    }
}
