//! Delay, length, load and settings are all bounded.

use odonto::{
    audio::Blocker,
    eval::{Named, Tonal},
    event::Ids,
    load::{Load, Shedding},
    pipeline::Pipeline,
    whistle::{self, FrontEnd, Linker, MAX_PIECE_S, Peaks, Picker, Tracker},
};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;

use super::*;

const WIDE: Format = Format { rate_hz: 96_000, channels: 1 };

/// The longest time from a whistle's last point until it is reported, in seconds of audio.
fn longest_delay_s(method: &[&str], scene: &Scene) -> f64 {
    let format = scene.format();
    let mut pipeline = Pipeline::new(&settings(method), format).unwrap();
    let mut delays_s = Vec::new();
    for (number, block) in (1..).zip(scene.render().chunks(format.block_frames())) {
        let now_s = format.seconds(number * format.block_frames() as u64);
        for finding in pipeline.push(block) {
            if let Event::Whistle(whistle) = finding.event {
                delays_s.push(now_s - end_s(&whistle));
            }
        }
    }
    delays_s.into_iter().reduce(f64::max).unwrap()
}

/// Runs the two stages alone, at a fixed level of shedding.
fn run_stages(
    settings: &whistle::Settings,
    scene: &Scene,
    level: Shedding,
) -> Option<(Vec<Whistle>, Load, Option<f32>)> {
    let mut front_end = FrontEnd::new(settings, scene.format())?;
    let mut tracker = Tracker::new(settings, scene.format(), Ids::new(0, 1))?;
    let (mut load, mut peaks, mut events) = (Load { level, ..Load::default() }, Peaks::default(), Vec::new());
    Blocker::new(scene.format()).push(&scene.render(), |block| {
        front_end.process(&block, &mut load, &mut peaks);
        tracker.process(&peaks, &mut load, &mut events);
    });
    let noise_dbfs = peaks.noise_dbfs;
    front_end.flush(&mut load, &mut peaks);
    tracker.process(&peaks, &mut load, &mut events);
    tracker.flush(&mut load, &mut events);
    Some((revised(events), load, noise_dbfs))
}

#[test]
fn a_whistle_is_reported_within_250_ms_of_its_end() {
    let whistle =
        |number: u8| Tonal::sweep(0.5 + 0.707 * f64::from(number), 0.4, 8e3, 12e3 + 900.0 * f64::from(number));
    let scene = Scene::new(MONO, 7.0).with_all((0..8).map(whistle));
    for method in METHODS {
        let delay_s = longest_delay_s(method, &scene);
        assert!(delay_s <= 0.25, "{method:?}: {delay_s} s");
    }
}

#[test]
fn in_a_chorus_it_is_reported_within_2_s() {
    let scene = Named::WhistleStorm.scene(WIDE, 4.0);
    for method in METHODS {
        let delay_s = longest_delay_s(method, &scene);
        assert!(delay_s <= 2.0, "{method:?}: {delay_s} s");
    }
}

#[test]
fn an_endless_sound_comes_in_bounded_pieces() {
    let scene = Scene::new(MONO, 11.0)
        .with(Tonal::whistle(0.5, 10.0, |progress| 12e3 + 3e3 * (37.0 * progress).sin()).snr_db(30.0));
    for method in METHODS {
        let pieces = whistles_in(method, &scene);
        let durations_s = pieces.iter().map(|piece| end_s(piece) - piece.time_s[0]).collect_vec();
        assert!(durations_s.iter().all(|&duration_s| duration_s <= MAX_PIECE_S), "{method:?}: {durations_s:?}");
        assert!(durations_s.iter().sum::<f64>() > 9.7, "{method:?}: {durations_s:?}");
        assert!(pieces.iter().tuple_windows().all(|(a, b)| end_s(a) < b.time_s[0]), "{method:?}");
    }
}

#[test]
fn a_loud_whistle_is_found_among_fifty_even_when_peaks_are_shed() {
    let scene = Named::WhistleStorm.scene(WIDE, 3.0);
    let truth = scene.truth().whistles;
    let loud =
        truth.iter().max_by_key(|whistle| whistle.snr_db.iter().fold(0.0, |a: f64, &b| a.max(b)) as u32).unwrap();
    let [plain, shedding] = [Shedding::None, Shedding::FewerPeaks].map(|level| {
        let (found, load, _) = run_stages(&whistle::Settings::default(), &scene, level).unwrap();
        let share = followed(loud, &animals(found));
        assert!(share > 0.8, "{level:?}: {share}");
        load.shed.peaks
    });
    assert!(shedding > plain + 1000, "{plain} and {shedding}");
}

