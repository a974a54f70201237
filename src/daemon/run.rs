//! One run: takes finished work from the stages, and publishes its events and the run's health.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use jiff::Timestamp;

use super::{
    Input, Options, Times,
    feeder::{Feeder, Progress},
    meters::Meters,
    monitor::Monitor,
    outlets::Outlets,
    recorder::Recorder,
    reporter::Reporter,
    system::{self, Notice},
    utc::UtcKeeper,
    watch::Watchkeeper,
};
use crate::{
    Error, Result,
    event::{ClockStep, End, Event, Fault, FaultKind, Gap, GapCause, Health, Record, State, round},
    pipeline::{self, Pipeline, Work},
    source::clock::now_s,
    timeline::Timeline,
};

/// One for whistles and one for clicks. More would cost more in waking than they gain.
const STAGE_THREADS: usize = 2;
const HEALTH_PERIOD_S: f64 = 1.0;
/// How often the run looks round when no work comes.
const LOOK_ROUND: Duration = Duration::from_millis(100);
const WATCHDOG_PERIOD_S: f64 = 0.25;

pub struct Run<'a> {
    outlets: &'a mut Outlets,
    stop: Arc<AtomicBool>,
    source: String,
    feeder: Feeder,
    finished: Receiver<Vec<Work>>,
    timeline: Timeline,
    /// `None` unless the input is live.
    utc: Option<UtcKeeper>,
    monitor: Monitor,
    reporter: Reporter,
    watchkeeper: Watchkeeper,
    recorder: Option<Recorder>,
    /// Whether the last `health` said that there is no input.
    unheard: bool,
    health_due_s: f64,
    watchdog_due_s: f64,
}

impl<'a> Run<'a> {
    pub fn start(
        input: Input,
        id: Arc<str>,
        options: &Options,
        outlets: &'a mut Outlets,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self> {
        let (format, detection) = (input.source.format(), &options.detection);
        let (intake, relay) = Pipeline::new(detection, format)?.into_relay(STAGE_THREADS)?;
        let used: Vec<_> = detection.array.sensors(format)?.into_iter().flat_map(|sensor| sensor.channels).collect();
        let start =
            detection.start(format, input.name.clone(), matches!(input.times, Times::Live), options.config.clone());
        start.cannot_hear.iter().for_each(|what| tracing::info!("this rate cannot hear {what}"));
        let (timeline, utc) = input.times.begin(&id, input.source.status().origin_s.unwrap_or_else(now_s));
        let mut run = Self {
            stop: stop.clone(),
            source: input.name,
            recorder: Recorder::start(&options.clips, outlets.clips.clone(), id, format)?,
            feeder: Feeder::start(input.source, intake, relay.input, outlets.publisher.feed.clone(), stop.clone())?,
            finished: relay.output,
            outlets,
            timeline,
            utc,
            monitor: Monitor::new(format, &options.budget, Meters::new(format, &used, &detection.calibration), now_s()),
            reporter: Reporter::default(),
            watchkeeper: Watchkeeper::new(&options.watch),
            unheard: false,
            health_due_s: now_s(),
            watchdog_due_s: now_s(),
        };
        run.publish(Event::Start(Box::new(start)));
        run.report_downtime();
        Ok(run)
    }

    /// Goes on until the input ends or is stopped.
    pub fn follow(mut self) -> Result<()> {
        let mut batch = Vec::<Work>::new();
        loop {
            let progress = self.take_progress();
            let shedding = self.monitor.shedding();
            // A `health` follows each gap, or the downtime after a crash would cover it again.
            let has_gap = batch.iter().any(|work| matches!(work.input, pipeline::Input::Gap(_)));
            for work in batch {
                self.take(work, &progress);
            }
            self.look_round(&progress, has_gap || shedding != self.monitor.shedding())?;
            self.outlets.publisher.commit();
            batch = match self.finished.recv_timeout(LOOK_ROUND) {
                Ok(batch) => batch,
                Err(RecvTimeoutError::Timeout) => Vec::new(),
                Err(RecvTimeoutError::Disconnected) => return self.end(),
            };
        }
    }

    fn take_progress(&mut self) -> Progress {
        let mut shared = self.feeder.progress();
        shared.shedding = self.monitor.shedding();
        for (time_s, origin_s) in shared.origins_s.drain(..) {
            self.utc.iter_mut().for_each(|utc| utc.anchor(time_s, origin_s, &mut self.timeline));
        }
        shared.clone()
    }

    fn take(&mut self, work: Work, progress: &Progress) {
        self.monitor.observe(&work, progress, now_s());
        let audio = match &work.input {
            pipeline::Input::Audio(block) => Some(block.clone()),
            pipeline::Input::Gap(_) | pipeline::Input::End => None,
        };
        if let Some(block) = &audio {
            self.outlets.page.iter_mut().for_each(|page| page.audio(block));
        }
        let records: Vec<_> = work.into_findings().map(|finding| finding.stamp(&self.timeline)).collect();
        if let Some(recorder) = &mut self.recorder {
            recorder.take(audio.as_ref(), &records, &self.timeline);
        }
        for record in records {
            let stored = !matches!(record.event, Event::Click(_));
            self.send(record, stored);
        }
    }

