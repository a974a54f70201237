//! The one error type. Each message is a single line that names the cause and, if it can, the remedy.

use std::{fmt::Display, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operating system refused or failed.
    #[error("{action}: {source}")]
    Io { action: String, source: io::Error },
    /// The input is not what it claims to be.
    #[error("{0}")]
    Malformed(String),
    /// The input or request is sound, but odonto cannot serve it.
    #[error("{0}")]
    Unsupported(String),
    /// The input is past a documented limit.
    #[error("{0}")]
    OverLimit(String),
    /// A setting is unknown or impossible.
    #[error("setting `{key}`: {problem}")]
    Setting { key: String, problem: String },
    /// A sound card is absent or cannot do what was asked.
    #[error("{0}")]
    Device(String),
    /// One of our own threads crashed or hung.
    #[error("{0}: this is a bug in odonto")]
    Internal(String),
}

impl Error {
    /// Whether the reader of our output went away, as `head` does.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Refuses the setting `key` unless it `holds`.
pub fn require(holds: bool, key: &str, problem: impl Display) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::Setting { key: key.into(), problem: problem.to_string() })
}

/// Refuses the setting `key` unless its value lies in `range`. NaN never does.
pub fn require_within<T: PartialOrd + Display>(key: &str, value: T, range: std::ops::RangeInclusive<T>) -> Result<()> {
    let problem = format_args!("is {value}, and must be from {} to {}", range.start(), range.end());
    require(range.contains(&value), key, problem)
}

/// Says what an I/O error interrupted.
pub trait Context<T> {
    /// `action` reads like "cannot open scene.wav".
    fn context(self, action: impl Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, action: impl Display) -> Result<T> {
        self.map_err(|source| Error::Io { action: action.to_string(), source: source.into() })
    }
}
