//! How much work the stages may do, and what they left undone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The steps of load shedding, weakest evidence first. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shedding {
    #[default]
    None,
    /// Only each frame's strongest spectral peaks are tracked.
    FewerPeaks,
    /// The click tracker decides sooner, among fewer hypotheses.
    ShallowScan,
    /// Only strong clicks are measured and tracked.
    HigherClickThreshold,
}

impl Shedding {
    /// What is given up, if anything.
    pub fn in_words(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::FewerPeaks => Some("tracking fewer spectral peaks"),
            Self::ShallowScan => Some("tracking fewer peaks and fewer click hypotheses"),
            Self::HigherClickThreshold => Some("tracking fewer peaks, fewer hypotheses and only strong clicks"),
        }
    }
}

/// Evidence that a cap or a shedding step threw away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shed {
    /// Spectral peaks that were not tracked.
    pub peaks: u64,
    /// Clicks that were not tracked.
    pub clicks: u64,
    /// Track hypotheses that were cut for lack of room, rather than on their score.
    pub hypotheses: u64,
}

impl std::ops::AddAssign for Shed {
    fn add_assign(&mut self, other: Self) {
        self.peaks += other.peaks;
        self.clicks += other.clicks;
        self.hypotheses += other.hypotheses;
    }
}

/// Travels with each block: stages obey `level` and add to `shed`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub level: Shedding,
    pub shed: Shed,
}
