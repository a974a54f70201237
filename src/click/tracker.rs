//! From clicks to events: runs the multi-hypothesis tracker, and publishes its tracks as trains.

use super::{
    Clicks, Settings,
    mht::{Decision, Mht},
    train::{Beat, Train},
};
use crate::{
    audio::Format,
    event::{Event, Ids},
    load::Load,
};

/// A train's first piece waits this long after confirmation, to see whether it continues another. With the detector's
/// latency, that is under a second.
const FIRST_PIECE_S: f64 = 0.7;
const PIECE_S: f64 = 1.0;
/// Past this many trains, those that have stopped are closed without waiting for a track to continue them.
const MAX_TRAINS: usize = 96;

/// A train, and where it stands in being published.
struct Entry {
    train: Train,
    /// The track that feeds it, until that ends.
    track: Option<u64>,
    /// Given with its first piece.
    id: Option<u64>,
    due_s: f64,
}

/// Links clicks into trains and buzzes.
pub struct Tracker {
    format: Format,
    join_tracks: bool,
    ids: Ids,
    mht: Mht,
    decisions: Vec<Decision>,
    /// In order of confirmation.
    entries: Vec<Entry>,
    now_s: f64,
    max_delay_s: f32,
}

impl Tracker {
    /// `None` if there is no band to search.
    pub fn new(settings: &Settings, format: Format, ids: Ids) -> Option<Self> {
        settings.band_hz(format.rate_hz)?;
        Some(Self {
            format,
            join_tracks: settings.join_tracks,
            ids,
            mht: Mht::new(settings, format),
            decisions: Vec::new(),
            entries: Vec::new(),
            now_s: 0.0,
            max_delay_s: 0.0,
        })
    }

    /// Adds the events that these clicks, and the time that has passed, bring about.
    pub fn process(&mut self, clicks: &Clicks, load: &mut Load, events: &mut Vec<Event>) {
        (self.now_s, self.max_delay_s) = (self.format.seconds(clicks.until), clicks.max_delay_s);
        self.mht.process(clicks, load, &mut self.decisions);
        self.apply_decisions();
        self.publish(self.now_s, events);
    }

    /// At a gap or the end: closes every train.
    pub fn flush(&mut self, _load: &mut Load, events: &mut Vec<Event>) {
        self.mht.flush(self.now_s, &mut self.decisions);
        self.apply_decisions();
        self.publish(f64::INFINITY, events);
    }

    fn apply_decisions(&mut self) {
        for decision in self.decisions.drain(..) {
            let fed_by = |track| self.entries.iter().position(|entry| entry.track == Some(track));
            match decision {
                Decision::Confirm { track } => {
                    let (train, due_s) = (Train::new(self.format), self.now_s + FIRST_PIECE_S);
                    self.entries.push(Entry { train, track: Some(track), id: None, due_s });
                }
                Decision::Click { track, click, interval_s } => {
                    if let Some(index) = fed_by(track) {
                        self.entries[index].train.push(Beat { click, time_s: click.time_s(self.format), interval_s });
                    }
                }
                Decision::End { track } => {
                    if let Some(index) = fed_by(track) {
                        self.entries[index].track = None;
                    }
                }
            }
        }
    }

    /// Sends what is due by `now_s`.
    fn publish(&mut self, now_s: f64, events: &mut Vec<Event>) {
        let mut index = 0;
        while let Some(entry) = self.entries.get(index) {
            if entry.id.is_some() || entry.due_s > now_s || !self.join_to_earlier(index) {
                index += 1;
            }
        }
        let mut index = 0;
        while let Some(entry) = self.entries.get(index) {
            let may_go_on = self.join_tracks && self.entries.len() <= MAX_TRAINS && entry.train.may_go_on(now_s);
            let is_due = entry.due_s <= now_s;
            let is_final = entry.track.is_none() && !may_go_on && (is_due || entry.id.is_some());
            if is_due && entry.train.has_news() || is_final && entry.id.is_some() {
                self.send_piece(index, is_final, events);
            }
            if is_final {
                self.entries.remove(index);
            } else {
                index += 1;
            }
        }
    }

    /// If a new train continues one that has fallen silent, moves its clicks and its track there.
    fn join_to_earlier(&mut self, index: usize) -> bool {
        if !self.join_tracks {
            return false;
        }
        let new = &self.entries[index].train;
        let is_echo = self.is_echo(index);
        let candidates = self.entries[..index].iter().enumerate().filter_map(|(at, old)| {
            let last_heard_s = old.track.and_then(|track| self.mht.last_heard_s(track, self.now_s));
            let is_silent = last_heard_s.is_none_or(|heard_s| old.train.is_silent(heard_s, self.now_s));
            let cost = old.train.cost_of_joining(new, is_echo, self.max_delay_s)?;
            is_silent.then_some((at, cost))
        });
        let Some((old, _)) = candidates.min_by(|a, b| a.1.total_cmp(&b.1)) else { return false };
        let new = self.entries.remove(index);
        let old = &mut self.entries[old];
        if let Some(track) = std::mem::replace(&mut old.track, new.track) {
            self.mht.abandon(track);
        }
        old.train.join(new.train);
        old.due_s = new.due_s;
        true
    }

    fn is_echo(&self, index: usize) -> bool {
        let mut others = self.entries.iter().enumerate().filter(|&(other, _)| other != index);
        others.any(|(_, other)| self.entries[index].train.echoes(&other.train))
    }

    fn send_piece(&mut self, index: usize, is_final: bool, events: &mut Vec<Event>) {
        let is_echo = self.is_echo(index);
        let company =
            self.entries[index].train.deep_diver.or_else(|| self.entries.iter().find_map(|it| it.train.deep_diver));
        self.entries[index].train.judge(is_echo, company);
        let last_s = self.entries[index].train.last_s();
        let animals = self.entries.iter().filter(|entry| entry.train.is_animal_clicking_at(last_s)).count();
        let entry = &mut self.entries[index];
        let id = *entry.id.get_or_insert_with(|| self.ids.take());
        entry.due_s = self.now_s + PIECE_S;
        entry.train.send(id, animals as u32, is_final, &mut self.ids, events);
    }
}
