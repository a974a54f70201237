//! The daemon in real time, on a pipe, with its journal and subscribers.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use itertools::Itertools;
use odonto::{
    audio::Format,
    eval::Named,
    event::{Event, Health, Record},
    output::socket::client::Client,
};

use crate::meter::{Cost, PROGRAM, bare_fft_s, cost_of};

const SECONDS: f64 = 20.0;
const MONO: Format = Format { rate_hz: 192_000, channels: 1 };

pub fn loads() {
    header();
    for (rate_hz, channels, subscribers) in
        [(192_000, 1, 1), (192_000, 1, 100), (192_000, 2, 1), (384_000, 2, 1), (384_000, 8, 1)]
    {
        let format = Format { rate_hz, channels };
        row(
            &format!("{channels} × {rate_hz} Hz, {subscribers} listening"),
            format,
            play(Command::new(PROGRAM), Named::Busy, format, subscribers),
        );
    }
}

pub fn worst_cases() {
    header();
    Named::WORST_CASES
        .into_iter()
        .for_each(|scene| row(&format!("{scene:?}"), MONO, play(Command::new(PROGRAM), scene, MONO, 1)));
}

/// The daemon runs at the lowest priority on one core, and for five seconds others want all of that core.
pub fn starved() {
    let on_one_core = |words: &[&str]| {
        let mut command = Command::new("taskset");
        command.args(["-c", "0"]).args(words);
        command
    };
    let hogs = "sleep 3; for _ in 1 2 3; do timeout 5 sh -c 'while :; do :; done' & done; wait";
    let mut hogs = on_one_core(&["sh", "-c", hogs]).spawn().unwrap();
    let (_, events) = play(on_one_core(&["nice", "-n", "19", PROGRAM]), Named::BuzzStorm, MONO, 1);
    hogs.wait().unwrap();
    for health in healths(&events).dedup_by(|a, b| (a.state, a.shedding) == (b.state, b.shedding)) {
        println!(
            "at {:5.2} s: {:?}, shedding {:?}, lag {} ms",
            health.time_s, health.state, health.shedding, health.lag_ms
        );
    }
}

fn header() {
    println!(
        "{:30} {:>8} {:>6} {:>8} {:>8} {:>5} {:>7} {:>7}",
        "", "% a core", "FFTs", "p50 µs", "p99.9 µs", "MB", "dropped", "animals"
    );
}

fn row(label: &str, format: Format, (Cost { cpu_s, megabytes, .. }, events): (Cost, Vec<Event>)) {
    let Health { frame_us, dropped_samples, .. } = healths(&events).last().unwrap();
    let (share, animals) = (cpu_s / SECONDS, events.iter().filter(|event| event.is_animal()).count());
    let (percent, ffts, p50, p999) = (100.0 * share, share / bare_fft_s(format), frame_us.p50, frame_us.p999);
    println!(
        "{label:30} {percent:8.2} {ffts:6.1} {p50:8.1} {p999:8.1} {megabytes:5.0} {dropped_samples:7} {animals:7}"
    );
}

fn healths(events: &[Event]) -> impl Iterator<Item = &Health> {
    events.iter().filter_map(|event| if let Event::Health(health) = event { Some(&**health) } else { None })
}

/// Returns the daemon's cost, and what one subscriber got.
fn play(mut program: Command, scene: Named, format: Format, subscribers: usize) -> (Cost, Vec<Event>) {
    let pcm: Vec<u8> =
        scene.scene(format, SECONDS).seed(5).render().iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let folder = tempfile::tempdir().unwrap();
    let Format { rate_hz, channels } = format;
    let line = format!(
        "run --input - --sample-format f32le --rate {rate_hz} --channels {channels} --socket socket --state-dir ."
    );
    program.args(line.split(' ')).args((channels > 1).then_some("--spacing=0.5")).env("RUST_LOG", "error");
    let mut daemon = program.current_dir(&folder).stdin(Stdio::piped()).spawn().unwrap();
    let (mut pipe, socket) = (daemon.stdin.take().unwrap(), folder.path().join("socket"));
    thread::scope(|scope| {
        let mut readers = (0..subscribers).map(|_| scope.spawn(|| subscribe(&socket))).collect_vec();
        scope.spawn(move || {
            let started = Instant::now();
            for (block, number) in pcm.chunks(format.block_frames() * channels * 4).zip(1..) {
                let due = Duration::from_secs_f64(format.seconds(number * format.block_frames() as u64));
                thread::sleep(due.saturating_sub(started.elapsed()));
                pipe.write_all(block).unwrap();
            }
        });
        let cost = cost_of(daemon);
        let lines = readers.remove(0).join().unwrap();
        (cost, lines.iter().map(|line| serde_json::from_str::<Record>(line).unwrap().event).collect())
    })
}

fn subscribe(socket: &Path) -> Vec<String> {
    while !socket.exists() {
        thread::sleep(Duration::from_millis(10));
    }
    let mut client = Client::connect(Some(socket), None, Some(0), Duration::from_secs(60)).unwrap();
    std::iter::from_fn(|| client.next_line().unwrap()).collect()
}
