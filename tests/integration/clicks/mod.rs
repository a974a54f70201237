//! Clicks, trains and buzzes, on simulated scenes.

mod detection;
mod interference;
mod overload;
mod tracking;

use odonto::{
    audio::Format,
    eval::{Detections, Scene, score::TrainScore},
    event::{Click, ClickTrain, Event, Record},
    output::records::settle,
    pipeline::Settings,
};

use crate::support::{self, detect};

fn mono(rate_hz: u32, duration_s: f64) -> Scene {
    Scene::new(Format { rate_hz, channels: 1 }, duration_s)
}

fn pair(rate_hz: u32, duration_s: f64) -> Scene {
    Scene::new(Format { rate_hz, channels: 2 }, duration_s)
}

/// Clicks alone, with single ones reported too.
fn settings(presets: &[&str], assignments: &[&str]) -> Settings {
    let assignments = [&["whistle.enabled=false"], assignments].concat();
    Settings { single_clicks: true, ..support::settings(presets, &assignments) }
}

/// What was found, with each train in one piece.
struct Heard {
    clicks: Vec<Click>,
    found: Detections,
}

impl Heard {
    /// With the default settings, on hydrophones 0.5 m apart if there are several.
    fn of(scene: &Scene) -> Self {
        let array: &[&str] = if scene.format().channels > 1 { &["array.spacing_m=0.5"] } else { &[] };
        Self::with(&settings(&[], array), scene)
    }

    fn with(settings: &Settings, scene: &Scene) -> Self {
        Self::from_events(detect(settings, scene.format(), &scene.render()))
    }

    fn from_events(events: Vec<Event>) -> Self {
        let clicks =
            events.iter().filter_map(|it| if let Event::Click(click) = it { Some(click.clone()) } else { None });
        let clicks = clicks.collect();
        let records = events.into_iter().map(|event| Ok(Record::new("test".into(), event)));
        Self { clicks, found: settle(records).map(|record| record.unwrap().event).collect() }
    }

    fn animals(&self) -> Vec<&ClickTrain> {
        self.found.trains.iter().filter(|train| train.interference.is_none()).collect()
    }

    #[track_caller]
    fn only_animal(&self) -> &ClickTrain {
        let [train] = self.animals()[..] else { panic!("not one animal: {}", self.summary()) };
        train
    }

    fn score(&self, scene: &Scene) -> TrainScore {
        TrainScore::new(&scene.truth(), &self.found)
    }

    /// The lower of precision and recall, for links between regular clicks and in buzzes. 1 where there are none.
    fn link_scores(&self, scene: &Scene) -> [f64; 2] {
        let score = self.score(scene);
        [score.regular_links, score.buzz_links]
            .map(|links| links.precision.get().unwrap_or(1.0).min(links.recall.get().unwrap_or(1.0)))
    }

    #[track_caller]
    fn assert_links(&self, scene: &Scene, least: f64) {
        let scores = self.link_scores(scene);
        assert!(scores.iter().all(|&score| score >= least), "links score {scores:.2?}: {}", self.summary());
    }

    fn summary(&self) -> String {
        let line = |train: &ClickTrain| {
            let ClickTrain { click_time_s: times_s, class, interference, .. } = train;
            format!(
                "\n{} clicks, {:?} to {:?} s, {class:?}, {interference:?}",
                times_s.len(),
                times_s.first(),
                times_s.last()
            )
        };
        self.found.trains.iter().map(line).collect()
    }
}
