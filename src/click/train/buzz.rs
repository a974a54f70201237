//! Finds the buzzes in a train: after tracking, as in the paper.

use itertools::{Itertools, MinMaxResult};

use super::{Beat, traits::median};
use crate::event::{Buzz, Class, ClickTrain, Event, Ids, Interference, Revision, round};

/// A buzz has at least this many fast intervals.
const MIN_CLICKS: usize = 20;
/// It may slow down by this factor past its class's limit.
const HYSTERESIS: f32 = 1.5;
/// It ends at a silence that misses would explain with no more than this chance.
const PAUSE_CHANCE: f32 = 0.001;
/// A longer one is reported in parts.
const MAX_CLICKS: usize = 8192;
/// Buzzes that can still be revised.
const MAX_REVISABLE: usize = 32;

/// Intervals under this are a buzz's. No one limit serves all: a sperm whale's creak is as slow as a dolphin's search.
fn limit_s(class: Class) -> f32 {
    match class {
        Class::SpermWhale => 0.15,
        Class::BeakedWhale => 0.03,
        Class::Delphinid | Class::NarrowbandHf | Class::Unknown => 0.013,
    }
}

#[derive(Default)]
pub struct BuzzFinder {
    /// The run of fast clicks that is open.
    span_s: [f64; 2],
    intervals_s: Vec<f32>,
    band_hz: [f64; 2],
    missed: f32,
    /// The `id`, start and judgement of those that were sent.
    sent: Vec<(u64, f64, Option<Interference>)>,
}

impl BuzzFinder {
    /// The buzzes that a piece's clicks complete, and revisions of earlier ones if the train is judged anew.
    pub fn follow(&mut self, beats: &[Beat], piece: &ClickTrain, ids: &mut Ids) -> Vec<Event> {
        let mut events = Vec::new();
        for (id, time_s, judged) in self.sent.iter_mut().filter(|(.., judged)| *judged != piece.interference) {
            *judged = piece.interference;
            events.push(Event::Revision(Revision {
                id: *id,
                time_s: *time_s,
                interference: *judged,
                harmonic_of: None,
            }));
        }
        let limit_s = limit_s(piece.class);
        for beat in beats {
            let is_fast = beat.interval_s < self.slowest_s(limit_s);
            if !is_fast || self.has_paused(beat, limit_s) || self.intervals_s.len() >= MAX_CLICKS {
                events.extend(self.close(piece, ids));
            }
            if is_fast {
                self.add(beat);
            }
        }
        if piece.is_final {
            events.extend(self.close(piece, ids));
        }
        events
    }

    /// A run that has kept near the limit may drift over it. One that was much faster ends there.
    fn slowest_s(&self, limit_s: f32) -> f32 {
        let mean_s = (self.span_s[1] - self.span_s[0]) as f32 / self.intervals_s.len().max(1) as f32;
        if self.intervals_s.len() < MIN_CLICKS {
            limit_s
        } else {
            (HYSTERESIS * mean_s).clamp(limit_s, HYSTERESIS * limit_s)
        }
    }

    /// Whether the silence before a click is too long to put down to misses, at the rate that the run has had them.
    fn has_paused(&self, beat: &Beat, limit_s: f32) -> bool {
        let miss_chance = (self.missed + 1.0) / (self.missed + self.intervals_s.len() as f32 + 10.0);
        beat.time_s - self.span_s[1] > f64::from(limit_s) && miss_chance.powf(self.missed_before(beat)) < PAUSE_CHANCE
    }

    fn missed_before(&self, beat: &Beat) -> f32 {
        (((beat.time_s - self.span_s[1]) as f32 / beat.interval_s).round() - 1.0).max(0.0)
    }

    fn add(&mut self, beat: &Beat) {
        if self.intervals_s.is_empty() {
            (self.span_s, self.band_hz, self.missed) = ([beat.time_s; 2], [0.0; 2], 0.0);
        }
        self.missed += self.missed_before(beat);
        self.span_s[1] = beat.time_s;
        self.intervals_s.push(beat.interval_s);
        for (mean, hz) in self.band_hz.iter_mut().zip(beat.click.band_hz) {
            *mean += (f64::from(hz) - *mean) / self.intervals_s.len() as f64;
        }
    }

    fn close(&mut self, piece: &ClickTrain, ids: &mut Ids) -> Option<Event> {
        let intervals_s = std::mem::take(&mut self.intervals_s);
        if intervals_s.iter().filter(|&&interval_s| interval_s < limit_s(piece.class)).count() < MIN_CLICKS {
            return None;
        }
        let MinMaxResult::MinMax(least_s, greatest_s) = intervals_s.iter().copied().minmax() else { return None };
        let milliseconds = |seconds: f32| round(seconds * 1000.0, 3);
        let id = ids.take();
        self.sent.drain(..self.sent.len().saturating_sub(MAX_REVISABLE));
        self.sent.push((id, self.span_s[0], piece.interference));
        Some(Event::Buzz(Buzz {
            id,
            start_s: self.span_s[0],
            end_s: self.span_s[1],
            train: piece.id,
            clicks: intervals_s.len() as u32,
            min_interval_ms: milliseconds(least_s),
            median_interval_ms: milliseconds(median(intervals_s.into_iter())?),
            max_interval_ms: milliseconds(greatest_s),
            band_hz: self.band_hz.map(|hz| round(hz, 0)),
            class: piece.class,
            interference: piece.interference,
        }))
    }
}
