//! From audio to clicks: each channel's pulses, then one pulse for each sound, then one click for each run of pulses.

mod channel;
mod features;
mod multipulse;
mod page;

use channel::Listener;
use multipulse::Multipulses;

use super::{Click, Clicks, Settings, decibels};
use crate::{
    audio::{Block, Format},
    load::{Load, Shed, Shedding},
};

/// 1,500 a second. Past that, the weakest are shed.
const MAX_PULSES_PER_BLOCK: usize = 48;
/// Pulses wait for no more blocks than this, as `MAX_LATENCY_S` promises.
const MAX_WAITING_BLOCKS: usize = 10;
/// Under load the threshold is this many times higher: about 8 dB.
const SHEDDING_FACTOR: f32 = 8.0;
/// The longest delay between channels that `MAX_LATENCY_S` leaves room for.
const MAX_DELAY_S: f64 = 0.06;
/// One sound's peak can fall this much apart on two channels, beyond its delay.
const PEAK_SLACK_S: f64 = 0.000_3;

/// Finds and measures clicks. It allocates nothing once its output has grown to size.
pub struct Detector {
    threshold: f32,
    max_delay_s: f32,
    /// Pulses on two channels that are no further apart than this many frames are one sound.
    reach: u64,
    listeners: Vec<Listener>,
    /// Each channel's recent pulses.
    heard: Vec<Vec<Click>>,
    /// Pulses before this index have gone on to `multipulses`.
    merged_until: u64,
    merged: Vec<Click>,
    multipulses: Multipulses,
    end: u64,
}

impl Detector {
    /// `None` if there is no band to search. One sound reaches all channels within `max_delay_s`.
    pub fn new(settings: &Settings, format: Format, max_delay_s: f64) -> Option<Self> {
        let band_hz = settings.band_hz(format.rate_hz)?;
        let max_waiting = MAX_WAITING_BLOCKS * MAX_PULSES_PER_BLOCK;
        Some(Self {
            threshold: settings.threshold as f32,
            max_delay_s: max_delay_s as f32,
            reach: if format.channels > 1 { format.frames(max_delay_s.min(MAX_DELAY_S) + PEAK_SLACK_S) } else { 0 },
            listeners: (0..format.channels).map(|index| Listener::new(index, format, band_hz)).collect(),
            heard: (0..format.channels).map(|_| Vec::with_capacity(max_waiting)).collect(),
            merged_until: 0,
            merged: Vec::with_capacity(format.channels * 2 * MAX_PULSES_PER_BLOCK),
            multipulses: Multipulses::new(format, max_waiting),
            end: 0,
        })
    }

    /// Replaces `clicks` with those that this block completes.
    pub fn process(&mut self, block: &Block, load: &mut Load, clicks: &mut Clicks) {
        let factor = if load.level >= Shedding::HigherClickThreshold { SHEDDING_FACTOR } else { 1.0 };
        for ((listener, heard), channel) in self.listeners.iter_mut().zip(&mut self.heard).zip(&block.channels) {
            listener.hear(block.start, channel, factor * self.threshold, &mut load.shed, heard);
        }
        self.end = block.end();
        let known = self.end.saturating_sub(self.listeners[0].latency_frames() as u64 + self.reach);
        self.release(known, &mut load.shed, clicks);
        let mut live = self.listeners.iter().zip(&block.channels).filter(|(_, channel)| channel.is_live());
        clicks.noise_dbfs = live.find_map(|(listener, _)| listener.noise_power()).map(decibels);
    }

    /// At a gap or the end: replaces `clicks` with those still held, and starts afresh.
    pub fn flush(&mut self, load: &mut Load, clicks: &mut Clicks) {
        self.release(u64::MAX, &mut load.shed, clicks);
        (clicks.until, clicks.noise_dbfs) = (self.end, None);
        self.listeners.iter_mut().for_each(Listener::restart);
        self.multipulses.clear();
        self.merged_until = self.end;
    }

    fn release(&mut self, known: u64, shed: &mut Shed, clicks: &mut Clicks) {
        self.merge_channels(known.max(self.merged_until), shed);
        self.multipulses.extend(&self.merged);
        clicks.found.clear();
        clicks.found.reserve(2 * MAX_PULSES_PER_BLOCK);
        clicks.until = self.multipulses.release(known, &mut clicks.found);
        clicks.max_delay_s = self.max_delay_s;
    }

    /// Takes each sound from the first channel that heard it. Taking the loudest would make intervals jitter.
    fn merge_channels(&mut self, until: u64, shed: &mut Shed) {
        let is_near = |pulses: &Vec<Click>, peak: u64| {
            let next = pulses.partition_point(|pulse| pulse.peak + self.reach < peak);
            pulses.get(next).is_some_and(|pulse| pulse.peak <= peak + self.reach)
        };
        let due = self.heard.iter().flatten().filter(|pulse| (self.merged_until..until).contains(&pulse.peak));
        self.merged.clear();
        self.merged.extend(due.filter(|pulse| !self.heard[..pulse.channel].iter().any(|it| is_near(it, pulse.peak))));
        shed.clicks += keep_strongest(&mut self.merged, |pulse| pulse.snr_db);
        self.merged.sort_unstable_by_key(|pulse| pulse.peak);
        self.merged_until = until;
        self.heard.iter_mut().for_each(|pulses| pulses.retain(|pulse| pulse.peak + self.reach >= until));
    }
}

/// Cuts one block's pulses down to the cap, in no particular order, and returns how many went.
fn keep_strongest<T>(pulses: &mut Vec<T>, strength: impl Fn(&T) -> f32) -> u64 {
    if pulses.len() <= MAX_PULSES_PER_BLOCK {
        return 0;
    }
    pulses.select_nth_unstable_by(MAX_PULSES_PER_BLOCK, |a, b| strength(b).total_cmp(&strength(a)));
    pulses.drain(MAX_PULSES_PER_BLOCK..).len() as u64
}
