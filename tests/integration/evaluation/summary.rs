//! `odonto summary`, on logs whose effort and presence are known.

use jiff::{SignedDuration, Timestamp};
use odonto::event::*;
use serde_json::{Value, json};

use super::Folder;

/// One run's records, stamped by a clock that a test can set.
pub struct Log {
    pub records: Vec<Record>,
    run: &'static str,
    origin: Option<Timestamp>,
    is_unsynchronised: bool,
}

impl Log {
    /// An `origin` that is no time gives a run without UTC.
    pub fn start(run: &'static str, origin: &str) -> Self {
        Self::on_clock(run, origin, false)
    }

    pub fn on_clock(run: &'static str, origin: &str, is_unsynchronised: bool) -> Self {
        let log = Self { records: Vec::new(), run, origin: origin.parse().ok(), is_unsynchronised };
        log.with(Event::Start(Box::new(Start { live: true, ..Start::default() })))
    }

    fn with(mut self, event: Event) -> Self {
        let since = event.span_s().map(|[start_s, _]| SignedDuration::from_secs_f64(start_s));
        let utc = self.origin.zip(since).map(|(origin, since)| origin + since);
        self.records.push(Record {
            utc,
            utc_unsynchronised: self.is_unsynchronised,
            ..Record::new(self.run.into(), event)
        });
        self
    }

    pub fn whistle(self, id: u64, time_s: f64) -> Self {
        self.with(Event::Whistle(Whistle { id, time_s: vec![time_s, time_s + 1.0], ..Whistle::default() }))
    }

    fn clicks(self, id: u64, times_s: &[f64], class: Class, is_final: bool) -> Self {
        self.with(Event::ClickTrain(ClickTrain {
            id,
            click_time_s: times_s.into(),
            class,
            is_final,
            ..ClickTrain::default()
        }))
    }

    fn revise(self, id: u64, interference: Option<Interference>, harmonic_of: Option<u64>) -> Self {
        self.with(Event::Revision(Revision { id, time_s: 0.0, interference, harmonic_of }))
    }

    pub fn gap(self, start_s: f64, duration_s: f64) -> Self {
        self.with(Event::Gap(Gap { start_s, duration_s, cause: GapCause::NoInput }))
    }

    fn health(self, time_s: f64, deaf_s: f64, live: bool) -> Self {
        let channels = vec![ChannelHealth { used: true, live, ..ChannelHealth::default() }];
        let frames = (time_s * 500.0) as u64;
        self.with(Event::Health(Box::new(Health {
            time_s,
            state: State::Ok,
            frames,
            deaf_s,
            channels,
            ..Health::default()
        })))
    }

    fn set_clock(self, time_s: f64, origin: &str) -> Self {
        Self { origin: origin.parse().ok(), is_unsynchronised: false, ..self }
            .with(Event::ClockStep(ClockStep { time_s, step_s: 1.0 }))
    }

    pub fn end(self, time_s: f64) -> Self {
        self.with(Event::End(End { time_s, ..End::default() }))
    }
}

const NOON: &str = "2024-03-01T12:00:00Z";

fn folder_of(logs: impl IntoIterator<Item = Log>) -> Folder {
    let folder = Folder::new();
    folder.write_records("log.jsonl", &logs.into_iter().flat_map(|log| log.records).collect::<Vec<_>>());
    folder
}

/// Some fields of the total, or of each period.
fn summary(logs: impl IntoIterator<Item = Log>, options: &str, fields: &str) -> Value {
    let pick = |row: &Value| fields.split(' ').map(|field| row[field].clone()).collect();
    match folder_of(logs).json(&format!("summary log.jsonl {options}")) {
        Value::Array(rows) => rows.iter().map(pick).collect::<Vec<Value>>().into(),
        total => pick(&total),
    }
}

#[test]
fn an_hour_without_effort_has_no_figures_and_a_silent_one_has_zeros() {
    let log = || {
        [Log::start("a", "2024-03-01T11:30:00Z").gap(-500.0, 500.0).whistle(1, 59.5).gap(1200.0, 4800.0).end(7200.0)]
    };
    assert_eq!(
        summary(log(), "--by hour", "start_utc effort_min whistle_dpm whistles"),
        json!([["2024-03-01T11:00:00Z", 20.0, 2, 1], [NOON, 0.0, null, null], ["2024-03-01T13:00:00Z", 20.0, 0, 0]])
    );
    assert_eq!(summary(log(), "--since 2024-03-01T11:40 --until 2024-03-02", "effort_min any_dpm"), json!([30.0, 0]));
    let csv = folder_of(log()).run("summary log.jsonl --by hour --csv");
    assert_eq!(csv.lines().nth(2), Some("2024-03-01T12:00:00Z,,0.0,0.0,0,,,,,,,,,,,"));
    assert!(folder_of(log()).run("summary log.jsonl").contains("Effort: 40.0 min"));
}

