//! From digital levels to levels in the water.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    error::{require, require_within},
    event::round,
};

/// Gives levels in dB re 1 µPa. Each list has one value for every input channel, or one for all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Calibration {
    /// Hydrophone sensitivity in dB re 1 V/µPa, such as [-170.0]. Empty means uncalibrated.
    pub sensitivity_db: Vec<f64>,
    /// Gain between hydrophone and converter. Empty means none.
    pub gain_db: Vec<f64>,
    /// The converter's full scale, peak to peak.
    pub full_scale_vpp: Vec<f64>,
}

impl Calibration {
    pub fn validate(&self) -> Result<()> {
        for (key, values, range) in self.lists() {
            values.iter().try_for_each(|&value| require_within(key, value, range.clone()))?;
        }
        let whole = !self.sensitivity_db.is_empty() && !self.full_scale_vpp.is_empty();
        require(whole || *self == Self::default(), "calibration", "needs both `sensitivity_db` and `full_scale_vpp`")
    }

    pub(super) fn validate_for(&self, channels: usize) -> Result<()> {
        self.lists().into_iter().try_for_each(|(key, values, _)| {
            let count = values.len();
            let problem = format_args!("has {count} values for {channels} channels: give one for each, or one for all");
            require(count <= 1 || count == channels, key, problem)
        })
    }

    /// 20·log10(x·Vpp/2) − (sensitivity + gain), where `level_dbfs` is 20·log10(x).
    pub fn in_water_db(&self, channel: usize, level_dbfs: f64) -> Option<f64> {
        let of_channel = |values: &[f64]| values.get(channel).or(values.first()).copied();
        let volts_db = 20.0 * (of_channel(&self.full_scale_vpp)? / 2.0).log10();
        let chain_db = of_channel(&self.sensitivity_db)? + of_channel(&self.gain_db).unwrap_or(0.0);
        Some(round(level_dbfs + volts_db - chain_db, 2))
    }

    fn lists(&self) -> [(&str, &[f64], std::ops::RangeInclusive<f64>); 3] {
        [
            ("calibration.sensitivity_db", &self.sensitivity_db, -300.0..=-50.0),
            ("calibration.gain_db", &self.gain_db, -100.0..=150.0),
            ("calibration.full_scale_vpp", &self.full_scale_vpp, 0.001..=1000.0),
        ]
    }
}
