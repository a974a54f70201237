//! The packet that passes from stage to stage, and where it is made.

use std::{sync::Arc, time::Duration};

use super::STAGE_NAMES;
use crate::{
    array::Sensor,
    audio::{Block, Blocker, Channel, Format},
    click::Clicks,
    event::{Event, Gap, GapCause, Record},
    load::{Load, Shedding},
    timeline::Timeline,
    whistle::Peaks,
};

/// An event, and the group of hydrophones that heard it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub event: Event,
    pub group: Option<Arc<str>>,
}

impl Finding {
    pub fn stamp(self, timeline: &Timeline) -> Record {
        Record { group: self.group, ..timeline.stamp(self.event) }
    }
}

pub enum Input {
    Audio(Block),
    Gap(Gap),
    End,
}

/// One block, gap or end, with all that the stages have made of it so far.
pub struct Work {
    pub input: Input,
    /// The index of the sample after this input.
    pub until: u64,
    pub load: Load,
    /// Thread CPU time of each stage, if the intake is timed.
    pub cpu: Option<[Duration; STAGE_NAMES.len()]>,
    pub(super) sensors: Vec<SensorWork>,
}

/// One sensor's part of the work.
#[derive(Default)]
pub(super) struct SensorWork {
    pub group: Option<Arc<str>>,
    /// `None` at a gap or the end.
    pub block: Option<Block>,
    pub single_clicks: bool,
    pub peaks: Peaks,
    pub clicks: Clicks,
    pub events: Vec<Event>,
}

impl Work {
    pub fn audio_frames(&self) -> u64 {
        match &self.input {
            Input::Audio(block) => block.frames() as u64,
            Input::Gap(_) | Input::End => 0,
        }
    }

    /// Whether this is audio in which no channel that detection uses has signal.
    pub fn is_deaf(&self) -> bool {
        self.sensors
            .iter()
            .all(|sensor| sensor.block.as_ref().is_some_and(|block| !block.channels.iter().any(Channel::is_live)))
    }

    /// The noise in the whistle and click bands, each on the noisiest sensor.
    pub fn noise_dbfs(&self) -> [Option<f32>; 2] {
        let loudest = |noise: fn(&SensorWork) -> Option<f32>| self.sensors.iter().filter_map(noise).reduce(f32::max);
        [loudest(|sensor| sensor.peaks.noise_dbfs), loudest(|sensor| sensor.clicks.noise_dbfs)]
    }

    /// The detections, and then the gap if this is one.
    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        let gap = match self.input {
            Input::Gap(gap) => Some(Finding { event: Event::Gap(gap), group: None }),
            Input::Audio(_) | Input::End => None,
        };
        let detections = self.sensors.into_iter().flat_map(|SensorWork { group, events, .. }| {
            events.into_iter().map(move |event| Finding { event, group: group.clone() })
        });
        detections.chain(gap)
    }
}

/// Turns a stream of samples and gaps into batches of [`Work`].
pub struct Intake {
    /// The shedding step for work made from now on.
    pub shedding: Shedding,
    /// Whether stages measure their CPU time, which costs a system call each.
    pub timed: bool,
    /// Whether single clicks are events, in work made from now on.
    pub single_clicks: bool,
    format: Format,
    blocker: Blocker,
    sensors: Vec<Sensor>,
    batch: Vec<Work>,
}

impl Intake {
    pub(super) fn new(format: Format, sensors: &[Sensor], single_clicks: bool) -> Self {
        Self {
            shedding: Shedding::None,
            timed: false,
            single_clicks,
            format,
            blocker: Blocker::new(format),
            sensors: sensors.to_vec(),
            batch: Vec::new(),
        }
    }

    /// Index of the next sample to arrive.
    pub fn position(&self) -> u64 {
        self.blocker.position()
    }

    pub fn audio(&mut self, interleaved: &[f32]) {
        let mut blocks = Vec::new();
        self.blocker.push(interleaved, |block| blocks.push(block));
        self.add_blocks(blocks);
    }

    pub fn gap(&mut self, frames: u64, cause: GapCause) {
        self.add_short_block();
        let gap = Gap { start_s: self.format.seconds(self.position()), duration_s: self.format.seconds(frames), cause };
        self.blocker.skip(frames);
        self.add(Input::Gap(gap), self.position());
    }

    pub fn end(&mut self) {
        self.add_short_block();
        self.add(Input::End, self.position());
    }

    /// How many packets [`Self::take`] would return.
    pub fn ready(&self) -> usize {
        self.batch.len()
    }

    pub fn take(&mut self) -> Vec<Work> {
        std::mem::take(&mut self.batch)
    }

    fn add_short_block(&mut self) {
        let rest = self.blocker.flush();
        self.add_blocks(rest);
    }

    fn add_blocks(&mut self, blocks: impl IntoIterator<Item = Block>) {
        for block in blocks {
            let until = block.end();
            self.add(Input::Audio(block), until);
        }
    }

    fn add(&mut self, input: Input, until: u64) {
        let part = |sensor: &Sensor| SensorWork {
            group: sensor.name.clone(),
            block: match &input {
                Input::Audio(block) => Some(block.select(&sensor.channels)),
                Input::Gap(_) | Input::End => None,
            },
            single_clicks: self.single_clicks,
            ..SensorWork::default()
        };
        let sensors = self.sensors.iter().map(part).collect();
        let load = Load { level: self.shedding, ..Load::default() };
        self.batch.push(Work { input, until, load, cpu: self.timed.then(Default::default), sensors });
    }
}
