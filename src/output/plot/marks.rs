//! Detections, thinned to what a figure can show.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{BLUE, COLUMNS, Colour, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION};
use crate::event::{Class, ClickTrain, Event, Whistle};

const TRAIN_COLOURS: [Colour; 6] = [BLUE, GREEN, PURPLE, ORANGE, SKY, INK];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stroke {
    Truth,
    Interference,
    Harmonic,
    Whistle,
}

impl Stroke {
    /// Its name, colour and width.
    pub fn look(self) -> (&'static str, Colour, f64) {
        match self {
            Self::Truth => ("truth", SKY, 8.0),
            Self::Interference => ("tonal interference", BLUE, 2.5),
            Self::Harmonic => ("harmonic", ORANGE, 2.5),
            Self::Whistle => ("whistle", VERMILION, 2.5),
        }
    }
}

/// Points of one panel. Of those that would hide each other, only one is kept.
#[derive(Default)]
pub(super) struct Scatter(BTreeMap<(bool, i64, i64), ([f64; 2], Colour)>);

impl Scatter {
    /// Interference comes first, so that animals are drawn over it.
    pub fn points(&self) -> impl Iterator<Item = ([f64; 2], Colour)> {
        self.0.values().copied()
    }

    pub fn range(&self) -> Option<[f64; 2]> {
        self.points().map(|([_, value], _)| value).minmax().into_option().map(Into::into)
    }

    fn add(&mut self, column: i64, point: [f64; 2], resolution: f64, colour: Colour) {
        if (0..COLUMNS as i64).contains(&column) && point[1].abs() < 1e3 {
            self.0.insert((colour != GREY, column, (point[1] / resolution) as i64), (point, colour));
        }
    }
}

pub(super) struct TrainTag {
    pub column: i64,
    pub colour: Colour,
    pub class: Class,
}

/// What is drawn of the detections within a span of time.
#[derive(Default)]
pub struct Marks {
    span_s: [f64; 2],
    /// Points of time and kHz.
    pub(super) contours: Vec<(Stroke, Vec<[f64; 2]>)>,
    pub(super) levels_dbfs: Scatter,
    /// The base-10 logarithm of each click's time since the last, in ms.
    pub(super) intervals: Scatter,
    pub(super) bearings_deg: Scatter,
    pub(super) whistle_bearings_deg: Scatter,
    pub(super) buzz_columns: BTreeSet<i64>,
    /// The animals' trains.
    pub(super) tags: Vec<TrainTag>,
    /// The band should reach this high.
    pub(super) highest_hz: f64,
}

impl Marks {
    pub fn new(span_s: [f64; 2]) -> Self {
        Self { span_s, ..Self::default() }
    }

    /// Takes a whistle, a whole train or a buzz.
    pub fn add(&mut self, event: &Event) {
        match event {
            _ if !self.shows(event) => {}
            Event::Whistle(whistle) => self.add_whistle(whistle),
            Event::ClickTrain(train) => self.add_train(train),
            Event::Buzz(buzz) if buzz.interference.is_none() => {
                self.buzz_columns.extend(self.column(buzz.start_s)..=self.column(buzz.end_s));
            }
            _ => {}
        }
    }

    /// Takes a true whistle, which is drawn under the detections.
    pub fn add_truth(&mut self, event: &Event) {
        if let Event::Whistle(whistle) = event
            && self.shows(event)
        {
            self.add_contour(Stroke::Truth, whistle);
        }
    }

    fn shows(&self, event: &Event) -> bool {
        event.span_s().is_some_and(|[start_s, end_s]| start_s < self.span_s[1] && self.span_s[0] <= end_s)
    }

    fn column(&self, time_s: f64) -> i64 {
        let share = (time_s - self.span_s[0]) / (self.span_s[1] - self.span_s[0]);
        ((share * COLUMNS as f64).floor() as i64).clamp(-1, COLUMNS as i64)
    }

    fn add_whistle(&mut self, whistle: &Whistle) {
        let stroke = match (whistle.interference, whistle.harmonic_of) {
            (Some(_), _) => Stroke::Interference,
            (None, Some(_)) => Stroke::Harmonic,
            (None, None) => Stroke::Whistle,
        };
        self.add_contour(stroke, whistle);
        if let Some(bearing_deg) = whistle.bearing_deg.filter(|_| stroke == Stroke::Whistle) {
            let time_s = whistle.time_s[whistle.time_s.len() / 2];
            self.whistle_bearings_deg.add(self.column(time_s), [time_s, bearing_deg], 0.5, VERMILION);
        }
    }

    /// Keeps the lowest and highest point in each column.
    fn add_contour(&mut self, stroke: Stroke, whistle: &Whistle) {
        let points = whistle.time_s.iter().zip(&whistle.freq_hz).map(|(&time_s, hz)| [time_s, hz / 1e3]).collect_vec();
        let mut kept = Vec::new();
        for column in points.chunk_by(|a, b| self.column(a[0]) == self.column(b[0])) {
            let extremes = column.iter().position_minmax_by(|a, b| a[1].total_cmp(&b[1])).into_option();
            kept.extend(extremes.into_iter().flat_map(|(a, b)| [a.min(b), a.max(b)]).dedup().map(|at| column[at]));
        }
        kept.shrink_to_fit();
        self.highest_hz = whistle.freq_hz.iter().copied().fold(self.highest_hz, f64::max);
        self.contours.push((stroke, kept));
    }

    fn add_train(&mut self, train: &ClickTrain) {
        let is_animal = train.interference.is_none();
        let colour = if is_animal { TRAIN_COLOURS[self.tags.len() % TRAIN_COLOURS.len()] } else { GREY };
        for (click, &time_s) in train.click_time_s.iter().enumerate() {
            let column = self.column(time_s);
            let interval = click.checked_sub(1).map(|last| (1e3 * (time_s - train.click_time_s[last])).log10());
            let values = [
                (&mut self.levels_dbfs, train.click_level_dbfs.get(click).copied(), 0.25),
                (&mut self.intervals, interval, 0.015),
                (&mut self.bearings_deg, train.click_bearing_deg.get(click).copied().flatten(), 0.75),
            ];
            for (scatter, value, resolution) in values {
                value.into_iter().for_each(|value| scatter.add(column, [time_s, value], resolution, colour));
            }
        }
        if is_animal {
            self.highest_hz = self.highest_hz.max(train.band_hz[0].midpoint(train.band_hz[1]));
            self.tags.push(TrainTag { column: self.column(train.click_time_s[0]), colour, class: train.class });
        }
    }
}
