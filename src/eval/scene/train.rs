//! Everything that clicks: whales, shrimp and machines.

use itertools::Itertools;

use super::{
    Medium,
    clicker::Clicker,
    pulse::Pulse,
    render::Voice,
    rhythm::{Beat, Leg, Pace, Rhythm},
    sound::{Emitter, Sound},
};
use crate::event::{Buzz, Class, ClickTrain, Event, Ids, Interference, round};

/// A sequence of clicks, by default at 30 dB SNR. Durations may be infinite.
pub type Train = Sound<Clicks>;

#[derive(Clone, Debug)]
pub struct Clicks {
    pub(super) class: Class,
    pub(super) pulse: Pulse,
    /// How much the centre frequency varies from click to click, as a share of it.
    pub(super) variety: f64,
    pub(super) rhythm: Rhythm,
    /// Whether each click comes from a direction of its own.
    pub(super) is_scattered: bool,
}

impl Train {
    /// An animal's regular clicks, at its group's usual interval, with 3% of jitter.
    pub fn new(class: Class, start_s: f64, duration_s: f64) -> Self {
        let interval_s = match class {
            Class::SpermWhale => 0.9,
            Class::BeakedWhale => 0.35,
            Class::Delphinid | Class::Unknown => 0.08,
            Class::NarrowbandHf => 0.06,
        };
        let legs = vec![Leg::regular(duration_s, [interval_s; 2])];
        let rhythm = Rhythm { legs, jitter: 0.03, level_jitter_db: 1.0, missed: 0.0 };
        Self::of(Clicks { class, pulse: Pulse::of(class), variety: 0.02, rhythm, is_scattered: false }, start_s, 30.0)
    }

    /// An animal's clicks at exactly these times, which rise.
    pub fn at(class: Class, times_s: &[f64]) -> Self {
        let intervals_s = times_s.iter().tuple_windows().map(|(a, b)| b - a).collect_vec();
        let mut train = Self::new(class, times_s.first().copied().unwrap_or_default(), 0.0).jitter(0.0);
        let last_s = times_s.first().map(|_| 1e-6);
        train.kind.rhythm.legs = intervals_s.into_iter().chain(last_s).map(|s| Leg::regular(s, [s; 2])).collect();
        train
    }

    /// A sperm whale's coda: one more click than there are intervals.
    pub fn coda(start_s: f64, intervals_s: &[f64]) -> Self {
        let times_s = (0..=intervals_s.len()).map(|count| start_s + intervals_s[..count].iter().sum::<f64>());
        Self::at(Class::SpermWhale, &times_s.collect_vec())
    }

    /// A dolphin's burst pulse: very fast clicks with no approach before them. The truth has it as a buzz.
    pub fn burst_pulse(start_s: f64, duration_s: f64, interval_s: f64) -> Self {
        Self::new(Class::Delphinid, start_s, 0.0).buzz_with(duration_s, [interval_s; 2], 0.0)
    }

    /// Snaps of all levels and from all directions, at random times. They are not in the truth.
    pub fn shrimp(start_s: f64, duration_s: f64, per_s: f64) -> Self {
        let mut train = Self::clutter(start_s, duration_s, Pulse::SNAP, Pace::Random { per_s, surge_hz: 0.0 });
        train.kind.is_scattered = true;
        train
    }

    /// Cavitation that surges with each blade, from ahead. It is not in the truth.
    pub fn propeller(start_s: f64, duration_s: f64, blade_hz: f64) -> Self {
        let pace = Pace::Random { per_s: 60.0 * blade_hz, surge_hz: blade_hz };
        Self::clutter(start_s, duration_s, Pulse::CAVITATION, pace).bearing(5.0)
    }

    /// Pings of 1.5 ms, from ahead.
    pub fn echosounder(start_s: f64, duration_s: f64, interval_s: f64, hz: f64) -> Self {
        Self::machine(start_s, duration_s, interval_s, Pulse::ping(hz)).marked(Interference::Echosounder).bearing(10.0)
    }

    /// Electrical ticks, which reach every channel at once.
    pub fn ticks(start_s: f64, duration_s: f64, interval_s: f64) -> Self {
        Self::machine(start_s, duration_s, interval_s, Pulse::TICK).marked(Interference::Electrical)
    }

    /// Shots at 50 dB SNR, from ahead.
    pub fn airgun(start_s: f64, duration_s: f64, interval_s: f64) -> Self {
        let shots = Self::machine(start_s, duration_s, interval_s, Pulse::AIRGUN).marked(Interference::Mechanical);
        shots.level_jitter_db(0.5).snr_db(50.0).bearing(5.0)
    }

    fn machine(start_s: f64, duration_s: f64, interval_s: f64, pulse: Pulse) -> Self {
        let mut train = Self::new(Class::Unknown, start_s, duration_s).interval(interval_s);
        (train.kind.pulse, train.kind.variety) = (pulse, 0.0);
        train.jitter(0.0).level_jitter_db(0.0)
    }

    fn clutter(start_s: f64, duration_s: f64, pulse: Pulse, pace: Pace) -> Self {
        let mut train = Self::new(Class::Unknown, start_s, duration_s);
        (train.kind.pulse, train.kind.variety, train.kind.rhythm.legs[0].pace) = (pulse, 0.4, pace);
        train.level_jitter_db(6.0).snr_db(18.0)
    }

    /// Sets the interval of the stretch that was added last.
    pub fn interval(self, seconds: f64) -> Self {
        self.glide(seconds, seconds)
    }

