//! A disk that fills or stalls.

use std::{fs, path::PathBuf, process::Command};

use odonto::{
    eval::Named,
    event::{End, Event, FaultKind, Health, MissedCause, Record},
    output::{clips::ClipStore, journal::Journal, publisher::Publisher, records},
};

use super::harness::*;

fn storage_fault(health: &Health) -> Option<&str> {
    health.faults.iter().find(|fault| fault.kind == FaultKind::Storage).map(|fault| &*fault.detail)
}

/// A small tmpfs in a mount namespace of its own, and the path to it from outside.
fn small_disk(site: &Site) -> (Process, PathBuf) {
    fs::create_dir(site.path("disk")).unwrap();
    let script = "mount -t tmpfs -o size=6m tmpfs disk && touch disk/mounted && exec cat";
    let mut unshare = Command::new("unshare");
    unshare
        .args(["--map-root-user", "--mount", "sh", "-c", script])
        .current_dir(site.path(""))
        .stdin(std::process::Stdio::piped());
    let mut holder = Process::start(&mut unshare);
    let disk = PathBuf::from(format!("/proc/{}/cwd/disk", holder.0.id()));
    wait_for("the mount", || {
        assert!(holder.0.try_wait().unwrap().is_none(), "cannot mount a tmpfs");
        disk.join("mounted").exists().then_some(())
    });
    (holder, disk)
}

#[test]
#[ignore = "needs to mount a tmpfs in a namespace; .ci/run runs it"]
fn on_a_full_disk_clips_go_first_the_socket_carries_on_and_storing_resumes() {
    let site = Site::new();
    let (_holder, disk) = small_disk(&site);
    let old_clip = disk.join("clips/old.clip.wav");
    fs::create_dir(disk.join("clips")).unwrap();
    fs::write(&old_clip, [0; 50_000]).unwrap();
    let (mut daemon, mut subscriber) = site.start(site.on_pipe(MONO).arg("--state-dir").arg(&disk));
    assert!(fs::write(disk.join("filler"), vec![0; 6 << 20]).is_err());

    let storm = Named::WhistleStorm.scene(MONO, 2.0).render();
    let mut fed_s = 0.0;
    while subscriber.seen.iter().all(|record| record.seq.is_some() || !record.event.is_animal()) {
        daemon.feed(&storm);
        fed_s += 2.0;
        subscriber.until(|event| event.span_s().is_some_and(|[_, end_s]| end_s > fed_s - 1.5));
    }
    subscriber.until_health(|health| storage_fault(health).is_some_and(|fault| fault.contains("were not stored")));
    assert!(!old_clip.exists());

    fs::remove_file(disk.join("filler")).unwrap();
    subscriber.until(|event| matches!(event, Event::Missed(missed) if missed.cause == MissedCause::NotStored));
    let live = play((daemon, subscriber), &storm);
    let lost = live.iter().filter(|record| record.seq.is_none() && record.event.is_animal()).collect::<Vec<_>>();
    let stored: Vec<_> = records::read(&disk).unwrap().map(Result::unwrap).collect();
    let missed = stored
        .iter()
        .find_map(|record| if let Event::Missed(missed) = &record.event { Some(missed) } else { None })
        .unwrap();
    let [from_s, to_s] = missed.unstored_s.unwrap();
    assert!(missed.events.unwrap() >= lost.len() as u64);
    assert!(
        lost.iter()
            .filter_map(|record| record.event.span_s())
            .all(|[start_s, end_s]| from_s <= start_s && end_s <= to_s)
    );
    assert_eq!(stored, with_seq(live));
}

#[test]
fn a_stalled_disk_is_reported_holds_nothing_up_and_loses_nothing() {
    let site = Site::new();
    let state_dir = site.path("odonto");
    let journal = Journal::open(&state_dir, &Default::default(), ClipStore::open(&state_dir).into()).unwrap();
    // Opening a FIFO blocks until it has a reader, as a write to a dying card does.
    let heartbeat = state_dir.join("journal/HEARTBEAT");
    assert!(Command::new("mkfifo").arg(&heartbeat).status().unwrap().success());
    let mut publisher = Publisher::new(Some(journal), "run".into());
    publisher.show(&Record::new("run".into(), Event::Health(Box::default())));
    assert_eq!(wait_for("the stall to be noticed", || publisher.fault()), "the disk has stalled");

    let mut record = Record::new("run".into(), Event::End(End::default()));
    publisher.store(&mut record);
    publisher.commit();
    assert_eq!((publisher.feed.recent.borrow().head.seq, site.stored()), (record.seq.unwrap(), vec![]));

    let _reader = fs::File::open(heartbeat).unwrap();
    wait_for("the recovery", || publisher.fault().is_none().then_some(()));
    assert_eq!((publisher.close(), site.stored()), (0, vec![record]));
}
