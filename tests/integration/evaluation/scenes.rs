//! The simulator is the other tests' yardstick, so it is measured here with plain arithmetic.

use std::f64::consts::TAU;

use clap::ValueEnum;
use odonto::{
    audio::Format,
    eval::{Named, Scene, Tonal, Train},
    event::{Class, Interference},
};
use rustfft::num_complex::Complex;

const MONO: Format = Format { rate_hz: 192_000, channels: 1 };
const PAIR: Format = Format { rate_hz: 192_000, channels: 2 };

fn noiseless(format: Format, duration_s: f64) -> Scene {
    Scene::new(format, duration_s).noise_step(0.0, f64::NEG_INFINITY)
}

fn dbfs(samples: &[f32]) -> f64 {
    10.0 * (samples.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>() / samples.len() as f64).log10()
}

/// One channel's Fourier transform at one frequency.
fn transform(interleaved: &[f32], format: Format, channel: usize, hz: f64) -> Complex<f64> {
    let samples = interleaved.iter().skip(channel).step_by(format.channels).zip(0..);
    samples.map(|(&x, frame)| Complex::from_polar(x.into(), -TAU * hz * format.seconds(frame))).sum()
}

#[test]
fn any_size_of_read_gives_the_same_samples() {
    let scene = Named::Busy.scene(Format { rate_hz: 81_920, channels: 3 }, 1.5).seed(3);
    let whole = scene.render();
    for frames in [1, 777, 4096, 50_000] {
        let (mut stream, mut piece, mut joined) = (scene.stream(), Vec::new(), Vec::new());
        while stream.read(frames, &mut piece) > 0 {
            joined.extend(&piece);
        }
        assert!(whole.iter().eq::<&Vec<f32>>(&joined), "reads of {frames} frames");
    }
    assert_ne!(whole, scene.seed(4).render());
}

#[test]
fn an_endless_scene_starts_as_a_finite_one_does() {
    for name in Named::value_variants() {
        for rate_hz in [8_000, 44_100, 384_000] {
            let format = Format { rate_hz, channels: 2 };
            let finite = name.scene(format, 0.7).render();
            let mut endless = Vec::new();
            name.scene(format, f64::INFINITY).stream().read(format.frames(0.7) as usize, &mut endless);
            assert!(finite.iter().map(|x| x.to_bits()).eq(endless.iter().map(|x| x.to_bits())), "{name:?}");
            assert_eq!(finite.iter().all(|x| x.abs() <= 1.0), *name != Named::InvalidSamples, "{name:?}");
        }
    }
}

#[test]
fn noise_has_its_stated_level_and_steps() {
    let samples = Scene::new(MONO, 2.0).noise_dbfs(-50.0).noise_step(1.0, 15.0).render();
    let (before, after) = samples.split_at(192_000);
    assert!((dbfs(before) + 50.0).abs() < 0.1 && (dbfs(after) + 35.0).abs() < 0.1);
}

#[test]
fn a_whistle_is_the_chirp_that_was_asked_for_at_its_stated_snr() {
    let samples = noiseless(MONO, 1.0).with(Tonal::sweep(0.1, 0.8, 8e3, 16e3).snr_db(20.0)).render();
    let noise_in_bin = 1e-6 * 125.0 / 96e3;
    let peak = f64::sqrt(2.0 * 100.0 * noise_in_bin);
    for frame in MONO.frames(0.11)..MONO.frames(0.89) {
        let t = MONO.seconds(frame) - 0.1;
        let exact = peak * (TAU * (8e3 * t + 5e3 * t * t)).cos();
        assert!((f64::from(samples[frame as usize]) - exact).abs() < 1e-3 * peak, "at {t} s");
    }
}

#[test]
fn channels_are_delayed_by_the_bearing_to_a_hundredth_of_a_sample() {
    for bearing_deg in [0.0, 41.3, 90.0, 133.0_f64] {
        let delay_s = 0.5 * bearing_deg.to_radians().cos() / 1500.0;
        let tone = noiseless(PAIR, 0.1).with(Tonal::sweep(0.01, 0.05, 40e3, 40e3).bearing(bearing_deg));
        let click = noiseless(PAIR, 0.1).with(Train::at(Class::Delphinid, &[0.021_333]).bearing(bearing_deg));
        for samples in [tone.render(), click.render()] {
            let [first, second] = [0, 1].map(|channel| transform(&samples, PAIR, channel, 40e3));
            let error_s = (second / first * Complex::cis(TAU * 40e3 * delay_s)).arg() / (TAU * 40e3);
            assert!(error_s.abs() * 192e3 < 0.01, "{error_s} s off at {bearing_deg}°");
        }
    }
}

#[test]
fn clicks_peak_when_and_as_high_as_the_truth_says() {
    let format = Format { rate_hz: 1_000_000, channels: 1 };
    for class in [Class::SpermWhale, Class::BeakedWhale, Class::Delphinid, Class::NarrowbandHf] {
        let scene = noiseless(format, 3.0).with(Train::new(class, 0.1, 2.5).interval(0.3).missed(0.2));
        let (samples, truth) = (scene.render(), scene.truth());
        let train = &truth.trains[0];
        assert!(train.click_time_s.len() > 3);
        for (&time_s, level) in train.click_time_s.iter().zip(&train.click_level_dbfs) {
            let near = format.frames(time_s - 0.05)..format.frames(time_s + 0.05);
            let size = |frame: &u64| samples[*frame as usize].abs();
            let peak = near.max_by(|a, b| size(a).total_cmp(&size(b))).unwrap();
            assert!((format.seconds(peak) - time_s).abs() < 40e-6, "{class:?}");
            assert!((20.0 * f64::from(size(&peak)).log10() - level).abs() < 1.5, "{class:?}");
        }
    }
}

#[test]
fn what_the_rate_cannot_carry_is_in_neither_audio_nor_truth() {
    let scene = noiseless(Format { rate_hz: 48_000, channels: 1 }, 1.0)
        .with(Train::new(Class::NarrowbandHf, 0.1, 0.8))
        .with(Tonal::sweep(0.1, 0.5, 30e3, 35e3));
    assert!(scene.render().iter().all(|&x| x == 0.0));
    assert_eq!(scene.truth_events().count(), 0);
}

#[test]
fn the_truth_marks_harmonics_echoes_and_buzzes() {
    let truth = Scene::new(MONO, 4.0)
        .with(Tonal::sweep(0.1, 0.5, 8e3, 9e3).harmonics(1))
        .with(Train::new(Class::BeakedWhale, 1.0, 1.0).buzz(0.5).echo(0.01, -6.0))
        .with(Train::shrimp(0.0, 4.0, 100.0))
        .truth();
    assert_eq!((truth.whistles[1].harmonic_of, truth.whistles[1].freq_hz[0]), (Some(truth.whistles[0].id), 16e3));
    let [direct, echo] = &truth.trains[..] else { panic!("{} trains", truth.trains.len()) };
    assert_eq!((direct.interference, echo.interference), (None, Some(Interference::Echo)));
    assert!(direct.click_time_s.iter().zip(&echo.click_time_s).all(|(a, b)| (b - a - 0.01).abs() < 1e-6));
    assert_eq!((truth.buzzes[0].train, truth.buzzes[0].start_s), (direct.id, 2.0));
}