#[test]
fn the_last_word_on_each_detection_stands() {
    let log = Log::start("a", NOON)
        .whistle(1, 10.0)
        .whistle(2, 10.0)
        .revise(2, None, Some(1))
        .whistle(3, 70.0)
        .revise(3, Some(Interference::Sonar), None)
        .clicks(4, &[130.0, 131.0], Class::Unknown, false)
        .clicks(4, &[250.0], Class::SpermWhale, true)
        .clicks(5, &[310.0, 311.0], Class::Delphinid, true)
        .revise(5, Some(Interference::Echo), None)
        .end(600.0);
    let fields = "whistle_dpm whistles sperm_whale_dpm unknown_dpm delphinid_dpm click_trains any_dpm";
    assert_eq!(summary([log], "", fields), json!([1, 1, 2, 0, 1, 1, 4]));
}

#[test]
fn effort_needs_proof_of_a_live_hydrophone_and_a_kept_log() {
    let effort_min = |log: Log| summary([log], "", "effort_min")[0].as_f64().unwrap();
    let minute = || Log::start("a", NOON).health(60.0, 0.0, true);
    let missed = |unstored_s| Event::Missed(Missed { unstored_s, ..Missed::new(MissedCause::NotStored, "") });
    assert_eq!(effort_min(minute().whistle(1, 65.0)), 1.0, "killed");
    assert_eq!(effort_min(minute().health(120.0, 30.0, false).health(180.0, 45.0, true).end(240.0)), 3.25, "dead");
    assert_eq!(effort_min(minute().with(missed(Some([70.0, 100.0]))).end(120.0)), 1.5, "disk full");
    assert_eq!(effort_min(minute().with(missed(None)).health(120.0, 0.0, true).end(180.0)), 2.0, "slow logger");
    assert_eq!(effort_min(minute().health(3600.0, 0.0, true).end(3660.0)), 2.0, "logger away");
    let mut late = Log::start("a", NOON).health(6000.0, 0.0, true).end(6060.0);
    late.records.remove(0);
    assert_eq!(effort_min(late), 1.0, "oldest events retired");
}

#[test]
fn a_restart_does_not_count_its_minute_twice() {
    let logs = [
        Log::start("a", NOON).whistle(1, 5.0).end(15.0),
        Log::start("b", "2024-03-01T12:00:30Z").whistle(1, 5.0).end(30.0),
    ];
    assert_eq!(summary(logs, "", "effort_min minutes whistle_dpm whistles"), json!([0.75, 1, 1, 2]));
}

#[test]
fn clocks_that_are_wrong_step_or_are_absent_lose_no_effort() {
    let fields = "start_utc effort_min unsynchronised_min whistle_dpm";
    let woken = |run| Log::on_clock(run, "1970-01-01T00:00:00Z", true).whistle(1, 5.0);
    assert_eq!(
        summary([woken("a").set_clock(300.0, NOON).end(600.0)], "--by day", fields),
        json!([["2024-03-01T00:00:00Z", 10.0, 0.0, 1]])
    );
    assert_eq!(
        summary([woken("a").end(60.0), woken("b").end(60.0)], "", fields),
        json!(["1970-01-01T00:00:00Z", 2.0, 2.0, 2])
    );

    let stepped = Log::start("a", NOON).set_clock(600.0, "2024-03-01T13:00:00Z").whistle(1, 700.0).end(900.0);
    assert_eq!(summary([stepped], "--by hour", "effort_min whistle_dpm"), json!([[10.0, 0], [5.0, 1]]));
    let set_back = Log::start("a", NOON).set_clock(600.0, "2024-03-01T11:55:00Z").end(900.0);
    assert_eq!(summary([set_back], "", "effort_min minutes"), json!([15.0, 10]));
    let undated = [Log::start("a", "").whistle(1, 5.0).end(90.0), Log::start("b", "").end(30.0)];
    assert_eq!(
        summary(undated, "--by minute", "elapsed_min effort_min any_dpm"),
        json!([[0, 1.0, 1], [1, 0.5, 0], [2, 0.5, 0]])
    );
}

