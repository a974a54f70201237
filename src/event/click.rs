//! Echolocation clicks, and the trains and buzzes that they form.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Interference;

/// One transient, whether or not it joins a train. Sent only on request, and never stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Click {
    /// The time of its peak.
    pub time_s: f64,
    /// The input channel on which it was measured.
    pub channel: usize,
    /// Its peak level.
    pub level_dbfs: f64,
    /// Its peak level in the water, if the channel is calibrated.
    pub level_db_re_1upa: Option<f64>,
    pub duration_us: f64,
    pub peak_hz: f64,
    /// 0 is ahead and 180 astern, on either side. Null without an array.
    pub bearing_deg: Option<f64>,
    /// One standard deviation.
    pub bearing_error_deg: Option<f64>,
}

/// The species group that a train sounds like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    SpermWhale,
    BeakedWhale,
    Delphinid,
    /// Porpoises and *Kogia*.
    NarrowbandHf,
    #[default]
    Unknown,
}

/// One piece of one source's clicks. Pieces share an `id`, and each adds clicks, though the last may add none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClickTrain {
    pub id: u64,
    pub click_time_s: Vec<f64>,
    /// The input channel on which each click was measured.
    pub click_channel: Vec<usize>,
    /// Each click's peak level.
    pub click_level_dbfs: Vec<f64>,
    /// The same in the water, if the channels are calibrated.
    pub click_level_db_re_1upa: Option<Vec<f64>>,
    /// Each click's arrival at the last hydrophone less that at the first, smoothed along the train. Null with one channel.
    pub click_delay_s: Vec<Option<f64>>,
    /// 0 is ahead and 180 astern, on either side. Null without an array.
    pub click_bearing_deg: Vec<Option<f64>>,
    /// One standard deviation of `click_delay_s`.
    pub delay_error_s: Option<f64>,
    /// The bearing at the end of this piece.
    pub bearing_deg: Option<f64>,
    /// One standard deviation.
    pub bearing_error_deg: Option<f64>,
    /// The band that holds most of the clicks' energy.
    pub band_hz: [f64; 2],
    /// The last piece's class stands.
    pub class: Class,
    /// Null for an animal. The last piece's judgement stands.
    pub interference: Option<Interference>,
    /// How many animals seem to be clicking now.
    pub animals: u32,
    /// Whether this is the last piece.
    #[serde(rename = "final")]
    pub is_final: bool,
}

/// A run of very fast clicks, as when an animal closes on prey.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Buzz {
    pub id: u64,
    pub start_s: f64,
    pub end_s: f64,
    /// The `id` of the train that holds its clicks.
    pub train: u64,
    pub clicks: u32,
    pub min_interval_ms: f64,
    pub median_interval_ms: f64,
    pub max_interval_ms: f64,
    /// The band that holds most of the clicks' energy.
    pub band_hz: [f64; 2],
    pub class: Class,
    /// Null for an animal.
    pub interference: Option<Interference>,
}
