//! Whistles, sonar pings and steady tones.

use std::sync::Arc;

use multiversion::multiversion;

use super::{
    Medium,
    render::{Tile, Voice},
    sound::{Emitter, Sound},
};
use crate::event::{Event, Ids, Interference, Whistle, round};

/// The band in which a tone's SNR is stated.
const BIN_HZ: f64 = 125.0;
const GRID_S: f64 = 0.002;
/// A tone fades in and out, or its ends would be clicks.
const FADE_S: f64 = 0.005;
/// Each harmonic is this much weaker than the one below.
const HARMONIC_STEP_DB: f64 = -6.0;
/// The phase is exact every half segment, and a parabola between.
const SEGMENT: usize = 128;

/// A sound of one frequency at a time, by default at 25 dB SNR.
pub type Tonal = Sound<Contour>;

#[derive(Clone, Debug)]
pub struct Contour {
    duration_s: f64,
    /// Two or more, evenly spaced from start to end.
    knots: Arc<[Knot]>,
    harmonics: u32,
}

#[derive(Clone, Copy, Debug)]
struct Knot {
    hz: f64,
    /// The phase since the start.
    cycles: f64,
}

impl Tonal {
    /// A whistle of any shape. `hz_at` gives the frequency for a progress from 0 to 1.
    pub fn whistle(start_s: f64, duration_s: f64, hz_at: impl Fn(f64) -> f64) -> Self {
        let steps = (duration_s / GRID_S).round().max(1.0) as usize;
        Self::of(Contour::new(duration_s, steps, hz_at), start_s, 25.0)
    }

    /// A straight whistle.
    pub fn sweep(start_s: f64, duration_s: f64, from_hz: f64, to_hz: f64) -> Self {
        Self::whistle(start_s, duration_s, |progress| super::lerp([from_hz, to_hz], progress))
    }

    /// A ship's steady line. The duration may be infinite.
    pub fn tone(start_s: f64, duration_s: f64, hz: f64) -> Self {
        Self::of(Contour::new(duration_s, 1, |_| hz), start_s, 25.0).marked(Interference::Tone)
    }

    /// This sound as a sonar's ping, `count` times over, for [`Scene::with_all`](super::Scene::with_all).
    pub fn sonar(self, period_s: f64, count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| {
            let mut ping = self.clone().marked(Interference::Sonar);
            ping.start_s += index as f64 * period_s;
            ping
        })
    }

    /// Adds this many overtones, each 6 dB under the last.
    pub fn harmonics(mut self, count: u32) -> Self {
        self.kind.harmonics = count;
        self
    }

    /// The fundamental, then each overtone, with the multiple of the fundamental that it is.
    fn partials(&self) -> impl Iterator<Item = Partial> + use<> {
        let sound = self.clone();
        (0..=self.kind.harmonics).map(f64::from).map(move |index| Partial {
            sound: sound.clone().snr_db(sound.snr_db + index * HARMONIC_STEP_DB),
            multiple: index + 1.0,
        })
    }
}

impl Contour {
    fn new(duration_s: f64, steps: usize, hz_at: impl Fn(f64) -> f64) -> Self {
        let step_s = duration_s / steps as f64;
        let mut knots = vec![Knot { hz: hz_at(0.0), cycles: 0.0 }];
        for step in 1..=steps {
            let (last, hz) = (knots[step - 1], hz_at(step as f64 / steps as f64));
            knots.push(Knot { hz, cycles: last.cycles + step_s * (last.hz + hz) / 2.0 });
        }
        Self { duration_s, knots: knots.into(), harmonics: 0 }
    }

    fn step_s(&self) -> f64 {
        self.duration_s / (self.knots.len() - 1) as f64
    }

    fn at(&self, since_s: f64) -> Knot {
        let step_s = self.step_s();
        let index = ((since_s / step_s) as usize).min(self.knots.len() - 2);
        let (knot, next) = (self.knots[index], self.knots[index + 1]);
        let past_s = if index == 0 { since_s } else { since_s - index as f64 * step_s };
        let hz = knot.hz + (next.hz - knot.hz) * past_s / step_s;
        Knot { hz, cycles: knot.cycles + past_s * (knot.hz + hz) / 2.0 }
    }
}

impl Emitter for Tonal {
    fn start_s(&self) -> f64 {
        self.start_s
    }

    fn voices(&self, _: &Medium, _: u64) -> Vec<Box<dyn Voice>> {
        self.paths().flat_map(|path| path.partials()).map(|partial| Box::new(partial) as _).collect()
    }

