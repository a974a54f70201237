//! Bearings of simulated sounds, through the whole pipeline.

use itertools::Itertools;
use odonto::{
    audio::Format,
    eval::{Scene, Tonal, Train, Truth},
    event::{Class, Event, Whistle},
    pipeline::Settings,
};

use crate::support::{detect, settings};

const PAIR: &[f64] = &[0.0, 0.5];
const UNEVEN: &[f64] = &[0.0, 0.25, 1.1, 3.0];
const EIGHT: &[f64] = &[0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5];

fn line(positions_m: &[f64], rate_hz: u32, duration_s: f64) -> (Scene, Settings) {
    let scene = Scene::new(Format { rate_hz, channels: positions_m.len() }, duration_s).positions(positions_m);
    let settings = settings(&[], &[&format!("array.positions_m={positions_m:?}")]);
    (scene, Settings { single_clicks: true, ..settings })
}

/// Bearing `index` of `count`, from 25° to 155°.
fn fan_deg(index: usize, count: usize) -> f64 {
    25.0 + 130.0 * index as f64 / (count - 1) as f64
}

/// A measured bearing against the true one.
#[derive(Debug)]
struct Miss {
    degrees: f64,
    stated_error_deg: f64,
}

impl Miss {
    fn of(bearing_deg: Option<f64>, error_deg: Option<f64>, true_deg: f64) -> Self {
        Self {
            degrees: bearing_deg.map_or(f64::INFINITY, |bearing_deg| (bearing_deg - true_deg).abs()),
            stated_error_deg: error_deg.unwrap_or(f64::INFINITY),
        }
    }
}

/// Requires `share` of the bearings within 1°, and stated errors that are neither boasts nor useless.
fn assert_accurate(case: &str, misses: &[Miss], fewest: usize, share: f64) {
    let share_where =
        |holds: fn(&Miss) -> bool| misses.iter().filter(|m| holds(m)).count() as f64 / misses.len() as f64;
    let close = share_where(|miss| miss.degrees <= 1.0);
    let covered = share_where(|miss| miss.degrees <= 3.0 * miss.stated_error_deg);
    let confident = share_where(|miss| miss.stated_error_deg <= 1.0);
    let figures = format!("{case}: {} bearings, {close:.3} close, {covered:.3} within 3σ", misses.len());
    println!("{figures}, {confident:.3} with σ under 1°");
    assert!(misses.len() >= fewest && close >= share && covered >= 0.9 && confident >= 0.8, "{figures}");
}

fn click_misses(events: &[Event], truth: &Truth) -> Vec<Miss> {
    let true_clicks = truth.trains.iter().flat_map(|t| t.click_time_s.iter().zip(&t.click_bearing_deg)).collect_vec();
    let miss = |event: &Event| {
        let Event::Click(click) = event else { return None };
        let (_, true_deg) = true_clicks.iter().find(|(time_s, _)| (click.time_s - **time_s).abs() < 0.0025)?;
        Some(Miss::of(click.bearing_deg, click.bearing_error_deg, true_deg.unwrap()))
    };
    events.iter().filter_map(miss).collect()
}

/// A contour that jumps from one whistle to another where they cross has no true bearing, and is left out.
fn whistle_misses(events: &[Event], truth: &Truth) -> Vec<Miss> {
    let follows = |found: &Whistle, source: &Whistle| {
        let is_on_source = |(time_s, freq_hz): &(&f64, &f64)| {
            let nearest = source.time_s.partition_point(|s| s < time_s);
            source.freq_hz.get(nearest).is_some_and(|hz| (hz - *freq_hz).abs() < 250.0)
        };
        found.time_s.iter().zip(&found.freq_hz).filter(is_on_source).count() * 5 > found.time_s.len() * 4
    };
    let miss = |event: &Event| {
        let Event::Whistle(found) = event else { return None };
        let source =
            truth.whistles.iter().find(|source| source.time_s[0] < found.time_s[0] + 0.05 && follows(found, source))?;
        Some(Miss::of(found.bearing_deg, found.bearing_error_deg, source.bearing_deg.unwrap()))
    };
    events.iter().filter_map(miss).collect()
}

