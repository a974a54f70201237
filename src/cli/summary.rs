//! `odonto summary`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::values::utc;
use crate::{
    Error, Result,
    config::{SERVICE_STATE_DIR, default_state_dir},
    error::Context,
    event::round,
    output::{
        columns::align,
        journal::Segments,
        presence::{COUNTED, KINDS, Period, Presence, Tally},
        records,
        words::printable,
    },
};

/// Report effort and detection-positive minutes
///
/// Effort is time that was analysed with a live hydrophone. A period with no effort shows no figures, so that a gap
/// never looks like absence. Interference is left out, and harmonics and echoes are not counted twice.
#[derive(clap::Args)]
pub struct Args {
    /// A state directory, JSON Lines from `detect` or `listen`, or - for standard input [default: this user's state directory, or else the service's]
    #[arg(value_name = "EVENTS", env = "ODONTO_STATE_DIR")]
    input: Option<PathBuf>,
    /// The same as EVENTS
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// One row for each period of UTC [default: one in total]
    #[arg(long, value_enum, value_name = "PERIOD")]
    by: Option<Period>,
    #[command(flatten)]
    dates: Dates,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The part of the calendar to report on.
#[derive(clap::Args)]
pub struct Dates {
    /// Leave out the minutes before this date or time, in UTC
    #[arg(long, value_name = "UTC", value_parser = utc)]
    since: Option<Timestamp>,
    /// Leave out the minutes from this date or time on
    #[arg(long, value_name = "UTC", value_parser = utc)]
    until: Option<Timestamp>,
}

impl Dates {
    pub fn are_given(&self) -> bool {
        self.since.or(self.until).is_some()
    }

