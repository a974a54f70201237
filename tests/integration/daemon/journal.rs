//! What is stored, and what survives.

use std::{fs, path::PathBuf, process::Stdio};

use itertools::Itertools;
use odonto::{
    eval::Named,
    event::{End, Event, GapCause, MissedCause, Record},
    output::{clips::ClipStore, journal::Journal, publisher::Publisher},
};

use super::harness::*;
use crate::support::{error_of, stdout_of};

fn segments(site: &Site) -> Vec<PathBuf> {
    let files = fs::read_dir(site.path("odonto/journal")).unwrap().map(|file| file.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")).sorted().collect()
}

#[test]
fn a_replay_equals_what_was_sent_live_and_joins_the_next_run() {
    let site = Site::new();
    let samples = Named::Busy.scene(MONO, 3.0).render();
    let first = with_seq(play(site.start(&mut site.on_pipe(MONO)), &samples));
    assert_eq!(first, site.stored());

    let started = site.start(&mut site.on_pipe(MONO));
    let mut resumed = site.subscribe(&format!(r#"{{"format":"json","after_seq":{}}}"#, first[4].seq.unwrap()));
    resumed.until(|_| true);
    let resumed = std::thread::spawn(|| resumed.all());
    let both = with_seq(play(started, &samples));
    assert_eq!(both, site.stored());
    assert_eq!(both[..first.len()], first);
    assert_eq!(with_seq(resumed.join().unwrap()), both[5..]);
}

#[test]
fn after_a_kill_the_effort_is_kept_and_the_downtime_is_a_gap() {
    let site = Site::new();
    let (mut daemon, mut subscriber) = site.start(&mut site.on_pipe(MONO));
    daemon.feed(&Named::Noise.scene(MONO, 0.64).render());
    let last = subscriber.until_health(|health| health.time_s == 0.64);
    subscriber.until_health(|_| true);
    drop(daemon);
    let summary = stdout_of(&mut site.odonto(&["summary", "--json"]));
    assert!(summary.contains(r#""effort_min": 0.011"#), "{summary}");

    let replayed = play(site.start(&mut site.on_pipe(MONO)), &[]);
    let second_start = replayed.iter().rposition(|record| record.event.type_name() == "start").unwrap();
    assert_eq!(healths(&replayed[..second_start]).last().unwrap().time_s, 0.64);
    let gaps = replayed.iter().filter(|record| record.event.type_name() == "gap").collect_vec();
    let [Record { event: Event::Gap(gap), utc: Some(utc), .. }] = gaps[..] else { panic!("{gaps:?}") };
    assert_eq!((gap.cause, gap.start_s + gap.duration_s), (GapCause::Downtime, 0.0));
    assert!(utc.duration_since(last.heard_utc).as_secs_f64().abs() < 0.001);
}

#[test]
fn a_write_torn_at_any_byte_loses_only_itself_and_no_seq_is_used_again() {
    let site = Site::new();
    let state_dir = site.path("odonto");
    let store_three = || {
        let journal = Journal::open(&state_dir, &Default::default(), ClipStore::open(&state_dir).into()).unwrap();
        let mut publisher = Publisher::new(Some(journal), "run".into());
        let mut records = vec![Record::new("run".into(), Event::End(End::default())); 3];
        records.iter_mut().for_each(|record| publisher.store(record));
        assert_eq!(publisher.close(), 0);
        records
    };
    let seen = store_three();
    let (segment, whole) = (segments(&site).remove(0), fs::read(&segments(&site)[0]).unwrap());
    for length in 0..=whole.len() {
        segments(&site).iter().for_each(|path| fs::remove_file(path).unwrap());
        fs::write(&segment, &whole[..length]).unwrap();
        let kept = whole[..length].iter().filter(|&&byte| byte == b'\n').count();
        let next = store_three();
        assert_eq!(site.stored(), [&seen[..kept], &next].concat());
        assert!(next[0].seq > seen[2].seq);
        assert!(fs::read(&segment).unwrap().last().is_none_or(|&byte| byte == b'\n'));
    }
}

#[test]
fn a_retention_limit_deletes_the_oldest_events_and_says_so() {
    let site = Site::new();
    let limited = || {
        let mut command = site.on_pipe(MONO);
        command.args(["--set", "journal.max_megabytes=0.1"]);
        command
    };
    let live = with_seq(play(site.start(&mut limited()), &Named::Busy.scene(MONO, 20.0).render()));
    let kept = site.stored();
    assert!(kept.len() < live.len() && live.ends_with(&kept));
    assert!(segments(&site).iter().map(|path| path.metadata().unwrap().len()).sum::<u64>() < 130_000);

    let replayed = play(site.start(&mut limited()), &[]);
    let Event::Missed(missed) = &replayed[0].event else { panic!("{:?}", replayed[0]) };
    assert_eq!((missed.cause, missed.last_seq.unwrap() + 1), (MissedCause::Expired, replayed[1].seq.unwrap()));
}

#[test]
fn a_journal_that_is_removed_goes_on_in_new_files() {
    let site = Site::new();
    let started = site.start(&mut site.on_pipe(MONO));
    fs::rename(site.path("odonto/journal"), site.path("collected")).unwrap();
    let live = play(started, &Named::Whistles.scene(MONO, 3.0).render());
    assert!(!detections(&live).is_empty());
    assert_eq!(detections(&site.stored()), detections(&live));
}

#[test]
fn a_journal_of_a_newer_format_is_left_alone() {
    let site = Site::new();
    fs::create_dir_all(site.path("odonto/journal")).unwrap();
    fs::write(site.path("odonto/journal/FORMAT"), "2\n").unwrap();
    assert!(error_of(site.on_pipe(MONO).stderr(Stdio::piped())).contains("newer odonto"));
    assert!(segments(&site).is_empty());
}
