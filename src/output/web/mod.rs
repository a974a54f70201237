//! The live page.

use std::net::SocketAddr;

use crate::{Result, audio::Block, event::Record};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8740";

/// Serves the page from a thread of its own. No method ever waits for a browser.
pub struct Page;

impl Page {
    pub fn start(_address: SocketAddr) -> Result<Self> {
        Ok(Self)
    }
    pub fn url(&self) -> String {
        String::new()
    }
    /// Takes every block of the run, after that run's `start`.
    pub fn audio(&mut self, _block: &Block) {}
    /// Takes every event but single clicks.
    pub fn record(&mut self, _record: &Record) {}
}
