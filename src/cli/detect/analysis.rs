//! One stream through the detectors. The caller's thread decodes and collects, while others run the stages.

use crossbeam_channel::select_biased;

use crate::{
    Error, Result,
    audio::{Channel, Format},
    event::{End, Event, GapCause, Record},
    load::Shed,
    pipeline::{Input, Intake, Pipeline, Relay, Settings, Work},
    source::{Read, Source, recording::Stream},
    timeline::Timeline,
};

/// Half a second of audio at a time makes the cost of waking a thread negligible.
const BATCH_BLOCKS: usize = 16;
/// Wide, fast recordings go in fewer blocks, to keep memory small.
const BATCH_SAMPLES: usize = 1 << 18;

/// Less flat audio than this is not worth a warning.
const LEAST_DEAF_S: f64 = 1.0;

pub(super) struct Analysis<'a> {
    stream: &'a Stream,
    timeline: Timeline,
    feed: Feed,
    relay: Relay,
    /// The batch that waits for room in the relay. Empty once all are in.
    next: Vec<Work>,
    shed: Shed,
    /// Audio in which every channel was constant.
    deaf_s: f64,
    ended: bool,
}

/// What one batch gave.
#[derive(Default)]
pub(super) struct Step {
    pub records: Vec<Record>,
    pub audio_s: f64,
}

impl<'a> Analysis<'a> {
    pub fn new(stream: &'a Stream, run: &str, settings: &Settings, threads: usize) -> Result<Self> {
        let (intake, relay) = Pipeline::new(settings, stream.format)?.into_relay(threads)?;
        let mut feed = Feed { source: stream.open()?, intake, samples: Vec::new(), all_read: true, ended: false };
        let next = feed.batch()?;
        Ok(Self {
            stream,
            timeline: stream.timeline(run),
            feed,
            relay,
            next,
            shed: Shed::default(),
            deaf_s: 0.0,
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
        let time_s = format.seconds(work.until);
        match &work.input {
            Input::Audio(block) => {
                let block_s = format.seconds(block.frames() as u64);
                step.audio_s += block_s;
                self.deaf_s += if block.channels.iter().any(Channel::is_live) { 0.0 } else { block_s };
            }
            Input::Gap(_) => {}
            Input::End => self.ended = true,
        }
        self.shed += work.load.shed;
        step.records.extend(work.into_findings().map(|finding| finding.stamp(&self.timeline)));
        if self.ended && self.deaf_s >= LEAST_DEAF_S {
            tracing::warn!(
                "{}: every channel is flat for {:.0} s, so nothing could be heard",
                self.stream.name(),
                self.deaf_s
            );
        }
        if self.ended {
            step.records.push(self.timeline.stamp(Event::End(End { time_s, shed: self.shed })));
        }
    }
}

pub(super) fn crashed(stream: &Stream) -> Error {
    Error::Unsupported(format!(
        "the analysis of {} crashed, so the results stop short: please report this",
        stream.name()
    ))
}

struct Feed {
    source: Box<dyn Source>,
    intake: Intake,
    samples: Vec<f32>,
    all_read: bool,
    ended: bool,
}

impl Feed {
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
