//! One run's effort and detections, first in its own seconds and then in UTC.

use std::{collections::BTreeMap, iter};

use super::{Sheet, union};
use crate::event::{Class, Event, FaultKind, Health, Interference, Record, State};

// Places in `KINDS`.
const ANY: usize = 0;
const WHISTLE: usize = 1;
const BUZZ: usize = 7;

/// A smaller change of a run's offset from UTC is drift that is not yet worth an anchor.
const DRIFT_S: f64 = 0.01;
/// A live run stores a `health` far more often than once in this many frames, which are two minutes.
/// A longer silence means that this log was not being kept.
const UNLOGGED_FRAMES: u64 = 60_000;

pub(super) enum Clock {
    Synchronised,
    Unsynchronised,
    Absent,
}

#[derive(Clone, Copy)]
struct Anchor {
    /// Unix time less the run's time.
    offset_s: f64,
    is_synchronised: bool,
}

/// The counters of the last `health`.
#[derive(Clone, Copy, Default)]
struct Proof {
    time_s: f64,
    frames: u64,
    deaf_s: f64,
}

#[derive(Default)]
pub(super) struct Run {
    /// Where the log takes the run up: 0 if it has its `start`.
    from_s: Option<f64>,
    /// How far `health` and `end` vouch for it.
    until_s: f64,
    is_live: bool,
    pub has_ended: bool,
    proof: Option<Proof>,
    /// Whether events were missed since the last `health`.
    has_hole: bool,
    /// Times that are no effort.
    lost: Vec<[f64; 2]>,
    /// By the microsecond of the run from which each holds.
    anchors: BTreeMap<i64, Anchor>,
    sheet: Sheet,
}

impl Run {
    pub fn add(&mut self, record: &Record) {
        self.add_anchor(record);
        let span_s = record.event.span_s();
        self.from_s = self.from_s.or(span_s.map(|[start_s, _]| start_s.max(0.0)));
        match &record.event {
            Event::Start(start) => (self.is_live, self.proof) = (start.live, self.proof.or(Some(Proof::default()))),
            Event::Health(health) => self.add_health(health),
            Event::End(end) => {
                self.lost.extend(&end.deaf_spans_s);
                self.vouch(end.time_s);
                self.has_ended = true;
            }
            Event::Missed(missed) if missed.unstored_s.is_none() => self.has_hole = true,
            Event::Gap(_) | Event::Missed(_) => self.lost.extend(span_s),
            Event::Whistle(whistle) => {
                let counted = whistle.harmonic_of.is_none().then_some(0);
                self.hear(WHISTLE, counted, whistle.interference, span_s.as_ref().map_or(&[], |span_s| span_s));
            }
            Event::ClickTrain(train) => self.hear(kind(train.class), Some(1), train.interference, &train.click_time_s),
            Event::Buzz(buzz) => self.hear(BUZZ, Some(2), buzz.interference, &[buzz.start_s, buzz.end_s]),
            _ => {}
        }
    }

    fn add_anchor(&mut self, record: &Record) {
        // With no input, a `health`'s UTC goes on while its time stands still.
        if matches!(&record.event, Event::Health(health) if matches!(health.state, State::NoInput | State::Starting)) {
            return;
        }
        let Some((utc, [time_s, _])) = record.utc.zip(record.event.span_s()).filter(|(_, span_s)| span_s[0] >= 0.0)
        else {
            return;
        };
        let (offset_s, is_synchronised) = (utc.as_duration().as_secs_f64() - time_s, !record.utc_unsynchronised);
        let time_us = (time_s * 1e6) as i64;
        let fits =
            |last: &Anchor| (last.offset_s - offset_s).abs() < DRIFT_S && last.is_synchronised == is_synchronised;
        if !self.anchors.range(..=time_us).next_back().is_some_and(|(_, last)| fits(last)) {
            self.anchors.insert(time_us, Anchor { offset_s, is_synchronised });
        }
    }

    fn add_health(&mut self, health: &Health) {
        let now = Proof { time_s: health.time_s, frames: health.frames, deaf_s: health.deaf_s };
        let last = self.proof.unwrap_or(Proof { time_s: self.from_s.unwrap_or(0.0), ..now });
        let is_dead =
            !health.channels.is_empty() && !health.channels.iter().any(|channel| channel.used && channel.live);
        let deaf_s = now.deaf_s - last.deaf_s;
        self.has_hole |= self.is_live && now.frames.saturating_sub(last.frames) > UNLOGGED_FRAMES;
        self.lost.extend(match (is_dead, deaf_s > 0.0) {
            (true, true) => Some([now.time_s - deaf_s, now.time_s]),
            (true, false) => Some([last.time_s, now.time_s]),
            (false, true) => Some([last.time_s, last.time_s + deaf_s]),
            (false, false) => None,
        });
        if health.faults.iter().any(|fault| fault.kind == FaultKind::SignalLost) {
            self.lost.push([last.time_s, now.time_s]);
        }
        self.vouch(now.time_s);
        self.proof = Some(now);
    }

