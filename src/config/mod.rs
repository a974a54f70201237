//! Composes the stages' settings, and layers them.

mod layers;
mod template;

use std::{net::SocketAddr, path::PathBuf};

pub use layers::{Layers, PRESETS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result, array, click,
    daemon::{self, budget, gps, watch},
    error::require,
    output::{clips, journal, socket},
    pipeline, source, whistle,
};

/// Where the system service keeps its records.
pub const SERVICE_STATE_DIR: &str = "/var/lib/odonto";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Where subscribers connect. If left out, odonto.sock in this user's runtime directory.
    #[schemars(example = &"/run/odonto/odonto.sock")]
    pub socket: Option<PathBuf>,
    /// Where a card's or pipe's journal and clips go. If left out, odonto in this user's state directory.
    #[schemars(example = &"/var/lib/odonto")]
    pub state_dir: Option<PathBuf>,
    /// Serves the live page at this address. If left out, there is no page.
    #[schemars(example = &"127.0.0.1:8740")]
    pub web: Option<SocketAddr>,
    pub input: source::Settings,
    pub array: array::Settings,
    pub calibration: pipeline::Calibration,
    pub whistle: whistle::Settings,
    pub click: click::Settings,
    pub budget: budget::Settings,
    pub journal: journal::Settings,
    pub clips: clips::Settings,
    pub gps: gps::Settings,
    pub watch: watch::Settings,
}

impl Config {
    pub fn validate(&self) -> Result<()> {
        for (key, path) in [("socket", &self.socket), ("state_dir", &self.state_dir)] {
            require(
                !path.iter().any(|path| path.starts_with("~")),
                key,
                "only a shell knows `~`: give the whole path",
            )?;
        }
        self.input.validate()?;
        self.detection().validate()?;
        self.budget.validate()?;
        self.journal.validate()?;
        self.clips.validate()?;
        self.gps.validate()?;
        self.watch.validate()
    }

    pub fn detection(&self) -> pipeline::Settings {
        pipeline::Settings {
            whistle: self.whistle.clone(),
            click: self.click.clone(),
            array: self.array.clone(),
            calibration: self.calibration.clone(),
            single_clicks: false,
        }
    }

    /// The daemon stores nothing unless `state_dir` is set.
    pub fn daemon(&self) -> daemon::Options {
        daemon::Options {
            detection: self.detection(),
            budget: self.budget.clone(),
            journal: self.journal.clone(),
            clips: self.clips.clone(),
            gps: self.gps.clone(),
            watch: self.watch.clone(),
            socket: self.socket.clone().unwrap_or_else(socket::default_path),
            state_dir: self.state_dir.clone(),
            web: self.web,
            config: self.to_json(),
        }
    }

    /// The settings as `start` reports them. Null stands for a path that is not UTF-8.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// This user's state directory.
pub fn default_state_dir() -> PathBuf {
    dirs::state_dir().or_else(dirs::data_local_dir).map_or(SERVICE_STATE_DIR.into(), |folder| folder.join("odonto"))
}
