//! Trains, buzzes and classes.

use std::collections::HashMap;

use itertools::Itertools;
use odonto::{
    eval::{Scene, Train, score::TrainScore},
    event::{Class, Event, GapCause},
    pipeline::Pipeline,
};

use super::{Heard, mono, pair, settings};

#[test]
fn one_default_follows_each_group_into_its_buzz() {
    for (class, rate_hz, approach_s) in [
        (Class::SpermWhale, 48_000, 8.0),
        (Class::BeakedWhale, 192_000, 3.5),
        (Class::Delphinid, 192_000, 1.2),
        (Class::NarrowbandHf, 384_000, 1.0),
    ] {
        let animal = Train::new(class, 0.2, approach_s).snr_db(35.0).buzz(1.5).missed(0.05);
        let scene = mono(rate_hz, approach_s + 2.0).with(animal).with(Train::shrimp(0.0, 20.0, 10.0));
        let heard = Heard::of(&scene);
        heard.assert_links(&scene, 0.85);
        let train = heard.only_animal();
        assert_eq!(train.class, class);

        let ([buzz], truth) =
            (&heard.found.buzzes.iter().filter(|it| it.interference.is_none()).collect_vec()[..], scene.truth())
        else {
            panic!("{class:?} gave {:?}", heard.found.buzzes)
        };
        assert_eq!((buzz.train, buzz.class), (train.id, class));
        assert!(
            (buzz.start_s - truth.buzzes[0].start_s).abs() < 0.15 && (buzz.end_s - truth.buzzes[0].end_s).abs() < 0.1
        );
        assert!((buzz.median_interval_ms / truth.buzzes[0].median_interval_ms - 1.0).abs() < 0.1);
    }
}

#[test]
fn four_groups_at_once_are_told_apart_and_counted() {
    let classes = [Class::SpermWhale, Class::BeakedWhale, Class::Delphinid, Class::NarrowbandHf];
    let scene =
        mono(384_000, 7.0).with_all(classes.map(|class| Train::new(class, 0.2 + 0.013 * class as u8 as f64, 6.6)));
    let heard = Heard::of(&scene);
    heard.assert_links(&scene, 0.95);
    assert_eq!(heard.animals().iter().map(|train| train.class).sorted().collect_vec(), classes);
    assert_eq!(heard.animals().iter().map(|train| train.animals).max(), Some(4));
}

#[test]
fn a_large_sperm_whale_is_followed_at_two_second_intervals() {
    let scene = mono(48_000, 20.0).with(Train::new(Class::SpermWhale, 0.5, 19.0).interval(2.0));
    let heard = Heard::of(&scene);
    heard.assert_links(&scene, 1.0);
    assert_eq!(heard.only_animal().class, Class::SpermWhale);
}

#[test]
fn two_like_animals_are_kept_apart_by_their_bearings() {
    let porpoise =
        |start_s, bearing_deg| Train::new(Class::NarrowbandHf, start_s, 2.5).jitter(0.1).bearing(bearing_deg);
    let scene = pair(384_000, 3.0).with(porpoise(0.1, 60.0)).with(porpoise(0.13, 75.0));
    let heard = Heard::of(&scene);
    heard.assert_links(&scene, 0.93);
    assert_eq!(heard.animals().len(), 2);
    assert!(heard.score(&scene).bearing_within_1_deg.get() > Some(0.95));
}

#[test]
fn codas_are_trains() {
    for intervals_s in
        [&[0.2; 4][..], &[0.12; 4], &[0.35, 0.33, 0.15, 0.14], &[0.1, 0.12, 0.15, 0.19, 0.25, 0.32], &[0.25; 3]]
    {
        let scene = mono(48_000, 6.0).with(Train::coda(3.0, intervals_s).snr_db(35.0));
        let heard = Heard::of(&scene);
        let train = heard.only_animal();
        assert_eq!((train.click_time_s.len(), train.class), (intervals_s.len() + 1, Class::SpermWhale));
    }
}

#[test]
fn a_short_burst_pulse_is_a_train() {
    let scene = mono(192_000, 1.0).with(Train::burst_pulse(0.5, 0.02, 0.0015));
    let heard = Heard::of(&scene);
    heard.assert_links(&scene, 1.0);
    assert_eq!(heard.only_animal().class, Class::Delphinid);
}

#[test]
fn a_click_that_the_rate_cuts_off_is_of_unknown_class() {
    let scene = mono(64_000, 5.0).with(Train::new(Class::BeakedWhale, 0.2, 4.5));
    assert_eq!(Heard::of(&scene).only_animal().class, Class::Unknown);
}

