//! Events as lines for people to read.

use itertools::Itertools;
use jiff::Timestamp;

use super::words::{label, printable, word};
use crate::event::{Buzz, Click, ClickTrain, End, Event, Record, Revision, Start, Whistle};

/// The line over the rows.
pub fn header() -> String {
    line("UTC", "seconds", "event", "id", "details")
}

/// `None` for an event that is not worth a row. A `start` may take several lines.
pub fn row(record: &Record) -> Option<String> {
    let (id, details) = match &record.event {
        Event::Start(start) => (None, start_details(start)),
        Event::Whistle(whistle) => (Some(whistle.id), whistle_details(whistle)),
        Event::Click(click) => (None, click_details(click)),
        Event::ClickTrain(train) => (Some(train.id), train_details(train)),
        Event::Buzz(buzz) => (Some(buzz.id), buzz_details(buzz)),
        Event::Revision(revision) => (Some(revision.id), revision_details(revision)),
        Event::Gap(gap) => (None, format!("{:.3} s not analysed: {}", gap.duration_s, word(gap.cause))),
        Event::ClockStep(step) => (None, format!("the system clock moved by {:+.3} s", step.step_s)),
        Event::Missed(missed) => (None, printable(&missed.detail)),
        Event::End(end) => (None, end_details(end)),
        _ => return None,
    };
    let doubt = if record.utc_unsynchronised { "?" } else { "" };
    let utc = |utc: Timestamp| format!("{}{doubt}", utc.strftime("%Y-%m-%d %H:%M:%S%.3f"));
    let group = record.group.as_ref().map(|group| format!("[{}] ", printable(group)));
    Some(line(
        &record.utc.map_or("-".into(), utc),
        &record.event.span_s().map_or("-".into(), |[start_s, _]| format!("{start_s:.3}")),
        record.event.type_name(),
        &id.map(|id| id.to_string()).unwrap_or_default(),
        &(group.unwrap_or_default() + &details),
    ))
}

fn line(utc: &str, seconds: &str, event: &str, id: &str, details: &str) -> String {
    format!("{utc:24} {seconds:>10}  {event:11} {id:>5}  {details}")
}

/// Joins the phrases that there are.
fn phrases<const N: usize>(phrases: [Option<String>; N]) -> String {
    phrases.into_iter().flatten().join(", ")
}

fn bearing(bearing_deg: Option<f64>) -> Option<String> {
    bearing_deg.map(|bearing_deg| format!("bearing {bearing_deg:.0}°"))
}

fn harmonic(of: Option<u64>) -> Option<String> {
    of.map(|id| format!("harmonic of {id}"))
}

fn start_details(start: &Start) -> String {
    let source = format!("{}, {} × {} Hz", printable(&start.source), start.channels, start.sample_rate_hz);
    let limits = start.cannot_hear.iter().map(|what| line("", "", "cannot hear", "", &printable(what)));
    [source].into_iter().chain(limits).join("\n")
}

fn whistle_details(whistle: &Whistle) -> String {
    let band = whistle.freq_hz.iter().minmax().into_option();
    let times = whistle.time_s.first().zip(whistle.time_s.last());
    phrases([
        whistle.interference.map(word),
        band.map(|(low, high)| format!("{:.1}–{:.1} kHz", low / 1e3, high / 1e3)),
        times.map(|(start, end)| format!("{:.2} s", end - start)),
        whistle.snr_db.iter().copied().reduce(f64::max).map(|snr_db| format!("SNR {snr_db:.0} dB")),
        bearing(whistle.bearing_deg),
        harmonic(whistle.harmonic_of),
    ])
}

fn click_details(click: &Click) -> String {
    let level = match click.level_db_re_1upa {
        Some(level_db) => format!("{level_db:.0} dB re 1 µPa"),
        None => format!("{:.0} dBFS", click.level_dbfs),
    };
    let shape = format!("{:.1} kHz, {:.0} µs", click.peak_hz / 1e3, click.duration_us);
    phrases([Some(shape), Some(level), bearing(click.bearing_deg)])
}

fn train_details(train: &ClickTrain) -> String {
    let times = &train.click_time_s;
    phrases([
        Some(label(train.class, train.interference)),
        (!times.is_empty()).then(|| format!("{} click{}", times.len(), if times.len() == 1 { "" } else { "s" })),
        (times.len() > 1).then(|| format!("over {:.2} s", times[times.len() - 1] - times[0])),
        bearing(train.bearing_deg),
        Some(if train.is_final { "ends" } else { "goes on" }.into()),
    ])
}

fn buzz_details(buzz: &Buzz) -> String {
    let Buzz { clicks, median_interval_ms, train, .. } = buzz;
    let (label, duration_s) = (label(buzz.class, buzz.interference), buzz.end_s - buzz.start_s);
    format!("{label}, {clicks} clicks, over {duration_s:.2} s, {median_interval_ms:.1} ms apart, in train {train}")
}

fn revision_details(revision: &Revision) -> String {
    let verdict = revision.interference.map_or("an animal".into(), word);
    phrases([Some(format!("now taken for {verdict}")), harmonic(revision.harmonic_of)])
}

fn end_details(end: &End) -> String {
    let shed = |count: u64, what: &str| (count > 0).then(|| format!("{count} {what} shed"));
    let counts = phrases([
        shed(end.shed.peaks, "peaks"),
        shed(end.shed.clicks, "clicks"),
        shed(end.shed.hypotheses, "hypotheses"),
    ]);
    if counts.is_empty() { "nothing shed".into() } else { counts }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Interference;

    #[test]
    fn a_whistles_row_lines_up_with_the_header() {
        let whistle = Whistle {
            id: 7,
            time_s: vec![1.5, 1.75],
            freq_hz: vec![12_000.0, 8_300.0],
            snr_db: vec![14.0, 21.2],
            bearing_deg: Some(63.4),
            interference: Some(Interference::Sonar),
            ..Whistle::default()
        };
        let utc = "2024-03-13T12:00:01.5Z".parse().ok();
        let row = row(&Record { utc, ..Record::new("run".into(), Event::Whistle(whistle)) }).unwrap();
        let (when, details) = row.split_at(header().find("details").unwrap());
        assert_eq!(when, "2024-03-13 12:00:01.500       1.500  whistle         7  ");
        assert_eq!(details, "sonar, 8.3–12.0 kHz, 0.25 s, SNR 21 dB, bearing 63°");
    }

    #[test]
    fn a_start_says_what_it_cannot_hear_and_sends_no_escape_codes() {
        let start = Start { source: "\x1b[2Ja.wav".into(), cannot_hear: vec!["porpoises".into()], ..Start::default() };
        let row = row(&Record::new("run".into(), Event::Start(start.into()))).unwrap();
        assert!(!row.contains('\x1b'));
        assert_eq!(row.lines().nth(1).unwrap().split_whitespace().join(" "), "cannot hear porpoises");
    }
}
