//! The thread that moves audio from the source to the stages.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

use crossbeam_channel::Sender;

use crate::{
    Result,
    load::Shedding,
    output::feed::Feed,
    pipeline::{Intake, Work},
    source::{LiveSource, Read, Status, clock::now_s},
    threads,
};

/// When audio is waiting, this many blocks go at once, to save on waking threads.
const BATCH: usize = 4;

/// What the feeder and the run tell each other.
#[derive(Clone, Default)]
pub struct Progress {
    pub source: Status,
    /// Packets handed to the stages, and the frames of audio in them.
    pub packets: u64,
    pub audio_frames: u64,
    /// When the feeder last came round.
    pub pulse_s: f64,
    /// Set by the run.
    pub shedding: Shedding,
    /// Times of the run, each with the source's origin then. The run takes them.
    pub origins_s: Vec<(f64, f64)>,
}

pub struct Feeder {
    progress: Arc<Mutex<Progress>>,
    thread: JoinHandle<Result<()>>,
}

impl Feeder {
    pub fn start(
        source: Box<dyn LiveSource>,
        mut intake: Intake,
        stages: Sender<Vec<Work>>,
        feed: Arc<Feed>,
        stop: Arc<AtomicBool>,
    ) -> Result<Self> {
        intake.timed = true;
        let progress =
            Arc::new(Mutex::new(Progress { source: source.status(), pulse_s: now_s(), ..Progress::default() }));
        let feeding =
            Feeding { source, intake, stages, feed, stop, progress: progress.clone(), anchor_due: 0, tracking: false };
        Ok(Self { progress, thread: threads::spawn("feeder", || feeding.run())? })
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Why the input ended, if not in good order. `None` if the feeder panicked.
    pub fn join(self) -> Option<Result<()>> {
        self.thread.join().ok()
    }
}

struct Feeding {
    source: Box<dyn LiveSource>,
    intake: Intake,
    stages: Sender<Vec<Work>>,
    feed: Arc<Feed>,
    stop: Arc<AtomicBool>,
    progress: Arc<Mutex<Progress>>,
    /// The sample at which the timeline next needs an anchor.
    anchor_due: u64,
    /// Whether a track may be open.
    tracking: bool,
}

impl Feeding {
    fn run(mut self) -> Result<()> {
        let mut samples = Vec::new();
        loop {
            if self.stop.load(Relaxed) {
                self.source.stop();
            }
            self.intake.single_clicks = self.feed.click_subscribers.load(Relaxed) > 0;
            let read = self.source.read(&mut samples);
            let status = self.source.status();
            let mut anchor = None;
            match read {
                Ok(Read::Audio) => {
                    anchor = self.anchor(&status);
                    self.tracking = true;
                    self.intake.audio(&samples);
                }
                Ok(Read::Gap { frames, cause }) => self.intake.gap(frames, cause),
                // Tracks end now, though the gap is only reported when its length is known.
                Ok(Read::Idle) if status.is_losing_audio && std::mem::take(&mut self.tracking) => self.intake.end(),
                Ok(Read::Idle) if status.outage.is_some() => self.anchor_due = 0,
                Ok(Read::Idle) => {}
                Ok(Read::End) | Err(_) => self.intake.end(),
            }
            let more_waits =
                matches!(read, Ok(Read::Audio)) && status.backlog >= self.source.format().block_frames() as u64;
            let batch = if more_waits && self.intake.ready() < BATCH { Vec::new() } else { self.intake.take() };
            self.report(status, anchor, &batch);
            let stages_are_gone = !batch.is_empty() && self.stages.send(batch).is_err();
            if stages_are_gone || matches!(read, Ok(Read::End) | Err(_)) {
                return read.map(drop);
            }
        }
    }

    /// One for each second of the run.
    fn anchor(&mut self, status: &Status) -> Option<(f64, f64)> {
        let (format, position) = (self.source.format(), self.intake.position());
        let origin_s = status.origin_s.filter(|_| position >= self.anchor_due)?;
        self.anchor_due = position + u64::from(format.rate_hz);
        Some((format.seconds(position), origin_s))
    }

    fn report(&mut self, source: Status, anchor: Option<(f64, f64)>, batch: &[Work]) {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        progress.source = source;
        progress.pulse_s = now_s();
        progress.origins_s.extend(anchor);
        progress.packets += batch.len() as u64;
        progress.audio_frames += batch.iter().map(Work::audio_frames).sum::<u64>();
        self.intake.shedding = progress.shedding;
    }
}