/// 300 clicks at 20 dB, from all over the fan.
fn fan_of_clicks(class: Class) -> impl Iterator<Item = Train> {
    (0..300).map(move |n| Train::at(class, &[0.3 + 0.031 * n as f64]).snr_db(20.0).bearing(fan_deg(n, 300)))
}

#[test]
fn clicks_of_every_group_are_within_a_degree() {
    let cases = [
        (Class::SpermWhale, 48_000, PAIR),
        (Class::BeakedWhale, 192_000, PAIR),
        (Class::Delphinid, 192_000, PAIR),
        (Class::NarrowbandHf, 384_000, PAIR),
        (Class::NarrowbandHf, 384_000, UNEVEN),
        (Class::Delphinid, 192_000, EIGHT),
    ];
    for (class, rate_hz, positions_m) in cases {
        let (scene, settings) = line(positions_m, rate_hz, 9.7);
        let scene = scene.with_all(fan_of_clicks(class));
        let misses = click_misses(&detect(&settings, scene.format(), &scene.render()), &scene.truth());
        assert_accurate(&format!("{class:?} on {positions_m:?}"), &misses, 240, 0.95);
    }
}

#[test]
fn a_train_follows_a_moving_porpoise() {
    let (scene, settings) = line(PAIR, 384_000, 5.0);
    let scene = scene.with(Train::new(Class::NarrowbandHf, 0.3, 4.0).snr_db(20.0).drift(60.0, 66.0));
    let found: Truth = detect(&settings, scene.format(), &scene.render()).into_iter().collect();
    let clicks = found.trains.iter().flat_map(|t| t.click_time_s.iter().zip(&t.click_bearing_deg)).collect_vec();
    let is_close = |(time_s, bearing_deg): &&(&f64, &Option<f64>)| {
        bearing_deg.is_some_and(|bearing_deg| (bearing_deg - (60.0 + 1.5 * (*time_s - 0.3))).abs() <= 1.0)
    };
    assert!(clicks.len() > 50 && clicks.iter().filter(is_close).count() * 100 >= clicks.len() * 95, "{clicks:?}");
    let last = found.trains.iter().rfind(|piece| !piece.click_time_s.is_empty()).unwrap();
    assert!((last.bearing_deg.unwrap() - 66.0).abs() < 1.0 && last.bearing_error_deg.unwrap() < 1.0, "{last:?}");
}

#[test]
fn two_whistles_at_once_keep_their_own_bearings() {
    for positions_m in [PAIR, &[0.0, 3.0], UNEVEN] {
        let (scene, settings) = line(positions_m, 96_000, 12.5);
        // Every other pair crosses. Spans run from 600 Hz to 6 kHz.
        let pair = |n: usize| {
            let (start_s, span_hz) = (0.3 + 0.6 * n as f64, 600.0 + 285.0 * (n * 7 % 20) as f64);
            let other_hz = if n % 2 == 1 { 9e3 + span_hz + 500.0 } else { 21e3 };
            [
                Tonal::sweep(start_s, 0.45, 9e3, 9e3 + span_hz).bearing(fan_deg(n, 20)),
                Tonal::sweep(start_s, 0.4, other_hz, other_hz - 3e3).bearing(fan_deg((n + 9) % 20, 20)),
            ]
        };
        let scene = scene.with_all((0..20).flat_map(pair).map(|whistle| whistle.snr_db(20.0)));
        let misses = whistle_misses(&detect(&settings, scene.format(), &scene.render()), &scene.truth());
        assert_accurate(&format!("whistles on {positions_m:?}"), &misses, 36, 0.9);
    }
}

