//! The socket's contract: encodings, filters, limits, and who may have it.

use std::{
    fs,
    io::{Read, Write},
    net::Shutdown,
    os::unix::{fs::PermissionsExt, net::UnixListener},
    process::Stdio,
};

use itertools::Itertools;
use odonto::{
    eval::Named,
    event::{Event, MissedCause, Record},
    output::socket::MAX_SUBSCRIBERS,
};

use super::harness::*;
use crate::support::error_of;

#[test]
fn a_silent_client_gets_messagepack_and_a_filter_gets_only_its_types() {
    let site = Site::new();
    let (daemon, mut json) = site.start(&mut site.on_pipe(MONO));
    let mut silent = site.connect();
    let clicks = site.subscribe(r#"{"format":"json","types":["click"]}"#);
    clicks.reader.get_ref().shutdown(Shutdown::Write).unwrap();
    json.until_health(|health| health.subscribers == 3);
    json.until_health(|_| true);
    let (packed, clicks) = (
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            silent.read_to_end(&mut bytes).map(|_| bytes).unwrap()
        }),
        std::thread::spawn(|| clicks.all()),
    );
    let all = play((daemon, json), &Named::Busy.scene(MONO, 3.0).render());

    let packed = packed.join().unwrap();
    let mut rest = &packed[..];
    let unpacked =
        std::iter::from_fn(|| (!rest.is_empty()).then(|| rmp_serde::from_read::<_, Record>(&mut rest).unwrap()));
    let unpacked = unpacked.collect_vec();
    assert!(detections(&unpacked).len() > 10);
    assert_eq!(unpacked, all[all.len() - unpacked.len()..]);
    let clicks = clicks.join().unwrap();
    assert!(clicks.len() > 50 && clicks.iter().all(|click| click.event.type_name() == "click" && click.seq.is_none()));
    assert!(all.iter().all(|record| record.event.type_name() != "click"));
}

#[test]
fn a_frozen_subscriber_harms_nobody_and_is_told_what_it_missed() {
    let site = Site::new();
    let (mut daemon, mut healthy) = site.start(site.on_pipe(MONO).args(NO_SHEDDING));
    let frozen = site.subscribe(r#"{"format":"json","types":["click","whistle"]}"#);
    let witness = site.subscribe(r#"{"format":"json","types":["click","whistle"]}"#);
    healthy.until_health(|health| health.subscribers == 3);
    healthy.until_health(|_| true);
    let witness = std::thread::spawn(|| witness.all());
    let storm = Named::BuzzStorm.scene(MONO, 2.0).render();
    let mut fed_s = 0.0;
    let sent =
        |seen: &[Record]| detections(seen).iter().map(|event| serde_json::to_vec(event).unwrap().len()).sum::<usize>();
    while sent(&healthy.seen) < 800_000 {
        daemon.feed(&storm);
        fed_s += 2.0;
        healthy.until(|event| event.span_s().is_some_and(|[_, end_s]| end_s > fed_s - 1.5));
    }
    let frozen = std::thread::spawn(|| frozen.all());
    assert_eq!(with_seq(play((daemon, healthy), &[])), site.stored());

    let count = |records: Vec<Record>| {
        let missed = |record: &Record| if let Event::Missed(missed) = &record.event { missed.events } else { None };
        (
            records.iter().map(|record| missed(record).unwrap_or(1)).sum::<u64>(),
            records.iter().filter_map(missed).sum::<u64>(),
        )
    };
    let (accounted_for, missed) = count(frozen.join().unwrap());
    assert!(missed > 0);
    assert_eq!(accounted_for, count(witness.join().unwrap()).0);
}

#[test]
fn a_stale_socket_is_replaced_and_a_live_one_or_a_file_is_not() {
    let site = Site::new();
    drop(UnixListener::bind(site.socket()).unwrap());
    let (daemon, mut subscriber) = site.start(&mut site.on_pipe(MONO));
    assert_eq!(fs::metadata(site.socket()).unwrap().permissions().mode() & 0o777, 0o660);

    fs::write(site.path("notes"), "keep me").unwrap();
    let refusal = |args: &[&str]| error_of(site.on_pipe(MONO).args(args).stderr(Stdio::piped()));
    assert!(refusal(&["--state-dir", "other"]).contains("in use"));
    assert!(refusal(&["--socket", "other.sock"]).contains("another --state-dir"));
    assert!(refusal(&["--socket", "notes"]).contains("not a socket"));
    assert_eq!(fs::read_to_string(site.path("notes")).unwrap(), "keep me");
    subscriber.until_health(|_| true);
    site.subscribe(EVERYTHING).until(|_| true);
    daemon.terminate();
}

#[test]
fn bad_requests_and_one_subscriber_too_many_are_refused_in_words() {
    let site = Site::new();
    let (daemon, mut first) = site.start(&mut site.on_pipe(MONO));
    let refusal = |request: &str| match &site.subscribe(request).all()[..] {
        [Record { event: Event::Missed(missed), .. }] if missed.cause == MissedCause::Refused => missed.detail.clone(),
        other => panic!("{other:?}"),
    };
    assert!(refusal("hello").contains("one line of JSON"));
    assert!(refusal(r#"{"format":"json","types":["whistles"]}"#).contains("`whistles`"));
    assert!(refusal(&" ".repeat(100_000)).contains("4096 bytes"));

    let crowd = (1..MAX_SUBSCRIBERS).map(|_| site.subscribe(r#"{"types":[]}"#)).collect_vec();
    first.until_health(|health| health.subscribers == MAX_SUBSCRIBERS);
    assert!(refusal(EVERYTHING).contains("too many subscribers"));
    drop(crowd);
    first.until_health(|health| health.subscribers == 1);
    daemon.terminate();
}

#[test]
fn ten_thousand_reconnects_leave_descriptors_and_the_log_as_they_were() {
    let site = Site::new();
    let (daemon, mut subscriber) = site.start(&mut site.on_pipe(MONO));
    let descriptors = || fs::read_dir(format!("/proc/{}/fd", daemon.0.id())).unwrap().count();
    subscriber.until_health(|health| health.state == odonto::event::State::NoInput);
    subscriber.until_health(|_| true);
    let (before, log) = (descriptors(), site.log());
    for request in ["", "{\"types\":[\"buzz\"]}\n", "{\"after_seq\":0}\n", "nonsense\n"].iter().cycle().take(10_000) {
        site.connect().write_all(request.as_bytes()).ok();
    }
    site.subscribe(EVERYTHING).until(|_| true);
    wait_for("the connections to close", || (descriptors() <= before + 1).then_some(()));
    assert_eq!(site.log(), log);
    daemon.terminate();
}
