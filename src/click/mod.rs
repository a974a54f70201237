//! Clicks: a Page test finds them, and a multi-hypothesis tracker links them (Gerard et al.).
//!
//! The [`Detector`] turns audio into [`Click`]s. In the [`Tracker`], `mht` decides which clicks form tracks, and
//! `train` makes events of the tracks: it joins them, names their source and finds their buzzes.

mod detector;
mod mht;
mod settings;
mod tracker;
mod train;

pub use detector::Detector;
pub use settings::Settings;
pub use tracker::Tracker;

use crate::{
    audio::Format,
    event::{self, round},
};

/// No click is reported later than this after its peak, not counting the block that reports it.
pub const MAX_LATENCY_S: f64 = 0.2;

/// One transient.
#[derive(Clone, Copy, Debug, Default)]
pub struct Click {
    /// The sample index of its peak on `channel`.
    pub peak: u64,
    /// The sensor's channel on which it was measured.
    pub channel: usize,
    /// How long its strongest pulse takes to deliver the middle 80% of its energy.
    pub duration_s: f32,
    /// From its strongest pulse to its furthest: zero unless it has several, as a sperm whale's does.
    pub pulses_s: f32,
    pub level_dbfs: f32,
    pub snr_db: f32,
    pub peak_hz: f32,
    /// The band in which it stands above the noise.
    pub band_hz: [f32; 2],
    /// The correlation of frequency with time: near 1 for an upsweep, and 0 for a plain pulse.
    pub sweep: f32,
    pub timbre: Timbre,
    /// Measured by the array, between detection and tracking.
    pub delay: Option<Delay>,
}

impl Click {
    /// The click as subscribers see it, without what only the array knows.
    pub fn event(&self, format: Format) -> event::Click {
        event::Click {
            time_s: self.time_s(format),
            channel: self.channel,
            level_dbfs: round(self.level_dbfs, 2),
            duration_us: round(self.duration_s * 1e6, 0),
            peak_hz: round(self.peak_hz, 0),
            ..event::Click::default()
        }
    }

    fn time_s(&self, format: Format) -> f64 {
        round(format.seconds(self.peak), 6)
    }
}

/// A click's amplitude and spectrum in whitened noise, where they are measured best. Tracks follow these.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timbre {
    pub energy_db: f32,
    pub centre_hz: f32,
    /// The width of a flat spectrum that is as concentrated.
    pub width_hz: f32,
    /// The noise's amplitude over the click's, which scales the errors of the rest.
    pub blur: f32,
    /// From 0 for a clean pulse towards 1 for a reverberant one, whose spectrum changes at random.
    pub speckle: f32,
}

/// Arrival at the last hydrophone less that at the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delay {
    pub seconds: f32,
    pub sigma_s: f32,
}

/// The clicks that one block completed.
#[derive(Clone, Debug, Default)]
pub struct Clicks {
    /// In time order.
    pub found: Vec<Click>,
    /// Every click before this sample index has been reported.
    pub until: u64,
    /// The noise level in the band.
    pub noise_dbfs: Option<f32>,
    /// One sound reaches all channels within this time.
    pub max_delay_s: f32,
}

fn decibels(power: f32) -> f32 {
    10.0 * power.max(f32::MIN_POSITIVE).log10()
}
