//! Parsers for the values of options.

use std::ops::RangeInclusive;

use itertools::Itertools;
use jiff::{Timestamp, civil::DateTime, tz::Offset};

/// Parses a number that must lie in `range`.
pub fn number_within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
    }
}

/// Parses a band such as `5000-50000`.
pub fn band_hz(text: &str) -> Result<[f64; 2], &'static str> {
    let edges = text.split('-').map(|edge| edge.trim().parse().unwrap_or(f64::NAN)).collect_array();
    let is_band = |&[low, high]: &[f64; 2]| low + 100.0 <= high && high <= 1e6;
    edges.filter(is_band).ok_or("give LOW-HIGH in hertz, at least 100 apart, such as 5000-50000")
}

/// Parses a date or a time, which is in UTC unless it names an offset.
pub fn utc(text: &str) -> Result<Timestamp, &'static str> {
    let time = text.parse().or_else(|_| Offset::UTC.to_timestamp(text.parse::<DateTime>()?));
    time.map_err(|_| "give a date or time, such as 2024-03-13 or 2024-03-13T17:00Z")
}
