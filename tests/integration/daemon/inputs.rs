//! Every way in gives the same detections.

use std::io::Write;

use odonto::{
    audio::Format,
    eval::{Named, Scene, Tonal},
    event::Event,
};

use super::harness::*;
use crate::support::{detect, error_of, odonto, parse_records, settings, stdout_of};

const PAIR: Format = Format { rate_hz: 96_000, channels: 2 };

#[test]
fn a_paced_file_gives_what_detect_gives_and_stores_nothing() {
    let site = Site::new();
    stdout_of(&mut site.odonto(&[
        "simulate",
        "busy",
        "--duration",
        "4",
        "--channels",
        "2",
        "-o",
        "20240313T170010Z.wav",
    ]));
    let expected = parse_records(&stdout_of(&mut site.odonto(&["detect", "--spacing", "0.5", "20240313T170010Z.wav"])));

    let mut run = site.odonto(&["run", "--input", "20240313T170010Z.wav", "--spacing", "0.5", "--speed", "2"]);
    let (daemon, subscriber) = site.start(run.args(NO_SHEDDING));
    let live = subscriber.all();
    daemon.succeeds();
    assert!(detections(&expected).len() > 10);
    assert_eq!(detections(&live), detections(&expected));
    let places = |records: &[odonto::event::Record]| {
        let whistles = records.iter().filter(|record| record.event.type_name() == "whistle");
        whistles.map(|record| (record.utc.unwrap(), record.file.clone(), record.file_offset_s)).collect::<Vec<_>>()
    };
    assert_eq!(places(&live), places(&expected));
    assert!(!site.path("odonto").exists() && !site.socket().exists());
}

#[test]
fn every_sample_format_on_a_pipe_gives_what_the_library_gives() {
    let words: Vec<i16> =
        Named::Busy.scene(PAIR, 3.0).render().iter().map(|sample| (sample * 32_768.0) as i16).collect();
    let samples: Vec<f32> = words.iter().map(|&word| f32::from(word) / 32_768.0).collect();
    let expected = detect(&settings(&[], &[]), PAIR, &samples);
    assert!(expected.len() > 10);
    let widened =
        |zeros: usize| words.iter().flat_map(|word| [&[0; 2][..zeros], &word.to_le_bytes()].concat()).collect();
    let floats = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let encodings: [(_, Vec<u8>); 4] =
        [("s16le", widened(0)), ("s24le", widened(1)), ("s32le", widened(2)), ("f32le", floats)];
    for (name, pcm) in encodings {
        let site = Site::new();
        let mut started = site.start(site.on_pipe(PAIR).args(["--sample-format", name]).args(NO_SHEDDING));
        // Writes that end within a frame.
        pcm.chunks(10_007).for_each(|piece| started.0.stdin().write_all(piece).unwrap());
        assert_eq!(detections(&play(started, &[])), expected, "{name}");
    }
}

#[test]
fn sigterm_flushes_an_open_whistle_and_exits_0() {
    let site = Site::new();
    let (mut daemon, mut subscriber) = site.start(&mut site.on_pipe(MONO));
    daemon.feed(&Scene::new(MONO, 1.6).with(Tonal::sweep(1.0, 2.0, 8e3, 16e3).snr_db(30.0)).render());
    subscriber.until_health(|health| health.time_s > 1.59);
    assert_eq!(detections(&subscriber.seen), []);
    daemon.signal("TERM");
    subscriber.until(|event| matches!(event, Event::Whistle(_)));
    subscriber.until(|event| matches!(event, Event::End(end) if end.time_s == 1.6));
    daemon.succeeds();
}

#[test]
fn the_demo_prints_detections_and_leaves_nothing_behind() {
    let site = Site::new();
    let table = stdout_of(&mut site.odonto(&["demo", "--duration", "6", "--speed", "100"]));
    assert!(table.contains("whistle") && table.contains("click_train") && table.contains("bearing"), "{table}");
    assert_eq!(std::fs::read_dir(site.path("")).unwrap().count(), 1, "only its log");
}

#[test]
fn bad_input_gets_one_line_with_cause_and_remedy() {
    let site = Site::new();
    std::fs::write(site.path("notes.wav"), "not audio at all").unwrap();
    for (args, cause) in [
        ("run --input device:alsa:absent", "no sound card alsa:absent: `odonto devices`"),
        ("run --input notes.wav", "notes.wav"),
        ("run --input -", "--rate and --channels"),
        ("run --input - --rate 5 --channels 1", "input.rate_hz"),
        ("run --input - --rate 48000 --channels 1 --set whistle.band_hz=[9000,3000]", "whistle.band_hz"),
        ("run --input - --rate 48000 --channels 1 --state-dir notes.wav", "--state-dir"),
        ("status", "is `odonto run` running"),
    ] {
        let mut command = odonto();
        let message =
            error_of(command.args(args.split(' ')).current_dir(site.path("")).env("ODONTO_SOCKET", site.socket()));
        assert!(message.contains(cause) && message.lines().count() == 1, "{args}: {message}");
    }
}
