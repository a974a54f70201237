//! Where the hydrophones are, and which input channel each is on.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Sensor;
use crate::{
    Result,
    audio::Format,
    error::{require, require_within},
};

const SHORTEST_SPACING_M: f64 = 0.005;
/// Over a longer line, one click's arrivals cannot be told from the next click's.
const LONGEST_APERTURE_M: f64 = 50.0;

/// Where the hydrophones are. Bearings need `spacing_m` or `positions_m`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The input channels that carry hydrophones, counted from 0, foremost first. Empty means all, in order.
    pub channels: Vec<usize>,
    /// The distance between neighbours in an evenly spaced line. `--spacing` sets it.
    #[schemars(example = 0.5)]
    pub spacing_m: Option<f64>,
    /// For an unevenly spaced line: how far astern each hydrophone is, from any point, foremost first.
    pub positions_m: Vec<f64>,
    /// The speed of sound at the array. 1500 is sea water at 13 °C; 1% off moves a bearing of 30° by 1°.
    pub sound_speed_m_s: f64,
    /// With no geometry, hydrophones are taken to be within this distance of each other. More would merge the
    /// clicks of a fast buzz.
    pub assumed_aperture_m: f64,
    /// Hydrophones too far apart to hear the same clicks, each group with detectors of its own. Groups replace
    /// `channels`, `spacing_m` and `positions_m`.
    pub groups: Vec<Group>,
}

/// One hydrophone, or one line of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    /// What its events carry as `group`.
    pub name: String,
    /// Its input channels, counted from 0, foremost first.
    pub channels: Vec<usize>,
    /// The distance between neighbours in an evenly spaced line.
    pub spacing_m: Option<f64>,
    /// For an unevenly spaced line: how far astern each hydrophone is, foremost first.
    pub positions_m: Vec<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            channels: Vec::new(),
            spacing_m: None,
            positions_m: Vec::new(),
            sound_speed_m_s: 1500.0,
            assumed_aperture_m: 1.5,
            groups: Vec::new(),
        }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        require_within("array.sound_speed_m_s", self.sound_speed_m_s, 1300.0..=1700.0)?;
        require_within("array.assumed_aperture_m", self.assumed_aperture_m, SHORTEST_SPACING_M..=LONGEST_APERTURE_M)?;
        require(
            self.groups.is_empty() || self.ungrouped() == Group::default(),
            "array.groups",
            "cannot go with --spacing, array.spacing_m, array.positions_m or array.channels: give each group its own",
        )?;
        for group in &self.groups {
            require(!group.name.is_empty(), "array.groups.name", "every group needs a name")?;
            require(!group.channels.is_empty(), "array.groups.channels", format_args!("{:?} has none", group.name))?;
        }
        require(self.groups.iter().map(|group| &group.name).all_unique(), "array.groups.name", "two are the same")?;
        let (key, lines) = self.lines();
        let each_once = lines.iter().flat_map(|line| &line.channels).all_unique();
        require(each_once, &format!("{key}.channels"), "lists a channel twice")?;
        lines.iter().try_for_each(|line| line.validate(key))
    }

    /// The sensors that these settings make of an input.
    pub fn sensors(&self, format: Format) -> Result<Vec<Sensor>> {
        let (key, lines) = self.lines();
        let sensor = |mut line: Group| {
            if line.channels.is_empty() {
                line.channels = (0..format.channels).collect();
            }
            let last = format.channels - 1;
            let problem = format_args!("is {:?}, but the input has only channels 0 to {last}", line.channels);
            require(line.channels.iter().all(|&channel| channel <= last), &format!("{key}.channels"), problem)?;
            line.validate(key)?;
            Ok(Sensor::new(&line, self, format.rate_hz))
        };
        lines.into_iter().map(sensor).collect()
    }

    /// Each line of hydrophones, and the key under which the user set them.
    fn lines(&self) -> (&'static str, Vec<Group>) {
        if self.groups.is_empty() { ("array", vec![self.ungrouped()]) } else { ("array.groups", self.groups.clone()) }
    }

    fn ungrouped(&self) -> Group {
        Group {
            name: String::new(),
            channels: self.channels.clone(),
            spacing_m: self.spacing_m,
            positions_m: self.positions_m.clone(),
        }
    }
}

impl Group {
    /// How far each hydrophone is astern of the first. Empty without a geometry.
    pub(super) fn offsets_m(&self) -> Vec<f64> {
        match self.spacing_m {
            Some(spacing_m) => (0..self.channels.len()).map(|index| index as f64 * spacing_m).collect(),
            None => self.positions_m.iter().map(|position_m| position_m - self.positions_m[0]).collect(),
        }
    }

    fn validate(&self, section: &str) -> Result<()> {
        let key = &format!("{section}.{}", if self.spacing_m.is_some() { "spacing_m" } else { "positions_m" });
        let (positions, channels) = (self.positions_m.len(), self.channels.len());
        if let Some(spacing_m) = self.spacing_m {
            require(
                positions == 0,
                key,
                format_args!("(or --spacing) cannot go with {section}.positions_m: drop one"),
            )?;
            require_within(key, spacing_m, SHORTEST_SPACING_M..=LONGEST_APERTURE_M)?;
        }
        require(
            self.positions_m.iter().tuple_windows().all(|(fore, aft)| aft - fore >= SHORTEST_SPACING_M),
            key,
            format_args!(
                "must be distances astern, foremost first, each at least {SHORTEST_SPACING_M} m past the last"
            ),
        )?;
        require(
            positions == 0 || channels == 0 || positions == channels,
            key,
            format_args!("has {positions} positions for {channels} channels: list those in use in {section}.channels"),
        )?;
        let aperture_m = self.offsets_m().pop().unwrap_or(0.0);
        require(
            aperture_m <= LONGEST_APERTURE_M,
            key,
            format_args!("makes a line of {aperture_m} m, over the {LONGEST_APERTURE_M} m limit: use array.groups"),
        )
    }
}
