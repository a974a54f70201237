//! The live daemon.

pub mod gps;
pub mod watch;
