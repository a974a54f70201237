//! Where audio comes from. Devices, pipes, recordings and simulated scenes are equal inputs.

pub mod clock;
pub mod device;
mod encoding;
pub mod paced;
pub mod pipe;
pub mod recording;
pub mod ring;
pub mod simulated;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    audio::{CHANNELS, Format, RATES_HZ},
    error::require_within,
    event::GapCause,
};

/// How long a live source sleeps when it has nothing. Waking costs more than a block's analysis would wait.
const POLL: Duration = Duration::from_millis(20);

/// The sound card or pipe. Recordings bring their own rate and channels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// An id from `odonto devices`. It may be left out on a machine with only one input.
    #[schemars(example = &"alsa:hw:CARD=Name,DEV=0")]
    pub device: Option<String>,
    /// If left out, a card's highest rate, or 192000 through a sound server. A pipe needs it.
    #[schemars(example = 192_000)]
    pub rate_hz: Option<u32>,
    /// If left out, all of a card's up to 8, or 2 through a sound server. A pipe needs it.
    #[schemars(example = 2)]
    pub channels: Option<usize>,
    /// What a pipe carries: "s16le", "s24le", "s32le" or "f32le".
    pub sample_format: pipe::SampleFormat,
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        self.rate_hz.map_or(Ok(()), |rate_hz| require_within("input.rate_hz", rate_hz, RATES_HZ))?;
        self.channels.map_or(Ok(()), |channels| require_within("input.channels", channels, CHANNELS))
    }
}

pub trait Source: Send {
    fn format(&self) -> Format;

    /// Clears `interleaved`, and fills it with whole frames if the answer is [`Read::Audio`].
    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Read {
    Audio,
    /// This many frames are missing.
    Gap {
        frames: u64,
        cause: GapCause,
    },
    /// Nothing came for a moment. Only live sources say this.
    Idle,
    End,
}

/// A source that keeps pace with the world, and so can be late, silent or told to stop.
pub trait LiveSource: Source {
    fn status(&self) -> Status;

    /// Makes `read` return what has already arrived, and then [`Read::End`].
    fn stop(&mut self);
}

#[derive(Clone, Debug, Default)]
pub struct Status {
    /// Frames that have arrived and have not been read.
    pub backlog: u64,
    /// When sample 0 was taken, on [`clock::now_s`], as the latest samples suggest.
    pub origin_s: Option<f64>,
    pub measured_rate: Option<clock::MeasuredRate>,
    /// Why nothing is arriving.
    pub outage: Option<String>,
    /// Whether the outage will be a gap. A pipe only waits.
    pub is_losing_audio: bool,
}
