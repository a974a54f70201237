//! Caps and shedding: the weakest evidence goes, it is counted, and a loud animal is still found.

use odonto::{
    audio::{Blocker, Format},
    click::{Clicks, Detector, Settings, Tracker},
    eval::{Named, Scene, Train},
    event::{Class, Event, Ids},
    load::{Load, Shed, Shedding},
};

use super::{Heard, mono};
use crate::support::{error_of, odonto};

const FORMAT: Format = Format { rate_hz: 192_000, channels: 1 };

fn run(settings: &Settings, scene: &Scene, level: Shedding) -> (Heard, Shed) {
    let format = scene.format();
    let mut detector = Detector::new(settings, format, 0.0).unwrap();
    let mut tracker = Tracker::new(settings, format, Ids::new(0, 1)).unwrap();
    let (mut load, mut clicks, mut events) = (Load { level, ..Load::default() }, Clicks::default(), Vec::new());
    Blocker::new(format).push(&scene.render(), |block| {
        detector.process(&block, &mut load, &mut clicks);
        events.extend(clicks.found.iter().map(|click| Event::Click(click.event(format))));
        tracker.process(&clicks, &mut load, &mut events);
    });
    tracker.flush(&mut events);
    (Heard::from_events(events), load.shed)
}

/// The share of the loudest train's clicks that one animal train holds.
fn share_of_loud_animal(heard: &Heard, scene: &Scene) -> f64 {
    let trains = scene.truth().trains;
    let loud = trains.iter().max_by(|a, b| a.click_level_dbfs[0].total_cmp(&b.click_level_dbfs[0])).unwrap();
    let held = |times_s: &[f64]| {
        loud.click_time_s.iter().filter(|true_s| times_s.iter().any(|time_s| (time_s - *true_s).abs() < 0.001)).count()
    };
    let most = heard.animals().iter().map(|train| held(&train.click_time_s)).max().unwrap_or(0);
    most as f64 / loud.click_time_s.len() as f64
}

#[test]
fn a_loud_animal_is_found_in_the_worst_scenes_at_every_step_of_shedding() {
    for named in [Named::SnapStorm, Named::BuzzStorm, Named::WhistleStorm, Named::Clipping, Named::InvalidSamples] {
        let scene = named.scene(FORMAT, 4.0);
        for level in [Shedding::None, Shedding::ShallowScan, Shedding::HigherClickThreshold] {
            let (heard, _) = run(&Settings::default(), &scene, level);
            let share = share_of_loud_animal(&heard, &scene);
            assert!(share >= 0.85, "{named:?} at {level:?}: {share}");
        }
    }
}

#[test]
fn what_the_caps_cut_is_counted_and_a_natural_scene_loses_nothing() {
    let shed = |scene: &Scene, level| run(&Settings::default(), scene, level).1;
    let storm = Named::BuzzStorm.scene(FORMAT, 2.0);
    assert!(shed(&storm, Shedding::None).clicks > 0);
    assert!(shed(&storm, Shedding::ShallowScan).hypotheses > 0);
    assert_eq!(shed(&Named::Busy.scene(FORMAT, 8.0), Shedding::None), Shed::default());
}

#[test]
fn the_last_step_of_shedding_drops_faint_clicks() {
    let dolphin = |start_s, snr_db| Train::new(Class::Delphinid, start_s, 1.0).snr_db(snr_db);
    let scene = mono(192_000, 3.0).with(dolphin(0.1, 19.0)).with(dolphin(1.5, 35.0));
    let early_and_late = |level| {
        let (heard, _) = run(&Settings::default(), &scene, level);
        [false, true].map(|late| heard.clicks.iter().filter(|click| (click.time_s > 1.3) == late).count())
    };
    let ([faint, loud], shedding) = (early_and_late(Shedding::None), early_and_late(Shedding::HigherClickThreshold));
    assert!(faint >= 10 && loud >= 10);
    assert_eq!(shedding, [0, loud]);
}

#[test]
fn the_most_extreme_settings_run() {
    let eager = Settings {
        band_hz: [100.0, 500e3],
        threshold: 3.0,
        interval_ms: [0.5, 10e3],
        max_missed: 20,
        n_scan: 16,
        confirm_score: 0.0,
        min_clicks: 3,
        ..Settings::default()
    };
    let narrow = Settings { band_hz: [40e3, 41e3], max_missed: 0, n_scan: 0, confirm_m_of_n: [3, 3], ..eager.clone() };
    for settings in [eager, narrow] {
        settings.validate().unwrap();
        assert!(!run(&settings, &Named::BuzzStorm.scene(FORMAT, 1.0), Shedding::None).0.found.trains.is_empty());
    }
}

#[test]
fn an_impossible_setting_is_named() {
    for assignment in
        ["click.band_hz=[9000,3000]", "click.threshold=nan", "click.confirm_m_of_n=[9,5]", "click.n_scan=99"]
    {
        let message = error_of(odonto().args(["check", "--set", assignment]));
        assert!(message.contains(assignment.split('=').next().unwrap()), "{message}");
    }
}
