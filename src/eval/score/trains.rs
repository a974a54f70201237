//! Are an animal's successive clicks linked, and does each buzz come out whole?

use std::{collections::HashMap, ops::AddAssign, ops::Range};

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Mean, covered, overlaps};
use crate::{
    eval::Detections,
    event::{Buzz, Class, ClickTrain},
};

/// A click matches a true one within this time, and within [`TOLERANCE_SHARE`] of the interval there.
const TOLERANCE_S: f64 = 0.005;
const TOLERANCE_SHARE: f64 = 0.4;
/// Clicks this close sound as one, and go to the animal that the train mostly follows.
const COINCIDENT_S: f64 = 0.0002;
const FOUND_SHARE: f64 = 0.5;
const WHOLE_SHARE: f64 = 0.8;
/// A train that holds fewer of a buzz's clicks only brushes it, and is no fragment.
const FRAGMENT_CLICKS: usize = 5;
const BEARING_TOLERANCE_DEG: f64 = 1.0;

/// A link joins two successive clicks of a train.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Links {
    /// Over the detected links: it joins successive clicks of one animal, and is the first to.
    pub precision: Mean,
    /// Over the true links: one detected train holds both clicks.
    pub recall: Mean,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TrainScore {
    pub regular_links: Links,
    pub buzz_links: Links,
    /// Over the detected trains: half of its clicks are true.
    pub true_trains: Mean,
    /// Over the true ones of those, where the truth has a class.
    pub right_class: Mean,
    /// Over the matched clicks whose true bearing is known.
    pub bearing_within_1_deg: Mean,
    /// Over the true buzzes: half of its clicks are in trains.
    pub buzzes_found: Mean,
    /// Over the true buzzes: 80% of its clicks are in one train.
    pub buzzes_whole: Mean,
    /// Over the true buzzes: `buzz` events cover half of it.
    pub buzzes_announced: Mean,
    /// Over the buzzes that were found: the trains that hold it.
    pub buzz_fragments: Mean,
    /// Over the `buzz` events: it overlaps a true buzz.
    pub true_buzz_events: Mean,
}

impl TrainScore {
    /// What is marked as interference is left out on both sides.
    pub fn new(truth: &Detections, found: &Detections) -> Self {
        let mut board = Board::new(truth);
        let mut score = Self::default();
        for (number, train) in animal_trains(found).enumerate() {
            let matches = board.matches(train);
            score.add_train(train, &matches, &mut board);
            for &click in matches.iter().flatten() {
                board.clicks[click].holders.push(number);
            }
        }
        for (last, next) in board.clicks.iter().tuple_windows().filter(|(last, next)| last.animal == next.animal) {
            score.links(next.in_buzz).recall.add(last.holders.iter().any(|train| next.holders.contains(train)));
        }
        board.buzzes.iter().for_each(|clicks| score.add_buzz(&board.clicks[clicks.clone()]));
        score.add_buzz_events(truth, found);
        score
    }

    fn links(&mut self, in_buzz: bool) -> &mut Links {
        if in_buzz { &mut self.buzz_links } else { &mut self.regular_links }
    }

    fn add_train(&mut self, train: &ClickTrain, matches: &[Option<usize>], board: &mut Board) {
        for (&last, &next) in matches.iter().tuple_windows() {
            let is_right = last.zip(next).is_some_and(|(last, next)| board.claim_link(last, next));
            self.links(next.or(last).is_some_and(|click| board.clicks[click].in_buzz)).precision.add(is_right);
        }
        for (index, click) in matches.iter().enumerate() {
            if let Some(true_deg) = click.and_then(|click| board.clicks[click].bearing_deg) {
                let is_close = |degrees: f64| (degrees - true_deg).abs() <= BEARING_TOLERANCE_DEG;
                self.bearing_within_1_deg.add(bearing_deg(train, index).is_some_and(is_close));
            }
        }
        let is_true = matches.iter().flatten().count() as f64 >= FOUND_SHARE * matches.len() as f64;
        self.true_trains.add(is_true);
        let class = board.main_animal(matches.iter().flatten().copied()).map(|animal| board.animals[animal].0);
        if is_true && class != Some(Class::Unknown) {
            self.right_class.add(class == Some(train.class));
        }
    }

    fn add_buzz(&mut self, clicks: &[TrueClick]) {
        let held = clicks.iter().flat_map(|click| click.holders.iter().dedup()).counts();
        let share = |count: usize| count as f64 / clicks.len() as f64;
        let is_found = share(clicks.iter().filter(|click| !click.holders.is_empty()).count()) >= FOUND_SHARE;
        self.buzzes_found.add(is_found);
        self.buzzes_whole.add(held.values().any(|&count| share(count) >= WHOLE_SHARE));
        if is_found {
            self.buzz_fragments.add(held.values().filter(|&&count| count >= FRAGMENT_CLICKS).count().max(1) as f64);
        }
    }

    fn add_buzz_events(&mut self, truth: &Detections, found: &Detections) {
        let [true_spans, spans] =
            [truth, found].map(|side| animal_buzzes(side).map(|buzz| [buzz.start_s, buzz.end_s]).collect_vec());
        let (mut parts, mut is_true) = (vec![Vec::new(); true_spans.len()], vec![false; spans.len()]);
        for (buzz, event) in overlaps(&true_spans, &spans) {
            parts[buzz].push(spans[event]);
            is_true[event] = true;
        }
        is_true.into_iter().for_each(|is_true| self.true_buzz_events.add(is_true));
        for (span, parts) in true_spans.into_iter().zip(parts) {
            self.buzzes_announced.add(covered(span, parts) >= FOUND_SHARE);
        }
    }
}

