//! Noise, clicks, gaps and faulty channels neither blind the detector nor set it off.

use odonto::{
    eval::{Tonal, Train},
    event::{Class, GapCause},
    pipeline::Pipeline,
};

use super::*;
use crate::support::detect;

fn whistle(start_s: f64) -> Tonal {
    Tonal::sweep(start_s, 0.5, 9e3, 15e3)
}

/// The whistles in stretches of audio with a gap of a second after each.
fn across_gaps(method: &[&str], stretches: &[Vec<f32>]) -> Vec<Whistle> {
    let mut pipeline = Pipeline::new(&settings(method), MONO).unwrap();
    let mut findings = Vec::new();
    for stretch in stretches {
        findings.extend(pipeline.push(stretch));
        findings.extend(pipeline.gap(MONO.frames(1.0), GapCause::Overrun));
    }
    revised(findings.into_iter().map(|finding| finding.event))
}

#[test]
fn nothing_is_found_in_silence_dc_or_noise_at_the_start_or_after_a_gap() {
    let noise = |seed: u64| Scene::new(MONO, 0.7).seed(seed).noise_dbfs(-20.0 - 30.0 * (seed % 3) as f64).render();
    let with_offset = noise(0).iter().map(|sample| sample + 0.5).collect_vec();
    let dropout = [noise(1), vec![0.0; 5000], noise(4), vec![0.3; 9000], noise(7)].concat();
    let stretches = [vec![0.0; 48_000], vec![0.25; 48_000], with_offset, dropout].into_iter().chain((0..30).map(noise));
    let stretches = stretches.collect_vec();
    for method in METHODS {
        assert_eq!(across_gaps(method, &stretches), [], "{method:?}");
    }
}

#[test]
fn a_whistle_at_200_ms_is_found_at_the_start_and_after_a_gap() {
    let scene = |start_s: f64| Scene::new(MONO, 3.0).with(whistle(start_s));
    let first_second = scene(0.2).render()[..48_000].to_vec();
    for method in METHODS {
        let found = across_gaps(method, &[first_second.clone(), first_second.clone()]);
        assert_traced(&scene(0.2).with(whistle(2.2)), &found, method);
    }
}

#[test]
fn no_contour_reaches_into_a_gap() {
    let samples = Scene::new(MONO, 2.0).with(Tonal::sweep(0.5, 1.0, 8e3, 16e3)).render();
    for method in METHODS {
        let found = across_gaps(method, &[samples[..48_000].to_vec(), samples[48_000..].to_vec()]);
        assert_eq!(found.len(), 2, "{method:?}");
        assert!((0.98..1.0).contains(&end_s(&found[0])) && found[1].time_s[0] > 2.0, "{method:?}");
    }
}

#[test]
fn a_whistle_is_found_just_after_the_noise_steps_up_or_down_by_15_db() {
    for step_db in [15.0, -15.0] {
        let scene = Scene::new(MONO, 6.0).noise_step(3.0, step_db).with(whistle(3.2).snr_db(step_db + 12.0));
        assert_traced(&scene, &whistles_in(DEFAULT, &scene), step_db);
    }
}

#[test]
fn clicks_and_burst_pulses_are_not_whistles_and_hide_none() {
    let format = Format { rate_hz: 192_000, channels: 1 };
    let trains = [
        Train::shrimp(0.0, 2.0, 500.0),
        Train::new(Class::SpermWhale, 0.3, 1.5).interval(0.03).snr_db(45.0),
        Train::new(Class::Delphinid, 0.3, 0.4).buzz(1.0).snr_db(45.0),
        Train::burst_pulse(0.5, 1.0, 0.0015).snr_db(35.0),
        Train::burst_pulse(0.5, 1.0, 0.002).jitter(0.0).centre_hz(20e3).snr_db(25.0),
        Train::burst_pulse(0.5, 1.0, 0.0035).glide(0.0035, 0.0012).jitter(0.0).centre_hz(20e3).snr_db(25.0),
    ];
    for (case, train) in trains.into_iter().enumerate() {
        let scene = Scene::new(format, 2.0).with(train);
        assert_eq!(whistles_in(DEFAULT, &scene).len(), 0, "case {case}");
        let scene = scene.with(whistle(0.8).snr_db(45.0));
        assert_traced(&scene, &whistles_in(DEFAULT, &scene), case);
    }
}

#[test]
fn channels_may_die_rejoin_or_roar_during_a_whistle() {
    let format = Format { rate_hz: 48_000, channels: 3 };
    let scene = Scene::new(format, 3.0).with(whistle(0.8).bearing(30.0)).with(whistle(1.8).bearing(120.0));
    let roar = Scene::new(MONO, 3.0).seed(9).noise_dbfs(-15.0).render();
    let mut samples = scene.render();
    for (index, frame) in samples.as_chunks_mut::<3>().0.iter_mut().enumerate() {
        if (1.01..2.03).contains(&format.seconds(index as u64)) {
            frame[0] = 0.1;
        }
        if format.seconds(index as u64) > 1.5 {
            frame[2] = roar[index];
        }
    }
    for method in METHODS {
        assert_traced(&scene, &revised(detect(&settings(method), format, &samples)), method);
    }
}