    fn vouch(&mut self, time_s: f64) {
        if std::mem::take(&mut self.has_hole) {
            self.lost.push([self.until_s, time_s]);
        }
        self.until_s = self.until_s.max(time_s);
    }

    /// An echo shows that the animal is there, but is no sound of its own.
    fn hear(&mut self, kind: usize, counted: Option<usize>, interference: Option<Interference>, times_s: &[f64]) {
        if interference.is_some_and(|what| what != Interference::Echo) {
            return;
        }
        if let Some(counted) = counted.filter(|_| interference.is_none()) {
            self.sheet.starts[counted].extend(times_s.first());
        }
        for (kind, &time_s) in [ANY, kind].into_iter().flat_map(|kind| iter::repeat(kind).zip(times_s)) {
            // No whole minute fits between two times this close, so a span says as much as its points.
            match self.sheet.heard[kind].last_mut() {
                Some([from_s, to_s]) if *from_s - 60.0 < time_s && time_s < *to_s + 60.0 => {
                    (*from_s, *to_s) = (from_s.min(time_s), to_s.max(time_s));
                }
                _ => self.sheet.heard[kind].push([time_s; 2]),
            }
        }
    }

    /// The run in Unix time, or in its own if it has no clock.
    pub fn finish(self) -> (Clock, Sheet) {
        let Self { from_s, until_s, lost, anchors, mut sheet, .. } = self;
        if until_s == 0.0 && !sheet.heard[ANY].is_empty() {
            tracing::warn!(
                "a run has detections but no `health` or `end`, so its effort is unknown and counts as none"
            );
        }
        let mut next_s = from_s.unwrap_or(0.0);
        for [lost_from_s, lost_to_s] in union(lost).into_iter().chain([[until_s; 2]]) {
            sheet.effort.extend(Some([next_s, lost_from_s.min(until_s)]).filter(|[from_s, to_s]| from_s < to_s));
            next_s = next_s.max(lost_to_s);
        }

        // Once the clock is synchronised, the sample count dates the rest of the run too.
        let clock = match anchors.values().map(|anchor| anchor.is_synchronised).max() {
            Some(true) => Clock::Synchronised,
            Some(false) => Clock::Unsynchronised,
            None => return (Clock::Absent, sheet),
        };
        let best = anchors.into_iter().filter(|(_, a)| a.is_synchronised == matches!(clock, Clock::Synchronised));
        let offsets = Offsets(best.map(|(time_us, anchor)| (time_us as f64 / 1e6, anchor.offset_s)).collect());
        for spans in iter::once(&mut sheet.effort).chain(&mut sheet.heard) {
            *spans = spans.iter().flat_map(|&span| offsets.span(span)).collect();
        }
        sheet.starts.iter_mut().flatten().for_each(|time_s| *time_s += offsets.0[offsets.index(*time_s)].1);
        sheet.repeated = repeats(&mut sheet.effort);
        (clock, sheet)
    }
}

/// What [`union`] would lose of these spans.
fn repeats(spans: &mut [[f64; 2]]) -> Vec<[f64; 2]> {
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut reached_s = f64::NEG_INFINITY;
    let repeat = |&[from_s, to_s]: &[f64; 2]| {
        let repeat = [from_s, to_s.min(reached_s)];
        reached_s = reached_s.max(to_s);
        (repeat[0] < repeat[1]).then_some(repeat)
    };
    spans.iter().filter_map(repeat).collect()
}

/// A class's place in `KINDS`.
fn kind(class: Class) -> usize {
    match class {
        Class::SpermWhale => 2,
        Class::BeakedWhale => 3,
        Class::Delphinid => 4,
        Class::NarrowbandHf => 5,
        Class::Unknown => 6,
    }
}

/// Times of a run, each with the offset to Unix time that holds from then on. Never empty.
struct Offsets(Vec<(f64, f64)>);

impl Offsets {
    fn index(&self, time_s: f64) -> usize {
        self.0.partition_point(|&(from_s, _)| from_s <= time_s).saturating_sub(1)
    }

    /// A span in Unix time, in pieces if the clock steps within it.
    fn span(&self, [from_s, to_s]: [f64; 2]) -> impl Iterator<Item = [f64; 2]> {
        let (first, last) = (self.index(from_s), self.index(to_s));
        (first..=last).map(move |index| {
            let start_s = if index == first { from_s } else { self.0[index].0 };
            let end_s = if index == last { to_s } else { self.0[index + 1].0 };
            [start_s, end_s].map(|time_s| time_s + self.0[index].1)
        })
    }
}
