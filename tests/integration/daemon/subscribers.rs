//! The subscribers that ship with odonto: `listen`, `status` and the Python example.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use odonto::{eval::Named, event::Record};
use rand::{RngExt, SeedableRng};

use super::harness::*;
use crate::support::{error_of, parse_records, stdout_of};

fn logged(site: &Site, name: &str) -> Vec<Record> {
    let text = fs::read_to_string(site.path(name)).unwrap_or_default();
    parse_records(&text[..text.rfind('\n').map_or(0, |newline| newline + 1)])
}

#[test]
fn after_100_kills_each_resuming_subscriber_has_every_stored_event_once() {
    let site = Site::new();
    let listen = || Process::start(&mut site.odonto(&["listen", "--output", "listen.jsonl"]));
    let mut python = Command::new("python3");
    python
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/subscriber.py"))
        .args([site.socket(), site.path("python.jsonl")]);
    let (mut listener, mut example) = (listen(), Process::start(&mut python));
    let samples = Named::Busy.scene(MONO, 3.0).render();
    let mut rng = rand_pcg::Pcg32::seed_from_u64(6);
    for kill in 0..100 {
        let mut daemon = Process::start(&mut site.on_pipe(MONO));
        daemon.feed(&samples[..rng.random_range(0..samples.len())]);
        thread::sleep(Duration::from_millis(rng.random_range(0..80)));
        drop(daemon);
        if kill % 30 == 29 {
            drop((listener, example));
            (listener, example) = (listen(), Process::start(&mut python));
        }
    }

    let (mut daemon, mut subscriber) = site.start(&mut site.on_pipe(MONO));
    daemon.feed(&samples);
    wait_for("both to catch up", || {
        let stored = site.stored();
        let run = &stored.last()?.run;
        let has_this_run = |name| logged(&site, name).last().is_some_and(|record| record.run == *run);
        (subscriber.until(|_| true).run == *run && has_this_run("listen.jsonl") && has_this_run("python.jsonl"))
            .then_some(())
    });
    play((daemon, subscriber), &[]);
    let stored = site.stored();
    wait_for("the last lines", || (logged(&site, "listen.jsonl").last() == stored.last()).then_some(()));
    listener.terminate();
    assert!(stored.is_sorted_by(|a, b| a.seq < b.seq) && detections(&stored).len() > 10);
    assert_eq!(logged(&site, "listen.jsonl"), stored);
    wait_for("the example's last lines", || {
        (logged(&site, "python.jsonl").last()?.event.type_name() == "end").then_some(())
    });
    assert_eq!(detections(&logged(&site, "python.jsonl")), detections(&stored));
}

#[test]
fn listen_mends_its_own_torn_line_and_leaves_other_files_alone() {
    let site = Site::new();
    play(site.start(&mut site.on_pipe(MONO)), &Named::Whistles.scene(MONO, 3.0).render());
    let first_run = site.stored();
    let mut log = fs::File::create(site.path("events.jsonl")).unwrap();
    write!(log, "{}\n{{\"type\":\"hea", serde_json::to_string(&first_run[0]).unwrap()).unwrap();

    let (daemon, _subscriber) = site.start(&mut site.on_pipe(MONO));
    let listener = Process::start(&mut site.odonto(&["listen", "-o", "events.jsonl"]));
    wait_for("the replay", || logged(&site, "events.jsonl").starts_with(&first_run).then_some(()));
    listener.terminate();
    daemon.terminate();

    fs::write(site.path("notes.txt"), r#"{"type":"Feature"}"#).unwrap();
    assert!(error_of(site.odonto(&["listen", "-o", "notes.txt"]).stderr(Stdio::piped())).contains("something other"));
    assert_eq!(fs::read_to_string(site.path("notes.txt")).unwrap(), r#"{"type":"Feature"}"#);
}

#[test]
fn status_finds_the_daemon_and_shows_the_stages_apart() {
    let site = Site::new();
    let (mut daemon, mut subscriber) = site.start(&mut site.on_pipe(MONO));
    daemon.feed(&Named::Noise.scene(MONO, 0.64).render());
    subscriber.until_health(|health| health.frames == 320);
    let text = stdout_of(&mut site.odonto(&["status"]));
    assert!(
        ["of 320 frames", "peaks", "whistles", "clicks", "trains", "watch"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    let json = parse_records(&stdout_of(&mut site.odonto(&["status", "--json"])));
    assert!(healths(&json)[0].frame_us.p50 > 0.0);
    daemon.terminate();
}
