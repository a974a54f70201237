//! Events about the stream itself. Together they say exactly when odonto was listening.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first event of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Start {
    pub schema_version: u32,
    /// The program's version.
    pub version: String,
    /// The device, file or pipe.
    pub source: String,
    /// False for recordings and the demo.
    pub live: bool,
    pub sample_rate_hz: u32,
    pub channels: usize,
    /// Where whistles are sought at this rate. Null if nowhere.
    pub whistle_band_hz: Option<[f64; 2]>,
    /// Where clicks are sought at this rate. Null if nowhere.
    pub click_band_hz: Option<[f64; 2]>,
    /// What this sample rate puts out of reach, in words.
    pub cannot_hear: Vec<String>,
    /// The effective settings.
    pub config: serde_json::Value,
}

/// The last event of a run that stopped in good order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct End {
    /// The length of the run, gaps included.
    pub time_s: f64,
    /// What caps and shedding threw away in the whole run.
    pub shed: crate::load::Shed,
    /// Stretches of a second or more in which no channel was live. Only `detect` lists them: the daemon's `health`
    /// has `deaf_s`.
    #[serde(default)]
    pub deaf_spans_s: Vec<[f64; 2]>,
}

/// Time in which nothing was analysed. Gaps never overlap, and each is reported once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    /// Negative for the downtime before this run.
    pub start_s: f64,
    pub duration_s: f64,
    pub cause: GapCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GapCause {
    /// The sound card or its driver lost samples.
    Overrun,
    /// The sound card was absent, frozen or failing.
    NoInput,
    /// Shedding was not enough, so audio was dropped.
    Overload,
    /// The daemon was not running.
    Downtime,
    /// The recorder was off, between files or within one.
    NotRecorded,
    /// Part of a recording could not be read.
    Unreadable,
}

/// A WAV file of the audio round some detections is complete.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Clip {
    /// Relative to the state directory.
    pub path: String,
    /// The index in the run of its first sample.
    pub first_sample: u64,
    pub start_s: f64,
    pub duration_s: f64,
}

/// The system clock jumped. Later `utc` values follow it, and no `_s` field changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClockStep {
    pub time_s: f64,
    /// Positive if the clock went forward.
    pub step_s: f64,
}

/// Events that this subscriber did not get, or that the journal could not keep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Missed {
    /// How many, if that is known.
    pub events: Option<u64>,
    /// The lowest `seq` that may be among them.
    pub first_seq: Option<u64>,
    /// The highest `seq` that may be among them.
    pub last_seq: Option<u64>,
    /// The part of the run whose events the journal lacks. It counts as no effort.
    pub unstored_s: Option<[f64; 2]>,
    pub cause: MissedCause,
    /// The cause in words, with a remedy if there is one.
    pub detail: String,
}

impl Missed {
    pub fn new(cause: MissedCause, detail: impl Into<String>) -> Self {
        Self { events: None, first_seq: None, last_seq: None, unstored_s: None, cause, detail: detail.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissedCause {
    /// The subscriber read too slowly.
    SlowSubscriber,
    /// The disk was full or failing, or there is no journal.
    NotStored,
    /// The retention limit deleted them.
    Expired,
    /// The request was refused, and the connection closes.
    Refused,
}