    fn truth(&self, medium: &Medium, _: u64, ids: &mut Ids) -> Vec<Event> {
        let mut events = Vec::new();
        for path in self.paths() {
            let mut harmonic_of = None;
            for whistle in path.partials().map_while(|partial| partial.truth(medium)) {
                let id = ids.take();
                events.push(Event::Whistle(Whistle { id, harmonic_of, ..whistle }));
                harmonic_of.get_or_insert(id);
            }
        }
        events
    }
}

struct Partial {
    sound: Tonal,
    multiple: f64,
}

impl Partial {
    /// The part of it that is within the scene and under the Nyquist frequency.
    fn truth(&self, medium: &Medium) -> Option<Whistle> {
        let Self { sound, multiple } = self;
        let heard_s = medium.duration_s - sound.start_s;
        let since_s = (1..sound.kind.knots.len()).map(|index| (index as f64 * sound.kind.step_s()).min(heard_s));
        let mut since_s: Vec<f64> = [0.0].into_iter().chain(since_s).collect();
        since_s.dedup();
        let (time_s, freq_hz): (Vec<f64>, Vec<f64>) = since_s
            .into_iter()
            .map(|since_s| (round(sound.start_s + since_s, 6), round(multiple * sound.kind.at(since_s).hz, 1)))
            .filter(|&(_, hz)| medium.passes(hz) > 0.5)
            .unzip();
        (heard_s > 0.0 && time_s.len() > 1).then(|| Whistle {
            snr_db: vec![round(sound.snr_db, 1); time_s.len()],
            time_s,
            freq_hz,
            bearing_deg: (medium.format.channels > 1).then(|| round(sound.bearing_at(0.5), 2)),
            interference: sound.interference,
            ..Whistle::default()
        })
    }

    /// The phase in cycles, and the amplitude as a share of the full one.
    fn at(&self, medium: &Medium, since_s: f64) -> (f64, f64) {
        let contour = &self.sound.kind;
        let knot = contour.at(since_s);
        let fade = (since_s.min(contour.duration_s - since_s) / FADE_S).clamp(0.0, 1.0);
        (self.multiple * knot.cycles, fade * fade * (3.0 - 2.0 * fade) * medium.passes(self.multiple * knot.hz))
    }
}

impl Voice for Partial {
    fn mix(&mut self, medium: &Medium, tile: &mut Tile) -> bool {
        let (sound, duration_s) = (&self.sound, self.sound.kind.duration_s);
        let [from_s, to_s] = tile.span_s(medium).map(|time_s| time_s - sound.start_s);
        let peak = sound.polarity() * medium.amplitude(sound.snr_db) * (4.0 * BIN_HZ / medium.rate_hz()).sqrt();
        let delays_at = |since_s: f64| medium.delays_s(sound.bearing_at(since_s / duration_s));
        for ((channel, first_s), last_s) in tile.channels.iter_mut().zip(delays_at(from_s)).zip(delays_at(to_s)) {
            let segments = channel.as_chunks_mut::<SEGMENT>().0;
            let step_s = (to_s - last_s - (from_s - first_s)) / segments.len() as f64;
            let at = |segment: f64| self.at(medium, from_s - first_s + segment * step_s);
            let mut start = at(0.0);
            for (index, segment) in segments.iter_mut().enumerate() {
                let end = at(index as f64 + 1.0);
                if start.1 + end.1 > 0.0 {
                    let cycles = [start.0, at(index as f64 + 0.5).0, end.0];
                    add_chirp(segment, cycles, [(start.1 * peak) as f32, (end.1 * peak) as f32]);
                }
                start = end;
            }
        }
        to_s < duration_s + medium.reach_s()
    }
}

/// Adds a sinusoid, given its phase at the segment's start, middle and end, and its amplitude at the ends.
#[multiversion(targets = "simd")]
fn add_chirp(segment: &mut [f32; SEGMENT], [start, middle, end]: [f64; 3], [first, last]: [f32; 2]) {
    let bend = 2.0 * (start - 2.0 * middle + end);
    let (phase, slope, bend) = (start.fract() as f32, (end - start - bend) as f32, bend as f32);
    for (index, sample) in segment.iter_mut().enumerate() {
        let x = index as i32 as f32 / SEGMENT as f32;
        *sample += (first + (last - first) * x) * cos_of_cycles(phase + x * (slope + x * bend));
    }
}

/// cos(2π·cycles) to within 4e-6, in a form that vectorises.
#[inline(always)]
fn cos_of_cycles(cycles: f32) -> f32 {
    let x = std::f32::consts::TAU * (0.25 - (cycles - cycles.round_ties_even()).abs());
    let square = x * x;
    let tail = -1.0 / 5040.0 + square * (1.0 / 362_880.0);
    x * (1.0 + square * (-1.0 / 6.0 + square * (1.0 / 120.0 + square * tail)))
}
