//! Layers, weakest first: defaults, presets, file, `ODONTO_*` environment, flags.

use std::{
    env,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use clap::builder::PossibleValuesParser;
use config::FileFormat;
use itertools::Itertools;

use super::Config;
use crate::{Error, Result, error::Context};

const MAX_FILE_BYTES: u64 = 1 << 20;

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
        let presets = self.preset.iter().map(|name| preset(name));
        let file = self.config.iter().map(|path| file(path));
        let variables = env::vars_os().filter_map(|(name, value)| variable(name.to_str()?, &value.to_string_lossy()));
        let spacing = self.spacing.map(|metres| setting("array.spacing_m", &metres.to_string(), "--spacing"));
        let flags = self.set.iter().map(|assignment| flag(assignment)).chain(spacing);
        let layers: Vec<Layer> = presets.chain(file).chain(variables).chain(flags).try_collect()?;

        let merged = config::Config::builder().add_source(layers).build().and_then(config::Config::try_deserialize);
        let config: Config = merged.map_err(|error| Error::Malformed(error.to_string()))?;
        config.validate()?;
        Ok(config)
    }
}

type Layer = config::File<config::FileSourceString, FileFormat>;

fn preset(name: &str) -> Result<Layer> {
    let preset = PRESETS.iter().find(|(known, _)| *known == name);
    let (_, toml) = preset.ok_or_else(|| Error::Unsupported(format!("there is no preset `{name}`")))?;
    layer(toml, |_| format!("preset {name}"))
}

fn file(path: &Path) -> Result<Layer> {
    let (mut bytes, name) = (Vec::new(), path.display());
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.context(format_args!("cannot read the config {name}"))? as u64 > MAX_FILE_BYTES {
        return Err(Error::OverLimit(format!("{name} is over 1 MB, so it is no config: give a TOML file")));
    }
    layer(&encoding_rs::UTF_8.decode(&bytes).0, |line| format!("{name}, line {line}"))
}

/// `ODONTO_WATCH__QUIET_MINUTES` is `watch.quiet_minutes`.
fn variable(name: &str, value: &str) -> Option<Result<Layer>> {
    let key = name.strip_prefix("ODONTO_")?.to_lowercase().replace("__", ".");
    Some(setting(&key, value, &format!("the variable {name}")))
}

fn flag(assignment: &str) -> Result<Layer> {
    let problem = || Error::Setting { key: assignment.into(), problem: "--set needs KEY=VALUE".into() };
    let (key, value) = assignment.split_once('=').ok_or_else(problem)?;
    setting(key.trim(), value.trim(), "--set")
}

/// Text needs no quotes.
fn setting(key: &str, value: &str, origin: &str) -> Result<Layer> {
    let value = value.parse().unwrap_or_else(|_| toml::Value::from(value));
    layer(&format!("{key} = {value}"), |_| origin.into())
}

/// Checks one layer alone, so that a fault is named with the place that it came from.
fn layer(toml: &str, place: impl Fn(usize) -> String) -> Result<Layer> {
    let line_of = |error: &toml::de::Error| {
        let before = error.span().and_then(|span| toml.get(..span.start)).unwrap_or_default();
        1 + before.matches('\n').count()
    };
    let parsed = toml::Deserializer::parse(toml).map_err(|error| {
        let (line, problem) = (line_of(&error), error.message());
        let text: String = toml.lines().nth(line - 1).unwrap_or_default().chars().take(60).collect();
        Error::Malformed(format!("{}: `{}` is not TOML: {problem}", place(line), text.escape_debug()))
    })?;
    serde_path_to_error::deserialize::<_, Config>(parsed).map_err(|error| {
        let problem = error.inner().message().replace("unknown field", "there is no setting");
        Error::Setting {
            key: error.path().to_string(),
            problem: format!("{problem} ({})", place(line_of(error.inner()))),
        }
    })?;
    Ok(config::File::from_str(toml, FileFormat::Toml))
}
