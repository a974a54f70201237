//! What `score` and `plot` share: one recording's audio and detections, side by side.

use std::{ffi::OsStr, fs, iter, path::Path};

use itertools::Itertools;

use super::analysis::{Analysis, cores};
use crate::{
    Error, Result,
    audio::Format,
    error::Context,
    eval::{
        Detections,
        annotations::{Annotations, parse_table},
    },
    event::{Event, Record, Whistle},
    output::{export::silbido, records},
    pipeline::Settings,
    source::{Read, Source, recording::Stream},
};

/// Plays `stream` to `hear`, each piece with the index of its first frame, and yields the last word on what the
/// detectors find there. Without `settings` no detector runs.
pub fn play<'a>(
    stream: &'a Stream,
    settings: Option<&Settings>,
    hear: impl FnMut(u64, &[f32]) + Send + 'a,
) -> Result<impl Iterator<Item = Result<Event>>> {
    let mut tap = Tap { source: stream.open()?, position: 0, hear };
    let mut analysis = match settings {
        Some(settings) => Some(Analysis::new(stream, Box::new(tap), "", settings, cores())?),
        None => {
            let mut samples = Vec::new();
            while tap.read(&mut samples)? != Read::End {}
            None
        }
    };
    let steps = iter::from_fn(move || analysis.as_mut()?.step().transpose());
    Ok(records::settle(steps.map_ok(|step| step.records).flatten_ok()).map_ok(|last| last.event))
}

/// A source that is overheard.
struct Tap<F> {
    source: Box<dyn Source>,
    position: u64,
    hear: F,
}

impl<F: FnMut(u64, &[f32]) + Send> Source for Tap<F> {
    fn format(&self) -> Format {
        self.source.format()
    }

    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read> {
        let read = self.source.read(interleaved)?;
        match read {
            Read::Audio => (self.hear)(self.position, interleaved),
            Read::Gap { frames, .. } => self.position += frames,
            Read::Idle | Read::End => {}
        }
        self.position += (interleaved.len() / self.format().channels) as u64;
        Ok(read)
    }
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

/// A train's pieces are picked before they are joined, since it may have begun in an earlier file.
fn read_events(path: &Path, recording: Option<&Path>) -> Result<Detections> {
    let name = recording.and_then(Path::file_name).map(OsStr::to_string_lossy);
    let (mut origins, mut has_others) = (Vec::new(), false);
    let pick = |mut record: Record| {
        let Some([start_s, _]) = record.event.span_s() else { return Some(record) };
        let file = record.file.clone().filter(|_| name.is_some());
        if file.as_ref().is_some_and(|file| Path::new(&**file).file_name().map(OsStr::to_string_lossy) != name) {
            has_others = true;
            return matches!(record.event, Event::Revision(_) | Event::End(_)).then_some(record);
        }
        if let (Some(_), Some(offset_s)) = (&file, record.file_offset_s) {
            shift(&mut record.event, offset_s - start_s);
        }
        let origin = (record.run.clone(), file);
        origins.extend((origins.last() != Some(&origin)).then_some(origin));
        Some(record)
    };
    let settled = records::settle(records::read(path)?.filter_map_ok(pick));
    let detections = settled.map_ok(|record| record.event).try_collect()?;
    if origins.len() > 1 {
        let path = path.display();
        return Err(Error::Unsupported(format!(
            "{path} covers several runs or recordings: name one recording that is among them once"
        )));
    }
    if let Some(name) = name.filter(|_| has_others && origins.is_empty()) {
        tracing::warn!("{} has events for other recordings, but none for {name}", path.display());
    }
    Ok(detections)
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
