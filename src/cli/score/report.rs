//! Scores by recording, by folder and overall, in the columns of Roch et al.'s Table III.

use std::{
    collections::BTreeMap,
    ops::AddAssign,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::{
    eval::score::{Mean, TrainScore, WhistleScore, f1},
    event::round,
    output::{columns::align, words::printable},
};

/// Its key in JSON, its heading in a table, and its value.
type Column<S> = (&'static str, &'static str, fn(&S) -> Figure);

const WHISTLE_COLUMNS: [Column<WhistleScore>; 10] = [
    ("expected", "tonals", |s| Figure::Count(s.recall.count)),
    ("detections", "detections", |s| Figure::Count(s.precision.count)),
    ("precision", "precision %", |s| Figure::Share(s.precision.get())),
    ("recall", "recall %", |s| Figure::Share(s.recall.get())),
    ("f1", "F1 %", |s| Figure::Share(f1(s.precision, s.recall))),
    ("deviation_hz", "deviation Hz", |s| Figure::Real(s.deviation_hz.get(), 0)),
    ("deviation_sd_hz", "±σ", |s| Figure::Real(s.deviation_hz.deviation(), 0)),
    ("coverage", "coverage %", |s| Figure::Share(s.coverage.get())),
    ("coverage_sd", "±σ", |s| Figure::Share(s.coverage.deviation())),
    ("fragments", "fragments", |s| Figure::Real(s.fragments.get(), 2)),
];

const TRAIN_COLUMNS: [Column<TrainScore>; 8] = [
    ("trains", "trains", |s| Figure::Count(s.true_trains.count)),
    ("false_trains", "false", |s| failures(s.true_trains)),
    ("regular_links", "links", |s| Figure::Count(s.regular_links.recall.count)),
    ("regular_link_precision", "precision %", |s| Figure::Share(s.regular_links.precision.get())),
    ("regular_link_recall", "recall %", |s| Figure::Share(s.regular_links.recall.get())),
    ("regular_link_f1", "F1 %", |s| Figure::Share(f1(s.regular_links.precision, s.regular_links.recall))),
    ("right_class", "right class %", |s| Figure::Share(s.right_class.get())),
    ("bearing_within_1_deg", "within 1° %", |s| Figure::Share(s.bearing_within_1_deg.get())),
];

const BUZZ_COLUMNS: [Column<TrainScore>; 7] = [
    ("buzzes", "buzzes", |s| Figure::Count(s.buzzes_found.count)),
    ("buzzes_found", "found %", |s| Figure::Share(s.buzzes_found.get())),
    ("buzzes_whole", "whole %", |s| Figure::Share(s.buzzes_whole.get())),
    ("buzz_fragments", "fragments", |s| Figure::Real(s.buzz_fragments.get(), 2)),
    ("buzz_link_f1", "link F1 %", |s| Figure::Share(f1(s.buzz_links.precision, s.buzz_links.recall))),
    ("buzzes_announced", "announced %", |s| Figure::Share(s.buzzes_announced.get())),
    ("false_buzz_events", "false events", |s| failures(s.true_buzz_events)),
];

/// `None` stands for a figure that has no cases.
enum Figure {
    Count(u64),
    Share(Option<f64>),
    /// With its decimals in a table.
    Real(Option<f64>, usize),
}

fn failures(share: Mean) -> Figure {
    Figure::Count((share.count as f64 * (1.0 - share.get().unwrap_or(1.0))).round() as u64)
}

impl Figure {
    fn to_json(&self) -> Value {
        match self {
            Self::Count(count) => json!(count),
            Self::Share(value) | Self::Real(value, _) => json!(value.map(|value| round(value, 4))),
        }
    }

    fn to_cell(&self) -> String {
        match *self {
            Self::Count(count) => count.to_string(),
            Self::Share(Some(share)) => format!("{:.1}", 100.0 * share),
            Self::Real(Some(value), decimals) => format!("{value:.decimals$}"),
            Self::Share(None) | Self::Real(None, _) => "-".into(),
        }
    }
}

/// A kind that the truth does not cover has no score.
#[derive(Clone, Copy, Default)]
pub struct Score {
    pub whistles: Option<WhistleScore>,
    pub trains: Option<TrainScore>,
}

impl Score {
    fn total<'a>(scores: impl IntoIterator<Item = &'a (PathBuf, Self)>) -> Self {
        fn add<S: AddAssign + Default>(total: &mut Option<S>, part: Option<S>) {
            part.into_iter().for_each(|part| *total.get_or_insert_default() += part);
        }
        let mut total = Self::default();
        for (_, score) in scores {
            add(&mut total.whistles, score.whistles);
            add(&mut total.trains, score.trains);
        }
        total
    }

    fn to_json(self, path: &Path) -> Value {
        fn fields<'a, S: 'a>(score: &S, columns: impl IntoIterator<Item = &'a Column<S>>) -> Map<String, Value> {
            columns.into_iter().map(|&(key, _, figure)| (key.into(), figure(score).to_json())).collect()
        }
        json!({
            "path": path.to_string_lossy(),
            "whistles": self.whistles.map(|score| fields(&score, &WHISTLE_COLUMNS)),
            "trains": self.trains.map(|score| fields(&score, TRAIN_COLUMNS.iter().chain(&BUZZ_COLUMNS))),
        })
    }
}

