//! Plays a train's clicks into the channels.

use std::{collections::VecDeque, iter::Peekable};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{
    Medium, Rng, gain,
    pulse::Wavelet,
    render::{Tile, Voice},
    rhythm::Beat,
    train::{Clicks, Train},
};
use crate::event::Class;

/// The pulses of a sperm whale's click, which bounces to and fro in its head.
const MULTIPULSE_DB: [f64; 4] = [0.0, -8.0, -16.0, -24.0];

/// A train while it plays.
pub struct Clicker {
    train: Train,
    beats: Peekable<Box<dyn Iterator<Item = Beat> + Send>>,
    /// Variants of the regular click, then as many of the buzz click.
    wavelets: Vec<Wavelet>,
    /// The time between a sperm whale's pulses, which grows with its length.
    multipulse_s: f64,
    /// Pulses that may reach into the coming tile.
    sounding: VecDeque<Arrival>,
    rng: Rng,
}

struct Arrival {
    time_s: f64,
    amplitude: f64,
    bearing_deg: f64,
    wavelet: usize,
}

impl Clicker {
    pub fn new(train: Train, medium: &Medium, seed: u64) -> Self {
        let Clicks { pulse, variety, .. } = train.kind;
        let mut rng = Rng::seed_from_u64(!seed);
        // An animal's reflections come from its own head, and stay. Each snap has a place of its own.
        let (variants, is_one_body) = if variety > 0.1 { (16, false) } else { (3, true) };
        let mut wavelets = Vec::new();
        for (pulse, variant) in [pulse, pulse.in_buzz()].into_iter().cartesian_product(0..variants) {
            let mut varied = pulse;
            varied.centre_hz *= (variety * rng.sample::<f64, _>(StandardNormal)).exp();
            let mut body = Rng::seed_from_u64(seed.wrapping_add(if is_one_body { 1 } else { 1 + variant }));
            wavelets.push(Wavelet::new(varied, medium, &mut body));
        }
        let beats: Box<dyn Iterator<Item = Beat> + Send> = Box::new(train.kind.rhythm.beats(seed));
        let multipulse_s = rng.random_range(0.003..0.006);
        Self { train, beats: beats.peekable(), wavelets, multipulse_s, sounding: VecDeque::new(), rng }
    }

    fn emit(&mut self, medium: &Medium, beat: Beat) {
        let Self { train, rng, .. } = self;
        let is_buzz = train.kind.rhythm.legs[beat.leg].is_buzz;
        let variants = self.wavelets.len() / 2;
        let wavelet = usize::from(is_buzz) * variants + rng.random_range(0..variants);
        let bearing_deg = if train.kind.is_scattered { rng.random_range(0.0..180.0) } else { train.bearing_of(&beat) };
        let amplitude = train.polarity() * medium.amplitude(train.snr_db + beat.gain_db);
        let pulses = match (train.kind.class, is_buzz) {
            (Class::SpermWhale, false) => MULTIPULSE_DB.len(),
            (Class::SpermWhale, true) => 2,
            _ => 1,
        };
        self.sounding.extend(MULTIPULSE_DB[..pulses].iter().enumerate().map(|(index, &gain_db)| Arrival {
            time_s: train.start_s + beat.since_s + index as f64 * self.multipulse_s,
            amplitude: amplitude * gain(gain_db),
            bearing_deg,
            wavelet,
        }));
    }
}

impl Voice for Clicker {
    fn mix(&mut self, medium: &Medium, tile: &mut Tile) -> bool {
        let [from_s, to_s] = tile.span_s(medium);
        let reach = self.wavelets.iter().map(Wavelet::reach).max().unwrap_or_default();
        let reach_s = medium.format.seconds(reach as u64) + medium.reach_s();
        let horizon_s = to_s + reach_s - self.train.start_s;
        while let Some(beat) = self.beats.next_if(|beat| beat.since_s < horizon_s) {
            self.emit(medium, beat);
        }
        for arrival in &self.sounding {
            for (channel, delay_s) in tile.channels.iter_mut().zip(medium.delays_s(arrival.bearing_deg)) {
                let position = (arrival.time_s + delay_s - from_s) * medium.rate_hz();
                self.wavelets[arrival.wavelet].add(channel, position, arrival.amplitude);
            }
        }
        self.sounding.retain(|arrival| arrival.time_s + reach_s > to_s);
        !self.sounding.is_empty() || self.beats.peek().is_some()
    }
}
