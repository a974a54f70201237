//! Machines are marked, and animals are not.

use odonto::{eval::Tonal, event::Interference};

use super::*;

fn marks(whistles: &[Whistle]) -> Vec<Option<Interference>> {
    whistles.iter().map(|whistle| whistle.interference).collect()
}

#[test]
fn a_ship_line_is_marked_and_a_whistle_across_it_survives() {
    for line_start_s in [0.0, 1.0] {
        let scene =
            Scene::new(MONO, 6.0).with(Tonal::tone(line_start_s, 6.0, 11e3)).with(Tonal::sweep(2.0, 0.6, 8e3, 14e3));
        let found = whistles_in(DEFAULT, &scene);
        assert!(marks(&found).into_iter().flatten().all(|mark| mark == Interference::Tone), "{:?}", marks(&found));
        assert_traced(&scene, &animals(found), line_start_s);
    }
}

#[test]
fn a_single_ping_is_marked_at_once() {
    let events = events_in(DEFAULT, &Scene::new(MONO, 2.0).with(Tonal::tone(1.0, 0.3, 10e3)));
    assert!(matches!(&events[..], [Event::Whistle(ping)] if ping.interference.is_some()), "{events:?}");
}

#[test]
fn a_sonar_sweep_shows_itself_by_repeating_and_the_first_pings_are_revised() {
    let scene = Scene::new(MONO, 7.0)
        .with_all(Tonal::sweep(0.5, 0.4, 7e3, 9e3).snr_db(18.0).sonar(1.313, 5))
        .with(Tonal::sweep(4.4, 0.5, 12e3, 6e3));
    let events = events_in(DEFAULT, &scene);
    assert_eq!(events.iter().filter(|event| matches!(event, Event::Revision(_))).count(), 2);
    let found = revised(events);
    assert_eq!(marks(&found).into_iter().flatten().collect_vec(), [Interference::Sonar; 5]);
    assert_traced(&scene, &animals(found), "sonar");
}

#[test]
fn a_dolphin_that_repeats_itself_on_a_beat_is_not_a_sonar() {
    let version = |number: u8| {
        let pitch = 1.0 + 0.01 * f64::from(number * 3 % 8);
        Tonal::whistle(0.5 + f64::from(number), 0.5, move |progress| pitch * (14e3 - 16e3 * (progress - 0.6).powi(2)))
    };
    let scene = Scene::new(MONO, 9.0).with_all((0..8).map(version));
    assert_traced(&scene, &animals(whistles_in(DEFAULT, &scene)), "signature whistles");
}

#[test]
fn a_whistle_that_runs_into_a_long_ping_is_parted_from_it() {
    let scene = Scene::new(MONO, 3.0).with(Tonal::sweep(0.6, 0.5, 16e3, 12e3)).with(Tonal::tone(1.1, 0.9, 12e3));
    let found = whistles_in(DEFAULT, &scene);
    assert_eq!(found.len(), 2);
    assert_traced(&scene, &animals(found), "whistle and ping");
}
