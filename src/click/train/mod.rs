//! A train: one source's resolved clicks, and what they say about the source.

mod buzz;
mod class;
mod delay;
mod interference;
mod traits;

use buzz::BuzzFinder;
use class::Ballot;
use traits::Traits;

use super::Click;
use crate::{
    audio::Format,
    event::{Class, ClickTrain, Event, Ids, Interference, round},
};

/// Sent clicks that are remembered: a second of the fastest buzz, for its echo to be matched against.
const MEMORY: usize = 1024;
/// Its present sound is that of this many clicks.
const RECENT: usize = 48;
/// Its sound at a join is that of this many.
const AT_JOIN: usize = 8;
/// A track may continue a train after a pause of this long, and this many intervals.
const PAUSE_S: f64 = 1.0;
const PAUSE_INTERVALS: f64 = 5.0;

/// A resolved click.
#[derive(Clone, Copy, Debug)]
pub struct Beat {
    pub click: Click,
    pub time_s: f64,
    /// The interval before it, allowing for missed clicks.
    pub interval_s: f32,
}

pub struct Train {
    format: Format,
    /// Its latest clicks, of which the first `sent` have been.
    beats: Vec<Beat>,
    sent: usize,
    band_hz: [f64; 2],
    classes: Ballot<Class>,
    interferences: Ballot<Option<Interference>>,
    buzzes: BuzzFinder,
    /// Its class and regular clicks, if they show it to be a sperm or beaked whale.
    pub deep_diver: Option<(Class, Traits)>,
}

impl Train {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            beats: Vec::new(),
            sent: 0,
            band_hz: [0.0; 2],
            classes: Ballot::default(),
            interferences: Ballot::default(),
            buzzes: BuzzFinder::default(),
            deep_diver: None,
        }
    }

    pub fn push(&mut self, beat: Beat) {
        self.beats.push(beat);
    }

    /// Takes the clicks of a train that continues this one, but for any that overlap.
    pub fn join(&mut self, later: Self) {
        let last_s = self.last_s();
        self.beats.extend(later.beats.into_iter().filter(|beat| beat.time_s > last_s));
    }

    pub fn has_news(&self) -> bool {
        self.sent < self.beats.len()
    }

    pub fn last_s(&self) -> f64 {
        self.beats.last().map_or(f64::NEG_INFINITY, |beat| beat.time_s)
    }

    /// Whether a track that continues it could yet be confirmed.
    pub fn may_go_on(&self, now_s: f64) -> bool {
        now_s < self.last_s() + 2.0 * (PAUSE_S + PAUSE_INTERVALS * self.interval_s())
    }

    /// Whether it has missed a click since its track last heard one.
    pub fn is_silent(&self, last_heard_s: f64, now_s: f64) -> bool {
        now_s - last_heard_s > (1.3 * self.interval_s()).max(0.2)
    }

    pub fn is_animal_clicking_at(&self, time_s: f64) -> bool {
        let has_begun = self.beats.first().is_some_and(|first| first.time_s <= time_s);
        let is_judged_animal = self.interferences.winner() == Some(None);
        is_judged_animal && has_begun && time_s <= self.last_s() + 2.0 * self.interval_s()
    }

    /// Whether its new clicks are those of `source` by a longer path.
    pub fn echoes(&self, source: &Self) -> bool {
        self.has_news() && interference::is_echo(self.latest(self.news().len().max(AT_JOIN)), &source.beats)
    }

    /// How unlike its end the start of `later` is. `None` if they cannot be one source.
    pub fn cost_of_joining(&self, later: &Self, is_echo: bool, max_delay_s: f32) -> Option<f32> {
        let (last_s, start) = (self.last_s(), &later.beats[..later.beats.len().min(AT_JOIN)]);
        let pause_s = start.first()?.time_s - last_s;
        let overlap = later.beats.partition_point(|beat| beat.time_s <= last_s);
        let was_echo = self.interferences.winner()? == Some(Interference::Echo);
        if pause_s > PAUSE_S + PAUSE_INTERVALS * self.interval_s() || 4 * overlap > later.beats.len() {
            return None;
        }
        let (before, after) = (Traits::of(self.latest(AT_JOIN)), Traits::of(start));
        // A buzz follows at once, and is weaker and of another timbre.
        let is_jump = after.interval_s < before.interval_s / 4.0 && (pause_s as f32) < 2.5 * before.interval_s;
        let (drop_db, spread_db, spread) = if is_jump { (6.0, 12.0, 0.5) } else { (0.0, 7.0, 0.15) };
        let delays_s = before.delay_s.zip(after.delay_s);
        let cost = ((before.energy_db - drop_db - after.energy_db) / spread_db).powi(2)
            + ((before.centre_hz / after.centre_hz).ln() / spread).powi(2)
            + delays_s.map_or(0.0, |(before, after)| ((before - after) / (0.1 * max_delay_s)).powi(2));
        (cost < 4.0 && was_echo == is_echo).then_some(cost + pause_s.abs() as f32)
    }

    /// Lets its new clicks vote on what it is.
    pub fn judge(&mut self, is_echo: bool, company: Option<(Class, Traits)>) {
        if !self.has_news() {
            return;
        }
        let recent = self.latest(self.news().len().clamp(AT_JOIN, RECENT));
        let traits = Traits::of(recent);
        let machine = interference::machine(self.latest(MEMORY), &traits, self.format);
        self.band_hz = traits.band_hz.map(|hz| round(hz, 0));
        self.interferences.add(machine.or(is_echo.then_some(Interference::Echo)), self.news().len() as f32);
        if let Some((class, weight)) = class::vote(&traits, company, self.format.rate_hz as f32 / 2.0) {
            self.classes.add(class, weight);
            self.deep_diver = self.deep_diver.or((weight == class::SURE).then_some((class, traits)));
        }
    }

    /// Adds a piece that holds its new clicks, and the buzzes that they complete.
    pub fn send(&mut self, id: u64, animals: u32, is_final: bool, ids: &mut Ids, events: &mut Vec<Event>) {
        let news = self.news();
        let interference = self.interferences.winner().flatten();
        let is_machine = interference.is_some_and(|kind| kind != Interference::Echo);
        let (click_delay_s, delay_error_s) = delay::smooth(&self.beats, self.sent);
        let piece = ClickTrain {
            id,
            click_time_s: news.iter().map(|beat| beat.time_s).collect(),
            click_channel: news.iter().map(|beat| beat.click.channel).collect(),
            click_level_dbfs: news.iter().map(|beat| round(beat.click.level_dbfs, 2)).collect(),
            click_delay_s,
            click_bearing_deg: vec![None; news.len()],
            delay_error_s,
            band_hz: self.band_hz,
            class: self.classes.winner().filter(|_| !is_machine).unwrap_or_default(),
            interference,
            animals,
            is_final,
            ..ClickTrain::default()
        };
        let buzzes = self.buzzes.follow(&self.beats[self.sent..], &piece, ids);
        events.push(Event::ClickTrain(piece));
        events.extend(buzzes);
        self.beats.drain(..self.beats.len().saturating_sub(MEMORY));
        self.sent = self.beats.len();
    }

    fn news(&self) -> &[Beat] {
        &self.beats[self.sent..]
    }

    fn latest(&self, count: usize) -> &[Beat] {
        &self.beats[self.beats.len().saturating_sub(count)..]
    }

    fn interval_s(&self) -> f64 {
        self.latest(3).iter().map(|beat| f64::from(beat.interval_s)).fold(0.0, f64::max)
    }
}
