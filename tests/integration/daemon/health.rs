//! An open stream is not a healthy hydrophone.

use std::f32::consts::TAU;

use odonto::{
    audio::Format,
    eval::{Named, Scene, Tonal},
    event::{Event, FaultKind, Health, State},
};

use super::harness::*;

const PAIR: Format = Format { rate_hz: 96_000, channels: 2 };

fn has(health: &Health, kind: FaultKind) -> bool {
    health.faults.iter().any(|fault| fault.kind == kind)
}

/// Keeps the audio coming until a `health` says what is wanted.
fn feed_until(daemon: &mut Process, site: &Site, samples: &[f32], wanted: impl Fn(&Health) -> bool + Send) -> Health {
    let mut subscriber = site.subscribe(r#"{"format":"json","types":["health"]}"#);
    std::thread::scope(|scope| {
        let waiting = scope.spawn(move || subscriber.until_health(wanted));
        while !waiting.is_finished() {
            daemon.feed(samples);
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        waiting.join().unwrap()
    })
}

#[test]
fn a_dead_channel_is_reported_while_detection_goes_on_and_then_rejoins() {
    let site = Site::new();
    let (mut daemon, mut subscriber) = site.start(site.on_pipe(PAIR).args(NO_SHEDDING));
    let sound = Scene::new(PAIR, 0.8).with(Tonal::sweep(0.3, 0.3, 8e3, 12e3).snr_db(30.0)).render();
    let half: Vec<f32> = sound.chunks(2).flat_map(|frame| [0.0, frame[1]]).collect();
    let health = feed_until(&mut daemon, &site, &half, |health| has(health, FaultKind::DeadChannel));
    assert_eq!((health.channels[0].live, health.channels[1].live, health.deaf_s), (false, true, 0.0));
    subscriber.until(|event| matches!(event, Event::Whistle(_)));

    feed_until(&mut daemon, &site, &sound, |health| health.channels.first().is_some_and(|channel| channel.live));
    let health = feed_until(&mut daemon, &site, &vec![0.0; sound.len()], |health| {
        health.deaf_s > 0.0 && health.state == State::Degraded
    });
    assert_eq!(health.dropped_samples, 0);
    assert!(play((daemon, subscriber), &[]).iter().all(|record| record.event.type_name() != "gap"));
}

#[test]
fn clipping_invalid_samples_and_a_wrong_rate_are_faults() {
    let site = Site::new();
    let (mut daemon, _subscriber) = site.start(&mut site.on_pipe(MONO));
    let spoilt = Scene::new(MONO, 0.5).noise_dbfs(-3.0).invalid_samples(100.0).render();
    let kinds = [FaultKind::Clipping, FaultKind::InvalidSamples, FaultKind::WrongRate];
    let health = feed_until(&mut daemon, &site, &spoilt, |health| kinds.iter().all(|&kind| has(health, kind)));
    assert!(!has(&health, FaultKind::Resampled));
}

#[test]
fn calibration_gives_levels_in_the_water() {
    let site = Site::new();
    let calibration = "calibration={sensitivity_db=[-170,-180],gain_db=[20],full_scale_vpp=[5]}";
    let (mut daemon, mut subscriber) = site.start(site.on_pipe(PAIR).args(["--set", calibration]));
    let tone: Vec<f32> = (0..48_000).flat_map(|n| [0.1 * (TAU * (n % 96) as f32 / 96.0).sin(); 2]).collect();
    daemon.feed(&tone);
    let health = subscriber.until_health(|health| !health.channels.is_empty());
    let expected = 20.0 * (0.1 / 2_f64.sqrt() * 5.0 / 2.0).log10() + 150.0;
    assert!((health.channels[0].rms_db_re_1upa.unwrap() - expected).abs() < 0.1);
    assert!((health.channels[1].rms_db_re_1upa.unwrap() - expected - 10.0).abs() < 0.1);

    let trains = detections(&play((daemon, subscriber), &Named::Clicks.scene(PAIR, 4.0).render()));
    let train =
        trains.iter().find_map(|event| if let Event::ClickTrain(train) = event { Some(train) } else { None }).unwrap();
    let offset = train.click_level_db_re_1upa.as_ref().unwrap()[0] - train.click_level_dbfs[0];
    assert!((offset - [157.96, 167.96][train.click_channel[0]]).abs() < 0.1);
}

#[test]
fn a_cut_cable_and_an_idle_converter_are_faults() {
    let site = Site::new();
    let (mut daemon, _subscriber) = site.start(&mut site.on_pipe(MONO));
    let noise = |level| Scene::new(MONO, 0.2).noise_dbfs(level).render();
    // Each turn lasts for one `health`, and the first few only learn the level.
    for _ in 0..7 {
        feed_until(&mut daemon, &site, &noise(-45.0), |health| !health.channels.is_empty());
    }
    feed_until(&mut daemon, &site, &noise(-85.0), |health| has(health, FaultKind::SignalLost));
    let last_bit: Vec<f32> = noise(-45.0).iter().map(|sample| sample.signum() / 32_768.0).collect();
    feed_until(&mut daemon, &site, &last_bit, |health| has(health, FaultKind::DeadChannel));
}
