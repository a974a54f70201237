//! The Page test: one click for each sound, and none for anything else.

use odonto::{
    audio::Format,
    click::MAX_LATENCY_S,
    eval::{Scene, Tonal, Train},
    event::{Class, Event, GapCause},
    pipeline::Pipeline,
};

use super::{Heard, mono, pair, settings};
use crate::support::detect;

#[track_caller]
fn assert_one_click_each(heard: &Heard, scene: &Scene, within_s: f64) {
    let true_s = &scene.truth().trains[0].click_time_s;
    assert_eq!(heard.clicks.len(), true_s.len(), "at {:?}", scene.format());
    for (click, true_s) in heard.clicks.iter().zip(true_s) {
        assert!((click.time_s - true_s).abs() <= within_s, "{} is not {true_s}", click.time_s);
    }
}

#[test]
fn silence_dc_and_noise_hold_nothing_at_the_start_or_across_gaps() {
    let format = Format { rate_hz: 96_000, channels: 1 };
    let noise = |dbfs, offset: f32| mono(96_000, 1.0).noise_dbfs(dbfs).render().iter().map(|x| x + offset).collect();
    let stretches: [Vec<f32>; 6] = [
        noise(-60.0, 0.0),
        noise(-20.0, 0.4),
        vec![0.0; 50_000],
        noise(-90.0, -0.4),
        vec![0.7; 50_000],
        noise(-40.0, 0.0),
    ];
    let mut pipeline = Pipeline::new(&settings(&[], &[]), format).unwrap();
    for stretch in stretches {
        let findings = pipeline.push(&stretch).into_iter().chain(pipeline.gap(777, GapCause::Overrun));
        let events: Vec<_> = findings.map(|it| it.event).filter(|event| !matches!(event, Event::Gap(_))).collect();
        assert_eq!(events, []);
    }
}

#[test]
fn steps_in_the_noise_and_whistles_are_no_clicks() {
    let whistle = Tonal::sweep(0.2, 1.0, 6e3, 20e3).snr_db(45.0);
    let scene = mono(96_000, 3.0).with(whistle).noise_step(1.51, 20.0).noise_step(2.21, -10.0);
    let heard = Heard::of(&scene);
    assert!(heard.clicks.len() <= 1 && heard.found.trains.is_empty(), "{:?}", heard.clicks);
}

#[test]
fn a_click_has_its_time_level_duration_and_frequency() {
    let train = Train::new(Class::NarrowbandHf, 0.05, 0.5).level_jitter_db(0.0).snr_db(45.0);
    let scene = mono(500_000, 0.6).with(train);
    let heard = Heard::of(&scene);
    assert_one_click_each(&heard, &scene, 10e-6);
    for click in &heard.clicks {
        assert!((click.level_dbfs + 15.0).abs() < 1.0 && (click.peak_hz - 132e3).abs() < 8e3, "{click:?}");
        assert!((35.0..75.0).contains(&click.duration_us), "{click:?}");
    }
}

#[test]
fn a_sperm_whales_pulses_are_one_click() {
    let scene = mono(48_000, 6.0).with(Train::new(Class::SpermWhale, 0.2, 5.5).snr_db(48.0));
    let heard = Heard::of(&scene);
    assert_one_click_each(&heard, &scene, 0.001);
}

#[test]
fn clicks_under_two_milliseconds_apart_stay_apart_and_do_not_deafen_the_detector() {
    for (class, rate_hz) in [(Class::NarrowbandHf, 384_000), (Class::Delphinid, 96_000)] {
        // The level falls by 25 dB in mid buzz. A raised noise estimate would lose what follows.
        let buzz = Train::new(class, 0.1, 0.0).buzz_with(0.7, [0.002, 0.0015], 0.0).buzz_with(0.1, [0.0015; 2], -25.0);
        let scene = mono(rate_hz, 1.0).with(buzz.snr_db(46.0));
        let (heard, truth) = (Heard::of(&scene), scene.truth());
        assert!(heard.clicks.len().abs_diff(truth.trains[0].click_time_s.len()) <= 1, "{class:?}");
    }
}

