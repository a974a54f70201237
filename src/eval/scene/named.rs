//! Ready-made scenes. Each is a pattern that recurs, never the same twice, for any duration and format.

use std::{f64::consts::TAU, sync::Arc};

use rand::RngExt;

use super::{Rng, Scene, Tonal, Train, sound::Emitter};
use crate::{audio::Format, event::Class};

const ENDLESS: f64 = f64::INFINITY;

type Sounds = Vec<Arc<dyn Emitter>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Named {
    /// Dolphins, a sperm whale and a beaked whale pass the array, with quiet spells
    Encounter,
    /// Whistles from faint to loud, some crossing and some with harmonics
    Whistles,
    /// Regular clicks of all four species groups, among a few shrimp
    Clicks,
    /// Approaches that end in buzzes, with missed clicks
    Buzzes,
    /// Dense but natural: a school of dolphins, deep divers and shrimp
    Busy,
    /// White noise alone
    Noise,
    /// Sonar, an echosounder, airguns, a propeller and electrical ticks, with a loud animal
    Machines,
    /// 5,000 snaps a second, with a loud animal
    SnapStorm,
    /// Ten dolphins that buzz all the time, with a loud animal
    BuzzStorm,
    /// 50 crossing whistles at a time, with a loud animal
    WhistleStorm,
    /// A tone that never ends, with a loud animal
    EndlessTone,
    /// Noise at full scale
    FullScaleNoise,
    /// An animal so loud that it clips
    Clipping,
    /// NaN and infinite samples, with a loud animal
    InvalidSamples,
}

impl Named {
    /// The scenes that try to overload or upset the detectors.
    pub const WORST_CASES: [Self; 7] = [
        Self::SnapStorm,
        Self::BuzzStorm,
        Self::WhistleStorm,
        Self::EndlessTone,
        Self::FullScaleNoise,
        Self::Clipping,
        Self::InvalidSamples,
    ];

    /// The duration may be infinite. The loud animal, where there is one, has the truth's highest levels:
    /// it whistles from 0.5 s, clicks from 1.5 s, and does so again every 4 s.
    pub fn scene(self, format: Format, duration_s: f64) -> Scene {
        let quiet = Scene::new(format, duration_s);
        let loud = quiet.clone().every(4.0, loud_animal);
        match self {
            Self::Encounter => quiet.every(90.0, encounter),
            Self::Whistles => quiet.every(3.0, |start_s, rng| chorus(start_s, 3, rng)),
            Self::Clicks => quiet.every(12.0, clickers).with(Train::shrimp(0.0, ENDLESS, 2.0)),
            Self::Buzzes => quiet.every(24.0, foragers),
            Self::Busy => quiet
                .every(3.0, |start_s, rng| chorus(start_s, 8, rng))
                .every(12.0, clickers)
                .every(24.0, foragers)
                .with(Train::shrimp(0.0, ENDLESS, 30.0)),
            Self::Noise => quiet,
            Self::Machines => loud
                .every(5.0, |start_s, _| all(Tonal::sweep(start_s + 0.1, 1.0, 6.5e3, 7.5e3).sonar(0.0, 1)))
                .with(Train::echosounder(0.2, ENDLESS, 1.0, 38e3))
                .with(Train::airgun(1.2, ENDLESS, 10.0))
                .with(Train::propeller(0.0, ENDLESS, 8.0).snr_db(10.0))
                .with(Train::ticks(0.35, ENDLESS, 1.0).snr_db(25.0)),
            Self::SnapStorm => loud.with(Train::shrimp(0.0, ENDLESS, 5000.0)),
            Self::BuzzStorm => loud.every(2.0, buzz_storm),
            Self::WhistleStorm => loud.every(1.0, whistle_storm),
            Self::EndlessTone => loud.with(Tonal::tone(0.0, ENDLESS, 11e3).snr_db(30.0)),
            Self::FullScaleNoise => quiet.noise_dbfs(0.0),
            Self::Clipping => loud.noise_dbfs(-15.0),
            Self::InvalidSamples => loud.invalid_samples(50.0),
        }
    }
}

fn all(sounds: impl IntoIterator<Item = impl Emitter>) -> Sounds {
    sounds.into_iter().map(|sound| Arc::new(sound) as _).collect()
}

/// A slope with a wave on it, which gives upsweeps, arches, troughs and loops between 5.5 and 20 kHz.
fn whistle(start_s: f64, rng: &mut Rng) -> Tonal {
    let duration_s = rng.random_range(0.4..1.2);
    let (centre_hz, rise_hz) = (rng.random_range(10.5e3..15e3), rng.random_range(-4e3..5e3));
    let (swing_hz, phase) = (rng.random_range(800.0..2500.0), rng.random_range(0.0..TAU));
    let turns = duration_s * rng.random_range(0.7..2.2);
    Tonal::whistle(start_s, duration_s, |x| {
        centre_hz + rise_hz * (x - 0.5) + swing_hz * (TAU * turns * x + phase).sin()
    })
}

