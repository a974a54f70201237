//! What the person on watch needs: where the ship is, and how long the sea has been quiet.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The quiet-time clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    pub time_s: f64,
}

/// A GPS fix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub latitude_deg: f64,
    pub longitude_deg: f64,
    /// Course over ground, from true north.
    pub course_deg: Option<f64>,
}