#[test]
fn a_train_comes_promptly_in_pieces_that_only_add_clicks() {
    let scene = mono(96_000, 9.0).with(Train::new(Class::Delphinid, 0.5, 4.0));
    let mut pipeline = Pipeline::new(&settings(&[], &[]), scene.format()).unwrap();
    let mut pieces = Vec::new();
    for (index, block) in scene.render().chunks(960).enumerate() {
        for finding in pipeline.push(block) {
            if let Event::ClickTrain(piece) = finding.event {
                pieces.push((0.01 * (index + 1) as f64, piece));
            }
        }
    }
    let true_s = &scene.truth().trains[0].click_time_s;
    assert!(pieces[0].0 < true_s[4] + 1.0, "first heard of at {} s", pieces[0].0);
    assert!(pieces.len() >= 4 && pieces.iter().map(|(_, piece)| piece.id).all_equal());
    assert_eq!(pieces.iter().positions(|(_, piece)| piece.is_final).collect_vec(), [pieces.len() - 1]);
    let times_s = pieces.iter().flat_map(|(_, piece)| &piece.click_time_s).collect_vec();
    assert!(times_s.len() == true_s.len() && times_s.is_sorted_by(|a, b| a < b));
}

#[test]
fn no_train_crosses_a_gap() {
    let scene = mono(96_000, 3.0).with(Train::new(Class::Delphinid, 0.05, 3.0));
    let (samples, mut pipeline) = (scene.render(), Pipeline::new(&settings(&[], &[]), scene.format()).unwrap());
    let mut findings = pipeline.push(&samples[..144_000]);
    findings.extend(pipeline.gap(960, GapCause::Overrun));
    findings.extend(pipeline.push(&samples[144_960..]));
    let heard = Heard::from_events(findings.into_iter().chain(pipeline.finish()).map(|it| it.event).collect());
    let sides = heard.animals().into_iter().map(|it| it.click_time_s.iter().map(|&at_s| at_s > 1.5).all_equal_value());
    assert_eq!(sides.map(Result::ok).collect_vec(), [Some(false), Some(true)]);
}

/// Gerard et al., section IV.C.
#[test]
fn allowing_misses_mends_buzzes_and_ends_multiples_of_the_interval() {
    let buzz =
        |number| Train::new(Class::BeakedWhale, 0.1 + 2.0 * f64::from(number), 0.0).buzz(1.5).snr_db(35.0).missed(0.2);
    let scene = mono(96_000, 16.0).with_all((0..8).map(buzz));
    let outcomes = [0, 2, 6].map(|misses| {
        let heard = Heard::with(&settings(&["gerard"], &[&format!("click.max_missed={misses}")]), &scene);
        let TrainScore { buzz_fragments, buzzes_found, .. } = heard.score(&scene);
        (buzz_fragments.get().unwrap(), tracks_at_a_multiple(&heard, &scene), buzzes_found.get().unwrap())
    });
    println!("fragments, tracks at a multiple and buzzes found, with 0, 2 and 6 misses: {outcomes:.2?}");
    let [none, two, six] = outcomes;
    assert!(none.0 > 1.5 * two.0 && two.0 > six.0 && six.0 < 1.2);
    assert!(none.1 > 0 && two.1 < none.1 && six.1 == 0);
    assert_eq!([two.2, six.2], [1.0; 2]);
}

/// Trains in which most links skip a click that was there.
fn tracks_at_a_multiple(heard: &Heard, scene: &Scene) -> usize {
    let true_s = scene.truth().trains.into_iter().flat_map(|train| train.click_time_s).collect_vec();
    let rank = |time_s: &f64| true_s.partition_point(|true_s| *true_s < time_s - 0.001);
    let skips = |times_s: &[f64]| -> HashMap<bool, usize> {
        times_s.iter().map(rank).tuple_windows().counts_by(|(a, b)| b - a > 1)
    };
    heard
        .found
        .trains
        .iter()
        .map(|train| skips(&train.click_time_s))
        .filter(|it| it.get(&true) > it.get(&false))
        .count()
}

#[test]
fn the_published_setting_needs_nine_clicks_among_a_hundred() {
    let trains = |clicks: u32, snaps_per_s: f64| {
        let whale = Train::new(Class::BeakedWhale, 0.2, 0.35 * (f64::from(clicks) - 0.5)).snr_db(45.0);
        let scene =
            mono(96_000, 6.0).with(whale).with(Train::shrimp(0.0, 6.0, snaps_per_s).centre_hz(5e3).snr_db(25.0));
        let heard = Heard::with(&settings(&["gerard"], &[]), &scene);
        heard.animals().iter().filter(|train| train.class == Class::BeakedWhale).count()
    };
    assert_eq!([trains(15, 1.0), trains(8, 1.0), trains(15, 80.0)], [1, 0, 0]);
}
