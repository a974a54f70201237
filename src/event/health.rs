//! Proof of listening.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::load::{Shed, Shedding};

/// Sent every second, even with no input. Percentiles cover the last minute, and counters the whole run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    /// How far the run has been analysed or reported as a gap.
    pub time_s: f64,
    /// When the audio at `time_s` came in, by the system clock. With no input it stands still, while `utc` goes on.
    #[schemars(with = "String")]
    pub heard_utc: jiff::Timestamp,
    /// The device, file or pipe.
    pub source: String,
    pub state: State,
    /// Why the state is not `ok`.
    pub faults: Vec<Fault>,
    /// Frames of 2 ms analysed.
    pub frames: u64,
    /// Analysed time in which no channel was live. It counts as no effort.
    pub deaf_s: f64,
    pub frames_over_budget: u64,
    pub budget_us: f64,
    /// Thread CPU time per frame, summed over stages and channels.
    pub frame_us: Percentiles,
    /// The same for each stage.
    pub stage_us: BTreeMap<String, Percentiles>,
    /// Audio that waits unprocessed, not counting look-ahead.
    pub lag_ms: f64,
    /// Samples of one channel that were lost to overruns and overload.
    pub dropped_samples: u64,
    /// The present step of shedding. Each change brings a `health` at once.
    pub shedding: Shedding,
    pub shed: Shed,
    /// Levels since the last `health`. Empty if no audio came.
    pub channels: Vec<ChannelHealth>,
    /// The whistle detector's noise level, in its band, on the noisiest group.
    pub whistle_noise_dbfs: Option<f64>,
    /// The click detector's noise level, in its band, on the noisiest group.
    pub click_noise_dbfs: Option<f64>,
    /// The sample rate by the system's clock, once it is known.
    pub measured_rate_hz: Option<f64>,
    pub subscribers: usize,
    /// The `seq` of the last stored event before this one: a place to resume from.
    pub last_seq: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// No audio has come yet.
    #[default]
    Starting,
    Ok,
    /// Detection goes on, with the `faults` listed.
    Degraded,
    /// Nothing is being heard.
    NoInput,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    pub kind: FaultKind,
    /// The fault in words.
    pub detail: String,
}

impl Fault {
    /// The fault, if there is a detail to tell.
    pub fn if_any((kind, detail): (FaultKind, Option<String>)) -> Option<Self> {
        Some(Self { kind, detail: detail? })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    NoInput,
    DeadChannel,
    /// The noise fell as it does when a cable or preamplifier fails.
    SignalLost,
    Clipping,
    InvalidSamples,
    /// The top of the band is empty: something upstream converts from a lower rate.
    Resampled,
    WrongRate,
    AudioLost,
    Shedding,
    Lag,
    Storage,
    Gps,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Percentiles {
    pub p50: f64,
    pub p99: f64,
    pub p999: f64,
    pub max: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChannelHealth {
    /// Whether detection uses this channel. One that it does not use is never a fault.
    pub used: bool,
    /// False while the channel is constant, or only its last bit moves.
    pub live: bool,
    /// Null for a dead channel.
    pub rms_dbfs: Option<f64>,
    /// Null for a dead channel.
    pub peak_dbfs: Option<f64>,
    /// The level in the water, if the channel is calibrated.
    pub rms_db_re_1upa: Option<f64>,
    pub clipped_samples: u64,
}
