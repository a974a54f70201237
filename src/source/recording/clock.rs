//! Times as recorders write them, and what the user says of them.

use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use regex_lite::{Captures, Regex};

use super::Recording;
use crate::{Error, Result};

/// An offset from UTC, as [`offset`] reads it.
const OFFSET: &str = r"(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>[0-5]\d))?";

/// What the user knows of the recordings' times.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Recordings' times")]
pub struct TimeHints {
    /// When the first file starts, such as 2024-03-13T17:00:10Z
    ///
    /// Files that have times of their own all move by the same amount. Files that have none follow the first
    /// without a break, in the order given, or of their names in a folder.
    #[arg(long, value_name = "TIME", value_parser = parse_start)]
    start: Option<Reading>,
    /// The zone of times that name none, such as -08:00 or +10 [default: UTC]
    #[arg(long, value_name = "OFFSET", value_parser = parse_offset, allow_hyphen_values = true)]
    pub(super) utc_offset: Option<Offset>,
}

fn parse_start(text: &str) -> Result<Reading, &'static str> {
    Reading::from_iso(text).ok_or("write it as 2024-03-13T17:00:10Z, or with an offset, as 2024-03-13T11:00:10-06:00")
}

fn parse_offset(text: &str) -> Result<Offset, &'static str> {
    let signed = if text.starts_with(['+', '-']) { text.into() } else { format!("+{text}") };
    let found = pattern(&format!("^{OFFSET}$")).captures(&signed);
    found.as_ref().and_then(offset).ok_or("write it as -08:00, +0530 or +10")
}

impl TimeHints {
    pub(super) fn apply_start(&self, recordings: &mut [Recording]) -> Result<()> {
        let Some(mut start) = self.start.map(|start| start.utc(self.utc_offset)) else { return Ok(()) };
        let earliest = recordings.iter().filter_map(Recording::start_utc).min();
        for recording in recordings {
            match (earliest, recording.start_utc()) {
                (Some(earliest), Some(_)) => recording.shift(start.duration_since(earliest)),
                (None, _) => start = recording.start_at(start),
                (Some(_), None) => {
                    let path = recording.path.display();
                    return Err(Error::Unsupported(format!(
                        "--start cannot place {path}, which has no time, among files that have: give it separately"
                    )));
                }
            }
        }
        Ok(())
    }
}

/// What a clock said.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    pub civil: DateTime,
    pub offset: Option<Offset>,
    /// The step of its last digit.
    pub resolution: SignedDuration,
}

impl Reading {
    /// From ISO 8601, as loosely as recorders and people write it.
    pub fn from_iso(text: &str) -> Option<Self> {
        static ISO: LazyLock<Regex> = LazyLock::new(|| {
            pattern(&format!(
                r"(?ix) ^ (?<year>\d{{4}}) \D? (?<month>\d\d) \D? (?<day>\d\d)
                (?: [T_\s] (?<hour>\d\d) \D? (?<minute>\d\d) (?: [:.-]? (?<second>\d\d) (?: \.(?<fraction>\d+) )? )? )?
                \s? (?: (?<utc>Z|UTC) | {OFFSET} )? $"
            ))
        });
        Self::from_groups(&ISO.captures(text.trim())?)
    }

    /// From a match with groups named as in [`Self::from_iso`].
    pub fn from_groups(found: &Captures) -> Option<Self> {
        let text = |name| found.name(name).map_or("", |group| group.as_str());
        let [month, day, hour, minute, second] =
            ["month", "day", "hour", "minute", "second"].map(|name| text(name).parse().unwrap_or(0));
        let century = if text("year").len() == 2 { 2000 } else { 0 };
        let year = Some(century + text("year").parse::<i16>().ok()?).filter(|year| (1900..2200).contains(year))?;
        let fraction = text("fraction").get(..9).unwrap_or(text("fraction"));
        let step_ns = 10_i32.pow(9 - fraction.len() as u32);
        let nanosecond = step_ns * fraction.parse().unwrap_or(0);
        Some(Self {
            civil: DateTime::new(year, month, day, hour, minute, second, nanosecond).ok()?,
            offset: offset(found).or(found.name("utc").map(|_| Offset::UTC)),
            resolution: SignedDuration::from_nanos(step_ns.into()),
        })
    }

    /// `assumed` is the offset of a reading that has none.
    pub fn utc(self, assumed: Option<Offset>) -> Timestamp {
        let offset = self.offset.or(assumed).unwrap_or(Offset::UTC);
        offset.to_timestamp(self.civil).expect("readings' years are far inside jiff's range")
    }
}

fn offset(found: &Captures) -> Option<Offset> {
    let sign = if found.name("sign")?.as_str() == "-" { -1 } else { 1 };
    let [hours, minutes] = ["hours", "minutes"].map(|name| found.name(name).map_or(Ok(0), |n| n.as_str().parse()));
    let minutes: i32 = Some(60 * hours.ok()? + minutes.ok()?).filter(|&minutes| minutes <= 14 * 60)?;
    Offset::from_seconds(sign * 60 * minutes).ok()
}

pub(super) fn pattern(expression: &str) -> Regex {
    Regex::new(expression).expect("a valid pattern")
}

/// The time `seconds` after `utc`, to the nanosecond.
pub(super) fn after(utc: Timestamp, seconds: f64) -> Timestamp {
    let span = SignedDuration::try_from_secs_f64(seconds).ok();
    span.and_then(|span| utc.checked_add(span).ok()).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn offsets_are_read_as_people_type_them() {
        let minutes = |text| parse_offset(text).ok().map(|offset| offset.seconds() / 60);
        assert_eq!(["-08:00", "+0530", "10", "-3:30", "0"].map(minutes), [-480, 330, 600, -210, 0].map(Some));
        assert_eq!(["5.5", "+25", "PST", "", "+01:60"].map(minutes), [None; 5]);
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn iso_times_agree_with_jiff(millisecond in 0..4_000_000_000_000_i64, quarters in -48..=56) {
            let utc = Timestamp::from_millisecond(millisecond).unwrap();
            let text = utc.display_with_offset(Offset::from_seconds(900 * quarters).unwrap()).to_string();
            prop_assert_eq!(Reading::from_iso(&text).map(|reading| reading.utc(None)), Some(utc));
        }
    }
}