    /// Everything that goes by the clock. With `news`, or when the input is lost, `health` does not wait for its turn.
    fn look_round(&mut self, progress: &Progress, news: bool) -> Result<()> {
        let now_s = now_s();
        for clip in self.recorder.iter().flat_map(Recorder::finished).collect::<Vec<_>>() {
            self.publish(clip);
        }
        if now_s >= self.health_due_s {
            self.health_due_s = (self.health_due_s + HEALTH_PERIOD_S).max(now_s + HEALTH_PERIOD_S / 2.0);
            self.follow_system_clock();
            self.monitor.read_meters();
            self.report_health(progress, false);
            self.monitor.begin_second();
        } else if news || (!self.unheard && self.monitor.outage(progress, now_s).is_some()) {
            self.report_health(progress, false);
        }
        let hung = self.monitor.has_hung(progress, now_s);
        if !hung && !self.outlets.socket_has_hung() && now_s >= self.watchdog_due_s {
            self.watchdog_due_s = now_s + WATCHDOG_PERIOD_S;
            system::notify(Notice::Alive);
        }
        if hung && self.stop.load(Relaxed) {
            return Err(Error::Internal("the analysis has hung, so open tracks were not flushed".into()));
        }
        Ok(())
    }

    fn follow_system_clock(&mut self) {
        let (Some(utc), Some(reading)) = (&mut self.utc, system::read_clocks()) else { return };
        let time_s = self.monitor.time_s();
        let step_s = utc.follow(reading, &mut self.timeline);
        UtcKeeper::forget(time_s, &mut self.timeline);
        if let Some(step_s) = step_s {
            tracing::warn!("the system clock stepped by {step_s:+.3} s");
            self.publish(Event::ClockStep(ClockStep { time_s, step_s: round(step_s, 6) }));
        }
    }

    fn report_health(&mut self, progress: &Progress, is_last: bool) {
        let mut faults = self.outlets.faults();
        faults.extend(Fault::if_any((FaultKind::SignalLost, self.watchkeeper.lost_signal())));
        let health = Health {
            heard_utc: self.system_time_at(self.monitor.time_s()),
            source: self.source.clone(),
            last_seq: self.outlets.publisher.last_seq(),
            subscribers: self.outlets.subscribers(),
            ..self.monitor.health(progress, now_s(), faults)
        };
        self.unheard = health.state == State::NoInput;
        let stored = self.reporter.review(&health, now_s()) || is_last;
        let mut record = self.timeline.stamp(Event::Health(Box::new(health)));
        if self.unheard && self.utc.is_some() {
            record.utc = Some(Timestamp::now());
        }
        self.send(record, stored);
    }

    /// A recording has a UTC of its own, but it is heard now.
    fn system_time_at(&self, time_s: f64) -> Timestamp {
        self.utc.as_ref().and_then(|_| self.timeline.utc_at(time_s)).unwrap_or_else(Timestamp::now)
    }

    fn report_downtime(&mut self) {
        let Some(Record { event: Event::Health(last), .. }) = self.outlets.last_health.take() else { return };
        // A clock that booted with the wrong date cannot measure it, but there was a break all the same.
        let duration_s = round(self.system_time_at(0.0).duration_since(last.heard_utc).as_secs_f64().max(0.0), 6);
        self.publish(Event::Gap(Gap { start_s: 0.0 - duration_s, duration_s, cause: GapCause::Downtime }));
    }

    fn publish(&mut self, event: Event) {
        self.send(self.timeline.stamp(event), true);
    }

    /// A `watch` is stored if what it answers is.
    fn send(&mut self, record: Record, stored: bool) {
        let watch = self.watchkeeper.observe(&record.event);
        self.outlets.send(record, stored);
        if let Some(watch) = watch {
            self.outlets.send(self.timeline.stamp(Event::Watch(watch)), stored);
        }
    }

    fn end(mut self) -> Result<()> {
        let progress = self.take_progress();
        let whole = self.monitor.is_drained(&progress);
        for clip in self.recorder.take().map(Recorder::close).unwrap_or_default() {
            self.publish(clip);
        }
        self.monitor.read_meters();
        self.report_health(&progress, true);
        if whole {
            self.publish(Event::End(End {
                time_s: self.monitor.time_s(),
                shed: self.monitor.shed(),
                ..End::default()
            }));
        }
        self.outlets.publisher.commit();
        let outcome = whole.then(|| self.feeder.join()).flatten();
        outcome.unwrap_or_else(|| Err(Error::Internal("the analysis crashed".into())))
    }
}
