//! The quiet-time clock.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    event::{Event, Watch},
};

/// The quiet-time clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// Follows one run. It has no clock of its own: it knows only what the events say.
pub struct Watchkeeper;

impl Watchkeeper {
    pub fn new(_settings: &Settings) -> Self {
        Self
    }
    /// Takes every event of the run but single clicks, `start` first, and returns a `watch` event when one is due.
    pub fn observe(&mut self, _event: &Event) -> Option<Watch> {
        None
    }
}
