//! What the person on watch needs: where the ship is, and how long the sea has been quiet.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The quiet-time clock. It follows each `health`, and comes at once when an animal is heard or listening stops.
/// If none has come for three seconds, take the state as unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    pub time_s: f64,
    pub state: WatchState,
    /// False for recordings and the demo, which say nothing of the sea now.
    pub live: bool,
    /// The unbroken listening, up to `time_s`, in which no animal was detected.
    pub quiet_s: f64,
    /// The `quiet_s` at which the state becomes `quiet`.
    pub required_s: f64,
    /// The bands that are searched, lowest first.
    pub bands_hz: Vec<[f64; 2]>,
    /// What last set the clock to zero.
    pub reset_by: Reset,
    /// The end of the latest sound that was taken for an animal in this run.
    pub last_animal_s: Option<f64>,
    /// All that can be claimed, in words.
    pub claim: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WatchState {
    /// An animal could be missed, for the reason in `reset_by`. The clock stays at zero.
    #[default]
    NotListening,
    /// An animal was reported in the last ten seconds.
    Animal,
    /// Nothing is detected, but not yet for long enough.
    Counting,
    /// Nothing was detected in `required_s` of unbroken listening.
    Quiet,
}

/// What sets the quiet-time clock to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reset {
    /// The run began. Nothing carries over from the last one.
    #[default]
    Start,
    /// A whistle, train or buzz of an animal, or its echo.
    Animal,
    /// Audio was lost or invalid.
    Gap,
    /// No audio comes, or the run has ended.
    NoInput,
    /// Every channel in use is constant.
    NoLiveChannel,
    /// Both detectors are off, or have no band at this rate.
    NoDetector,
    /// The input's real rate or band is not the one claimed.
    WrongRate,
    /// Evidence was thrown away for lack of time or room.
    Shedding,
    /// The analysis is behind the sea.
    Lag,
    /// Noise or clipping could hide an animal.
    Masking,
    /// The noise fell as it does when a cable or preamplifier fails.
    SignalLost,
}

/// A GPS fix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub latitude_deg: f64,
    pub longitude_deg: f64,
    /// Course over ground, from true north.
    pub course_deg: Option<f64>,
}
