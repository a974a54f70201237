//! The live page: a read-only view of the run, served from the binary as server-sent events.
//!
//! `/events` carries the run's records, and `/sound` its spectrogram and meters. A page holds `/sound` open only
//! while it is visible, and without it no audio is looked at.

mod feed;
mod guard;
mod hub;
mod routes;
mod spectrogram;

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use tokio::sync::mpsc;

use self::hub::{Hub, Order};
use crate::{
    Result,
    audio::Block,
    error::Context,
    event::{Event, Record},
};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8740";

/// Orders that may wait for the page's thread.
const QUEUE: usize = 1024;
/// Audio is dropped once this many wait, and so never crowds out records.
const AUDIO_QUEUE: usize = 64;
/// Places that only a `start` may take, since the page misreads everything without it.
const KEPT_FOR_START: usize = 16;

/// Serves the page from a thread of its own, until it is dropped. No method ever waits for a browser.
pub struct Page {
    address: SocketAddr,
    orders: mpsc::Sender<Order>,
    wants_audio: Arc<AtomicBool>,
}

impl Page {
    pub fn start(address: SocketAddr) -> Result<Self> {
        let action = format!("cannot serve the page at {address} (choose another with --web ADDRESS:PORT)");
        let listener = TcpListener::bind(address).context(&action)?;
        let address = listener.local_addr().context(&action)?;
        let (orders, inbox) = mpsc::channel(QUEUE);
        let wants_audio = Arc::new(AtomicBool::new(false));
        let (hub, router) = (Hub::new(wants_audio.clone()), routes::router(orders.downgrade()));

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().context(&action)?;
        runtime.block_on(async { guard::spawn_server(listener, router) }).context(&action)?;
        thread::Builder::new().name("page".into()).spawn(move || runtime.block_on(hub.run(inbox))).context(&action)?;
        Ok(Self { address, orders, wants_audio })
    }

    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}/")
    }

    /// Takes every block of the run, after that run's `start`.
    pub fn audio(&mut self, block: &Block) {
        if self.wants_audio.load(Ordering::Relaxed) {
            self.offer(AUDIO_QUEUE, || Order::Audio(block.clone()));
        }
    }

    /// Takes every event but single clicks.
    pub fn record(&mut self, record: &Record) {
        let room = if matches!(record.event, Event::Start(_)) { QUEUE } else { QUEUE - KEPT_FOR_START };
        self.offer(room, || Order::Record(Box::new(record.clone())));
    }

    /// Queues an order if fewer than `room` are waiting. The next `watch` puts right whatever a loss could hide.
    fn offer(&self, room: usize, order: impl FnOnce() -> Order) {
        if QUEUE - self.orders.capacity() < room
            && let Ok(place) = self.orders.try_reserve()
        {
            place.send(order());
        }
    }
}
