//! What a user may change about clicks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mht::MAX_UNRESOLVED;
use crate::{
    Result,
    error::{require, require_within},
};

/// A narrower band than this cannot time a click.
const MIN_BANDWIDTH_HZ: f64 = 1000.0;

/// Click detection and tracking. The defaults serve every species at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether to look for clicks.
    pub enabled: bool,
    /// The band to search, cut to what the sample rate holds. It spans sperm whales to porpoises.
    pub band_hz: [f64; 2],
    /// The log-likelihood ratio at which the Page test finds a click. It is low, as the tracker discards clutter.
    pub threshold: f64,
    /// The shortest and longest interval within a train: a burst pulse's and a large sperm whale's.
    pub interval_ms: [f64; 2],
    /// How many clicks in a row a track may miss. Fewer breaks buzzes up.
    pub max_missed: usize,
    /// How many later clicks of a track are heard before one is decided. No click waits over 0.6 s.
    pub n_scan: usize,
    /// The log-likelihood ratio that makes a track a train. Lower finds shorter trains, and more false ones.
    pub confirm_score: f64,
    /// [M, N] confirms a track, whatever its score, once it holds M of N successive clicks. [0, 0] leaves it to the
    /// score, which also finds codas.
    pub confirm_m_of_n: [usize; 2],
    /// The length filter: a track of fewer clicks is never reported.
    pub min_clicks: usize,
    /// Whether a track's state is an average over its last few clicks. If not, each click replaces it.
    pub smooth_state: bool,
    /// Whether a track may continue a train that has just stopped, as after a pause or the jump into a buzz.
    pub join_tracks: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            band_hz: [2_000.0, 160_000.0],
            threshold: 11.0,
            interval_ms: [1.0, 2_500.0],
            max_missed: 6,
            n_scan: 6,
            confirm_score: 6.0,
            confirm_m_of_n: [0, 0],
            min_clicks: 4,
            smooth_state: true,
            join_tracks: true,
        }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        let [low_hz, high_hz] = self.band_hz;
        require_within("click.band_hz", low_hz, 100.0..=499_000.0)?;
        require_within("click.band_hz", high_hz, low_hz + MIN_BANDWIDTH_HZ..=500_000.0)?;
        require_within("click.threshold", self.threshold, 3.0..=10_000.0)?;
        let [shortest_ms, longest_ms] = self.interval_ms;
        require_within("click.interval_ms", shortest_ms, 0.5..=5_000.0)?;
        require_within("click.interval_ms", longest_ms, 2.0 * shortest_ms..=10_000.0)?;
        require_within("click.max_missed", self.max_missed, 0..=20)?;
        require_within("click.n_scan", self.n_scan, 0..=MAX_UNRESOLVED / 2)?;
        require_within("click.confirm_score", self.confirm_score, 0.0..=50.0)?;
        require_within("click.min_clicks", self.min_clicks, 3..=MAX_UNRESOLVED / 2)?;
        let [m, n] = self.confirm_m_of_n;
        require(
            [m, n] == [0, 0] || (3..=n.min(MAX_UNRESOLVED / 2)).contains(&m),
            "click.confirm_m_of_n",
            format_args!("is [{m}, {n}]: give [0, 0], or an M from 3 to {} and an N no less", MAX_UNRESOLVED / 2),
        )
    }

    /// The band searched at this rate. `None` if the detector is off or the rate is too low.
    pub fn band_hz(&self, rate_hz: u32) -> Option<[f64; 2]> {
        let [low_hz, high_hz] = [self.band_hz[0], self.band_hz[1].min(f64::from(rate_hz) / 2.0)];
        (self.enabled && high_hz - low_hz >= MIN_BANDWIDTH_HZ).then_some([low_hz, high_hz])
    }

    /// What this rate puts out of reach, in words.
    pub fn cannot_hear(&self, rate_hz: u32) -> Option<String> {
        let top_hz = f64::from(rate_hz) / 2.0;
        if !self.enabled || top_hz >= self.band_hz[1] {
            return None;
        }
        let lost = match top_hz {
            _ if self.band_hz(rate_hz).is_none() => "the whole click band",
            ..40_000.0 => "beaked whales, porpoises and Kogia, and most of a dolphin's click",
            ..140_000.0 => "porpoises and Kogia",
            _ => return None,
        };
        Some(format!("clicks above {} kHz: {lost}", top_hz / 1000.0))
    }
}
