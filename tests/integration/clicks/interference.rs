//! Clutter makes no trains, machines and echoes are marked, and the animal among them is kept.

use itertools::Itertools;
use odonto::{
    eval::Train,
    event::{Class, Interference},
};

use super::{Heard, mono, pair};

fn marks(heard: &Heard) -> Vec<Interference> {
    heard.found.trains.iter().filter_map(|train| train.interference).collect()
}

#[test]
fn shrimp_rain_and_cavitation_make_no_animal() {
    let rain = Train::shrimp(0.0, 20.0, 800.0).centre_hz(15e3).level_jitter_db(3.0);
    let showers = [100.0, 300.0, 900.0].map(|per_s| Train::shrimp(5.0, 1.0, per_s).snr_db(30.0));
    let shrimp = [3.0, 33.0, 200.0].map(|per_s| Train::shrimp(0.0, 20.0, per_s).snr_db(24.0));
    let propellers = [2.0, 8.0].map(|blade_hz| Train::propeller(0.0, 20.0, blade_hz));
    for (seed, clutter) in (0..).zip([rain].into_iter().chain(showers).chain(shrimp).chain(propellers)) {
        let heard = Heard::of(&mono(48_000, 20.0).seed(seed).with(clutter));
        assert!(heard.clicks.len() > 30 && heard.animals().is_empty(), "clutter {seed}: {}", heard.summary());
    }
}

#[test]
fn an_echosounder_is_marked_and_a_whale_in_its_band_is_kept() {
    let whale = Train::new(Class::BeakedWhale, 0.3, 7.0);
    let scene = mono(192_000, 8.0).with(Train::echosounder(0.1, 8.0, 0.5, 38e3)).with(whale);
    let heard = Heard::of(&scene);
    assert_eq!(marks(&heard), [Interference::Echosounder]);
    assert_eq!(heard.only_animal().class, Class::BeakedWhale);
    heard.assert_links(&scene, 0.9);
}

#[test]
fn ticks_are_marked_and_a_steady_whale_exactly_abeam_is_kept() {
    let whale = Train::new(Class::SpermWhale, 0.6, 11.0).jitter(0.0).level_jitter_db(0.0).bearing(90.0);
    let scene = pair(96_000, 12.0).with(Train::ticks(0.25, 12.0, 1.0)).with(whale);
    let heard = Heard::of(&scene);
    assert_eq!(marks(&heard), [Interference::Electrical]);
    assert_eq!((heard.only_animal().class, heard.only_animal().animals), (Class::SpermWhale, 1));
    heard.assert_links(&scene, 0.9);
}

#[test]
fn mains_ticks_make_no_animal_buzz() {
    let ticks = Train::new(Class::Unknown, 0.0, 3.0).interval(1.0 / 120.0).jitter(0.002).centre_hz(9e3);
    let heard = Heard::of(&mono(96_000, 3.0).with(ticks));
    assert_eq!(marks(&heard), [Interference::Electrical]);
    assert_eq!(heard.found.buzzes.iter().map(|buzz| buzz.interference).collect_vec(), [Some(Interference::Electrical)]);
}

#[test]
fn a_perfectly_steady_dolphin_is_an_animal() {
    for rate_hz in [48_000, 96_000, 192_000] {
        let scene = mono(rate_hz, 2.0).with(Train::new(Class::Delphinid, 0.1, 1.8).jitter(0.0).level_jitter_db(0.0));
        Heard::of(&scene).assert_links(&scene, 1.0);
    }
}

#[test]
fn a_surface_echo_is_marked_and_not_counted() {
    for (class, rate_hz, lag_s) in [(Class::SpermWhale, 48_000, 0.14), (Class::Delphinid, 192_000, 0.0107)] {
        let animal = Train::new(class, 0.2, 7.0).snr_db(40.0).buzz(1.0).echo(lag_s, -9.0);
        let scene = mono(rate_hz, 8.5).with(animal);
        let heard = Heard::of(&scene);
        assert_eq!(marks(&heard).into_iter().dedup().collect_vec(), [Interference::Echo]);
        assert_eq!(heard.only_animal().animals, 1);
        heard.assert_links(&scene, 0.85);
    }
}

#[test]
fn a_weaker_animal_at_nearly_the_same_rate_is_no_echo() {
    let whale = |start_s, snr_db| Train::new(Class::SpermWhale, start_s, 14.0).snr_db(snr_db);
    let heard = Heard::of(&mono(48_000, 15.0).with(whale(0.2, 40.0)).with(whale(0.6, 30.0)));
    assert_eq!(heard.animals().len(), 2, "{}", heard.summary());
}

#[test]
fn a_whale_among_airguns_and_propeller_noise_is_kept() {
    for bearing_deg in [10.0, 90.0] {
        let scene = pair(48_000, 22.0)
            .with(Train::airgun(1.0, 22.0, 8.0))
            .with(Train::propeller(0.0, 22.0, 6.0).snr_db(12.0))
            .with(Train::new(Class::SpermWhale, 0.5, 21.0).snr_db(34.0).bearing(bearing_deg));
        let heard = Heard::of(&scene);
        assert_eq!(heard.only_animal().class, Class::SpermWhale);
        heard.assert_links(&scene, 0.8);
    }
}
