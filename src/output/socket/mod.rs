//! The local socket: a Unix socket, or a named pipe on Windows.

mod address;
pub mod client;
mod handshake;
mod subscriber;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

pub use address::{default_path, private_path};
use interprocess::local_socket::tokio::{Listener, prelude::*};
use tokio::{sync::Semaphore, task::JoinSet, time};

use super::{feed::Feed, journal::Segments};
use crate::{Result, error::Context, source::clock::now_s, threads};

/// More subscribers than this are refused.
pub const MAX_SUBSCRIBERS: usize = 256;
/// Connections that may wait for their refusal. Any more wait to be accepted.
const MAX_REFUSALS: usize = 128;
/// How long subscribers that are still reading get to finish, once the feed has closed.
const DRAIN: Duration = Duration::from_secs(10);

/// A socket that is bound, and not yet served.
pub struct Socket {
    runtime: tokio::runtime::Runtime,
    listener: Listener,
}

impl Socket {
    /// Replaces a stale socket file, and never a live one.
    pub fn bind(path: &Path) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(2).build();
        let runtime = runtime.context("cannot start the socket's runtime")?;
        let listener = runtime.block_on(async { address::bind(path) })?;
        Ok(Self { runtime, listener })
    }

    /// Serves the feed from a thread of its own, until the feed closes.
    pub fn serve(self, feed: Arc<Feed>, journal: Option<Segments>) -> Result<Server> {
        let pulse_s = Arc::new(AtomicU64::new(now_s() as u64));
        let hall = Hall { feed, journal, seats: Semaphore::new(MAX_SUBSCRIBERS) };
        let accepting = accept(self.listener, Arc::new(hall), pulse_s.clone());
        let thread = threads::spawn("socket", move || {
            self.runtime.block_on(accepting);
            // A replay may be stuck on a stalled disk.
            self.runtime.shutdown_background();
        });
        Ok(Server { thread: thread?, pulse_s })
    }
}

pub struct Server {
    thread: thread::JoinHandle<()>,
    pulse_s: Arc<AtomicU64>,
}

impl Server {
    /// When its thread last showed that it runs, to the second.
    pub fn pulse_s(&self) -> f64 {
        self.pulse_s.load(Relaxed) as f64
    }

    /// Waits for subscribers to drain the closed feed.
    pub fn join(self) {
        self.thread.join().ok();
    }
}

/// What all connections share.
struct Hall {
    feed: Arc<Feed>,
    journal: Option<Segments>,
    seats: Semaphore,
}

async fn accept(listener: Listener, hall: Arc<Hall>, pulse_s: Arc<AtomicU64>) {
    let mut connections = JoinSet::new();
    let mut recent = hall.feed.recent.subscribe();
    while !recent.borrow_and_update().closed {
        tokio::select! {
            biased;
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_SUBSCRIBERS + MAX_REFUSALS => match accepted {
                Ok(stream) => {
                    let joined = hall.feed.recent.borrow().head.clone();
                    connections.spawn(subscriber::serve(stream, joined, hall.clone()));
                }
                // Out of descriptors, most likely: some will be free soon.
                Err(_) => time::sleep(Duration::from_millis(100)).await,
            },
            _ = recent.changed() => {}
        }
        pulse_s.store(now_s() as u64, Relaxed);
    }
    drop(listener);
    time::timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await.ok();
}
