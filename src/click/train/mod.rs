//! A train: one source's resolved clicks, and what they say about the source.

mod ballot;
mod buzz;
mod class;
mod delay;
mod echo;
mod machine;
mod traits;

use ballot::Ballot;
use buzz::BuzzFinder;
pub use class::Diver;
use traits::Traits;

use super::Click;
use crate::event::{Class, ClickTrain, Event, Ids, Interference, round};

/// Sent clicks that are remembered: a second of the fastest buzz, for its echo to be matched against.
const MEMORY: usize = 1024;
/// A train is judged on no fewer of its clicks than this, if it has them, and on no more than that.
const FEW: usize = 8;
const MANY: usize = 48;

/// A track may continue a train after a pause of this long, and this many intervals.
const PAUSE_S: f64 = 1.0;
const PAUSE_INTERVALS: f64 = 5.0;
/// A train is silent once its next click is this many intervals away, and this long.
const SILENCE_INTERVALS: f64 = 1.3;
const SILENCE_S: f64 = 0.2;

/// The jump into a buzz shortens the interval by at least this factor.
const JUMP: f32 = 4.0;

/// How a source may change across a join: the usual drop in energy, and the spreads of energy and of log frequency.
struct Change {
    drop_db: f32,
    spread_db: f32,
    spread: f32,
}

const AFTER_PAUSE: Change = Change { drop_db: 0.0, spread_db: 7.0, spread: 0.15 };
/// A buzz is weaker than the clicks before it, and may be of another timbre.
const INTO_BUZZ: Change = Change { drop_db: 6.0, spread_db: 12.0, spread: 0.5 };
/// The spread of the delay, as a share of the greatest.
const DELAY_SPREAD: f32 = 0.1;
/// The most that the squares of the changes, each over its spread, may add up to.
const MAX_JOINING_COST: f32 = 4.0;

/// What the input lets through.
#[derive(Clone, Copy, Debug)]
pub struct Hearing {
    pub sample_s: f32,
    pub top_hz: f32,
}

/// A resolved click.
#[derive(Clone, Copy, Debug)]
pub struct Beat {
    pub click: Click,
    pub time_s: f64,
    /// The interval before it, allowing for missed clicks.
    pub interval_s: f32,
}

pub struct Train {
    hearing: Hearing,
    /// Its latest clicks, of which the first `sent` have been.
    beats: Vec<Beat>,
    sent: usize,
    band_hz: [f64; 2],
    diver: Option<Diver>,
    classes: Ballot<Class>,
    interferences: Ballot<Option<Interference>>,
    buzzes: BuzzFinder,
}

