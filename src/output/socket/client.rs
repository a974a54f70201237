//! The subscriber's end, for `listen`, `status` and programs of your own.

use std::{
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use interprocess::local_socket::{Stream, prelude::*};

use super::address::{SERVICE_PATH, connect, default_path};
use crate::{
    Result,
    error::Context,
    output::wire::{Encoding, Request},
};

pub struct Client {
    pub path: PathBuf,
    reader: BufReader<Stream>,
}

impl Client {
    /// Connects to `path`, or else to this user's daemon or the system service.
    ///
    /// A read fails after `patience` without a byte. Ask for `health`, and that means a daemon that hangs.
    pub fn connect(
        path: Option<&Path>,
        types: Option<Vec<String>>,
        after_seq: Option<u64>,
        patience: Duration,
    ) -> Result<Self> {
        let service = Path::new(SERVICE_PATH);
        let own = path.map_or_else(default_path, Path::to_owned);
        let (path, stream) = match connect(&own) {
            Err(_) if path.is_none() && service.with_file_name("").exists() => (service.to_owned(), connect(service)),
            stream => (own, stream),
        };
        let remedy = "is `odonto run` running, and is --socket right?";
        let mut stream = stream.context(format_args!("cannot reach a daemon at {} ({remedy})", path.display()))?;
        // Named pipes have no time-outs.
        stream.set_recv_timeout(Some(patience)).ok();
        // If the daemon has hung up already, the first read says so, or says why.
        let request = Request { format: Encoding::Json, types, after_seq };
        stream.write_all(format!("{}\n", serde_json::json!(request)).as_bytes()).ok();
        Ok(Self { reader: BufReader::new(stream), path })
    }

    /// The next event as a line of JSON with its newline, or `None` when the daemon has closed.
    pub fn next_line(&mut self) -> io::Result<Option<String>> {
        let mut line = String::new();
        self.reader.read_line(&mut line)?;
        Ok(line.ends_with('\n').then_some(line))
    }
}