#[derive(Default)]
pub struct Report {
    folders: BTreeMap<PathBuf, Vec<(PathBuf, Score)>>,
}

impl Report {
    pub fn add(&mut self, path: &Path, score: Score) {
        self.folders.entry(path.parent().unwrap_or(path).into()).or_default().push((path.into(), score));
    }

    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    pub fn to_json(&self) -> String {
        let mut overall = self.overall().to_json(Path::new(""));
        let recordings = self.folders.values().flatten().map(|(path, score)| score.to_json(path)).collect_vec();
        let folders = self.folders.iter().map(|(folder, scores)| Score::total(scores).to_json(folder)).collect_vec();
        let (whistles, trains) = (overall["whistles"].take(), overall["trains"].take());
        format!("{:#}", json!({ "whistles": whistles, "trains": trains, "folders": folders, "recordings": recordings }))
    }

    pub fn to_tables(&self) -> String {
        let has_buzzes = |score: &TrainScore| score.buzzes_found.count + score.true_buzz_events.count > 0;
        let tables = [
            self.table("Whistles", &WHISTLE_COLUMNS, |score| score.whistles),
            self.table("Click trains", &TRAIN_COLUMNS, |score| score.trains),
            self.table("Buzzes", &BUZZ_COLUMNS, |score| score.trains.filter(has_buzzes)),
        ];
        tables.into_iter().flatten().join("\n\n")
    }

    fn overall(&self) -> Score {
        Score::total(self.folders.values().flatten())
    }

    fn table<S>(&self, title: &str, columns: &[Column<S>], part: impl Fn(Score) -> Option<S>) -> Option<String> {
        let row = |(name, score): (String, Score)| {
            let score = part(score)?;
            Some(
                [printable(&name)].into_iter().chain(columns.iter().map(|column| column.2(&score).to_cell())).collect(),
            )
        };
        let mut rows = vec![[title].into_iter().chain(columns.iter().map(|column| column.1)).map_into().collect()];
        rows.extend(self.named_scores().into_iter().filter_map(row));
        (rows.len() > 1).then(|| align(&rows))
    }

    /// A sum is shown only where it differs from the rows that are there already.
    fn named_scores(&self) -> Vec<(String, Score)> {
        let mut rows = Vec::new();
        for (folder, scores) in &self.folders {
            let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
            rows.extend(scores.iter().map(|(path, score)| (name(path), *score)));
            rows.extend(
                (self.folders.len() > 1).then(|| (format!("all in {}", folder.display()), Score::total(scores))),
            );
        }
        rows.extend((rows.len() > 1).then(|| ("overall".into(), self.overall())));
        rows
    }
}
