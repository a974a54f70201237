//! What a user may change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    error::{require, require_within},
};

/// A band with fewer bins than this cannot tell a tone from the noise beside it.
const MIN_BAND_BINS: f64 = 8.0;

/// Whistle detection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether to look for whistles.
    pub enabled: bool,
    /// The band searched, as far as the sample rate reaches. Most dolphins' whistles and their harmonics lie in
    /// this one, and most ships and naval sonars below it.
    pub band_hz: [f64; 2],
    /// The length of a spectrogram frame, rounded to a fast FFT size. Longer frames suit lower, slower calls.
    pub frame_ms: f64,
    /// The time from one frame to the next: from an eighth of a frame to a whole one.
    pub hop_ms: f64,
    /// How peaks are picked: "ridge" finds fainter whistles and ignores clicks; "threshold" is Roch et al. 2011's.
    pub picker: Picker,
    /// The least height of a peak over the noise. The ridge picker also wants support from the frames on either
    /// side, so it can go this low; the threshold picker needs about 10.
    pub threshold_db: f64,
    /// How peaks are linked: "slope" is the most accurate, and needs the ridge picker; "graph" and "particle" are
    /// Roch et al. 2011's.
    pub tracker: Linker,
    /// Shorter contours are dropped, since most of them are noise.
    pub min_duration_ms: f64,
    /// Whether to mark steady tones, pings and exact repeats as interference.
    pub mark_interference: bool,
}

/// A way to pick spectral peaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Picker {
    Ridge,
    Threshold,
}

/// A way to link peaks into contours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Linker {
    Slope,
    Graph,
    Particle,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            band_hz: [5_000.0, 50_000.0],
            frame_ms: 8.0,
            hop_ms: 2.0,
            picker: Picker::Ridge,
            threshold_db: 3.0,
            tracker: Linker::Slope,
            min_duration_ms: 100.0,
            mark_interference: true,
        }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        let [low, high] = self.band_hz;
        require_within("whistle.frame_ms", self.frame_ms, 2.0..=64.0)?;
        require_within("whistle.hop_ms", self.hop_ms, self.frame_ms / 8.0..=self.frame_ms)?;
        require(
            low >= 0.0 && high <= 500_000.0 && high - low >= self.min_band_hz(),
            "whistle.band_hz",
            format_args!(
                "is [{low}, {high}], and must rise by at least {} Hz, between 0 and 500000 Hz",
                self.min_band_hz().ceil()
            ),
        )?;
        require_within("whistle.threshold_db", self.threshold_db, 0.0..=60.0)?;
        require_within("whistle.min_duration_ms", self.min_duration_ms, 10.0..=1_000.0)?;
        require(
            self.tracker != Linker::Slope || self.picker == Picker::Ridge,
            "whistle.tracker",
            "is \"slope\", but only the ridge picker measures slopes: use \"graph\" or \"particle\"",
        )
    }

    /// The band searched at this rate. `None` if the detector is off or the rate is too low.
    pub fn band_hz(&self, rate_hz: u32) -> Option<[f64; 2]> {
        let [low, high] = self.band_hz;
        let high = high.min(f64::from(rate_hz) / 2.0);
        (self.enabled && high - low >= self.min_band_hz()).then_some([low, high])
    }

    /// What this rate puts out of reach, in words.
    pub fn cannot_hear(&self, rate_hz: u32) -> Option<String> {
        match self.band_hz(rate_hz) {
            Some([_, high]) => (high < self.band_hz[1]).then(|| format!("whistles above {} kHz", high / 1000.0)),
            None => self.enabled.then(|| format!("whistles, whose band starts at {} kHz", self.band_hz[0] / 1000.0)),
        }
    }

    fn min_band_hz(&self) -> f64 {
        MIN_BAND_BINS * 1000.0 / self.frame_ms
    }
}
