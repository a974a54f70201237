//! Whistles are traced whole, in the right place, and counted once.

use std::f64::consts::TAU;

use odonto::eval::Tonal;

use super::*;
use crate::support::detect;

fn winding(start_s: f64) -> Tonal {
    Tonal::whistle(start_s, 0.8, |progress| 11e3 + 2e3 * (TAU * progress).sin())
}

#[test]
fn every_method_measures_a_winding_whistle() {
    let scene = Scene::new(MONO, 2.0).with(winding(0.7));
    let truth = &scene.truth().whistles[0];
    for (method, tolerance_hz) in [(DEFAULT, 10.0), (GRAPH, 62.5), (PARTICLE, 80.0)] {
        let found = whistles_in(method, &scene);
        assert_traced(&scene, &found, method);
        let points = found[0].time_s.iter().zip(&found[0].freq_hz);
        let errors = points.filter_map(|(&time_s, hz)| Some((hz_at(truth, time_s)? - hz).abs())).collect_vec();
        let deviation_hz = errors.iter().sum::<f64>() / errors.len() as f64;
        assert!(deviation_hz < tolerance_hz, "{method:?}: {deviation_hz} Hz");
    }
}

#[test]
fn crossing_whistles_each_go_straight_on_as_in_figure_4() {
    for (seed, method) in itertools::iproduct!(0..6, [DEFAULT, GRAPH]) {
        let rise_hz = 2e3 + 1e3 * seed as f64;
        let scene = Scene::new(MONO, 1.6)
            .seed(seed)
            .with(Tonal::sweep(0.6, 0.7, 12e3 - rise_hz, 12e3 + rise_hz))
            .with(Tonal::sweep(0.65, 0.6, 15e3, 9e3));
        assert_traced(&scene, &whistles_in(method, &scene), (seed, method));
    }
}

#[test]
fn a_shared_segment_belongs_to_both_whistles_as_in_figure_5() {
    // For 70 ms in the middle the two are at one frequency. Before and after, each keeps a slope of its own.
    let branch = |progress: f64| (progress - 0.5).signum() * ((progress - 0.5).abs() - 0.05).max(0.0);
    let scene = Scene::new(MONO, 1.6)
        .with(Tonal::whistle(0.6, 0.7, move |progress| 12e3 + 2e3 * progress + 9e3 * branch(progress)))
        .with(Tonal::whistle(0.6, 0.7, move |progress| 12e3 + 2e3 * progress - 9e3 * branch(progress)).snr_db(20.0));
    for method in [DEFAULT, GRAPH] {
        assert_traced(&scene, &whistles_in(method, &scene), method);
    }
    let on_segment =
        |whistle: &&Whistle| whistle.time_s.iter().filter(|time_s| (0.92..0.98).contains(*time_s)).count() > 25;
    assert_eq!(whistles_in(GRAPH, &scene).iter().filter(on_segment).count(), 2);
}

#[test]
fn a_contour_coasts_through_a_short_gap() {
    let hz = |time_s: f64| 8e3 + 8e3 * (time_s - 0.6);
    let parts = [(0.6, 0.9), (0.92, 1.2)].map(|(from, to)| Tonal::sweep(from, to - from, hz(from), hz(to)));
    let scene = Scene::new(MONO, 1.5).with_all(parts);
    for method in METHODS {
        assert_eq!(whistles_in(method, &scene).len(), 1, "{method:?}");
    }
}

#[test]
fn a_stepped_whistle_is_one_whistle() {
    let stairs = |progress: f64| 9e3 + 1.5e3 * progress + 700.0 * (3.0 * progress).floor().min(2.0);
    let scene = Scene::new(MONO, 1.5).with(Tonal::whistle(0.5, 0.6, stairs));
    assert_traced(&scene, &whistles_in(DEFAULT, &scene), "steps");
}

#[test]
fn the_default_finds_a_whistle_too_faint_for_the_paper() {
    let scene = Scene::new(MONO, 2.0).with(winding(0.7).snr_db(7.0));
    assert_traced(&scene, &whistles_in(DEFAULT, &scene), "faint");
    assert!(followed(&scene.truth().whistles[0], &whistles_in(GRAPH, &scene)) < 0.5);
}

