//! When odonto was listening, and in which of those minutes it heard what.

mod run;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};

use itertools::Itertools;

use self::run::{Clock, Run};
use crate::{
    Error, Result,
    event::{Event, Record},
};

/// What a minute can be positive for. `any` is any of the others.
pub const KINDS: [&str; 8] =
    ["any", "whistle", "sperm_whale", "beaked_whale", "delphinid", "narrowband_hf", "unknown", "buzz"];
/// What is counted. Harmonics and echoes are not.
pub const COUNTED: [&str; 3] = ["whistles", "click_trains", "buzzes"];

/// Ten years.
const MOST_MINUTES: usize = 5_270_400;
/// A longer pause, as after a clock that woke in 1970, gets no empty periods.
const LONGEST_PAUSE_MIN: i64 = 92 * 24 * 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Period {
    Minute,
    Hour,
    Day,
}

impl Period {
    pub fn minutes(self) -> i64 {
        match self {
            Self::Minute => 1,
            Self::Hour => 60,
            Self::Day => 24 * 60,
        }
    }
}

/// Effort and detections in some stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub effort_s: f64,
    /// The part of the effort whose UTC comes from a clock that was never synchronised.
    pub unsynchronised_s: f64,
    /// Minutes with any listening. Positive minutes are a share of these.
    pub minutes: u32,
    /// For each of [`KINDS`].
    pub positive: [u32; KINDS.len()],
    /// For each of [`COUNTED`], by when they start.
    pub counts: [u32; COUNTED.len()],
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.effort_s += other.effort_s;
        self.unsynchronised_s += other.unsynchronised_s;
        self.minutes += other.minutes;
        let sums = self.positive.iter_mut().chain(&mut self.counts);
        sums.zip(other.positive.iter().chain(&other.counts)).for_each(|(sum, part)| *sum += part);
    }
}

/// Tallies by the minute. A minute that is not here had no effort.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Minutes(BTreeMap<i64, Tally>);

