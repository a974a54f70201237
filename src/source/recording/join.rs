//! Decides which files follow one another. In doubt they do not: a splice would invent clicks and hide a gap.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::{Recording, Stream, clock::after, takes::Take};

/// How far a recorder's sample clock may run from the clock that stamps its files.
const DRIFT: f64 = 100e-6;
/// A longer pause is another deployment, or a clock that was reset.
const LONGEST_GAP_S: f64 = 30.0 * 86_400.0;
/// Recorders that cannot be told apart but by their times, and may be followed at once.
const MOST_LANES: usize = 16;

struct Dated {
    recording: Arc<Recording>,
    take: Take,
    utc: Timestamp,
    resolution_s: f64,
}

pub(super) fn streams(recordings: impl Iterator<Item = Recording>) -> Vec<Stream> {
    let (mut by_recorder, mut undated) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for recording in recordings.map(Arc::new) {
        for take in recording.takes.clone() {
            let Some(start) = &recording.start else {
                undated.push(Stream::new(recording.clone(), &take, None));
                continue;
            };
            let (utc, resolution_s) = (after(start.utc, take.delay_s), start.resolution.as_secs_f64());
            let dated = Dated { recording: recording.clone(), take, utc, resolution_s };
            by_recorder.entry(recording.recorder.clone()).or_default().push(dated);
        }
    }
    let mut streams: Vec<_> = by_recorder.into_values().flat_map(of_one_recorder).collect();
    streams.sort_by_key(Stream::start_utc);
    streams.extend(undated);
    streams
}

fn of_one_recorder(mut takes: Vec<Dated>) -> impl Iterator<Item = Stream> {
    takes.sort_by_key(|take| take.utc);
    let mut lanes: Vec<Lane> = Vec::new();
    for next in takes {
        let recent = lanes.len().saturating_sub(MOST_LANES);
        let recent = &mut lanes[recent..];
        let closest = |a: &&mut Lane, b: &&mut Lane| a.lateness_s(&next).abs().total_cmp(&b.lateness_s(&next).abs());
        if let Some(lane) = recent.iter_mut().rev().filter(|lane| lane.meets(&next)).min_by(closest) {
            lane.extend(next);
            continue;
        }
        match recent.iter_mut().min_by(|a, b| a.lateness_s(&next).total_cmp(&b.lateness_s(&next))) {
            Some(last) if last.may_resume_with(&next) => last.resume(next),
            last => {
                if let Some(last) = last.filter(|last| last.lateness_s(&next) <= -last.resolution_s) {
                    let [earlier, later] = [&last.previous, &next].map(|dated| dated.recording.path.display());
                    let overlap_s = -last.lateness_s(&next);
                    tracing::warn!("{later}: starts {overlap_s:.3} s before {earlier} ends, so it starts a new run");
                }
                lanes.push(Lane::new(next));
            }
        }
    }
    lanes.into_iter().map(|lane| lane.stream)
}

/// A stream that may still grow.
struct Lane {
    stream: Stream,
    previous: Dated,
    /// The stamp that the stream's UTC now counts from, its resolution, and the sample frames since.
    anchor: Timestamp,
    resolution_s: f64,
    frames: u64,
}

impl Lane {
    fn new(first: Dated) -> Self {
        let stream = Stream::new(first.recording.clone(), &first.take, Some(first.utc));
        Self { stream, anchor: first.utc, resolution_s: first.resolution_s, frames: first.frames(), previous: first }
    }

    /// How long after the stream's end `next` is stamped.
    fn lateness_s(&self, next: &Dated) -> f64 {
        next.utc.duration_since(self.end()).as_secs_f64()
    }

    fn end(&self) -> Timestamp {
        after(self.anchor, self.stream.format.seconds(self.frames))
    }

    /// Comparing with the last file alone would miss pauses that each round to nothing, and comparing with the
    /// anchor alone would, in time, take any pause for drift.
    fn meets(&self, next: &Dated) -> bool {
        let format = self.stream.format;
        let (last_s, all_s) = (format.seconds(self.previous.frames()), format.seconds(self.frames));
        let since_last_s = next.utc.duration_since(self.previous.utc).as_secs_f64();
        let resolution_s = self.resolution_s.max(self.previous.resolution_s).max(next.resolution_s);
        next.recording.format == format
            && !self.is_pause_within_file(next)
            && (since_last_s - last_s).abs() < resolution_s + DRIFT * last_s
            && self.lateness_s(next).abs() < resolution_s.max(DRIFT * all_s)
    }

    fn is_pause_within_file(&self, next: &Dated) -> bool {
        Arc::ptr_eq(&self.previous.recording, &next.recording)
            && self.previous.take.frames.end != next.take.frames.start
    }

    fn may_resume_with(&self, next: &Dated) -> bool {
        let pause_s = self.lateness_s(next);
        next.recording.format == self.stream.format
            && pause_s <= LONGEST_GAP_S
            && self.stream.format.frames(pause_s) > 0
    }

    /// UTC counts samples for as long as the stamps agree, so a split recording has the times of the whole.
    fn extend(&mut self, next: Dated) {
        if self.lateness_s(&next).abs() >= self.resolution_s.max(next.resolution_s) {
            self.anchor_at(&next);
        }
        self.append(0, next);
    }

    fn resume(&mut self, next: Dated) {
        let pause = self.stream.format.frames(self.lateness_s(&next));
        self.anchor_at(&next);
        self.append(pause, next);
    }

    fn anchor_at(&mut self, next: &Dated) {
        (self.anchor, self.resolution_s, self.frames) = (next.utc, next.resolution_s, 0);
    }

    fn append(&mut self, pause: u64, next: Dated) {
        self.stream.push(pause, next.recording.clone(), &next.take, Some(self.end()));
        self.frames += next.frames();
        self.previous = next;
    }
}

impl Dated {
    fn frames(&self) -> u64 {
        self.take.frames.end - self.take.frames.start
    }
}
