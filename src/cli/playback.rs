//! What `score` and `plot` share: one recording's audio and detections, side by side.

use std::{ffi::OsStr, fs, iter, ops::Range, path::Path, sync::Arc};

use itertools::Itertools;

use crate::{
    Error, Result,
    error::Context,
    eval::{
        Detections,
        annotations::{Annotations, parse_table},
    },
    event::{Event, GapCause, Record, Whistle},
    output::{export::silbido, records},
    pipeline::{Finding, Pipeline, Settings},
    source::{Read, Source},
};

/// Plays the sample frames in `range` to `hear`, each piece with the index of its first frame, and yields the
/// last word on what the detectors find there. Without `settings` no detector runs.
pub fn play(
    mut source: Box<dyn Source>,
    range: Range<u64>,
    settings: Option<&Settings>,
    mut hear: impl FnMut(u64, &[f32]),
) -> Result<impl Iterator<Item = Result<Event>>> {
    let format = source.format();
    format.validate()?;
    let mut pipeline = settings.map(|settings| Pipeline::new(settings, format)).transpose()?;
    let (mut samples, mut position, mut analysed, mut ended) = (Vec::new(), 0, 0, false);
    let mut step = move || -> Result<Option<Vec<Finding>>> {
        if ended {
            return Ok(None);
        }
        let read = if position < range.end { source.read(&mut samples)? } else { Read::End };
        let (start, mut findings) = (position, Vec::new());
        match read {
            Read::Gap { frames, .. } => position += frames,
            Read::Audio | Read::Idle => position += (samples.len() / format.channels) as u64,
            Read::End => {
                ended = true;
                return Ok(pipeline.take().map(Pipeline::finish));
            }
        }
        if read == Read::Audio && position > range.start {
            hear(start, &samples);
            if let Some(pipeline) = &mut pipeline {
                findings.extend((start > analysed).then(|| pipeline.gap(start - analysed, GapCause::NotRecorded)));
                findings.push(pipeline.push(&samples));
                analysed = position;
            }
        }
        Ok(Some(findings.concat()))
    };
    let run: Arc<str> = Arc::default();
    let findings = iter::from_fn(move || step().transpose()).flatten_ok();
    Ok(records::settle(findings.map_ok(move |found| Record::new(run.clone(), found.event))).map_ok(|last| last.event))
}

/// Reads contours and clicks from JSON Lines, a silbido file or a table.
///
/// JSON Lines may cover many recordings. Then `recording` picks one, and times count from its start.
pub fn read_sounds(path: &Path, recording: Option<&Path>) -> Result<Annotations> {
    let extension = path.extension().map(OsStr::to_ascii_lowercase).unwrap_or_default();
    match extension.to_str().unwrap_or_default() {
        "bin" | "ann" | "det" => {
            let whistle =
                |(id, silbido::Contour { time_s, freq_hz })| Whistle { id, time_s, freq_hz, ..Whistle::default() };
            let whistles = (1..).zip(silbido::read(path)?).map(whistle).collect();
            Ok(Detections { whistles, ..Detections::default() }.into())
        }
        "csv" | "tsv" | "txt" => {
            let action = format!("cannot read {}", path.display());
            parse_table(&fs::read(path).context(&action)?)
                .map_err(|fault| Error::Malformed(format!("{action}: {fault}")))
        }
        _ => read_events(path, recording).map(Annotations::from),
    }
}

pub fn is_json_lines(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["jsonl", "ndjson", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn read_events(path: &Path, recording: Option<&Path>) -> Result<Detections> {
    let name = recording.and_then(Path::file_name);
    let (mut origins, mut events, mut has_others) = (Vec::new(), Vec::new(), false);
    for record in records::read_settled(path)? {
        let Record { mut event, run, file, file_offset_s, .. } = record?;
        let file = file.filter(|_| name.is_some());
        if file.as_ref().is_some_and(|file| Path::new(&**file).file_name() != name) {
            has_others = true;
            continue;
        }
        if let (Some(_), Some(offset_s), Some([start_s, _])) = (&file, file_offset_s, event.span_s()) {
            shift(&mut event, offset_s - start_s);
        }
        if origins.last().is_none_or(|(last_run, last_file)| (last_run, last_file) != (&run, &file)) {
            origins.push((run, file));
        }
        events.push(event);
    }
    if origins.len() > 1 {
        let path = path.display();
        return Err(Error::Unsupported(format!(
            "{path} covers several runs or recordings: name one recording that is among them once"
        )));
    }
    if let Some(name) = name.filter(|_| has_others && events.is_empty()) {
        tracing::warn!("{} has events for other recordings, but none for {}", path.display(), name.display());
    }
    Ok(events.into_iter().collect())
}

fn shift(event: &mut Event, by_s: f64) {
    let times: Vec<&mut f64> = match event {
        Event::Whistle(whistle) => whistle.time_s.iter_mut().collect(),
        Event::ClickTrain(train) => train.click_time_s.iter_mut().collect(),
        Event::Buzz(buzz) => vec![&mut buzz.start_s, &mut buzz.end_s],
        _ => Vec::new(),
    };
    times.into_iter().for_each(|time_s| *time_s += by_s);
}