/// One individual of a group, somewhere, swimming slowly.
fn animal(class: Class, start_s: f64, duration_s: f64, rng: &mut Rng) -> Train {
    let (interval_s, centre_hz) = match class {
        Class::SpermWhale => (0.5..1.2, 8e3..13e3),
        Class::BeakedWhale => (0.25..0.45, 36e3..42e3),
        Class::Delphinid | Class::Unknown => (0.04..0.14, 38e3..60e3),
        Class::NarrowbandHf => (0.04..0.1, 128e3..138e3),
    };
    let (interval_s, bearing_deg) = (rng.random_range(interval_s), rng.random_range(25.0..150.0));
    Train::new(class, start_s, duration_s)
        .glide(interval_s, interval_s * rng.random_range(0.8..1.1))
        .centre_hz(rng.random_range(centre_hz))
        .snr_db(rng.random_range(26.0..38.0))
        .drift(bearing_deg, bearing_deg + 0.3 * duration_s)
}

fn chorus(start_s: f64, count: usize, rng: &mut Rng) -> Sounds {
    all((0..count).map(|_| {
        let (snr_db, bearing_deg) = (rng.random_range(10.0..30.0), rng.random_range(20.0..160.0));
        let whistle = whistle(start_s + rng.random_range(0.1..3.0), rng);
        whistle.snr_db(snr_db).harmonics(u32::from(snr_db > 24.0)).bearing(bearing_deg)
    }))
}

fn clickers(start_s: f64, rng: &mut Rng) -> Sounds {
    let cast = [
        (Class::SpermWhale, 0.1, 10.0),
        (Class::Delphinid, 0.3, 3.0),
        (Class::BeakedWhale, 3.0, 7.0),
        (Class::NarrowbandHf, 5.0, 3.0),
        (Class::Delphinid, 8.0, 3.0),
    ];
    all(cast.map(|(class, at_s, length_s)| {
        animal(class, start_s + at_s + rng.random_range(0.0..0.5), length_s, rng).missed(0.03)
    }))
}

fn foragers(start_s: f64, rng: &mut Rng) -> Sounds {
    let cast = [
        (Class::Delphinid, 0.2, 1.5, 0.8),
        (Class::BeakedWhale, 3.0, 4.0, 2.0),
        (Class::NarrowbandHf, 9.5, 1.5, 0.8),
        (Class::SpermWhale, 10.0, 7.0, 3.0),
        (Class::Delphinid, 20.5, 1.5, 1.0),
    ];
    all(cast.map(|(class, at_s, approach_s, buzz_s)| {
        let approach = animal(class, start_s + at_s + rng.random_range(0.0..0.3), approach_s, rng);
        approach.snr_db(rng.random_range(32.0..40.0)).buzz(buzz_s * rng.random_range(0.8..1.2)).missed(0.05)
    }))
}

/// A ship overtakes the animals, so every bearing moves astern. The last 15 s are quiet.
fn encounter(start_s: f64, rng: &mut Rng) -> Sounds {
    let first_deg = rng.random_range(30.0..50.0);
    let school_deg = |at_s: f64| first_deg + 1.3 * at_s;
    let whistles_s = [0.3, 1.4, 2.0, 4.5, 6.0, 6.4, 9.0, 12.0, 15.5, 16.0, 19.0, 23.0, 58.0, 60.5, 61.0, 65.0, 70.0];
    let whistles = all(whistles_s.map(|at_s| {
        let snr_db = rng.random_range(20.0..32.0);
        let bearing_deg = school_deg(at_s) + rng.random_range(-3.0..3.0);
        whistle(start_s + at_s, rng).snr_db(snr_db).harmonics(u32::from(snr_db > 28.0)).bearing(bearing_deg)
    }));
    let dolphins = all([3.0, 10.0, 17.5, 62.0, 68.0].map(|at_s| {
        let search = animal(Class::Delphinid, start_s + at_s, 2.0, rng).interval(0.09).snr_db(34.0);
        search.then(1.0, [0.09, 0.015]).buzz(0.8).drift(school_deg(at_s), school_deg(at_s + 3.8))
    }));
    let deep_divers = all([
        animal(Class::SpermWhale, start_s + 5.0, 26.0, rng).snr_db(38.0).buzz(3.0).drift(112.0, 128.0),
        animal(Class::BeakedWhale, start_s + 41.0, 11.0, rng).snr_db(36.0).buzz(2.5).drift(58.0, 72.0),
        animal(Class::SpermWhale, start_s + 50.0, 24.0, rng).snr_db(33.0).drift(135.0, 146.0),
    ]);
    [whistles, dolphins, deep_divers].concat()
}

fn loud_animal(start_s: f64, rng: &mut Rng) -> Sounds {
    let clicks = Train::new(Class::Delphinid, start_s + 1.5, 2.0).interval(0.1).snr_db(56.0).bearing(60.0);
    vec![Arc::new(whistle(start_s + 0.5, rng).snr_db(50.0).bearing(60.0)), Arc::new(clicks)]
}

fn buzz_storm(start_s: f64, rng: &mut Rng) -> Sounds {
    all((0..10).map(|_| {
        let interval_s = [rng.random_range(0.004..0.008), rng.random_range(0.0015..0.003)];
        animal(Class::Delphinid, start_s + rng.random_range(0.0..0.2), 0.0, rng).buzz_with(1.9, interval_s, 0.0)
    }))
}

fn whistle_storm(start_s: f64, rng: &mut Rng) -> Sounds {
    all((0..50).map(|_| {
        let (from_hz, to_hz) = (rng.random_range(5e3..45e3), rng.random_range(5e3..45e3));
        let sweep = Tonal::sweep(start_s + rng.random_range(0.0..1.0), 1.0, from_hz, to_hz);
        sweep.snr_db(rng.random_range(15.0..28.0)).bearing(rng.random_range(0.0..180.0))
    }))
}
