//! Clicks: a Page test finds them, and a multi-hypothesis tracker links them (Gerard et al.).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    audio::{Block, Format},
    event::{self, Event, Ids},
    load::Load,
};

/// Click detection and tracking.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        Ok(())
    }
    /// The band searched at this rate. `None` if the detector is off or the rate is too low.
    pub fn band_hz(&self, _rate_hz: u32) -> Option<[f64; 2]> {
        None
    }
    /// What this rate puts out of reach, in words.
    pub fn cannot_hear(&self, _rate_hz: u32) -> Option<String> {
        None
    }
}

/// No click is reported later than this after its peak, not counting the block that reports it.
pub const MAX_LATENCY_S: f64 = 0.2;

/// One transient.
#[derive(Clone, Debug, Default)]
pub struct Click {
    /// The sample index of its peak on `channel`.
    pub peak: u64,
    /// The sensor's channel on which it was measured.
    pub channel: usize,
    pub duration_s: f32,
    pub level_dbfs: f32,
    pub snr_db: f32,
    pub peak_hz: f32,
    /// The band in which it stands above the noise.
    pub band_hz: [f32; 2],
    /// Measured by the array, between detection and tracking.
    pub delay: Option<Delay>,
}

impl Click {
    /// The click as subscribers see it, without what only the array knows.
    pub fn event(&self, _format: Format) -> event::Click {
        event::Click::default()
    }
}

/// Arrival at the last hydrophone less that at the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delay {
    pub seconds: f32,
    pub sigma_s: f32,
}

/// The clicks that one block completed.
#[derive(Debug, Default)]
pub struct Clicks {
    /// In time order.
    pub found: Vec<Click>,
    /// Every click before this sample index has been reported.
    pub until: u64,
    /// The noise level in the band.
    pub noise_dbfs: Option<f32>,
}

pub struct Detector;

impl Detector {
    /// `None` if there is no band to search. One sound reaches all channels within `max_delay_s`.
    pub fn new(_settings: &Settings, _format: Format, _max_delay_s: f64) -> Option<Self> {
        None
    }
    /// Replaces `clicks` with those that this block completes.
    pub fn process(&mut self, _block: &Block, _load: &mut Load, _clicks: &mut Clicks) {}
    /// At a gap or the end: replaces `clicks` with those still held, and starts afresh.
    pub fn flush(&mut self, _load: &mut Load, _clicks: &mut Clicks) {}
}

pub struct Tracker;

impl Tracker {
    /// `None` if there is no band to search.
    pub fn new(_settings: &Settings, _format: Format, _ids: Ids) -> Option<Self> {
        None
    }
    pub fn process(&mut self, _clicks: &Clicks, _load: &mut Load, _events: &mut Vec<Event>) {}
    /// At a gap or the end: closes every train.
    pub fn flush(&mut self, _load: &mut Load, _events: &mut Vec<Event>) {}
}
