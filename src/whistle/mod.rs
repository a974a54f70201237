//! Whistles: spectral peaks, linked into contours (Roch et al. 2011).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    audio::{Block, Format},
    event::{Event, Ids},
    load::Load,
};

/// Whistle detection.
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

/// The peaks of the frames that one block completed.
#[derive(Debug, Default)]
pub struct Peaks {
    /// The noise level in the band.
    pub noise_dbfs: Option<f32>,
}

pub struct FrontEnd;

impl FrontEnd {
    /// `None` if there is no band to search.
    pub fn new(_settings: &Settings, _format: Format) -> Option<Self> {
        None
    }
    /// Replaces `peaks` with those that this block completes.
    pub fn process(&mut self, _block: &Block, _load: &mut Load, _peaks: &mut Peaks) {}
    /// At a gap or the end: replaces `peaks` with those held for look-ahead, and starts afresh.
    pub fn flush(&mut self, _load: &mut Load, _peaks: &mut Peaks) {}
}

pub struct Tracker;

impl Tracker {
    /// `None` if there is no band to search.
    pub fn new(_settings: &Settings, _format: Format, _ids: Ids) -> Option<Self> {
        None
    }
    pub fn process(&mut self, _peaks: &Peaks, _load: &mut Load, _events: &mut Vec<Event>) {}
    /// At a gap or the end: closes every contour.
    pub fn flush(&mut self, _load: &mut Load, _events: &mut Vec<Event>) {}
}