#[test]
fn a_very_loud_whistle_has_no_ghosts_with_or_without_noise() {
    let scene = Scene::new(MONO, 2.0).noise_dbfs(-80.0).with(winding(0.7).snr_db(90.0));
    for scene in [scene.clone(), scene.noise_step(0.0, f64::NEG_INFINITY)] {
        assert_traced(&scene, &whistles_in(DEFAULT, &scene), "loud");
    }
}

#[test]
fn gain_changes_nothing() {
    let samples = Scene::new(MONO, 2.0).with(winding(0.7).snr_db(20.0)).render();
    for method in METHODS {
        let at_gain = |gain: f32| {
            revised(detect(&settings(method), MONO, &samples.iter().map(|sample| sample * gain).collect_vec()))
        };
        let plain = at_gain(1.0);
        for gain in [1e-5, 4e9] {
            let scaled = at_gain(gain);
            assert!(scaled.len() == 1 && followed(&plain[0], &scaled) > 0.98, "{method:?} at {gain}");
        }
    }
}

#[test]
fn harmonics_point_to_their_fundamental() {
    let format = Format { rate_hz: 96_000, channels: 1 };
    let scene =
        Scene::new(format, 2.0).with(winding(0.5).snr_db(35.0).harmonics(2)).with(Tonal::sweep(0.6, 0.6, 17e3, 15e3));
    let found = whistles_in(DEFAULT, &scene);
    assert_traced(&scene, &found, "harmonics");
    let by_pitch = found.iter().sorted_by_key(|whistle| hz_at(whistle, 0.9).unwrap() as u32).collect_vec();
    let fundamental = Some(by_pitch[0].id);
    assert_eq!(
        by_pitch.iter().map(|whistle| whistle.harmonic_of).collect_vec(),
        [None, None, fundamental, fundamental]
    );
}

#[test]
fn a_harmonic_that_ends_first_is_revised() {
    let scene = Scene::new(MONO, 2.0).with(Tonal::sweep(0.5, 1.0, 7e3, 11e3)).with(Tonal::sweep(0.5, 0.5, 14e3, 18e3));
    let events = events_in(DEFAULT, &scene);
    let [Event::Whistle(harmonic), Event::Whistle(fundamental), Event::Revision(revision)] = &events[..] else {
        panic!("{events:?}");
    };
    assert_eq!((harmonic.harmonic_of, fundamental.harmonic_of), (None, None));
    assert_eq!((revision.id, revision.harmonic_of, revision.interference), (harmonic.id, Some(fundamental.id), None));
}

#[test]
fn the_killer_pilot_preset_traces_a_low_call_and_counts_it_once() {
    let call = Tonal::whistle(0.6, 1.0, |progress| 1.1e3 + 400.0 * progress * progress).snr_db(35.0).harmonics(2);
    let scene = Scene::new(MONO, 2.5).with(call);
    assert_eq!(whistles_in(DEFAULT, &scene), []);
    let found = animals(whistles_in(&["killer-pilot"], &scene));
    assert_traced(&scene, &found, "low call");
    assert_eq!(found.iter().filter(|whistle| whistle.harmonic_of.is_none()).count(), 1);
}

#[test]
fn every_sample_rate_gives_the_same_whistle() {
    for rate_hz in [22_050, 32_000, 44_100, 81_920, 250_000, 500_000, 1_000_000] {
        let scene = Scene::new(Format { rate_hz, channels: 1 }, 1.0).with(Tonal::sweep(0.4, 0.4, 6e3, 10e3));
        for method in METHODS {
            assert_traced(&scene, &whistles_in(method, &scene), (rate_hz, method));
        }
    }
    let scene = Scene::new(Format { rate_hz: 8_000, channels: 1 }, 1.5).with(Tonal::sweep(0.5, 0.6, 1.5e3, 3.5e3));
    assert_eq!(whistles_in(DEFAULT, &scene), []);
    assert_traced(&scene, &whistles_in(&["killer-pilot"], &scene), "8 kHz");
}
