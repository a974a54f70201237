//! The stages together, as a library.

use clap::ValueEnum;
use odonto::{
    audio::Format,
    eval::{Named, Scene, Tonal, Train},
    event::{Class, Event, GapCause},
    pipeline::{Finding, Pipeline, Settings, Work},
};

use crate::support::{detect, settings};

const PAIR: Format = Format { rate_hz: 96_000, channels: 2 };

fn events(findings: impl IntoIterator<Item = Finding>) -> Vec<Event> {
    findings.into_iter().map(|finding| finding.event).collect()
}

#[test]
fn any_block_size_and_any_number_of_threads_give_the_same_detections() {
    let settings = Settings { single_clicks: true, ..settings(&[], &["array.spacing_m=0.5"]) };
    let samples = Named::Busy.scene(PAIR, 3.0).render();
    let expected = detect(&settings, PAIR, &samples);
    assert!(
        ["whistle", "click", "click_train"].iter().all(|&name| expected.iter().any(|event| event.type_name() == name))
    );
    for size in [1, 383, 6144, 100_001] {
        let mut pipeline = Pipeline::new(&settings, PAIR).unwrap();
        let findings: Vec<_> = samples.chunks(size).flat_map(|piece| pipeline.push(piece)).collect();
        assert!(events(findings.into_iter().chain(pipeline.finish())) == expected, "{size} samples at a time");
    }
    for threads in 1..=4 {
        let (mut intake, relay) = Pipeline::new(&settings, PAIR).unwrap().into_relay(threads).unwrap();
        intake.audio(&samples);
        intake.end();
        relay.input.send(intake.take()).unwrap();
        assert!(
            events(relay.output.recv().unwrap().into_iter().flat_map(Work::into_findings)) == expected,
            "{threads} threads"
        );
    }
}

#[test]
fn nothing_is_detected_in_silence_dc_or_noise_at_the_start_or_after_a_gap() {
    let noise = |seed, level| Scene::new(PAIR, 2.0).seed(seed).noise_dbfs(level).render();
    let offset = |samples: Vec<f32>| samples.iter().map(|sample| sample + 0.4).collect();
    let stretches = [noise(1, -60.0), vec![0.0; 96_000], noise(2, -30.0), vec![0.5; 96_000], offset(noise(3, -80.0))];
    let mut pipeline = Pipeline::new(&Settings::default(), PAIR).unwrap();
    for stretch in stretches {
        assert_eq!(events(pipeline.push(&stretch)), []);
        assert!(matches!(events(pipeline.gap(1234, GapCause::Overrun))[..], [Event::Gap(_)]));
    }
}

#[test]
fn tracks_end_at_a_gap_and_times_stay_right_past_2_to_the_32_samples() {
    let whistle = Tonal::sweep(0.5, 1.0, 8e3, 14e3).snr_db(30.0);
    let samples =
        Scene::new(PAIR, 2.0).with(whistle).with(Train::new(Class::Delphinid, 0.1, 1.8).snr_db(30.0)).render();
    let (before, after) = samples.split_at(samples.len() / 2);
    let mut pipeline = Pipeline::new(&Settings::default(), PAIR).unwrap();
    let early = events([pipeline.push(before), pipeline.gap(1 << 33, GapCause::NoInput)].concat());
    let late = events([pipeline.push(after), pipeline.finish()].concat());
    let resumed_s = 1.0 + PAIR.seconds(1 << 33);
    assert!(
        matches!(early.last(), Some(Event::Gap(gap)) if gap.start_s == 1.0 && gap.start_s + gap.duration_s == resumed_s)
    );
    for (events, from_s, whistle_end_s) in [(&early[..early.len() - 1], 0.0, 1.0), (&late, resumed_s, resumed_s + 0.5)]
    {
        assert!(
            events.iter().filter_map(Event::span_s).all(|[start_s, end_s]| from_s <= start_s && end_s <= from_s + 1.0)
        );
        assert!(events.iter().any(|event| matches!(event, Event::ClickTrain(train) if train.is_final)));
        let whistle = events.iter().find(|event| event.type_name() == "whistle").unwrap();
        assert!((whistle.span_s().unwrap()[1] - whistle_end_s).abs() < 0.03);
    }
}

#[test]
fn every_scene_gives_events_that_read_back_unchanged() {
    let settings = Settings { single_clicks: true, ..settings(&[], &["array.spacing_m=0.5"]) };
    for named in Named::value_variants() {
        for event in detect(&settings, PAIR, &named.scene(PAIR, 2.5).render()) {
            // NaN would come back as null, and fail.
            assert_eq!(
                serde_json::from_str::<Event>(&serde_json::to_string(&event).unwrap()).unwrap(),
                event,
                "{named:?}"
            );
        }
    }
}