#[test]
fn a_long_whistle_has_a_bearing_and_a_steady_tone_no_wrong_one() {
    let (scene, settings) = line(PAIR, 96_000, 10.0);
    let scene = scene.with(Tonal::sweep(0.3, 7.0, 6e3, 20e3).bearing(130.0));
    let scene = scene.with(Tonal::tone(8.0, 1.0, 15e3).bearing(40.0));
    let misses = whistle_misses(&detect(&settings, scene.format(), &scene.render()), &scene.truth());
    let (tone, pieces) = misses.split_last().unwrap();
    assert_accurate("a long whistle", pieces, 1, 1.0);
    assert!(tone.degrees <= 3.0 * tone.stated_error_deg, "{tone:?}");
}

/// A dolphin that whistles and clicks from 50°, on four hydrophones.
fn dolphin() -> (Scene, Settings) {
    let (scene, settings) = line(UNEVEN, 192_000, 2.0);
    let scene = scene.with(Tonal::sweep(0.3, 0.6, 8e3, 14e3).bearing(50.0));
    (scene.with(Train::new(Class::Delphinid, 0.3, 1.5).bearing(50.0)), settings)
}

/// Also requires each sound to be one event, however many channels hear it.
fn assert_dolphin_is_located(case: &str, events: &[Event], scene: &Scene) {
    let truth = scene.truth();
    let (clicks, whistles) = (click_misses(events, &truth), whistle_misses(events, &truth));
    assert_eq!((clicks.len(), whistles.len()), (truth.trains[0].click_time_s.len(), 1), "{case}");
    assert_accurate(case, &clicks.into_iter().chain(whistles).collect_vec(), 1, 1.0);
}

#[test]
fn any_one_channel_may_die() {
    let (scene, settings) = dolphin();
    for dead in 0..4 {
        let mut audio = scene.render();
        audio.iter_mut().skip(dead).step_by(4).for_each(|sample| *sample = 0.01);
        assert_dolphin_is_located(&format!("channel {dead} dead"), &detect(&settings, scene.format(), &audio), &scene);
    }
}

#[test]
fn a_channel_that_hears_only_its_own_noise_is_outvoted() {
    let (scene, settings) = dolphin();
    let hiss = Scene::new(Format { channels: 1, ..scene.format() }, 2.0).seed(9).render();
    for deaf in 0..4 {
        let mut audio = scene.render();
        audio.iter_mut().skip(deaf).step_by(4).zip(&hiss).for_each(|(sample, hiss)| *sample = *hiss);
        assert_dolphin_is_located(&format!("channel {deaf} deaf"), &detect(&settings, scene.format(), &audio), &scene);
    }
}

#[test]
fn a_channel_map_undoes_the_wiring() {
    let (scene, mut settings) = dolphin();
    let rewired =
        scene.render().chunks(4).flat_map(|frame| [frame[2], 0.0, frame[0], frame[3], frame[1]]).collect_vec();
    settings.array.channels = vec![2, 4, 0, 3];
    assert_dolphin_is_located(
        "rewired",
        &detect(&settings, Format { channels: 5, ..scene.format() }, &rewired),
        &scene,
    );
}

#[test]
fn without_a_geometry_there_are_delays_and_no_bearings() {
    let (scene, _) = line(PAIR, 192_000, 2.0);
    let scene =
        scene.with(Tonal::sweep(0.3, 0.6, 8e3, 14e3)).with(Train::new(Class::Delphinid, 0.3, 1.5).bearing(60.0));
    let found: Truth = detect(&settings(&[], &[]), scene.format(), &scene.render()).into_iter().collect();
    let train = &found.trains[0];
    assert!((train.click_delay_s[0].unwrap() - 0.25 / 1500.0).abs() < 2e-6, "{train:?}");
    assert_eq!(train.click_bearing_deg, vec![None; train.click_time_s.len()]);
    assert_eq!((train.bearing_deg, found.whistles[0].bearing_deg), (None, None));
}