#[test]
fn the_noise_level_in_the_band_is_reported_despite_a_whistle() {
    for (method, channels) in itertools::iproduct!([DEFAULT, GRAPH], [1, 4]) {
        let scene = Scene::new(Format { rate_hz: 48_000, channels }, 3.0)
            .noise_dbfs(-50.0)
            .with(Tonal::sweep(2.4, 0.6, 8e3, 16e3).snr_db(40.0));
        let (.., noise_dbfs) = run_stages(&settings(method).whistle, &scene, Shedding::None).unwrap();
        // The band holds 19 kHz of the 24.
        assert!((noise_dbfs.unwrap() + 51.0).abs() < 1.5, "{method:?}, {channels} channels: {noise_dbfs:?}");
    }
}

#[test]
fn any_accepted_settings_give_well_formed_whistles() {
    let random = &mut Pcg32::seed_from_u64(1);
    let mut count = 0;
    for seed in 0..150 {
        let mut pick = |values: &[f64]| *values.choose(random).unwrap();
        let frame_ms = pick(&[2.0, 8.0, 23.0, 64.0]);
        let low_hz = pick(&[0.0, 900.0, 3_800.0]);
        let (picker, tracker) = [
            (Picker::Ridge, Linker::Slope),
            (Picker::Threshold, Linker::Graph),
            (Picker::Ridge, Linker::Slope),
            (Picker::Ridge, Linker::Graph),
            (Picker::Threshold, Linker::Particle),
        ][seed % 5];
        let settings = whistle::Settings {
            band_hz: [low_hz, low_hz + pick(&[8_001.0 / frame_ms, 20e3, 400e3])],
            frame_ms,
            hop_ms: frame_ms * pick(&[0.125, 0.3, 1.0]),
            threshold_db: pick(&[0.0, 3.0, 12.0]),
            min_duration_ms: pick(&[10.0, 150.0]),
            picker,
            tracker,
            ..whistle::Settings::default()
        };
        settings.validate().unwrap();
        let format =
            Format { rate_hz: pick(&[8_000.0, 11_025.0, 44_100.0]) as u32, channels: pick(&[1.0, 2.0]) as usize };
        let scene = Scene::new(format, 1.0).seed(seed as u64).with(Tonal::sweep(0.1, 0.9, 3.9e3, 100.0).harmonics(4));
        for whistle in run_stages(&settings, &scene, Shedding::None).into_iter().flat_map(|(found, ..)| found) {
            count += 1;
            assert!(whistle.time_s.is_sorted_by(|a, b| a < b) && end_s(&whistle) <= 1.0, "{settings:?}");
            assert!(whistle.freq_hz.iter().chain(&whistle.snr_db).all(|value| value.is_finite()), "{settings:?}");
        }
    }
    assert!(count > 100);
}

#[test]
fn impossible_settings_are_refused_by_name() {
    let default = whistle::Settings::default;
    for (key, settings) in [
        ("whistle.band_hz", whistle::Settings { band_hz: [9e3, 8e3], ..default() }),
        ("whistle.band_hz", whistle::Settings { band_hz: [f64::NAN, 8e3], ..default() }),
        ("whistle.frame_ms", whistle::Settings { frame_ms: 0.0, ..default() }),
        ("whistle.hop_ms", whistle::Settings { hop_ms: 9.0, ..default() }),
        ("whistle.tracker", whistle::Settings { picker: Picker::Threshold, ..default() }),
    ] {
        assert!(settings.validate().unwrap_err().to_string().contains(key), "{key}");
    }
}

#[test]
fn the_band_stops_where_the_rate_does() {
    let settings = whistle::Settings::default();
    assert_eq!((settings.band_hz(192_000), settings.cannot_hear(192_000)), (Some([5e3, 50e3]), None));
    assert_eq!(settings.band_hz(48_000), Some([5e3, 24e3]));
    assert_eq!(settings.cannot_hear(48_000).unwrap(), "whistles above 24 kHz");
    assert!(settings.band_hz(8_000).is_none() && settings.cannot_hear(8_000).is_some());
    let off = whistle::Settings { enabled: false, ..settings };
    assert!(FrontEnd::new(&off, MONO).is_none() && off.cannot_hear(8_000).is_none());
}