impl Train {
    pub fn new(hearing: Hearing) -> Self {
        Self {
            hearing,
            beats: Vec::new(),
            sent: 0,
            band_hz: [0.0; 2],
            diver: None,
            classes: Ballot::new(),
            interferences: Ballot::new(),
            buzzes: BuzzFinder::default(),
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

    /// The new clicks that may be by another path than the old: those from the jump into a buzz, or else all of them,
    /// if they are enough to judge and too few to outvote the old.
    pub fn doubtful_news(&self) -> Option<Self> {
        let is_jump = |&at: &usize| JUMP * self.beats[at].interval_s < self.beats[at.saturating_sub(3)].interval_s;
        let jump = (self.sent..self.beats.len().saturating_sub(FEW)).find(is_jump);
        let is_minority = self.news().len() >= 2 * FEW && self.sent > self.news().len();
        let first = jump.or(is_minority.then_some(self.sent))?;
        Some(Self { beats: self.beats[first..].to_vec(), ..Self::new(self.hearing) })
    }

    /// Gives up the clicks that `doubtful_news` returned.
    pub fn cede(&mut self, later: &Self) {
        self.beats.truncate(self.beats.len() - later.beats.len());
    }

    /// Whether it has been judged to be an echo.
    pub fn is_echo(&self) -> bool {
        self.interferences.winner() == Some(Some(Interference::Echo))
    }

    /// The clicks that have not been sent.
    pub fn news(&self) -> &[Beat] {
        &self.beats[self.sent..]
    }

    pub fn last_s(&self) -> f64 {
        self.beats.last().map_or(f64::NEG_INFINITY, |beat| beat.time_s)
    }

    /// The deep diver that it has shown itself to be.
    pub fn diver(&self) -> Option<Diver> {
        self.diver.filter(|_| self.is_animal())
    }

    /// Whether a track that continues it could yet be confirmed, which may take as long again as the pause.
    pub fn may_go_on(&self, now_s: f64) -> bool {
        now_s < self.last_s() + 2.0 * self.max_pause_s()
    }

    /// Whether it has missed a click since its track last heard one.
    pub fn is_silent(&self, last_heard_s: f64, now_s: f64) -> bool {
        now_s - last_heard_s > (SILENCE_INTERVALS * self.interval_s()).max(SILENCE_S)
    }

    pub fn is_animal_clicking_at(&self, time_s: f64) -> bool {
        let has_begun = self.beats.first().is_some_and(|first| first.time_s <= time_s);
        self.is_animal() && has_begun && time_s <= self.last_s() + (2.0 * self.interval_s()).max(SILENCE_S)
    }

    /// Whether its new clicks are those of `source` by a longer path.
    pub fn echoes(&self, source: &Self) -> bool {
        echo::is_echo(self.latest(self.news().len().max(FEW)), &source.beats)
    }

    /// How unlike its end the start of `later` is, and how far off. `None` if they cannot be one source.
    pub fn cost_of_joining(&self, later: &Self, later_is_echo: bool, max_delay_s: f32) -> Option<f32> {
        let start = &later.beats[..later.beats.len().min(FEW)];
        let pause_s = start.first()?.time_s - self.last_s();
        let overlap = later.beats.partition_point(|beat| beat.time_s <= self.last_s());
        let fits = self.interferences.winner()? == later_is_echo.then_some(Interference::Echo);
        if !fits || pause_s > self.max_pause_s() || 4 * overlap > later.beats.len() {
            return None;
        }
        let (before, after) = (Traits::of(self.latest(FEW)), Traits::of(start));
        let is_jump = JUMP * after.interval_s < before.interval_s && (pause_s as f32) < 2.5 * before.interval_s;
        let change = if is_jump { INTO_BUZZ } else { AFTER_PAUSE };
        let turn = before.delay_s.zip(after.delay_s).map_or(0.0, |(before, after)| (before - after) / max_delay_s);
        let cost = ((before.energy_db - change.drop_db - after.energy_db) / change.spread_db).powi(2)
            + ((before.centre_hz / after.centre_hz).ln() / change.spread).powi(2)
            + (turn / DELAY_SPREAD).powi(2);
        (cost < MAX_JOINING_COST).then_some(cost + pause_s.abs() as f32)
    }

    /// Lets its new clicks vote on what it is.
    pub fn judge(&mut self, is_echo: bool, company: &[Diver]) {
        let traits = Traits::of(self.latest(self.news().len().clamp(FEW, MANY)));
        let machine = machine::recognise(&self.beats, &traits, self.hearing);
        self.band_hz = traits.band_hz.map(|hz| round(hz, 0));
        self.interferences.add(machine.or(is_echo.then_some(Interference::Echo)), self.news().len() as f32);
        self.diver = Diver::of(&traits, self.hearing.top_hz).or(self.diver);
        if let Some((class, weight)) = class::vote(&traits, company, self.hearing.top_hz) {
            self.classes.add(class, weight);
        }
    }

    /// Adds a piece that holds its new clicks, and the buzzes that they complete.
    pub fn send(&mut self, id: u64, animals: u32, is_final: bool, ids: &mut Ids, events: &mut Vec<Event>) {
        let news = &self.beats[self.sent..];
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
        let buzzes = self.buzzes.follow(news, &piece, ids);
        events.push(Event::ClickTrain(piece));
        events.extend(buzzes);
        self.beats.drain(..self.beats.len().saturating_sub(MEMORY));
        self.sent = self.beats.len();
    }

    fn is_animal(&self) -> bool {
        self.interferences.winner() == Some(None)
    }

    fn latest(&self, count: usize) -> &[Beat] {
        &self.beats[self.beats.len().saturating_sub(count)..]
    }

    /// The longest of its last few intervals.
    fn interval_s(&self) -> f64 {
        self.latest(3).iter().map(|beat| f64::from(beat.interval_s)).fold(0.0, f64::max)
    }

    fn max_pause_s(&self) -> f64 {
        PAUSE_S + PAUSE_INTERVALS * self.interval_s()
    }
}
