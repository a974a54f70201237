//! The flags that `run` and `demo` share.

use std::{
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
};

use crate::{config::Config, output::web};

#[derive(clap::Args)]
pub struct Serving {
    /// Where subscribers connect
    #[arg(long, value_name = "PATH")]
    pub socket: Option<PathBuf>,
    /// Where the journal and clips go. Recordings and the demo store nothing without it
    #[arg(long, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
    /// Serve the live page, on this machine only unless the address says otherwise
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = web::DEFAULT_ADDRESS, value_parser = parse_address)]
    pub web: Option<SocketAddr>,
    /// Play a recording or scene at this many times real time
    #[arg(long, value_name = "N", value_parser = parse_speed)]
    pub speed: Option<f64>,
}

impl Serving {
    /// Puts the flags over the config. Its state directory holds real records, so only `live` input keeps it.
    pub fn apply(&self, config: &mut Config, live: bool) {
        let own_state_dir = || live.then(|| config.state_dir.take().unwrap_or_else(crate::config::default_state_dir));
        config.state_dir = self.state_dir.clone().or_else(own_state_dir);
        config.socket = self.socket.clone().or(config.socket.take());
        config.web = self.web.or(config.web);
    }
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback
        .or_else(|| text.to_socket_addrs().ok()?.next())
        .ok_or("give a port, or an address such as 127.0.0.1:8740")
}

fn parse_speed(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|speed| (0.01..=1e6).contains(speed)).ok_or("give a number from 0.01 to 1000000")
}
