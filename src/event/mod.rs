//! Everything that odonto reports. One set of types feeds the socket, the journal, exports and the page.
//!
//! Numbers are `f64`, finite, and rounded by their producer to what it measured, so an event is the
//! same in JSON and MessagePack, live and replayed.

mod click;
mod health;
mod stream;
mod watch;
mod whistle;

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{click::*, health::*, stream::*, watch::*, whistle::*};

/// Rises when a field changes its meaning or goes away. New fields and types do not raise it.
pub const SCHEMA_VERSION: u32 = 1;

/// An event with where and when it happened: one map on the socket, one line in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    #[serde(flatten)]
    pub event: Event,
    /// Names the run: one start of the daemon, or one stream of recordings.
    pub run: Arc<str>,
    /// Only stored events have it. It only rises within a state directory, and may skip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    /// When the event starts, in RFC 3339, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub utc: Option<Timestamp>,
    /// Present and true if the system clock that gave `utc` was not synchronised.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub utc_unsynchronised: bool,
    /// The group of hydrophones that heard it, if the config has groups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Arc<str>>,
    /// The recording in which the event starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Arc<str>>,
    /// Where it starts in that file's audio.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_offset_s: Option<f64>,
    /// Where the GPS was, if it had a fresh fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

impl Record {
    /// A record with no time or place.
    pub fn new(run: Arc<str>, event: Event) -> Self {
        Self {
            event,
            run,
            seq: None,
            utc: None,
            utc_unsynchronised: false,
            group: None,
            file: None,
            file_offset_s: None,
            position: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Start(Box<Start>),
    Whistle(Whistle),
    Click(Click),
    ClickTrain(ClickTrain),
    Buzz(Buzz),
    Revision(Revision),
    Clip(Clip),
    Gap(Gap),
    ClockStep(ClockStep),
    Missed(Missed),
    Health(Box<Health>),
    Watch(Watch),
    End(End),
}

impl Event {
    /// Every value of `type`.
    pub const TYPES: [&str; 13] = [
        "start",
        "whistle",
        "click",
        "click_train",
        "buzz",
        "revision",
        "clip",
        "gap",
        "clock_step",
        "missed",
        "health",
        "watch",
        "end",
    ];

    /// The value of `type`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Start(_) => "start",
            Self::Whistle(_) => "whistle",
            Self::Click(_) => "click",
            Self::ClickTrain(_) => "click_train",
            Self::Buzz(_) => "buzz",
            Self::Revision(_) => "revision",
            Self::Clip(_) => "clip",
            Self::Gap(_) => "gap",
            Self::ClockStep(_) => "clock_step",
            Self::Missed(_) => "missed",
            Self::Health(_) => "health",
            Self::Watch(_) => "watch",
            Self::End(_) => "end",
        }
    }

    /// Whether this says that an animal is there. In doubt it does: so does an echo, and a revision that clears a sound.
    pub fn is_animal(&self) -> bool {
        let interference = match self {
            Self::Whistle(whistle) => whistle.interference,
            Self::ClickTrain(train) => train.interference,
            Self::Buzz(buzz) => buzz.interference,
            Self::Revision(revision) => revision.interference,
            _ => return false,
        };
        matches!(interference, None | Some(Interference::Echo))
    }

    /// When the event starts and ends, in seconds of the run.
    pub fn span_s(&self) -> Option<[f64; 2]> {
        let first_and_last = |times: &[f64]| Some([*times.first()?, *times.last()?]);
        match self {
            Self::Start(_) => Some([0.0; 2]),
            Self::Whistle(whistle) => first_and_last(&whistle.time_s),
            Self::ClickTrain(train) => first_and_last(&train.click_time_s),
            Self::Buzz(buzz) => Some([buzz.start_s, buzz.end_s]),
            Self::Clip(Clip { start_s, duration_s, .. }) | Self::Gap(Gap { start_s, duration_s, .. }) => {
                Some([*start_s, start_s + duration_s])
            }
            Self::Health(health) => Some([health.time_s; 2]),
            Self::Click(Click { time_s, .. })
            | Self::Revision(Revision { time_s, .. })
            | Self::ClockStep(ClockStep { time_s, .. })
            | Self::Watch(Watch { time_s, .. })
            | Self::End(End { time_s, .. }) => Some([*time_s; 2]),
            Self::Missed(missed) => missed.unstored_s,
        }
    }
}

/// What a sound seems to be, when it is not an animal's direct call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interference {
    /// A tonal ping or sweep that repeats exactly: sonar or a pinger.
    Sonar,
    /// A steady line, as from a ship's machinery.
    Tone,
    /// Short pings at an exact rate.
    Echosounder,
    /// Ticks from the electronics.
    Electrical,
    /// Airguns or a propeller, in a simulated scene's truth. The detectors make no train of them.
    Mechanical,
    /// An animal's sound by a second path. The animal is there.
    Echo,
}

/// A new judgement of a whistle, train or buzz that was already sent. Both fields replace the old ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub id: u64,
    /// When the revised event starts.
    pub time_s: f64,
    pub interference: Option<Interference>,
    pub harmonic_of: Option<u64>,
}

/// One tracker's share of a run's ids. Shares interleave, so trackers on different threads need no lock.
#[derive(Clone, Debug)]
pub struct Ids {
    next: u64,
    stride: u64,
}

impl Ids {
    /// Share number `share`, counted from 0, of `shares`.
    pub fn new(share: usize, shares: usize) -> Self {
        Self { next: share as u64 + 1, stride: shares as u64 }
    }

    pub fn take(&mut self) -> u64 {
        self.next += self.stride;
        self.next - self.stride
    }
}

/// Rounds a figure for an event, so that it prints no digits that were not measured.
pub fn round(value: impl Into<f64>, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (value.into() * scale).round() / scale
}
