//! Measuring the detectors: simulated scenes whose truth is known, and the papers' metrics.

pub mod annotations;
pub mod frames;
pub mod scene;
pub mod score;

pub use scene::{Named, Renderer, Scene, Tonal, Train, Truth};

use crate::event::{Buzz, ClickTrain, Event, Whistle};

/// What a detector, an analyst or the simulator says is in one recording, with each train in one piece.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detections {
    pub whistles: Vec<Whistle>,
    pub trains: Vec<ClickTrain>,
    pub buzzes: Vec<Buzz>,
}

impl Detections {
    pub fn into_events(self) -> impl Iterator<Item = Event> {
        let whistles = self.whistles.into_iter().map(Event::Whistle);
        whistles.chain(self.trains.into_iter().map(Event::ClickTrain)).chain(self.buzzes.into_iter().map(Event::Buzz))
    }
}

impl FromIterator<Event> for Detections {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        let mut all = Self::default();
        for event in events {
            match event {
                Event::Whistle(whistle) => all.whistles.push(whistle),
                Event::ClickTrain(train) => all.trains.push(train),
                Event::Buzz(buzz) => all.buzzes.push(buzz),
                _ => {}
            }
        }
        all
    }
}
