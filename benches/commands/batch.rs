//! The commands that work on files, at the usual size and at ten times that.

use std::path::Path;

use odonto::audio::Format;

use crate::meter::{Cost, bare_fft_s, cost_of, odonto};

/// Scene, rate, channels and seconds.
const RECORDINGS: [(&str, u32, usize, u32); 11] = [
    ("noise", 192_000, 1, 60),
    ("whistles", 192_000, 1, 60),
    ("busy", 192_000, 1, 60),
    ("busy", 192_000, 1, 600),
    ("busy", 192_000, 10, 60),
    ("noise --shrimp 100", 192_000, 1, 60),
    ("noise --shrimp 1000", 192_000, 1, 60),
    ("busy", 44_100, 1, 60),
    ("busy", 81_920, 1, 60),
    ("busy", 250_000, 1, 60),
    ("busy", 500_000, 1, 60),
];
const REPORTS: [&str; 4] = [
    "plot scene.wav --detections events.jsonl --force",
    "score scene.wav --detections events.jsonl",
    "export events.jsonl --format raven",
    "summary events.jsonl",
];

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    println!("{:52} {:>7} {:>7} {:>10} {:>6} {:>6}", "", "CPU s", "wall s", "× realtime", "FFTs", "MB");
    for (scene, rate_hz, channels, seconds) in RECORDINGS {
        let simulate = format!(
            "simulate {scene} --rate {rate_hz} --channels {channels} -d {seconds} --seed 5 -o scene.wav --force"
        );
        cost(folder.path(), &simulate);
        let row = |label: &str, Cost { cpu_s, wall_s, megabytes }| {
            let ffts = cpu_s / f64::from(seconds) / bare_fft_s(Format { rate_hz, channels });
            println!(
                "{label:52} {cpu_s:7.2} {wall_s:7.2} {:10.0} {ffts:6.1} {megabytes:6.0}",
                f64::from(seconds) / cpu_s
            );
        };
        let detect = cost(folder.path(), "detect scene.wav -o events.jsonl --force");
        row(&format!("detect: {scene}, {channels} × {rate_hz} Hz, {seconds} s"), detect);
        if (scene, rate_hz, channels) == ("busy", 192_000, 1) {
            REPORTS
                .iter()
                .for_each(|line| row(&format!("  {}", line.split(' ').next().unwrap()), cost(folder.path(), line)));
        }
    }
}

fn cost(folder: &Path, line: &str) -> Cost {
    cost_of(odonto(line).current_dir(folder).spawn().unwrap())
}
