//! Composes the stages' settings, and layers them.

mod layers;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use layers::{Layers, PRESETS};

use crate::{
    Result, array, click,
    daemon::{gps, watch},
    pipeline, whistle,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub whistle: whistle::Settings,
    pub click: click::Settings,
    pub array: array::Settings,
    pub calibration: pipeline::Calibration,
    pub gps: gps::Settings,
    pub watch: watch::Settings,
}

impl Config {
    pub fn validate(&self) -> Result<()> {
        self.detection().validate()?;
        self.gps.validate()?;
        self.watch.validate()
    }

    pub fn detection(&self) -> pipeline::Settings {
        pipeline::Settings {
            whistle: self.whistle.clone(),
            click: self.click.clone(),
            array: self.array.clone(),
            calibration: self.calibration.clone(),
            single_clicks: false,
        }
    }

    /// The settings as `start` reports them.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self)
    }
}