    /// The same, for an interval that changes steadily.
    pub fn glide(mut self, from_s: f64, to_s: f64) -> Self {
        if let Some(leg) = self.kind.rhythm.legs.last_mut() {
            leg.pace = Pace::Regular([from_s, to_s]);
        }
        self
    }

    /// Goes on with regular clicks, whose interval glides between the two values.
    pub fn then(mut self, duration_s: f64, interval_s: [f64; 2]) -> Self {
        self.kind.rhythm.legs.push(Leg::regular(duration_s, interval_s));
        self
    }

    /// Goes on with the group's usual buzz, which is weaker than its regular clicks.
    pub fn buzz(self, duration_s: f64) -> Self {
        let (interval_s, gain_db) = match self.kind.class {
            Class::SpermWhale => ([0.035, 0.015], -10.0),
            Class::BeakedWhale => ([0.012, 0.004], -10.0),
            Class::Delphinid | Class::Unknown => ([0.008, 0.0025], -6.0),
            Class::NarrowbandHf => ([0.007, 0.002], -6.0),
        };
        self.buzz_with(duration_s, interval_s, gain_db)
    }

    /// Goes on with a buzz whose interval glides between the two values.
    pub fn buzz_with(mut self, duration_s: f64, interval_s: [f64; 2], gain_db: f64) -> Self {
        self.kind.rhythm.legs.push(Leg { gain_db, is_buzz: true, ..Leg::regular(duration_s, interval_s) });
        self
    }

    /// The standard deviation of each interval, as a share of it.
    pub fn jitter(mut self, share: f64) -> Self {
        self.kind.rhythm.jitter = share;
        self
    }

    /// The standard deviation of each click's level. An animal's default is 1 dB.
    pub fn level_jitter_db(mut self, decibels: f64) -> Self {
        self.kind.rhythm.level_jitter_db = decibels;
        self
    }

    /// Leaves this share of the clicks out of the audio and the truth.
    pub fn missed(mut self, share: f64) -> Self {
        self.kind.rhythm.missed = share.min(0.99);
        self
    }

    /// Moves the clicks' spectrum, as between individuals or off the beam's axis.
    pub fn centre_hz(mut self, hz: f64) -> Self {
        self.kind.pulse.centre_hz = hz;
        self
    }

    pub(super) fn bearing_of(&self, beat: &Beat) -> f64 {
        self.bearing_at(beat.since_s / self.kind.rhythm.duration_s())
    }

    fn path_truth(&self, medium: &Medium, seed: u64, ids: &mut Ids) -> Vec<Event> {
        let Clicks { class, pulse, ref rhythm, .. } = self.kind;
        if !pulse.is_audible(medium) || rhythm.legs.iter().any(|leg| matches!(leg.pace, Pace::Random { .. })) {
            return Vec::new();
        }
        let beats = rhythm.beats(seed).take_while(|beat| self.start_s + beat.since_s < medium.duration_s).collect_vec();
        let Some(last) = beats.last() else { return Vec::new() };
        let time_of = |beat: &Beat| round(self.start_s + beat.since_s, 7);
        let bearing_of = |beat| (medium.format.channels > 1).then(|| round(self.bearing_of(beat), 3));
        let train = ClickTrain {
            id: ids.take(),
            click_time_s: beats.iter().map(time_of).collect(),
            click_level_dbfs: beats.iter().map(|b| round(medium.noise_dbfs + self.snr_db + b.gain_db, 1)).collect(),
            click_delay_s: beats.iter().map(|b| Some(round(medium.delays_s(bearing_of(b)?).last()?, 9))).collect(),
            click_bearing_deg: beats.iter().map(bearing_of).collect(),
            bearing_deg: bearing_of(last),
            band_hz: pulse.band_hz(medium),
            class,
            interference: self.interference,
            is_final: true,
            ..ClickTrain::default()
        };
        let legs = beats.chunk_by(|a, b| a.leg == b.leg);
        let buzzes = legs.filter(|leg| leg.len() > 1 && rhythm.legs[leg[0].leg].is_buzz).map(|leg| {
            let intervals_ms = leg.windows(2).map(|pair| round(1e3 * (pair[1].since_s - pair[0].since_s), 3));
            let intervals_ms = intervals_ms.sorted_by(f64::total_cmp).collect_vec();
            Event::Buzz(Buzz {
                id: ids.take(),
                start_s: time_of(&leg[0]),
                end_s: time_of(&leg[leg.len() - 1]),
                train: train.id,
                clicks: leg.len() as u32,
                min_interval_ms: intervals_ms[0],
                median_interval_ms: intervals_ms[intervals_ms.len() / 2],
                max_interval_ms: intervals_ms[intervals_ms.len() - 1],
                band_hz: pulse.in_buzz().band_hz(medium),
                class,
                interference: self.interference,
            })
        });
        let buzzes = buzzes.collect_vec();
        [Event::ClickTrain(train)].into_iter().chain(buzzes).collect()
    }
}

impl Emitter for Train {
    fn start_s(&self) -> f64 {
        self.start_s
    }

    fn voices(&self, medium: &Medium, seed: u64) -> Vec<Box<dyn Voice>> {
        let audible = self.paths().filter(|path| path.kind.pulse.is_audible(medium));
        audible.map(|path| Box::new(Clicker::new(path, medium, seed)) as _).collect()
    }

    fn truth(&self, medium: &Medium, seed: u64, ids: &mut Ids) -> Vec<Event> {
        self.paths().flat_map(|path| path.path_truth(medium, seed, ids)).collect()
    }
}
