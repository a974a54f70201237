//! Capture through cpal and ALSA, from a card that misbehaves.

use std::os::unix::net::UnixDatagram;

use itertools::Itertools;
use odonto::{
    audio::Format,
    eval::{Named, Scene, Tonal},
    event::{Event, FaultKind, GapCause, Health, Record, State},
};

use super::{
    harness::*,
    virtual_card::{INPUT, VirtualCard},
};
use crate::support::{detect, settings, stdout_of};

const PAIR: Format = Format { rate_hz: 48_000, channels: 2 };

fn is_hearing(health: &Health) -> bool {
    matches!(health.state, State::Ok | State::Degraded)
}

/// Each whistle's first frequency, length and bearing.
fn whistles(events: &[Event]) -> Vec<[f64; 3]> {
    let measures = |event: &Event| {
        let (Event::Whistle(whistle), [start_s, end_s]) = (event, event.span_s()?) else { return None };
        Some([whistle.freq_hz[0], end_s - start_s, whistle.bearing_deg?])
    };
    events.iter().filter_map(measures).collect()
}

#[test]
fn a_card_gives_the_whistles_that_the_samples_hold() {
    let site = Site::new();
    let card = VirtualCard::new(&site, PAIR);
    let _server = card.plug_in();
    assert!(stdout_of(card.isolate(&mut site.odonto(&["devices"]))).contains(INPUT));

    let sweep = |start_s, hz, bearing| Tonal::sweep(start_s, 0.4, hz, hz + 3e3).snr_db(30.0).bearing(bearing);
    let samples = Scene::new(PAIR, 3.0).with_all([sweep(1.0, 8e3, 50.0), sweep(2.0, 12e3, 120.0)]).render();
    let (daemon, mut subscriber) = site.start(card.daemon(PAIR).args(["--spacing", "0.5"]).args(NO_SHEDDING));
    subscriber.until_health(is_hearing);
    card.play(&samples);
    daemon.terminate();

    let heard = whistles(&detections(&subscriber.all()));
    let expected = whistles(&detect(&settings(&[], &["array.spacing_m=0.5"]), PAIR, &samples));
    assert_eq!((heard.len(), expected.len()), (2, 2), "{heard:?}");
    for (heard, expected) in heard.iter().zip(&expected) {
        let within =
            itertools::izip!(heard, expected, [200.0, 0.03, 1.0]).all(|(a, b, tolerance)| (a - b).abs() < tolerance);
        assert!(within, "{heard:?} against {expected:?}");
    }
}

#[test]
fn a_card_that_is_late_freezes_and_is_unplugged_leaves_gaps_that_add_up() {
    let site = Site::new();
    let card = VirtualCard::new(&site, PAIR);
    let manager = UnixDatagram::bind(site.path("notify")).unwrap();
    std::thread::spawn(move || while manager.recv(&mut [0; 512]).is_ok() {});
    let (daemon, mut subscriber) = site.start(card.daemon(PAIR).env("NOTIFY_SOCKET", site.path("notify")));
    subscriber.until_health(|health| health.state == State::NoInput);
    let server = card.plug_in();
    subscriber.until_health(is_hearing);
    server.signal("STOP");
    subscriber.until_health(|health| health.faults.iter().any(|fault| fault.detail.contains("stopped sending")));
    server.signal("CONT");
    subscriber.until_health(is_hearing);
    drop(server);
    subscriber.until_health(|health| health.state == State::NoInput);
    let _server = card.plug_in();
    subscriber.until_health(is_hearing);
    daemon.terminate();

    let records = subscriber.all();
    let gaps = records
        .iter()
        .filter_map(|record| if let Event::Gap(gap) = &record.event { Some(gap) } else { None })
        .collect_vec();
    assert!(
        gaps.iter().filter(|gap| gap.cause == GapCause::NoInput).count() >= 3 && gaps[0].start_s == 0.0,
        "{gaps:?}"
    );
    assert!(gaps.iter().tuple_windows().all(|(a, b)| a.start_s + a.duration_s <= b.start_s + 1e-9));
    let last = *healths(&records).last().unwrap();
    let accounted_s = last.frames as f64 * 0.002 + gaps.iter().map(|gap| gap.duration_s).sum::<f64>();
    assert!((accounted_s - last.time_s).abs() < 0.002);
    let elapsed_s = last.heard_utc.duration_since(records[0].utc.unwrap()).as_secs_f64();
    assert!((accounted_s - elapsed_s).abs() < 0.5, "{accounted_s} s of {elapsed_s} s");
    assert_eq!(detections(&records), []);
    assert_eq!(records.iter().map(|Record { run, .. }| run).dedup().count(), 1);
}

#[test]
fn silent_resampling_is_found_out() {
    let site = Site::new();
    let card = VirtualCard::new(&site, PAIR);
    let _server = card.plug_in();
    let (daemon, mut subscriber) = site.start(&mut card.daemon(Format { rate_hz: 192_000, ..PAIR }));
    subscriber.until_health(is_hearing);
    card.play(&Named::Noise.scene(PAIR, 5.0).render());
    daemon.terminate();
    let records = subscriber.all();
    assert!(healths(&records).iter().flat_map(|health| &health.faults).any(|fault| fault.kind == FaultKind::Resampled));
}
