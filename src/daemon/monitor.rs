//! Judges a run's health from the work that comes back. It does no I/O, and is told the time.

use super::{
    budget::{self, Effort, FRAME_S, Governor},
    costs::Costs,
    feeder::Progress,
    meters::Meters,
};
use crate::{
    audio::Format,
    event::{Fault, FaultKind, GapCause, Health, State, round},
    load::{Shed, Shedding},
    pipeline::{Input, Work},
};

/// Stages that return nothing for this long, or a feeder that does not come round, have hung.
const HUNG_S: f64 = 5.0;
/// With nothing analysed for this long, nothing is being heard.
const UNHEARD_S: f64 = 1.5;
/// No live input gains this much on the clock in a second: the ring and the queues hold less.
const RACING_S: f64 = 4.0;

pub struct Monitor {
    format: Format,
    budget: budget::Settings,
    governor: Governor,
    costs: Costs,
    meters: Meters,
    /// The index of the sample after the last one analysed or reported as a gap.
    position: u64,
    packets: u64,
    audio_frames: u64,
    deaf_frames: u64,
    dropped_frames: u64,
    frames_over_budget: f64,
    shed: Shed,
    noise_dbfs: [Option<f32>; 2],
    /// When the stages last returned work, or had none to return.
    progress_s: f64,
    last_audio_s: f64,
    second: Second,
}

/// What happened since the last regular `health`.
#[derive(Default)]
struct Second {
    audio_s: f64,
    dropped_frames: u64,
}

impl Monitor {
    pub fn new(format: Format, budget: &budget::Settings, meters: Meters, now_s: f64) -> Self {
        Self {
            format,
            budget: budget.clone(),
            governor: Governor::new(budget),
            costs: Costs::default(),
            meters,
            position: 0,
            packets: 0,
            audio_frames: 0,
            deaf_frames: 0,
            dropped_frames: 0,
            frames_over_budget: 0.0,
            shed: Shed::default(),
            noise_dbfs: [None; 2],
            progress_s: now_s,
            last_audio_s: now_s,
            second: Second::default(),
        }
    }

    pub fn time_s(&self) -> f64 {
        self.format.seconds(self.position)
    }

    pub fn shed(&self) -> Shed {
        self.shed
    }

    pub fn shedding(&self) -> Shedding {
        self.governor.level()
    }

    /// Whether all that went into the stages has come out.
    pub fn is_drained(&self, progress: &Progress) -> bool {
        self.packets >= progress.packets
    }

    pub fn observe(&mut self, work: &Work, progress: &Progress, now_s: f64) {
        (self.position, self.progress_s) = (work.until, now_s);
        self.packets += 1;
        self.shed += work.load.shed;
        match &work.input {
            Input::Audio(block) => {
                self.audio_frames += work.audio_frames();
                self.deaf_frames += if work.is_deaf() { work.audio_frames() } else { 0 };
                self.meters.hear(block);
                self.noise_dbfs = work.noise_dbfs();
                self.charge(work, progress, now_s);
            }
            Input::Gap(gap) if matches!(gap.cause, GapCause::Overrun | GapCause::Overload) => {
                self.dropped_frames += self.format.frames(gap.duration_s);
                self.second.dropped_frames += self.format.frames(gap.duration_s);
            }
            Input::Gap(_) | Input::End => {}
        }
    }

    fn charge(&mut self, work: &Work, progress: &Progress, now_s: f64) {
        let stages = work.cpu.unwrap_or_default();
        let effort = Effort {
            audio_s: self.format.seconds(work.audio_frames()),
            cpu_s: stages.iter().map(std::time::Duration::as_secs_f64).sum(),
            elapsed_s: now_s - std::mem::replace(&mut self.last_audio_s, now_s),
            lag_s: self.lag_s(progress, now_s),
        };
        self.second.audio_s += effort.audio_s;
        self.costs.record(effort, stages);
        self.governor.observe(effort);
        if effort.frame_us() > self.budget.frame_us {
            self.frames_over_budget += effort.audio_s / FRAME_S;
        }
    }

