//! From a run's own seconds to UTC, and to a place in a file.

use std::{collections::VecDeque, sync::Arc};

use jiff::Timestamp;

use crate::event::{Event, Record, round};

/// What is known of one moment of a run. It holds until the next anchor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Anchor {
    pub time_s: f64,
    pub utc: Option<Timestamp>,
    pub utc_unsynchronised: bool,
    /// The recording, and this moment's offset into its audio.
    pub file: Option<(Arc<str>, f64)>,
}

#[derive(Clone, Debug)]
pub struct Timeline {
    run: Arc<str>,
    anchors: VecDeque<Anchor>,
}

impl Timeline {
    pub fn new(run: impl Into<Arc<str>>) -> Self {
        Self { run: run.into(), anchors: VecDeque::new() }
    }

    pub fn run(&self) -> &Arc<str> {
        &self.run
    }

    /// Adds an anchor that is no earlier than the last.
    pub fn anchor(&mut self, anchor: Anchor) {
        self.anchors.push_back(anchor);
    }

    /// Drops the anchors that only serve times before `time_s`.
    pub fn forget_before(&mut self, time_s: f64) {
        self.anchors.drain(..self.index_at(time_s));
    }

    /// Moves every anchor's UTC, as when the clock that gave them is set right.
    pub fn correct(&mut self, step_s: f64, utc_unsynchronised: bool) {
        for anchor in &mut self.anchors {
            anchor.utc = anchor.utc.and_then(|utc| shifted(utc, step_s));
            anchor.utc_unsynchronised = utc_unsynchronised;
        }
    }

    /// To the microsecond.
    pub fn utc_at(&self, time_s: f64) -> Option<Timestamp> {
        let anchor = self.anchors.get(self.index_at(time_s))?;
        shifted(anchor.utc?, time_s - anchor.time_s)
    }

    /// Gives an event its run, its UTC and its place in a file.
    pub fn stamp(&self, event: Event) -> Record {
        let mut record = Record::new(self.run.clone(), event);
        if let Some([start_s, _]) = record.event.span_s()
            && let Some(anchor) = self.anchors.get(self.index_at(start_s))
        {
            record.utc = self.utc_at(start_s);
            record.utc_unsynchronised = anchor.utc_unsynchronised;
            if let Some((file, offset_s)) = &anchor.file {
                record.file = Some(file.clone());
                record.file_offset_s = Some(round(offset_s + start_s - anchor.time_s, 6));
            }
        }
        record
    }

    fn index_at(&self, time_s: f64) -> usize {
        self.anchors.partition_point(|anchor| anchor.time_s <= time_s).saturating_sub(1)
    }
}

/// `utc` plus `seconds`, to the microsecond.
pub fn shifted(utc: Timestamp, seconds: f64) -> Option<Timestamp> {
    Timestamp::from_microsecond(utc.as_microsecond().checked_add((seconds * 1e6).round() as i64)?).ok()
}
