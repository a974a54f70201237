//! Hydrophone geometry, and bearings from the delays between channels.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    audio::{Block, Format},
    click::{Click, Delay},
    event::{self, ClickTrain, Whistle},
};

/// Where the hydrophones are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The distance between neighbours in a uniform line array.
    pub spacing_m: Option<f64>,
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// The sensors that these settings make of an input.
    pub fn sensors(&self, format: Format) -> Result<Vec<Sensor>> {
        Ok(vec![Sensor { name: None, channels: (0..format.channels).collect(), rate_hz: format.rate_hz }])
    }
}

/// Hydrophones that hear the same sounds, and so share one detector and tracker of each kind.
#[derive(Clone, Debug)]
pub struct Sensor {
    pub name: Option<Arc<str>>,
    /// Input channels, foremost first.
    pub channels: Vec<usize>,
    rate_hz: u32,
}

impl Sensor {
    /// The format of the blocks that its stages get.
    pub fn format(&self) -> Format {
        Format { rate_hz: self.rate_hz, channels: self.channels.len() }
    }
    /// One sound reaches all its channels within this time.
    pub fn max_delay_s(&self) -> f64 {
        if self.channels.len() > 1 { 0.0005 } else { 0.0 }
    }
    /// Turns a click's delay into its bearing.
    pub fn locate_click(&self, _delay: Delay, _click: &mut event::Click) {}
    /// Turns a train's delays into its bearings.
    pub fn locate_train(&self, _train: &mut ClickTrain) {}
}

pub struct ClickDelays;

impl ClickDelays {
    /// `None` if the sensor has no delays to measure.
    pub fn new(_sensor: &Sensor) -> Option<Self> {
        None
    }
    pub fn hear(&mut self, _block: &Block) {}
    /// Sets the `delay` of clicks in the audio just heard.
    pub fn measure(&mut self, _clicks: &mut [Click]) {}
}

pub struct WhistleBearings;

impl WhistleBearings {
    /// `None` if the sensor gives no bearings.
    pub fn new(_sensor: &Sensor) -> Option<Self> {
        None
    }
    pub fn hear(&mut self, _block: &Block) {}
    /// Sets the bearing of a whistle in the audio just heard.
    pub fn locate(&mut self, _whistle: &mut Whistle) {}
}