    /// Audio keeps arriving while the feeder is held up, though it cannot say so.
    fn lag_s(&self, progress: &Progress, now_s: f64) -> f64 {
        let waiting = progress.source.backlog + progress.audio_frames.saturating_sub(self.audio_frames);
        self.format.seconds(waiting) + if waiting > 0 { (now_s - progress.pulse_s).max(0.0) } else { 0.0 }
    }

    /// Whether the feeder or a stage has stopped making progress. A missing card does not stop them.
    pub fn has_hung(&mut self, progress: &Progress, now_s: f64) -> bool {
        if self.is_drained(progress) {
            self.progress_s = progress.pulse_s;
        }
        now_s - self.progress_s > HUNG_S
    }

    /// Why nothing is being heard.
    pub fn outage(&self, progress: &Progress, now_s: f64) -> Option<String> {
        let why = if self.is_drained(progress) { "no audio is arriving" } else { "the analysis has stalled" };
        progress.source.outage.clone().or_else(|| (now_s - self.last_audio_s > UNHEARD_S).then(|| why.into()))
    }

    /// Takes the levels of the second that has passed.
    pub fn read_meters(&mut self) {
        self.meters.read();
    }

    /// Forgets that second's troubles, once they have been reported.
    pub fn begin_second(&mut self) {
        self.second = Second::default();
    }

    /// `faults` are those found outside the analysis. The caller names the source and counts the subscribers.
    pub fn health(&self, progress: &Progress, now_s: f64, mut faults: Vec<Fault>) -> Health {
        let lag_ms = round(self.lag_s(progress, now_s) * 1e3, 1);
        let shedding = self.shedding();
        let is_racing = progress.source.origin_s.is_some() && self.second.audio_s > RACING_S;
        let wrong_rate = match progress.source.measured_rate.filter(|rate| rate.is_wrong) {
            _ if is_racing => Some("audio comes faster than real time, so it is not live".into()),
            rate => rate.map(|rate| format!("samples come at {:.0} Hz, not {} Hz", rate.hz, self.format.rate_hz)),
        };
        let lost_s = self.format.seconds(self.second.dropped_frames);
        let found = [
            (FaultKind::NoInput, self.outage(progress, now_s)),
            (FaultKind::AudioLost, (lost_s > 0.0).then(|| format!("{lost_s:.3} s of audio was lost"))),
            (FaultKind::Shedding, shedding.in_words().map(|step| format!("over budget: {step}"))),
            (FaultKind::Lag, (lag_ms > self.budget.max_lag_ms).then(|| format!("{lag_ms:.0} ms of audio is waiting"))),
            (FaultKind::WrongRate, wrong_rate),
        ];
        faults.extend(found.into_iter().filter_map(Fault::if_any));
        faults.extend_from_slice(&self.meters.faults);
        faults.sort_by_key(|fault| fault.kind);
        let [whistle_noise_dbfs, click_noise_dbfs] = self.noise_dbfs.map(|noise| noise.map(|level| round(level, 1)));
        Health {
            time_s: self.time_s(),
            state: match faults.first() {
                Some(Fault { kind: FaultKind::NoInput, .. }) => State::NoInput,
                _ if self.audio_frames == 0 => State::Starting,
                Some(_) => State::Degraded,
                None => State::Ok,
            },
            faults,
            frames: (self.format.seconds(self.audio_frames) / FRAME_S).round() as u64,
            deaf_s: self.format.seconds(self.deaf_frames),
            frames_over_budget: self.frames_over_budget.round() as u64,
            budget_us: self.budget.frame_us,
            frame_us: self.costs.total(),
            stage_us: self.costs.by_stage(),
            lag_ms,
            dropped_samples: self.dropped_frames,
            shedding,
            shed: self.shed,
            channels: self.meters.levels.clone(),
            whistle_noise_dbfs,
            click_noise_dbfs,
            measured_rate_hz: progress.source.measured_rate.map(|rate| round(rate.hz, 1)),
            ..Health::default()
        }
    }
}
