//! Everywhere that a live event goes, and what is added to it on the way.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use super::{Options, gps::Gps, system};
use crate::{
    Result,
    event::{Event, Fault, FaultKind, Record},
    output::{
        clips::ClipStore,
        journal::Journal,
        publisher::Publisher,
        socket::{Server, Socket},
        web::Page,
    },
    source::clock::now_s,
};

/// The socket's thread wakes for each `health`. This long without is a hang.
const SOCKET_HUNG_S: f64 = 6.0;

/// Sees every event but single clicks, on the daemon's own thread.
pub type Observer = Box<dyn FnMut(&Record)>;

pub struct Outlets {
    pub publisher: Publisher,
    pub page: Option<Page>,
    pub clips: Option<Arc<ClipStore>>,
    pub observer: Option<Observer>,
    /// The last `health` of the run before this process.
    pub last_health: Option<Record>,
    gps: Option<Gps>,
    server: Server,
}

impl Outlets {
    pub fn open(options: &Options, run: Arc<str>) -> Result<Self> {
        let socket = Socket::bind(&options.socket)?;
        let page = options.web.map(Page::start).transpose()?;
        let gps = Gps::start(&options.gps)?;
        let clips = options.state_dir.as_deref().map(|folder| Arc::new(ClipStore::open(folder)));
        let stores = options.state_dir.as_deref().zip(clips.clone());
        let mut journal = stores.map(|(folder, clips)| Journal::open(folder, &options.journal, clips)).transpose()?;
        let segments = journal.as_ref().map(|journal| journal.segments.clone());
        let mut last_health = journal.as_mut().and_then(|journal| journal.last_health.take());
        let mut publisher = Publisher::new(journal, run);
        if let Some(heartbeat) = last_health.as_mut().filter(|health| health.seq.is_none()) {
            publisher.store(heartbeat);
            publisher.commit();
        }
        let server = socket.serve(publisher.feed.clone(), segments)?;

        tracing::info!("events are on {}", options.socket.display());
        options.state_dir.iter().for_each(|folder| tracing::info!("events are stored in {}", folder.display()));
        page.iter().for_each(|page| tracing::info!("the live page is at {}", page.url()));
        Ok(Self { publisher, page, clips, observer: None, last_health, gps, server })
    }

    /// Queues an event for [`Publisher::commit`].
    pub fn send(&mut self, mut record: Record, stored: bool) {
        record.position = self.gps.as_ref().and_then(|gps| gps.position().ok());
        if stored {
            self.publisher.store(&mut record);
        } else {
            self.publisher.show(&record);
        }
        if !matches!(record.event, Event::Click(_)) {
            self.page.iter_mut().for_each(|page| page.record(&record));
            self.observer.iter_mut().for_each(|observer| observer(&record));
        }
    }

    pub fn faults(&self) -> Vec<Fault> {
        let found = [
            (FaultKind::Storage, self.publisher.fault()),
            (FaultKind::Storage, self.clips.as_ref().and_then(|clips| clips.fault())),
            (FaultKind::Gps, self.gps.as_ref().and_then(|gps| gps.position().err())),
        ];
        found.into_iter().filter_map(Fault::if_any).collect()
    }

    pub fn subscribers(&self) -> usize {
        self.publisher.feed.subscribers.load(Relaxed)
    }

    pub fn socket_has_hung(&self) -> bool {
        now_s() - self.server.pulse_s() > SOCKET_HUNG_S
    }

    /// Lets subscribers drain.
    pub fn close(self) {
        system::notify(system::Notice::Stopping);
        let unstored = self.publisher.close();
        if unstored > 0 {
            tracing::error!("{unstored} events were not stored, since the disk is full or failing");
        }
        self.server.join();
    }
}
