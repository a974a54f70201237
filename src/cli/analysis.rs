//! One stream through the detectors. The caller's thread decodes and collects, while others run the stages.

use std::{num::NonZeroUsize, thread};

use crossbeam_channel::select_biased;

use crate::{
    Error, Result,
    audio::Format,
    event::{End, Event, GapCause, Record},
    pipeline::{Input, Intake, Pipeline, Relay, Settings, Work},
    source::{Read, Source, recording::Stream},
    timeline::Timeline,
};

/// Half a second of audio at a time makes the cost of waking a thread negligible.
const BATCH_BLOCKS: usize = 16;
/// Wide, fast recordings go in fewer blocks, to keep memory small.
const BATCH_SAMPLES: usize = 1 << 18;

/// Less flat audio than this is not worth reporting.
const LEAST_DEAF_S: f64 = 1.0;

pub(super) struct Analysis<'a> {
    stream: &'a Stream,
    timeline: Timeline,
    feed: Feed<'a>,
    relay: Relay,
    /// The batch that waits for room in the relay. Empty once all are in.
    next: Vec<Work>,
    /// The `end` event so far.
    end: End,
    deaf_since_s: Option<f64>,
    ended: bool,
}

/// What one batch gave.
#[derive(Default)]
pub(super) struct Step {
    pub records: Vec<Record>,
    pub audio_s: f64,
}

impl<'a> Analysis<'a> {
    /// `source` plays `stream`.
    pub fn new(
        stream: &'a Stream,
        source: Box<dyn Source + 'a>,
        run: &str,
        settings: &Settings,
        threads: usize,
    ) -> Result<Self> {
        let (intake, relay) = Pipeline::new(settings, stream.format)?.into_relay(threads)?;
        let mut feed = Feed { source, intake, samples: Vec::new(), all_read: true, ended: false };
        let next = feed.batch()?;
        Ok(Self {
            stream,
            timeline: stream.timeline(run),
            feed,
            relay,
            next,
            end: End::default(),
            deaf_since_s: None,
            ended: false,
        })
    }

    pub fn start(&self, settings: &Settings, config: serde_json::Value) -> Record {
        self.timeline.stamp(Event::Start(settings.start(self.stream.format, self.stream.name(), false, config).into()))
    }

    /// The next events. The last step's last is `end`.
    pub fn step(&mut self) -> Result<Option<Step>> {
        if self.ended {
            return Ok(None);
        }
        let mut step = Step::default();
        for work in self.exchange()? {
            self.collect(work, &mut step);
        }
        Ok(Some(step))
    }

    pub fn all_read(&self) -> bool {
        self.feed.all_read
    }

    /// Feeds the relay until a batch comes out.
    fn exchange(&mut self) -> Result<Vec<Work>> {
        while !self.next.is_empty() {
            select_biased! {
                recv(self.relay.output) -> batch => return batch.map_err(|_| crashed(self.stream)),
                send(self.relay.input, std::mem::take(&mut self.next)) -> sent => {
                    sent.map_err(|_| crashed(self.stream))?;
                    self.next = self.feed.batch()?;
                }
            }
        }
        self.relay.output.recv().map_err(|_| crashed(self.stream))
    }

    fn collect(&mut self, work: Work, step: &mut Step) {
        let format = self.stream.format;
        step.audio_s += format.seconds(work.audio_frames());
        if work.is_deaf() {
            self.deaf_since_s.get_or_insert(self.end.time_s);
        } else if let Some(since_s) =
            self.deaf_since_s.take().filter(|since_s| self.end.time_s - since_s >= LEAST_DEAF_S)
        {
            self.end.deaf_spans_s.push([since_s, self.end.time_s]);
        }
        self.end.time_s = format.seconds(work.until);
        self.end.shed += work.load.shed;
        self.ended = matches!(work.input, Input::End);
        step.records.extend(work.into_findings().map(|finding| finding.stamp(&self.timeline)));
        if self.ended {
            let deaf_s: f64 = self.end.deaf_spans_s.iter().map(|[from_s, to_s]| to_s - from_s).sum();
            if deaf_s > 0.0 {
                tracing::warn!(
                    "{}: every channel is flat for {deaf_s:.0} s, so nothing could be heard",
                    self.stream.name()
                );
            }
            step.records.push(self.timeline.stamp(Event::End(std::mem::take(&mut self.end))));
        }
    }
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

pub(super) fn crashed(stream: &Stream) -> Error {
    Error::Internal(format!("the analysis of {} crashed, so the results stop short", stream.name()))
}

struct Feed<'a> {
    source: Box<dyn Source + 'a>,
    intake: Intake,
    samples: Vec<f32>,
    all_read: bool,
    ended: bool,
}

impl Feed<'_> {
    /// Empty only after the end.
    fn batch(&mut self) -> Result<Vec<Work>> {
        let blocks = batch_blocks(self.source.format());
        while !self.ended && self.intake.ready() < blocks {
            match self.source.read(&mut self.samples)? {
                Read::Audio | Read::Idle => self.intake.audio(&self.samples),
                Read::Gap { frames, cause } => {
                    self.all_read &= cause != GapCause::Unreadable;
                    self.intake.gap(frames, cause);
                }
                Read::End => {
                    self.ended = true;
                    self.intake.end();
                }
            }
        }
        Ok(self.intake.take())
    }
}

fn batch_blocks(format: Format) -> usize {
    (BATCH_SAMPLES / (format.block_frames() * format.channels)).clamp(1, BATCH_BLOCKS)
}
