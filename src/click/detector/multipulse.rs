//! Makes one click of a sperm whale's several pulses, and leaves the clicks of a buzz apart.
//!
//! The spacing cannot tell them apart, since both can be 3 ms. The setting can: the pulses of one click die away, and
//! a long silence comes before them.

use crate::{
    audio::Format,
    click::{Click, Timbre},
};

/// How long a click's pulses last after its strongest, and before it.
const TAIL_S: f64 = 0.03;
const LEAD_S: f64 = 0.008;
/// A click lasts no more than this share of the time since the last one like it.
const MAX_DUTY: f64 = 0.1;
/// A run of like pulses with shorter intervals is a buzz.
const BUZZ_INTERVAL_S: f64 = 0.015;
/// Pulses closer in level than this are alike.
const ALIKE_DB: f32 = 5.0;
/// Of two pulses nearly as strong, the first gives the click its time, so that the time does not hop between them.
const FIRST_PULSE_FAVOUR_DB: f32 = 3.0;
/// Only clicks that have energy below this frequency come in pulses.
const MAX_LOW_EDGE_HZ: f32 = 11_000.0;
/// Kept clicks that are remembered.
const MEMORY: usize = 256;

/// A pulse is judged once this much audio after it has been searched.
const LOOK_AHEAD_S: f64 = 2.0 * TAIL_S + LEAD_S;

/// Folds each weaker pulse into the click of a stronger one.
pub struct Multipulses {
    format: Format,
    /// Clicks already reported, then clicks held for their tails, then pulses not yet judged, all in time order.
    queue: Vec<Click>,
    reported: usize,
    judged: usize,
}

impl Multipulses {
    pub fn new(format: Format, max_waiting: usize) -> Self {
        Self { format, queue: Vec::with_capacity(MEMORY + max_waiting), reported: 0, judged: 0 }
    }

    /// Takes pulses in time order.
    pub fn extend(&mut self, pulses: &[Click]) {
        self.queue.extend_from_slice(pulses);
    }

    /// Given every pulse before `known`, adds the finished clicks, and returns the index before which all are.
    pub fn release(&mut self, known: u64, clicks: &mut Vec<Click>) -> u64 {
        let judge_until = known.saturating_sub(self.format.frames(LOOK_AHEAD_S));
        while let Some(&pulse) = self.queue.get(self.judged).filter(|pulse| pulse.peak < judge_until) {
            if let Some(main) = self.main_pulse(&pulse) {
                let main = &mut self.queue[main];
                main.pulses_s = main.pulses_s.max(self.format.seconds(main.peak.abs_diff(pulse.peak)) as f32);
                main.timbre = blend(main.timbre, pulse.timbre);
                self.queue.remove(self.judged);
            } else {
                self.judged += 1;
            }
        }
        let until = judge_until.saturating_sub(self.format.frames(TAIL_S));
        let finished = self.queue[..self.judged].partition_point(|click| click.peak < until);
        clicks.extend_from_slice(&self.queue[self.reported..finished]);
        let forgotten = finished.saturating_sub(MEMORY);
        self.queue.drain(..forgotten);
        (self.reported, self.judged) = (finished - forgotten, self.judged - forgotten);
        until
    }

    pub fn clear(&mut self) {
        self.queue.clear();
        (self.reported, self.judged) = (0, 0);
    }

    /// The stronger pulse to whose click the next one to be judged belongs.
    fn main_pulse(&self, pulse: &Click) -> Option<usize> {
        let strength = |other: &Click| {
            other.timbre.energy_db
                + if other.peak < pulse.peak { FIRST_PULSE_FAVOUR_DB } else { -FIRST_PULSE_FAVOUR_DB }
        };
        let (index, main) = self
            .around(pulse, -TAIL_S, LEAD_S)
            .filter(|(_, main)| main.band_hz[0] < MAX_LOW_EDGE_HZ && main.band_hz[1] > pulse.band_hz[0])
            .filter(|&(index, main)| index != self.judged && strength(main) > pulse.timbre.energy_db)
            .max_by(|(_, a), (_, b)| strength(a).total_cmp(&strength(b)))?;
        let is_like = |a: &Click, b: &Click| (a.timbre.energy_db - b.timbre.energy_db).abs() < ALIKE_DB;
        let has_like = |click: &Click, from_s, to_s| {
            self.around(click, from_s, to_s)
                .any(|(at, other)| at != index && at != self.judged && is_like(click, other))
        };
        let length_s = self.format.seconds(main.peak.abs_diff(pulse.peak));
        let continues_buzz = has_like(pulse, -BUZZ_INTERVAL_S, 0.0);
        let starts_buzz = is_like(pulse, main) && has_like(main, TAIL_S, 2.0 * TAIL_S);
        (!continues_buzz && !starts_buzz && !has_like(main, -length_s / MAX_DUTY, -LEAD_S)).then_some(index)
    }

    /// The queue's entries from `from_s` to `to_s` after a click.
    fn around(&self, click: &Click, from_s: f64, to_s: f64) -> impl Iterator<Item = (usize, &Click)> {
        let at = |offset_s: f64| click.peak.saturating_add_signed((offset_s * f64::from(self.format.rate_hz)) as i64);
        let (from, to) = (at(from_s), at(to_s));
        let first = self.queue.partition_point(|other| other.peak < from);
        (first..).zip(&self.queue[first..]).take_while(move |(_, other)| other.peak <= to)
    }
}

/// The timbre of two pulses together. It is steadier than either's, as the strongest changes from click to click.
fn blend(main: Timbre, pulse: Timbre) -> Timbre {
    let ratio = 10_f32.powf((pulse.energy_db - main.energy_db) / 10.0);
    let mix = |main: f32, pulse: f32| (main + ratio * pulse) / (1.0 + ratio);
    Timbre {
        centre_hz: mix(main.centre_hz, pulse.centre_hz),
        width_hz: mix(main.width_hz, pulse.width_hz),
        speckle: mix(main.speckle, 1.0),
        ..main
    }
}
