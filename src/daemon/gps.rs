//! Position and course from an NMEA receiver.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Result, event::Position};

/// The GPS receiver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Gps;

impl Gps {
    /// `None` if no receiver is configured.
    pub fn start(_settings: &Settings) -> Result<Option<Self>> {
        Ok(None)
    }
    /// The latest fix if it is fresh, or else why there is none.
    pub fn position(&self) -> Result<Position, String> {
        Err(String::new())
    }
}