impl AddAssign for Links {
    fn add_assign(&mut self, other: Self) {
        self.precision += other.precision;
        self.recall += other.recall;
    }
}

impl AddAssign for TrainScore {
    fn add_assign(&mut self, other: Self) {
        self.regular_links += other.regular_links;
        self.buzz_links += other.buzz_links;
        self.true_trains += other.true_trains;
        self.right_class += other.right_class;
        self.bearing_within_1_deg += other.bearing_within_1_deg;
        self.buzzes_found += other.buzzes_found;
        self.buzzes_whole += other.buzzes_whole;
        self.buzzes_announced += other.buzzes_announced;
        self.buzz_fragments += other.buzz_fragments;
        self.true_buzz_events += other.true_buzz_events;
    }
}

fn animal_trains(all: &Detections) -> impl Iterator<Item = &ClickTrain> {
    all.trains.iter().filter(|train| train.interference.is_none() && !train.click_time_s.is_empty())
}

fn animal_buzzes(all: &Detections) -> impl Iterator<Item = &Buzz> {
    all.buzzes.iter().filter(|buzz| buzz.interference.is_none())
}

fn bearing_deg(train: &ClickTrain, click: usize) -> Option<f64> {
    *train.click_bearing_deg.get(click)?
}

struct TrueClick {
    time_s: f64,
    tolerance_s: f64,
    bearing_deg: Option<f64>,
    animal: usize,
    in_buzz: bool,
    /// The detected trains that have it.
    holders: SmallVec<[usize; 2]>,
    /// Whether a detected link has led to it.
    is_linked: bool,
}

/// The true clicks, and what the detections have made of them so far.
#[derive(Default)]
struct Board {
    /// One animal's after another's.
    clicks: Vec<TrueClick>,
    /// Indices of `clicks` in time order.
    by_time: Vec<usize>,
    animals: Vec<(Class, Range<usize>)>,
    buzzes: Vec<Range<usize>>,
}

impl Board {
    fn new(truth: &Detections) -> Self {
        let mut board = Self::default();
        let buzzes: HashMap<_, _> = animal_buzzes(truth).into_group_map_by(|buzz| buzz.train);
        for train in animal_trains(truth) {
            board.add_animal(train, buzzes.get(&train.id).map_or(&[], Vec::as_slice));
        }
        let time_s = |click: &usize| board.clicks[*click].time_s;
        board.by_time = (0..board.clicks.len()).sorted_by(|a, b| time_s(a).total_cmp(&time_s(b))).collect();
        board
    }

    fn add_animal(&mut self, train: &ClickTrain, buzzes: &[&Buzz]) {
        let (first, times_s) = (self.clicks.len(), &train.click_time_s);
        self.clicks.extend(times_s.iter().enumerate().map(|(index, &time_s)| {
            let around = &times_s[index.saturating_sub(1)..times_s.len().min(index + 2)];
            let intervals_s = around.windows(2).map(|pair| pair[1] - pair[0]);
            TrueClick {
                time_s,
                tolerance_s: intervals_s.map(|interval_s| TOLERANCE_SHARE * interval_s).fold(TOLERANCE_S, f64::min),
                bearing_deg: bearing_deg(train, index),
                animal: self.animals.len(),
                in_buzz: false,
                holders: SmallVec::new(),
                is_linked: false,
            }
        }));
        self.animals.push((train.class, first..self.clicks.len()));
        for buzz in buzzes {
            let from = first + times_s.partition_point(|&time_s| time_s < buzz.start_s);
            let to = first + times_s.partition_point(|&time_s| time_s <= buzz.end_s);
            if from < to {
                self.clicks[from..to].iter_mut().for_each(|click| click.in_buzz = true);
                self.buzzes.push(from..to);
            }
        }
    }

    /// The true click that each of a train's clicks is, if any.
    fn matches(&self, train: &ClickTrain) -> Vec<Option<usize>> {
        let nearest = train.click_time_s.iter().map(|&time_s| self.nearest(time_s)).collect_vec();
        let Some(animal) = self.main_animal(nearest.iter().flatten().copied()) else { return nearest };
        let own = self.animals[animal].1.clone();
        let coincident = |time_s: f64| {
            let clicks = &self.clicks[own.clone()];
            let index = clicks.partition_point(|click| click.time_s < time_s - COINCIDENT_S);
            (clicks.get(index)?.time_s <= time_s + COINCIDENT_S).then_some(own.start + index)
        };
        train.click_time_s.iter().zip(nearest).map(|(&time_s, nearest)| coincident(time_s).or(nearest)).collect()
    }

    fn nearest(&self, time_s: f64) -> Option<usize> {
        let next = self.by_time.partition_point(|&click| self.clicks[click].time_s < time_s);
        let around = &self.by_time[next.saturating_sub(1)..self.by_time.len().min(next + 1)];
        let offset_s = |click: &usize| (self.clicks[*click].time_s - time_s).abs();
        let nearest = around.iter().copied().min_by(|a, b| offset_s(a).total_cmp(&offset_s(b)));
        nearest.filter(|click| offset_s(click) <= self.clicks[*click].tolerance_s)
    }

    fn main_animal(&self, clicks: impl Iterator<Item = usize>) -> Option<usize> {
        let votes = clicks.map(|click| self.clicks[click].animal).counts();
        votes.into_iter().max_by_key(|&(animal, count)| (count, animal)).map(|(animal, _)| animal)
    }

    /// Whether this is a true link that no train has had before.
    fn claim_link(&mut self, last: usize, next: usize) -> bool {
        next == last + 1
            && self.clicks[last].animal == self.clicks[next].animal
            && !std::mem::replace(&mut self.clicks[next].is_linked, true)
    }
}
