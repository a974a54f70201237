//! CSV with one row for each detection, and one column for each measure. What does not apply is empty.

use std::io::{self, Write};

use itertools::Itertools;

use super::Detection;
use crate::{
    event::{Event, round},
    output::words::word,
};

/// A contour must turn back by this much to count as inflected, or jitter between bins would count.
const LEAST_TURN_HZ: f64 = 250.0;

type Cell = Option<String>;
type Column = (&'static str, fn(&Detection) -> Cell);

const COLUMNS: [Column; 28] = [
    ("run", |d| text(&d.record.run)),
    ("id", |d| plain(d.id?)),
    ("type", |d| plain(d.record.event.type_name())),
    ("class", |d| d.class.map(word)),
    ("interference", |d| d.interference.map(word)),
    ("utc", |d| plain(d.record.utc?)),
    ("utc_unsynchronised", |d| d.record.utc.and(plain(d.record.utc_unsynchronised))),
    ("file", |d| text(d.record.file.as_ref()?)),
    ("file_offset_s", |d| plain(d.record.file_offset_s?)),
    ("group", |d| text(d.record.group.as_ref()?)),
    ("start_s", |d| plain(round(d.span_s[0], 6))),
    ("end_s", |d| plain(round(d.span_s[1], 6))),
    ("duration_s", |d| plain(round(d.duration_s(), 6))),
    ("low_hz", |d| plain(d.band_hz[0])),
    ("high_hz", |d| plain(d.band_hz[1])),
    ("start_hz", |d| plain(contour_hz(d)?.first()?)),
    ("end_hz", |d| plain(contour_hz(d)?.last()?)),
    ("inflections", |d| plain(inflections(contour_hz(d)?))),
    ("max_snr_db", max_snr_db),
    ("harmonic_of", harmonic_of),
    ("clicks", clicks),
    ("median_interval_ms", median_interval_ms),
    ("train", train),
    ("max_level_dbfs", |d| plain(levels(d)?.0?)),
    ("max_level_db_re_1upa", |d| plain(levels(d)?.1?)),
    ("bearing_deg", |d| plain(d.bearing_deg?)),
    ("latitude_deg", |d| plain(d.record.position.as_ref()?.latitude_deg)),
    ("longitude_deg", |d| plain(d.record.position.as_ref()?.longitude_deg)),
];

pub(super) fn write_header(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", COLUMNS.iter().map(|(name, _)| name).format(","))
}

pub(super) fn write(out: &mut impl Write, detection: &Detection) -> io::Result<()> {
    writeln!(out, "{}", COLUMNS.iter().map(|(_, cell)| cell(detection).unwrap_or_default()).format(","))
}

fn plain(value: impl ToString) -> Cell {
    Some(value.to_string())
}

/// Users' text is always quoted, since some spreadsheets split at semicolons. An apostrophe disarms a formula.
fn text(text: &str) -> Cell {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    Some(format!("\"{guard}{}\"", text.replace('"', "\"\"")))
}

fn largest(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::max)
}

fn contour_hz(detection: &Detection) -> Option<&[f64]> {
    let Event::Whistle(whistle) = &detection.record.event else { return None };
    Some(&whistle.freq_hz)
}

fn max_snr_db(detection: &Detection) -> Cell {
    let Event::Whistle(whistle) = &detection.record.event else { return None };
    plain(largest(&whistle.snr_db)?)
}

fn harmonic_of(detection: &Detection) -> Cell {
    let Event::Whistle(whistle) = &detection.record.event else { return None };
    plain(whistle.harmonic_of?)
}

fn train(detection: &Detection) -> Cell {
    let Event::Buzz(buzz) = &detection.record.event else { return None };
    plain(buzz.train)
}

fn clicks(detection: &Detection) -> Cell {
    match &detection.record.event {
        Event::ClickTrain(train) => plain(train.click_time_s.len()),
        Event::Buzz(buzz) => plain(buzz.clicks),
        _ => None,
    }
}

fn median_interval_ms(detection: &Detection) -> Cell {
    match &detection.record.event {
        Event::ClickTrain(train) => {
            let intervals = train.click_time_s.windows(2).map(|pair| pair[1] - pair[0]);
            let sorted = intervals.sorted_by(f64::total_cmp).collect_vec();
            let (upper, lower) = (sorted.get(sorted.len() / 2)?, sorted[(sorted.len() - 1) / 2]);
            plain(round(1e3 * lower.midpoint(*upper), 3))
        }
        Event::Buzz(buzz) => plain(buzz.median_interval_ms),
        _ => None,
    }
}

/// The loudest click, in dBFS and in the water.
fn levels(detection: &Detection) -> Option<(Option<f64>, Option<f64>)> {
    match &detection.record.event {
        Event::ClickTrain(train) => {
            Some((largest(&train.click_level_dbfs), train.click_level_db_re_1upa.as_deref().and_then(largest)))
        }
        Event::Click(click) => Some((Some(click.level_dbfs), click.level_db_re_1upa)),
        _ => None,
    }
}

/// How often the contour changes from rising to falling, or back.
fn inflections(freq_hz: &[f64]) -> usize {
    // The extremes since the contour last moved by a full turn, and which way that was.
    let (mut low, mut high, mut rising) = (f64::INFINITY, f64::NEG_INFINITY, None);
    let mut turns = 0;
    for &freq in freq_hz {
        (low, high) = (low.min(freq), high.max(freq));
        let rises = rising != Some(true) && freq - low >= LEAST_TURN_HZ;
        if rises || (rising != Some(false) && high - freq >= LEAST_TURN_HZ) {
            turns += usize::from(rising.is_some());
            (low, high, rising) = (freq, freq, Some(rises));
        }
    }
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_are_turns_and_not_jitter() {
        let wobble = |cycles: f64, depth_hz: f64, slope_hz: f64| -> Vec<f64> {
            let at = |x: f64| 10e3 + slope_hz * x + depth_hz * (std::f64::consts::TAU * cycles * x).sin();
            (0..=400).map(|point| at(f64::from(point) / 400.0)).collect()
        };
        assert_eq!(inflections(&wobble(30.0, 100.0, 3000.0)), 0);
        assert_eq!(inflections(&wobble(0.5, 2000.0, 0.0)), 1);
        assert_eq!(inflections(&wobble(2.0, -2000.0, 0.0)), 4);
    }
}
