//! From clicks to events: runs the multi-hypothesis tracker, and publishes its tracks as trains.

use super::{
    Clicks, Settings,
    mht::{Decision, Mht},
    train::{Beat, Hearing, Train},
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
const MAX_TRAINS: usize = 64;

/// A train, and where it stands in being published.
struct Entry {
    train: Train,
    /// The track that feeds it, until that ends.
    track: Option<u64>,
    /// Given with its first piece.
    id: Option<u64>,
    /// When its next piece may go.
    due_s: f64,
}

/// Links clicks into trains and buzzes.
pub struct Tracker {
    format: Format,
    hearing: Hearing,
    join_tracks: bool,
    min_clicks: usize,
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
        let [_, top_hz] = settings.band_hz(format.rate_hz)?;
        Some(Self {
            format,
            hearing: Hearing { sample_s: format.seconds(1) as f32, top_hz: top_hz as f32 },
            join_tracks: settings.join_tracks,
            min_clicks: settings.min_clicks,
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
        self.publish(self.now_s, events);
    }

    /// At a gap or the end: closes every train.
    pub fn flush(&mut self, events: &mut Vec<Event>) {
        self.mht.flush(&mut self.decisions);
        self.publish(f64::INFINITY, events);
    }

    /// Acts on the tracker's decisions, and sends what is due by `now_s`.
    fn publish(&mut self, now_s: f64, events: &mut Vec<Event>) {
        self.apply_decisions();
        self.part_swapped_tracks(now_s);
        self.join_new_trains(now_s);
        let is_crowded = self.entries.len() > MAX_TRAINS;
        let is_over = |entry: &Entry| {
            let may_go_on = self.join_tracks && !is_crowded && entry.train.may_go_on(now_s);
            entry.track.is_none() && !may_go_on && entry.due_s <= now_s
        };
        let over: Vec<_> = self.entries.iter().map(is_over).collect();
        for (index, &is_final) in over.iter().enumerate() {
            let Entry { train, id, due_s, .. } = &self.entries[index];
            let least_clicks = match id {
                Some(_) => usize::from(!is_final),
                // A rival may have won some of its clicks since it was confirmed.
                None => self.min_clicks,
            };
            if *due_s <= now_s && train.news().len() >= least_clicks {
                self.send_piece(index, is_final, events);
            }
        }
        let mut over = over.into_iter();
        self.entries.retain(|_| over.next() == Some(false));
    }

    fn apply_decisions(&mut self) {
        for decision in self.decisions.drain(..) {
            let mut entries = self.entries.iter_mut();
            match decision {
                Decision::Confirmed(track) => {
                    let (train, due_s) = (Train::new(self.hearing), self.now_s + FIRST_PIECE_S);
                    self.entries.push(Entry { train, track: Some(track), id: None, due_s });
                }
                Decision::Clicked(track, click, interval_s) => {
                    if let Some(entry) = entries.find(|entry| entry.track == Some(track)) {
                        entry.train.push(Beat { click, time_s: click.time_s(self.format), interval_s });
                    }
                }
                Decision::Ended(track) => {
                    if let Some(entry) = entries.find(|entry| entry.track == Some(track)) {
                        entry.track = None;
                    }
                }
            }
        }
    }

    /// A track can pass between an animal and an echo, above all at the jump into a buzz. It then starts a train anew.
    fn part_swapped_tracks(&mut self, now_s: f64) {
        for index in 0..self.entries.len() {
            let entry = &self.entries[index];
            if entry.id.is_some()
                && entry.due_s <= now_s
                && let Some(news) = entry.train.doubtful_news()
                && self.is_echo(&news, index) != entry.train.is_echo()
            {
                let entry = &mut self.entries[index];
                entry.train.cede(&news);
                let (track, due_s) = (entry.track.take(), entry.due_s);
                self.entries.push(Entry { train: news, track, id: None, due_s });
            }
        }
    }

    /// Moves the clicks and the track of each train that is due to be announced to one that it continues, if any.
    fn join_new_trains(&mut self, now_s: f64) {
        let mut index = 0;
        while let Some(entry) = self.entries.get(index) {
            let is_new = self.join_tracks && entry.id.is_none() && entry.due_s <= now_s;
            let Some(earlier) = is_new.then(|| self.predecessor(index)).flatten() else {
                index += 1;
                continue;
            };
            let (new, earlier) = (self.entries.remove(index), &mut self.entries[earlier]);
            if let Some(track) = std::mem::replace(&mut earlier.track, new.track) {
                self.mht.abandon(track);
            }
            earlier.train.join(new.train);
            earlier.due_s = new.due_s;
        }
    }

    /// The train that has fallen silent and is most like this one.
    fn predecessor(&self, index: usize) -> Option<usize> {
        let new = &self.entries[index].train;
        let is_echo = self.is_echo(new, index);
        let silent = self.entries[..index].iter().enumerate().filter(|(_, old)| {
            let last_heard_s = old.track.and_then(|track| self.mht.last_heard_s(track, self.now_s));
            last_heard_s.is_none_or(|heard_s| old.train.is_silent(heard_s, self.now_s))
        });
        let costs =
            silent.filter_map(|(at, old)| Some((at, old.train.cost_of_joining(new, is_echo, self.max_delay_s)?)));
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
    }

    /// Whether a train echoes any but the entry that it comes from.
    fn is_echo(&self, train: &Train, index: usize) -> bool {
        let mut others = self.entries.iter().enumerate().filter(|&(other, _)| other != index);
        others.any(|(_, other)| train.echoes(&other.train))
    }

    fn send_piece(&mut self, index: usize, is_final: bool, events: &mut Vec<Event>) {
        if !self.entries[index].train.news().is_empty() {
            let company: Vec<_> = self.entries.iter().filter_map(|entry| entry.train.diver()).collect();
            let is_echo = self.is_echo(&self.entries[index].train, index);
            self.entries[index].train.judge(is_echo, &company);
        }
        let last_s = self.entries[index].train.last_s();
        let animals = self.entries.iter().filter(|entry| entry.train.is_animal_clicking_at(last_s)).count();
        let entry = &mut self.entries[index];
        let id = *entry.id.get_or_insert_with(|| self.ids.take());
        entry.due_s = self.now_s + PIECE_S;
        entry.train.send(id, animals as u32, is_final, &mut self.ids, events);
    }
}