#[test]
fn every_rate_finds_clicks_in_time() {
    for rate_hz in [8_000, 11_025, 22_050, 44_100, 81_920, 250_000, 600_000, 1_000_000] {
        let centre_hz = 0.33 * f64::from(rate_hz).min(200e3);
        let scene = mono(rate_hz, 1.0).with(Train::new(Class::Unknown, 0.1, 0.6).centre_hz(centre_hz).snr_db(35.0));
        let mut pipeline = Pipeline::new(&settings(&[], &[]), scene.format()).unwrap();
        let mut events = Vec::new();
        for (index, block) in scene.render().chunks(scene.format().block_frames()).enumerate() {
            let start_s = scene.format().seconds((index * block.len()) as u64);
            for event in pipeline.push(block).into_iter().map(|finding| finding.event) {
                assert!(!matches!(&event, Event::Click(click) if click.time_s < start_s - MAX_LATENCY_S));
                events.push(event);
            }
        }
        events.extend(pipeline.finish().into_iter().map(|finding| finding.event));
        let heard = Heard::from_events(events);
        assert_one_click_each(&heard, &scene, 0.0005);
        heard.assert_links(&scene, 1.0);
    }
}

#[test]
fn the_scale_of_the_samples_does_not_matter() {
    let scene = mono(96_000, 1.5).with(Train::new(Class::Delphinid, 0.1, 1.2));
    for gain in [1e-4, 4e9] {
        let samples: Vec<_> = scene.render().iter().map(|sample| sample * gain).collect();
        let heard = Heard::from_events(detect(&settings(&[], &[]), scene.format(), &samples));
        assert_one_click_each(&heard, &scene, 100e-6);
        heard.assert_links(&scene, 1.0);
    }
}

#[test]
fn clicks_in_digital_silence_are_found() {
    let scene = mono(192_000, 1.5).noise_step(0.0, f64::NEG_INFINITY).with(Train::new(Class::Delphinid, 0.1, 1.2));
    let heard = Heard::of(&scene);
    assert_one_click_each(&heard, &scene, 100e-6);
    heard.assert_links(&scene, 1.0);
}

#[test]
fn loud_rumble_does_not_hide_faint_clicks() {
    let rumble = Tonal::tone(0.0, 2.0, 300.0).snr_db(75.0);
    let scene =
        mono(96_000, 2.0).with(rumble).with(Train::new(Class::Delphinid, 0.2, 1.6).centre_hz(25e3).snr_db(22.0));
    Heard::of(&scene).assert_links(&scene, 1.0);
}

#[test]
fn one_sound_on_a_long_array_is_one_click() {
    let train = Train::new(Class::Delphinid, 0.1, 1.0).bearing(160.0);
    let scene = Scene::new(Format { rate_hz: 96_000, channels: 4 }, 1.3).spacing(4.0).with(train);
    assert_one_click_each(&Heard::with(&settings(&[], &["array.spacing_m=4"]), &scene), &scene, 100e-6);
}

#[test]
fn a_channel_that_dies_and_comes_back_makes_no_click_and_breaks_no_train() {
    let scene = pair(96_000, 3.0).with(Train::new(Class::Delphinid, 0.1, 2.8).bearing(50.0));
    let mut samples: Vec<_> = scene.render().iter().map(|sample| sample + 0.2).collect();
    samples.iter_mut().step_by(2).take(190_123).skip(91_234).for_each(|sample| *sample = 0.0);
    let heard = Heard::from_events(detect(&settings(&[], &["array.spacing_m=0.5"]), scene.format(), &samples));
    assert_one_click_each(&heard, &scene, 0.0004);
    heard.assert_links(&scene, 1.0);
    assert!(heard.only_animal().click_channel.contains(&1));
}
