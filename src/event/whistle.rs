//! Tonal calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Interference;

/// One time-frequency contour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Whistle {
    pub id: u64,
    /// The centre of each point's frame.
    pub time_s: Vec<f64>,
    pub freq_hz: Vec<f64>,
    /// Each point's level over the noise at its frequency.
    pub snr_db: Vec<f64>,
    /// The `id` of its fundamental, if this contour is a harmonic.
    pub harmonic_of: Option<u64>,
    /// 0 is ahead and 180 astern, on either side. Null without an array.
    pub bearing_deg: Option<f64>,
    /// One standard deviation.
    pub bearing_error_deg: Option<f64>,
    /// Null for an animal.
    pub interference: Option<Interference>,
}