    /// The presence within these dates, from the events at `path`.
    pub fn presence(&self, path: &Path) -> Result<Presence> {
        let minute = |time: Timestamp| time.as_second().div_euclid(60);
        let minutes = self.since.map_or(i64::MIN, minute)..self.until.map_or(i64::MAX, minute);
        if minutes.is_empty() {
            return Err(Error::Unsupported("--until must be at least a minute after --since".into()));
        }
        let mut presence = Presence::of(records::read_settled_since(path, self.since)?)?;
        presence.dated.keep(minutes);
        if self.are_given() && std::mem::take(&mut presence.undated).span().is_some() {
            tracing::warn!("left out the runs that have no UTC");
        }
        Ok(presence)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let path = args
        .state_dir
        .or(args.input)
        .map_or_else(|| first_in_use([default_state_dir(), SERVICE_STATE_DIR.into()]), Ok)?;
    let presence = args.dates.presence(&path)?;
    let rows = rows(&presence, args.by, &args.dates);
    let limits = presence.cannot_hear.iter().map(|what| format!("\nCould not hear {}", printable(what))).join("");
    let text = match (args.json, args.csv, args.by) {
        (true, _, None) => format!("{:#}", json!(rows[0])),
        (true, _, Some(_)) => format!("{:#}", json!(rows)),
        (false, true, _) if rows.is_empty() => period_row(None, None, &Tally::default()).keys().join(","),
        (false, true, _) => cells(&rows, "").iter().map(|row| row.join(",")).join("\n"),
        (false, false, None) => total_table(&rows[0]) + &limits,
        (false, false, Some(_)) => period_table(rows) + &limits,
    };
    writeln!(io::stdout(), "{text}").context("cannot write the summary")?;
    Ok(ExitCode::SUCCESS)
}

fn first_in_use(state_dirs: [PathBuf; 2]) -> Result<PathBuf> {
    // One that we may not look into is taken too, so that the error says why.
    let is_in_use = |path: &&PathBuf| Segments::in_state_dir(path).folder().try_exists().unwrap_or(true);
    let found = state_dirs.iter().find(is_in_use).inspect(|path| tracing::info!("reading {}", path.display()));
    found.cloned().ok_or_else(|| {
        let paths = state_dirs.iter().map(|path| path.display()).join(" or ");
        Error::Unsupported(format!("nothing is stored in {paths}: name a state directory, or the output of `detect`"))
    })
}

type Row = Map<String, Value>;

fn rows(presence: &Presence, by: Option<Period>, dates: &Dates) -> Vec<Row> {
    let utc = |minute: i64| Timestamp::from_second(minute * 60).ok();
    let Some(period) = by else {
        let (mut total, span) = (presence.dated.total(), presence.dated.span());
        total.add(&presence.undated.total());
        let [start, end] = span.map_or([dates.since, dates.until], |span| [utc(span.start), utc(span.end)]);
        return vec![row([("start_utc", json!(start)), ("end_utc", json!(end))], &total)];
    };
    let dated = presence.dated.by(period).into_iter().map(|(minute, tally)| period_row(utc(minute), None, &tally));
    let undated = presence.undated.by(period).into_iter().map(|(minute, tally)| period_row(None, Some(minute), &tally));
    dated.chain(undated).collect()
}

fn period_row(utc: Option<Timestamp>, elapsed_min: Option<i64>, tally: &Tally) -> Row {
    row([("start_utc", json!(utc)), ("elapsed_min", json!(elapsed_min))], tally)
}

fn row(when: [(&str, Value); 2], tally: &Tally) -> Row {
    let effort = [
        ("effort_min", json!(round(tally.effort_s / 60.0, 3))),
        ("unsynchronised_min", json!(round(tally.unsynchronised_s / 60.0, 3))),
        ("minutes", json!(tally.minutes)),
    ];
    let names = KINDS.iter().map(|kind| format!("{kind}_dpm")).chain(COUNTED.map(String::from));
    let figures = tally.positive.iter().chain(&tally.counts).map(|figure| json!((tally.minutes > 0).then_some(figure)));
    when.into_iter().chain(effort).map(|(name, value)| (name.into(), value)).chain(names.zip(figures)).collect()
}

fn cell(value: &Value, null: &str) -> String {
    match value {
        Value::Null => null.into(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}

/// A header, and then the rows.
fn cells(rows: &[Row], null: &str) -> Vec<Vec<String>> {
    let header = rows.first().map(|row| row.keys().cloned().collect());
    header.into_iter().chain(rows.iter().map(|row| row.values().map(|value| cell(value, null)).collect())).collect()
}

fn period_table(mut rows: Vec<Row>) -> String {
    for column in ["start_utc", "elapsed_min", "unsynchronised_min"] {
        if rows.iter().all(|row| row[column].is_null() || row[column] == 0.0 && column == "unsynchronised_min") {
            rows.iter_mut().for_each(|row| drop(row.shift_remove(column)));
        }
    }
    let mut cells = cells(&rows, "-");
    let Some(header) = cells.first_mut() else { return "No effort: nothing was analysed.".into() };
    header.iter_mut().for_each(|name| *name = name.trim_end_matches("_dpm").into());
    align(&cells)
}

fn total_table(total: &Row) -> String {
    let text = |key: &str| cell(&total[key], "-");
    let number = |key: &str| total[key].as_f64().unwrap_or(0.0);
    if number("minutes") == 0.0 {
        return "No effort: nothing was analysed.".into();
    }
    let mut lines = Vec::new();
    lines.extend(total["start_utc"].as_str().map(|start| format!("From {start} to {}", text("end_utc"))));
    lines.push(format!("Effort: {:.1} min. Minutes with any listening: {}", number("effort_min"), text("minutes")));
    if number("unsynchronised_min") > 0.0 {
        lines.push(format!("{:.1} min of it are dated by an unsynchronised clock", number("unsynchronised_min")));
    }
    lines.push(COUNTED.iter().map(|name| format!("{}: {}", name.replace('_', " "), text(name))).join(", "));
    let mut table = vec![["", "positive minutes", "%"].map(String::from).to_vec()];
    table.extend(KINDS.map(|kind| {
        let positive = number(&format!("{kind}_dpm"));
        vec![kind.into(), positive.to_string(), format!("{:.1}", 100.0 * positive / number("minutes"))]
    }));
    format!("{}\n\n{}", lines.join("\n"), align(&table))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_services_journal_is_read_unless_the_user_has_one() {
        let root = tempfile::tempdir().unwrap();
        let [own, service] = ["own", "service"].map(|name| root.path().join(name));
        let found = || first_in_use([own.clone(), service.clone()]).ok();
        assert_eq!(found(), None);
        for state_dir in [&service, &own] {
            std::fs::create_dir_all(state_dir.join("journal")).unwrap();
            assert_eq!(found().as_ref(), Some(state_dir));
        }
    }
}
