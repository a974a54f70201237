//! Layers, weakest first: defaults, presets, file, `ODONTO_*` environment, flags.

use std::{fs, path::PathBuf};

use clap::builder::PossibleValuesParser;
use config::{File, FileFormat};

use super::Config;
use crate::{Error, Result, error::Context};

pub const PRESETS: [(&str, &str); 4] = [
    ("roch2011", include_str!("../../config/presets/roch2011.toml")),
    ("roch2011-particle", include_str!("../../config/presets/roch2011-particle.toml")),
    ("gerard", include_str!("../../config/presets/gerard.toml")),
    ("killer-pilot", include_str!("../../config/presets/killer-pilot.toml")),
];

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Layers {
    /// A TOML file of settings
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Built-in settings to start from; may be repeated
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(PRESETS.map(|(name, _)| name)))]
    pub preset: Vec<String>,
    /// One setting, such as watch.quiet_minutes=60; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The channels are a uniform line array with this spacing, channel 0 foremost
    #[arg(long, value_name = "METRES")]
    pub spacing: Option<f64>,
}

impl Layers {
    pub fn load(&self) -> Result<Config> {
        let mut texts = Vec::new();
        for name in &self.preset {
            let preset = PRESETS.iter().find(|(known, _)| known == name);
            texts.push(preset.ok_or_else(|| Error::Unsupported(format!("there is no preset `{name}`")))?.1.to_owned());
        }
        if let Some(path) = &self.config {
            texts.push(fs::read_to_string(path).context(format_args!("cannot read {}", path.display()))?);
        }
        texts.extend(self.set.iter().map(|assignment| {
            let (key, value) = assignment.split_once('=').unwrap_or((assignment, ""));
            match value.parse::<toml::Value>() {
                Ok(value) => format!("{key} = {value}"),
                Err(_) => format!("{key} = {}", toml::Value::from(value)),
            }
        }));
        texts.extend(self.spacing.map(|metres| format!("array.spacing_m = {}", toml::Value::from(metres))));
        let sources: Vec<_> = texts.iter().map(|text| File::from_str(text, FileFormat::Toml)).collect();
        let config: Config = config::Config::builder()
            .add_source(sources)
            .build()
            .and_then(config::Config::try_deserialize)
            .map_err(|error| Error::Malformed(error.to_string()))?;
        config.validate()?;
        Ok(config)
    }
}
