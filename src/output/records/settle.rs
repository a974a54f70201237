//! From events as they were sent to the last word on each detection.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    mem,
    sync::Arc,
};

use crate::{
    Result,
    event::{ClickTrain, Event, Record, Revision},
};

/// How long an event waits for revisions, in seconds of its run. The trackers remember far less.
const PATIENCE_S: f64 = 600.0;

/// Applies and removes `revision`s, and joins each train's pieces into one.
///
/// Other events pass through in order, though a buzz may wait for its train. A joined train has the time and
/// place of its first piece, and the judgement of its last, whose turn it takes. One that never ended comes
/// at the end of its run, before `end`. Memory holds the open trains and ten minutes of events.
pub fn settle(mut records: impl Iterator<Item = Result<Record>>) -> impl Iterator<Item = Result<Record>> {
    let mut waiting = Waiting::default();
    let mut ended = false;
    std::iter::from_fn(move || {
        loop {
            if let Some(record) = waiting.pop() {
                return Some(Ok(record));
            }
            if ended {
                return None;
            }
            match records.next() {
                Some(Ok(record)) => waiting.push(record),
                Some(Err(error)) => return Some(Err(error)),
                None => {
                    waiting.close_run();
                    ended = true;
                }
            }
        }
    })
}

#[derive(Default)]
struct Waiting {
    run: Option<Arc<str>>,
    /// The source of a run on recordings, until its `end` comes.
    unfinished: Option<String>,
    /// The latest time that the run has mentioned.
    now_s: f64,
    open_trains: BTreeMap<u64, Record>,
    /// Each record with the time at which it may leave.
    queue: VecDeque<(f64, Record)>,
    /// How many records have left the queue.
    popped: usize,
    /// Where each id is in the queue, counting those that left.
    places: HashMap<u64, usize>,
}

impl Waiting {
    fn push(&mut self, mut record: Record) {
        // `missed` has no time, and may name another run than the events round it.
        let is_other_run = self.run.as_ref() != Some(&record.run) && !matches!(record.event, Event::Missed(_));
        if is_other_run || matches!(record.event, Event::Start(_)) {
            self.close_run();
            self.run = Some(record.run.clone());
        }
        if let Event::Start(start) = &record.event {
            self.unfinished = (!start.live).then(|| start.source.clone());
        }
        match &mut record.event {
            Event::Revision(revision) => self.revise(revision),
            Event::ClickTrain(piece) => {
                let (id, is_final) = (piece.id, piece.is_final);
                let train = match self.open_trains.remove(&id) {
                    Some(earlier) => join(earlier, mem::take(piece)),
                    None => record,
                };
                if is_final {
                    self.enqueue(train);
                } else {
                    self.open_trains.insert(id, train);
                }
            }
            Event::End(_) => {
                self.unfinished = None;
                self.close_run();
                self.queue.push_back((f64::NEG_INFINITY, record));
            }
            _ => self.enqueue(record),
        }
    }

    fn pop(&mut self) -> Option<Record> {
        loop {
            let (_, record) = self.queue.pop_front_if(|(due_s, _)| *due_s < self.now_s)?;
            if let Some(id) = id_of(&record.event)
                && self.places.get(&id) == Some(&self.popped)
            {
                self.places.remove(&id);
            }
            self.popped += 1;
            match &record.event {
                // A buzz may be revised for as long as its train goes on.
                Event::Buzz(buzz) if self.open_trains.contains_key(&buzz.train) => self.enqueue(record),
                _ => return Some(record),
            }
        }
    }

    fn enqueue(&mut self, record: Record) {
        self.now_s = record.event.span_s().map_or(self.now_s, |[_, end_s]| end_s.max(self.now_s));
        self.places.extend(id_of(&record.event).map(|id| (id, self.popped + self.queue.len())));
        self.queue.push_back((self.now_s + PATIENCE_S, record));
    }

    /// A revision of an event that is not here is dropped: a log may start at any point of a run.
    fn revise(&mut self, revision: &Revision) {
        let queued = self.places.get(&revision.id).map(|place| &mut self.queue[place - self.popped].1);
        match queued.or(self.open_trains.get_mut(&revision.id)).map(|record| &mut record.event) {
            Some(Event::Whistle(whistle)) => {
                whistle.interference = revision.interference;
                whistle.harmonic_of = revision.harmonic_of;
            }
            Some(Event::ClickTrain(train)) => train.interference = revision.interference,
            Some(Event::Buzz(buzz)) => buzz.interference = revision.interference,
            _ => {}
        }
    }

    fn close_run(&mut self) {
        if let Some(source) = self.unfinished.take() {
            tracing::warn!(
                "the analysis of {source:?} was interrupted or still goes on, so later detections are missing"
            );
        }
        mem::take(&mut self.open_trains).into_values().for_each(|train| self.enqueue(train));
        self.queue.iter_mut().for_each(|(due_s, _)| *due_s = f64::NEG_INFINITY);
        self.places.clear();
        self.now_s = 0.0;
    }
}

fn id_of(event: &Event) -> Option<u64> {
    match event {
        Event::Whistle(whistle) => Some(whistle.id),
        Event::ClickTrain(train) => Some(train.id),
        Event::Buzz(buzz) => Some(buzz.id),
        _ => None,
    }
}

fn join(mut record: Record, mut piece: ClickTrain) -> Record {
    fn prepend<T>(earlier: &mut Vec<T>, later: &mut Vec<T>) {
        earlier.append(later);
        mem::swap(earlier, later);
    }
    if let Event::ClickTrain(earlier) = &mut record.event {
        let ([low, high], [piece_low, piece_high]) = (earlier.band_hz, piece.band_hz);
        piece.band_hz =
            if piece.click_time_s.is_empty() { [low, high] } else { [low.min(piece_low), high.max(piece_high)] };
        prepend(&mut earlier.click_time_s, &mut piece.click_time_s);
        prepend(&mut earlier.click_level_dbfs, &mut piece.click_level_dbfs);
        prepend(&mut earlier.click_delay_s, &mut piece.click_delay_s);
        prepend(&mut earlier.click_bearing_deg, &mut piece.click_bearing_deg);
        if let Some(levels) = &mut earlier.click_level_db_re_1upa {
            prepend(levels, piece.click_level_db_re_1upa.get_or_insert_default());
        }
        *earlier = piece;
    }
    record
}
