//! An analyst's table of whistle contours or clicks, with one row for each point or click.

use std::collections::HashMap;

use csv::{ReaderBuilder, StringRecord, Trim};
use itertools::Itertools;

use super::Detections;
use crate::event::{Buzz, ClickTrain, Whistle};

// Each column's names, in lower case and without spaces or punctuation.
const CONTOUR: &[&str] = &["id", "whistle", "contour", "tonal"];
const TRAIN: &[&str] = &["train", "animal"];
const TIME: &[&str] = &["times", "time", "timesec"];
const FREQUENCY: &[&str] = &["freqhz", "frequencyhz", "freq", "frequency"];
const EXPECTED: &[&str] = &["expected"];
const BUZZ: &[&str] = &["buzz"];
const BEARING: &[&str] = &["bearingdeg", "bearing"];

/// How R, NumPy and databases write a bearing that was not measured.
const UNKNOWN: &[&str] = &["na", "n/a", "nan", "null"];

/// The header may follow this many lines of titles.
const TITLE_LINES: usize = 50;
/// No whistle is this low, so a lower figure is in kHz or has a thousands separator.
const LOWEST_HZ: f64 = 200.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub sounds: Detections,
    /// By `id`, whether a detector should find a whistle, where the analyst says so.
    pub expected: HashMap<u64, bool>,
}

impl From<Detections> for Annotations {
    fn from(sounds: Detections) -> Self {
        Self { sounds, expected: HashMap::new() }
    }
}

/// Reads a table that is separated by commas, semicolons or tabs. The error names the line and the remedy.
pub fn parse_table(bytes: &[u8]) -> Result<Annotations, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    for delimiter in [b',', b';', b'\t'] {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let mut rows = builder.from_reader(text.as_bytes()).into_records().flatten();
        if let Some(mut table) = rows.by_ref().take(TITLE_LINES).find_map(Table::with_header) {
            rows.try_for_each(|row| {
                table.add(&row).map_err(|problem| format!("line {}: {problem}", line_of(&row, &text)))
            })?;
            return Ok(table.finish());
        }
    }
    Err("it has no header: name the columns id, time_s, freq_hz for whistles, or train, time_s for clicks".into())
}

/// The reader's own count is one short after a CRLF, and misses blank lines.
fn line_of(row: &StringRecord, text: &str) -> usize {
    let (before, rest) = text.as_bytes().split_at(row.position().map_or(0, csv::Position::byte) as usize);
    let breaks = rest.iter().take_while(|byte| b"\r\n".contains(byte));
    1 + before.iter().chain(breaks).filter(|&&byte| byte == b'\n').count()
}

struct Table {
    header: StringRecord,
    name: usize,
    time: usize,
    /// A table of clicks has none.
    frequency: Option<usize>,
    /// `expected` for whistles, and `buzz` for clicks.
    flag: Option<usize>,
    bearing: Option<usize>,
    /// The first one seen. A file that has both uses one of them to separate thousands.
    decimal_mark: Option<char>,
    places: HashMap<String, usize>,
    sounds: Vec<Vec<Point>>,
}

#[derive(Clone, Copy)]
struct Point {
    time_s: f64,
    freq_hz: f64,
    flag: bool,
    bearing_deg: Option<f64>,
}

impl Table {
    fn with_header(header: StringRecord) -> Option<Self> {
        let plain = header.iter().map(|name| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""));
        let plain = plain.collect_vec();
        let find = |names: &[&str]| names.iter().find_map(|name| plain.iter().position(|found| found == name));
        let (name, frequency, flag) = match find(TRAIN) {
            Some(train) => (train, None, find(BUZZ)),
            None => (find(CONTOUR)?, Some(find(FREQUENCY)?), find(EXPECTED)),
        };
        let (time, bearing) = (find(TIME)?, find(BEARING));
        let (places, sounds) = Default::default();
        Some(Self { header, name, time, frequency, flag, bearing, decimal_mark: None, places, sounds })
    }

    fn add(&mut self, row: &StringRecord) -> Result<(), String> {
        if row.iter().all(str::is_empty) || row[0].starts_with('#') || *row == self.header {
            return Ok(());
        }
        if row.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            return Err("it has more cells than the header: with decimal commas, separate cells by semicolons".into());
        }
        let is_filled = |column: &usize| row.get(*column).is_some_and(|cell| !cell.is_empty());
        let is_known = |column: &usize| is_filled(column) && !UNKNOWN.contains(&&*row[*column].to_lowercase());
        let point = Point {
            time_s: self.number(row, self.time)?,
            freq_hz: self.frequency.map_or(Ok(f64::INFINITY), |column| self.number(row, column))?,
            flag: self.flag.map_or(Ok(false), |column| self.truth_value(row, column))?,
            bearing_deg: self.bearing.filter(is_known).map(|column| self.number(row, column)).transpose()?,
        };
        if point.freq_hz < LOWEST_HZ {
            return Err(format!("{} Hz is too low for a whistle: give hertz, with no separators", point.freq_hz));
        }
        if !is_filled(&self.name) {
            return Err(format!("`{}` is empty: fill it in on every row", &self.header[self.name]));
        }
        let place = *self.places.entry(row[self.name].into()).or_insert(self.sounds.len());
        self.sounds.resize_with(self.places.len(), Vec::new);
        self.sounds[place].push(point);
        Ok(())
    }

    fn number(&mut self, row: &StringRecord, column: usize) -> Result<f64, String> {
        let cell = row.get(column).unwrap_or_default();
        let fault = |remedy| format!("`{}` is `{}`: {remedy}", &self.header[column], cell.escape_debug());
        if cell.chars().filter(|c| matches!(c, '.' | ',')).any(|mark| *self.decimal_mark.get_or_insert(mark) != mark) {
            return Err(fault("use one decimal mark throughout, and no thousands separators"));
        }
        let number = cell.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| fault("give a plain number"))
    }

    fn truth_value(&mut self, row: &StringRecord, column: usize) -> Result<bool, String> {
        match row.get(column).unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" | "y" => Ok(true),
            "false" | "no" | "n" => Ok(false),
            "" if self.frequency.is_none() => Ok(false),
            _ => Ok(self.number(row, column)? != 0.0),
        }
    }

    fn finish(self) -> Annotations {
        let mut all = Annotations::default();
        for (id, mut points) in (1..).zip(self.sounds) {
            points.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
            points.dedup_by_key(|point| point.time_s);
            let time_s = points.iter().map(|point| point.time_s).collect();
            if self.frequency.is_some() {
                let freq_hz = points.iter().map(|point| point.freq_hz).collect();
                all.sounds.whistles.push(Whistle { id, time_s, freq_hz, ..Whistle::default() });
                all.expected.extend(self.flag.map(|_| (id, points.iter().any(|point| point.flag))));
                continue;
            }
            let click_bearing_deg = points.iter().map(|point| point.bearing_deg).collect();
            all.sounds.trains.push(ClickTrain { id, click_time_s: time_s, click_bearing_deg, ..ClickTrain::default() });
            for buzz in points.chunk_by(|a, b| a.flag == b.flag).filter(|clicks| clicks[0].flag) {
                let (start_s, end_s) = (buzz[0].time_s, buzz[buzz.len() - 1].time_s);
                all.sounds.buzzes.push(Buzz { start_s, end_s, train: id, ..Buzz::default() });
            }
        }
        all
    }
}