impl Minutes {
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.0.values().for_each(|tally| total.add(tally));
        total
    }

    /// From the first minute with effort to the one after the last.
    pub fn span(&self) -> Option<Range<i64>> {
        Some(*self.0.first_key_value()?.0..self.0.last_key_value()?.0 + 1)
    }

    pub fn keep(&mut self, minutes: Range<i64>) {
        self.0.retain(|minute, _| minutes.contains(minute));
    }

    /// Takes out and returns the stretches that only a doubtful clock dates, if they lie months from all the rest.
    pub fn remove_strays(&mut self) -> Tally {
        let is_sure = |tally: &Tally| tally.unsynchronised_s < tally.effort_s;
        let (minutes, mut strays) =
            (self.0.iter().map(|(minute, tally)| (*minute, *tally)).collect_vec(), Tally::default());
        if self.0.values().any(is_sure) {
            let stretches = minutes.chunk_by(|a, b| b.0 - a.0 <= LONGEST_PAUSE_MIN);
            for (minute, tally) in stretches.filter(|stretch| !stretch.iter().any(|(_, t)| is_sure(t))).flatten() {
                strays.add(tally);
                self.0.remove(minute);
            }
        }
        strays
    }

    /// Each period's first minute and tally, with those between that had no effort.
    pub fn by(&self, period: Period) -> Vec<(i64, Tally)> {
        let (length, mut periods) = (period.minutes(), Vec::<(i64, Tally)>::new());
        for (minute, tally) in &self.0 {
            let start = minute - minute.rem_euclid(length);
            let next = periods.last().map(|last| last.0 + length).filter(|next| start - next <= LONGEST_PAUSE_MIN);
            periods.extend((next.unwrap_or(start)..=start).step_by(length as usize).map(|s| (s, Tally::default())));
            periods.last_mut().into_iter().for_each(|(_, sum)| sum.add(tally));
        }
        periods
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Presence {
    /// Minutes count from the Unix epoch.
    pub dated: Minutes,
    /// Runs that have no UTC, laid end to end from minute 0. Each starts on a new minute.
    pub undated: Minutes,
    /// What some run could not hear, so that its zeros are no absence.
    pub cannot_hear: BTreeSet<String>,
}

impl Presence {
    /// Sums up [settled](super::records::settle) records.
    pub fn of(records: impl Iterator<Item = Result<Record>>) -> Result<Self> {
        let (mut places, mut runs) = (HashMap::new(), Vec::<Run>::new());
        let mut presence = Self::default();
        for record in records {
            let record = record?;
            if let Event::Start(start) = &record.event {
                presence.cannot_hear.extend(start.cannot_hear.iter().cloned());
                // Two undated files of one name and length give runs of one id.
                if places.get(&record.run).is_some_and(|&place: &usize| runs[place].has_ended) {
                    places.remove(&record.run);
                }
            }
            let place = *places.entry(record.run.clone()).or_insert(runs.len());
            runs.resize_with(runs.len().max(place + 1), Run::default);
            runs[place].add(&record);
        }

        // Runs on true time share their minutes, as after a restart. A doubtful clock may repeat a time, so
        // its runs are added up one by one.
        let mut trusted = Sheet::default();
        for run in runs {
            let (clock, sheet) = run.finish();
            match clock {
                Clock::Synchronised => trusted.absorb(sheet),
                Clock::Unsynchronised => sheet.post(&mut presence.dated, 0, true)?,
                Clock::Absent => {
                    let first = presence.undated.span().map_or(0, |span| span.end);
                    sheet.post(&mut presence.undated, first, false)?;
                }
            }
        }
        trusted.post(&mut presence.dated, 0, false)?;
        Ok(presence)
    }
}

/// Effort and detections on one clock, in seconds.
#[derive(Default)]
struct Sheet {
    effort: Vec<[f64; 2]>,
    /// Effort at times that the same run had covered already, because its clock went back.
    repeated: Vec<[f64; 2]>,
    /// For each of [`KINDS`], spans in which it was heard at least once a minute.
    heard: [Vec<[f64; 2]>; KINDS.len()],
    starts: [Vec<f64>; COUNTED.len()],
}

impl Sheet {
    fn absorb(&mut self, other: Self) {
        self.effort.extend(other.effort);
        self.repeated.extend(other.repeated);
        self.heard.iter_mut().zip(other.heard).for_each(|(all, more)| all.extend(more));
        self.starts.iter_mut().zip(other.starts).for_each(|(all, more)| all.extend(more));
    }

    /// Adds it to `all`, `shift` minutes later.
    fn post(self, all: &mut Minutes, shift: i64, is_unsynchronised: bool) -> Result<()> {
        let (effort, heard) = ([union(self.effort), self.repeated].concat(), union(self.heard[0].clone()));
        let length_s: f64 = effort.iter().chain(&heard).map(|[from_s, to_s]| to_s - from_s).sum();
        if all.0.len() as f64 + length_s / 120.0 > MOST_MINUTES as f64 {
            return Err(Error::OverLimit("the events span over ten years of listening: sum them up in parts".into()));
        }
        let minute_of = |time_s: f64| (time_s / 60.0).floor() as i32;
        let mut minutes = BTreeMap::<i32, Tally>::new();
        for [from_s, to_s] in effort {
            for minute in minute_of(from_s)..=minute_of(to_s) {
                let start_s = f64::from(minute) * 60.0;
                let within_s = to_s.min(start_s + 60.0) - from_s.max(start_s);
                // Less is rounding, at the edge of a minute.
                if within_s > 1e-4 {
                    minutes.entry(minute).or_default().effort_s += within_s;
                }
            }
        }
        for (kind, spans) in self.heard.into_iter().enumerate() {
            for minute in union(spans).into_iter().flat_map(|[from_s, to_s]| minute_of(from_s)..=minute_of(to_s)) {
                minutes.entry(minute).or_default().positive[kind] = 1;
            }
        }
        for (counted, starts) in self.starts.into_iter().enumerate() {
            starts.into_iter().for_each(|start_s| minutes.entry(minute_of(start_s)).or_default().counts[counted] += 1);
        }
        for (minute, tally) in minutes {
            let unsynchronised_s = if is_unsynchronised { tally.effort_s } else { 0.0 };
            all.0.entry(i64::from(minute) + shift).or_default().add(&Tally { minutes: 1, unsynchronised_s, ..tally });
        }
        Ok(())
    }
}

/// The same times as spans that are in order and apart.
fn union(mut spans: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    spans.retain(|[from, to]| from <= to);
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    spans.into_iter().coalesce(|a, b| if b[0] <= a[1] { Ok([a[0], a[1].max(b[1])]) } else { Err((a, b)) }).collect()
}