#[test]
fn a_state_directory_is_found_through_the_environment() {
    let folder = Folder::new();
    folder.write("state/journal/FORMAT", "1\n");
    folder.write_records("state/journal/00000000000000000001.jsonl", &Log::start("a", NOON).end(120.0).records);
    let table = crate::support::stdout_of(folder.command("summary").env("ODONTO_STATE_DIR", "state"));
    assert!(table.contains("Effort: 2.0 min"), "{table}");
    folder.refuses("summary --state-dir .", "not a state directory");
}

#[test]
fn the_daemons_journal_sums_up_as_detects_output_does() {
    let folder = Folder::new();
    folder.run("simulate -d 6 --rate 48000 --channels 1 -o 20240301T115957Z.wav");
    folder.run("detect . -o found.jsonl");
    folder.run("run --input 20240301T115957Z.wav --speed 6 --state-dir state --socket state.sock");
    let [stored, detected] = ["state", "found.jsonl"].map(|events| folder.json(&format!("summary {events} --by hour")));
    for hours in [stored, detected] {
        let figures = [0, 1].map(|hour| json!([hours[hour]["effort_min"], hours[hour]["whistle_dpm"]]));
        assert_eq!(figures, [json!([0.05, 1]), json!([0.05, 1])], "{hours}");
    }
}

#[test]
fn absurd_times_are_refused_at_once() {
    folder_of([Log::start("a", "").end(1e15)]).refuses("summary log.jsonl", "ten years");
    let log = Log::start("a", NOON).end(60.0);
    folder_of([log]).refuses("summary log.jsonl --since 2024-03-02 --until 2024-03-01", "--until");
}

#[test]
fn a_period_without_effort_still_has_its_header_and_its_times() {
    let folder = folder_of([Log::start("a", NOON).end(60.0)]);
    let csv = |options| folder.run(&format!("summary log.jsonl --since 2024-04-01 --until 2024-04-02 --csv {options}"));
    assert!(csv("--by hour").starts_with("start_utc,elapsed_min,effort_min,"));
    assert!(csv("").contains("\n2024-04-01T00:00:00Z,2024-04-02T00:00:00Z,0.0,"));
}

#[test]
fn undated_runs_of_one_id_each_have_their_effort() {
    let logs = [(); 2].map(|()| Log::start("a", "").whistle(1, 5.0).end(60.0));
    assert_eq!(summary(logs, "", "effort_min whistle_dpm whistles"), json!([2.0, 2, 2]));
}

#[test]
fn since_passes_over_old_segments_and_changes_no_figure() {
    let mut log = Log::on_clock("a", "1970-01-01T00:00:00Z", true);
    for minute in 1..=240 {
        let time_s = 60.0 * minute as f64;
        log = if minute == 100 { log.set_clock(time_s - 40.0, NOON) } else { log };
        log = log.whistle(minute, time_s - 30.0).health(time_s, 0.0, true);
    }
    let folder = Folder::new();
    folder.write("state/journal/FORMAT", "1\n");
    folder.write_records("log.jsonl", &log.records);
    let segment = |number: usize| format!("state/journal/{number:020}.jsonl");
    log.records.chunks(50).zip(1..).for_each(|(records, number)| folder.write_records(&segment(number), records));
    let since = |events, time| folder.json(&format!("summary {events} --by minute --since 2024-03-01T{time}"));
    for time in ["12:30", "13:45", "15:00", "15:59"] {
        assert_eq!(since("state", time), since("log.jsonl", time), "{time}");
    }

    // Reading this would give a warning.
    folder.write(&segment(1), "damage\n");
    let recent = folder.command("summary state --since 2024-03-01T15:00").output().unwrap();
    assert_eq!((recent.status.code(), &*String::from_utf8_lossy(&recent.stderr)), (Some(0), ""));
}

#[test]
fn the_table_names_what_the_rate_could_not_hear() {
    let folder = Folder::new();
    folder.run("simulate noise -d 1 --rate 8000 -o low.wav");
    folder.run("detect low.wav -o low.jsonl");
    assert!(folder.run("summary low.jsonl").contains("Could not hear whistles"));
}
