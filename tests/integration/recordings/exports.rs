//! `odonto export`.

use std::collections::HashMap;

use itertools::Itertools;
use odonto::{
    event::{Class, Event, Gap, GapCause},
    output::export::silbido,
    timeline::{Anchor, Timeline},
};

use super::{
    Folder,
    build::{wav, whistles},
    reading_back::{end, piece, sonar, whistle},
};
use crate::support::error_of;

const HOSTILE: &str = "=1+1;\"x\",\t.wav";

/// Two files of 10 s that start a minute apart, and then a file of another run.
fn events() -> Folder {
    let anchor = |time_s, file: &str| Anchor { time_s, file: Some((file.into(), 0.0)), ..Anchor::default() };
    let (mut first, mut second) = (Timeline::new("a"), Timeline::new("b"));
    first.anchor(Anchor { utc: "2024-03-13T12:00:00Z".parse().ok(), ..anchor(0.0, "one.wav") });
    first.anchor(anchor(60.0, "two.wav"));
    second.anchor(anchor(0.0, HOSTILE));
    let first_run = [
        whistle(1, 1.0),
        piece(2, &[2.0, 2.5], Class::Unknown, false),
        Event::Gap(Gap { start_s: 10.0, duration_s: 50.0, cause: GapCause::NotRecorded }),
        whistle(3, 62.0),
        piece(2, &[3.5], Class::SpermWhale, true),
        sonar(1, 1.0),
        end(70.0),
    ];
    let records = first_run.map(|event| first.stamp(event)).into_iter().chain([second.stamp(whistle(1, 3.0))]);
    let folder = Folder::new();
    folder.add("events", records.map(|record| serde_json::to_string(&record).unwrap() + "\n").join(""));
    folder
}

/// Some columns of a table, with a space between cells.
fn columns(table: &str, delimiter: u8, names: &[&str]) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(table.as_bytes());
    let rows = reader.deserialize::<HashMap<String, String>>().map(Result::unwrap);
    rows.map(|row| names.iter().map(|&name| &row[name]).join(" ")).collect()
}

#[test]
fn raven_times_count_through_the_audio_without_its_pauses() {
    let table = events().stdout("export events --format raven");
    let names = ["Selection", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "File Offset (s)", "Annotation"];
    let expected = [
        "1 1.000000 1.500000 8000.0 1.000000 whistle sonar",
        "2 12.000000 12.500000 8000.0 2.000000 whistle",
        "3 2.000000 3.500000 2000.0 2.000000 click_train sperm_whale",
        "4 23.000000 23.500000 8000.0 3.000000 whistle",
    ];
    assert_eq!(columns(&table, b'\t', &names), expected);
    assert!(columns(&table, b'\t', &["Begin Path"]).iter().all(|path| std::path::Path::new(path).is_absolute()));
}

#[test]
fn csv_has_the_measures_and_keeps_names_as_text() {
    let table = events().stdout("export events --format csv --animals");
    let contour = ["type", "duration_s", "start_hz", "end_hz", "low_hz", "high_hz", "inflections", "max_snr_db"];
    assert_eq!(columns(&table, b',', &contour)[0], "whistle 0.5 8000 9000 8000 12000 1 20");
    let train = ["class", "utc", "clicks", "median_interval_ms"];
    assert_eq!(columns(&table, b',', &train)[1], "sperm_whale 2024-03-13T12:00:02Z 3 750");
    assert_eq!(columns(&table, b',', &["file"]), ["two.wav", "one.wav", &format!("'{HOSTILE}")]);
}

#[cfg(unix)]
#[test]
fn each_recording_can_have_its_own_export() {
    let folder = events();
    folder.stdout("export events --format audacity --per-file out");
    assert_eq!(folder.text("out/two.labels.txt"), "2.000000\t2.500000\twhistle\n\\\t8000.0\t12000.0\n");
    assert_eq!(folder.text("out/one.labels.txt").lines().count(), 4);
    assert!(error_of(&mut folder.odonto("export events --format audacity --per-file out")).contains("--force"));

    folder.stdout("export events --format silbido --per-file out");
    assert_eq!(silbido::read(&folder.path("out/one.det")).unwrap(), []);
    assert_eq!(silbido::read(&folder.path("out/two.det")).unwrap()[0].time_s, [2.0, 2.25, 2.5]);
}

#[test]
fn nothing_is_overwritten_by_mistake() {
    let folder = events();
    let before = folder.text("events");
    assert!(error_of(&mut folder.odonto("export events -f csv -o ./events --force")).contains("is an input"));
    folder.add("a.wav", wav(&[1; 100]));
    assert!(error_of(&mut folder.odonto("export a.wav -f csv -o events --force")).contains("not an event"));
    assert_eq!(folder.text("events"), before);
}

#[test]
fn missing_results_never_pass_for_an_empty_sea() {
    let folder = Folder::new();
    let messages_of = |arguments| String::from_utf8(folder.odonto(arguments).output().unwrap().stderr).unwrap();
    folder.add("in/dead.wav", wav(&[7; 96_000]));
    folder.add("in/packed.sud", "");
    let messages = messages_of("detect in -o events");
    assert!(messages.contains("flat for 2 s") && messages.contains("packed.sud"), "{messages}");
    assert_eq!(messages_of("export events -f csv"), "");

    folder.add("cut", folder.text("events").lines().next().unwrap());
    assert!(messages_of("export cut -f csv").contains("interrupted"));
    folder.add("empty", "");
    assert!(error_of(&mut folder.odonto("export empty -f csv")).contains("no events"));
}

#[test]
fn detect_pipes_into_export() {
    let folder = Folder::new();
    folder.add("a.wav", wav(&whistles(2, &[0.7])));
    folder.stdout("detect a.wav -o events");
    let events = std::fs::File::open(folder.path("events")).unwrap();
    assert!(folder.odonto("export - -f silbido -o a.det").stdin(events).status().unwrap().success());
    let contour = &silbido::read(&folder.path("a.det")).unwrap()[0];
    assert!((contour.time_s[0] - 0.7).abs() < 0.05 && (contour.freq_hz[0] - 8e3).abs() < 600.0, "{contour:?}");
}
