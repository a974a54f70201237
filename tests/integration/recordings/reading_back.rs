//! Events read from files and journals, and settled.

use std::path::Path;

use odonto::{
    Result,
    event::{Buzz, Class, ClickTrain, End, Event, Interference, Record, Revision, Whistle},
    output::records,
};

use super::Folder;

pub fn whistle(id: u64, start_s: f64) -> Event {
    let (time_s, freq_hz) = (vec![start_s, start_s + 0.25, start_s + 0.5], vec![8e3, 12e3, 9e3]);
    Event::Whistle(Whistle { id, time_s, freq_hz, snr_db: vec![10.0, 20.0, 15.0], ..Whistle::default() })
}

pub fn piece(id: u64, click_time_s: &[f64], class: Class, is_final: bool) -> Event {
    let click_time_s = click_time_s.into();
    Event::ClickTrain(ClickTrain { id, click_time_s, band_hz: [2e3, 20e3], class, is_final, ..ClickTrain::default() })
}

pub fn sonar(id: u64, time_s: f64) -> Event {
    Event::Revision(Revision { id, time_s, interference: Some(Interference::Sonar), harmonic_of: None })
}

pub fn end(time_s: f64) -> Event {
    Event::End(End { time_s, ..End::default() })
}

fn line(id: u64) -> String {
    serde_json::to_string(&Record::new("a".into(), whistle(id, 1.0))).unwrap() + "\n"
}

fn ids(path: &Path) -> Result<Vec<u64>> {
    let id = |record: Record| if let Event::Whistle(whistle) = record.event { whistle.id } else { 0 };
    records::read(path)?.map(|record| record.map(id)).collect()
}

#[test]
fn a_file_may_be_resaved_torn_or_newer_but_not_damaged() {
    let folder = Folder::new();
    let resaved = format!("\u{feff}{}\n{}", line(1), line(2).trim()).replace('\n', "\r\n");
    assert_eq!(ids(&folder.add("resaved", resaved)).unwrap(), [1, 2]);
    let torn = format!("{}{{\"type\":\"song\"}}\n{}{}", line(1), line(2), &line(3)[..30]);
    assert_eq!(ids(&folder.add("torn", torn)).unwrap(), [1, 2]);
    let damaged = format!("{}{{\"type\":\"whistle\"}}\n{}", line(1), line(2));
    assert!(ids(&folder.add("damaged", damaged)).unwrap_err().to_string().contains("line 2"));
}

#[test]
fn a_journal_is_read_in_order_past_damage_unless_it_is_newer() {
    let folder = Folder::new();
    folder.add("state/journal/00000000000000000010.jsonl", line(3) + line(4).trim());
    folder.add("state/journal/00000000000000000001.jsonl", line(1) + "\0\0\0\n" + &line(2));
    assert!(ids(&folder.path("state")).unwrap_err().to_string().contains("not a state directory"));
    folder.add("state/journal/FORMAT", "1\n");
    assert_eq!(ids(&folder.path("state")).unwrap(), [1, 2, 3]);
    folder.add("state/journal/FORMAT", "2\n");
    assert!(ids(&folder.path("state")).unwrap_err().to_string().contains("newer odonto"));
}

#[test]
fn settling_applies_revisions_and_joins_trains_within_each_run() {
    let sent = [
        ("a", piece(2, &[1.0, 2.0], Class::Unknown, false)),
        ("a", whistle(1, 1.0)),
        ("a", piece(4, &[2.5], Class::Delphinid, false)),
        ("a", piece(2, &[3.0], Class::SpermWhale, true)),
        ("b", whistle(1, 1.0)),
        ("b", sonar(1, 1.0)),
        ("b", piece(4, &[7.0], Class::Unknown, false)),
        ("b", end(9.0)),
    ];
    let records = sent.into_iter().map(|(run, event)| Ok(Record::new(run.into(), event)));
    let settled: Vec<_> = records::settle(records).map(|record| record.unwrap().event).collect();
    let Event::Whistle(plain) = whistle(1, 1.0) else { unreachable!() };
    let expected = [
        whistle(1, 1.0),
        piece(2, &[1.0, 2.0, 3.0], Class::SpermWhale, true),
        piece(4, &[2.5], Class::Delphinid, false),
        Event::Whistle(Whistle { interference: Some(Interference::Sonar), ..plain }),
        piece(4, &[7.0], Class::Unknown, false),
        end(9.0),
    ];
    assert_eq!(settled, expected);
}

#[test]
fn a_buzz_can_be_revised_for_as_long_as_its_train_lasts() {
    let buzz = |interference| Event::Buzz(Buzz { id: 4, train: 2, interference, ..Buzz::default() });
    let sent = [piece(2, &[0.0], Class::Unknown, false), buzz(None), whistle(1, 3000.0), sonar(4, 0.0)];
    let mut settled = records::settle(sent.into_iter().map(|event| Ok(Record::new("a".into(), event))));
    assert!(settled.any(|record| record.unwrap().event == buzz(Some(Interference::Sonar))));
}

#[test]
fn settling_streams_an_endless_run() {
    let sent = (10..).flat_map(|id| [whistle(id, id as f64), sonar(id - 5, (id - 5) as f64)]);
    let settled = records::settle(sent.map(|event| Ok(Record::new("a".into(), event))));
    let is_sonar = |record: Record| matches!(record.event, Event::Whistle(Whistle { interference: Some(_), .. }));
    assert!(settled.take(5000).map(Result::unwrap).all(is_sonar));
}
