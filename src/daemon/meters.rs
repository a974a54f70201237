//! Each channel's level, and what is wrong with it.

use itertools::Itertools;

use super::bandwidth::Bandwidth;
use crate::{
    audio::{Block, Channel, Format, Level},
    event::{ChannelHealth, Fault, FaultKind, round},
    pipeline::Calibration,
};

/// One loud click may clip. More than this share of samples is too much gain.
const CLIPPING: f64 = 1e-4;
/// Over two steps of a 16-bit converter.
const FLICKER: f32 = 1e-4;

pub struct Meters {
    calibration: Calibration,
    bandwidth: Bandwidth,
    channels: Vec<Meter>,
    /// The last block since the last reading.
    latest: Option<Block>,
    /// The last reading.
    pub levels: Vec<ChannelHealth>,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Default)]
struct Meter {
    used: bool,
    frames: u64,
    live_frames: u64,
    only_flickers: bool,
    energy: f64,
    peak: f32,
    clipped: u64,
    invalid: u64,
}

impl Meters {
    pub fn new(format: Format, used: &[usize], calibration: &Calibration) -> Self {
        Self {
            calibration: calibration.clone(),
            bandwidth: Bandwidth::new(format),
            channels: (0..format.channels)
                .map(|channel| Meter { used: used.contains(&channel), ..Meter::default() })
                .collect(),
            latest: None,
            levels: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub fn hear(&mut self, block: &Block) {
        self.latest = Some(block.clone());
        self.channels.iter_mut().zip(&block.channels).for_each(|(meter, channel)| meter.add(channel));
    }

    /// Sums up what was heard since the last reading.
    pub fn read(&mut self) {
        self.levels.clear();
        self.faults.clear();
        let Some(block) = self.latest.take() else { return };
        for (meter, channel) in self.channels.iter_mut().zip(&block.channels) {
            meter.only_flickers = channel.is_live() && only_flickers(channel);
        }
        self.bandwidth.look(&block.select(&self.channels.iter().positions(|meter| meter.used).collect_vec()));
        self.levels
            .extend(self.channels.iter().enumerate().map(|(channel, meter)| meter.level(channel, &self.calibration)));
        self.blame(FaultKind::DeadChannel, "no signal", |meter| !meter.is_live());
        self.blame(FaultKind::Clipping, "clipping", |meter| meter.clipped as f64 > CLIPPING * meter.frames as f64);
        self.blame(FaultKind::InvalidSamples, "NaN or infinite samples", |meter| meter.invalid > 0);
        self.faults.extend(self.bandwidth.empty_above_hz().map(|hz| Fault {
            kind: FaultKind::Resampled,
            detail: format!(
                "nothing real is heard above about {:.0} kHz: the input seems to be resampled from a lower rate",
                hz / 1e3
            ),
        }));
        self.channels.iter_mut().for_each(|meter| *meter = Meter { used: meter.used, ..Meter::default() });
    }

    fn blame(&mut self, kind: FaultKind, trouble: &str, suffers: impl Fn(&Meter) -> bool) {
        let channels = self.channels.iter().positions(|meter| meter.used && suffers(meter)).join(", ");
        if !channels.is_empty() {
            self.faults.push(Fault { kind, detail: format!("{trouble} on channel {channels}") });
        }
    }
}

/// Whether only the converter's last bit moves, as with nothing plugged in.
fn only_flickers(channel: &Channel) -> bool {
    let Level { min, max, .. } = channel.level;
    max - min < FLICKER && channel.samples.iter().all(|&sample| [min, (min + max) / 2.0, max].contains(&sample))
}

impl Meter {
    fn add(&mut self, channel: &Channel) {
        let frames = channel.samples.len() as u64;
        self.frames += frames;
        self.live_frames += if channel.is_live() { frames } else { 0 };
        self.energy += f64::from(channel.level.power) * frames as f64;
        self.peak = self.peak.max(channel.level.max).max(-channel.level.min);
        self.clipped += u64::from(channel.level.clipped);
        self.invalid += u64::from(channel.level.invalid);
    }

    fn is_live(&self) -> bool {
        2 * self.live_frames > self.frames && !self.only_flickers
    }

    fn level(&self, channel: usize, calibration: &Calibration) -> ChannelHealth {
        let decibels = |power: f64| (power > 0.0 && self.live_frames > 0).then(|| round(10.0 * power.log10(), 2));
        let rms_dbfs = decibels(self.energy / self.frames as f64);
        ChannelHealth {
            used: self.used,
            live: self.is_live(),
            rms_dbfs,
            peak_dbfs: decibels(f64::from(self.peak).powi(2)),
            rms_db_re_1upa: rms_dbfs.and_then(|level| calibration.in_water_db(channel, level)),
            clipped_samples: self.clipped,
        }
    }
}
