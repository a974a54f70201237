//! The append-only store of events. Its threads wait on the disk, so that the daemon does not.
//!
//! A slow, failing or full disk only makes a backlog, which is written when the disk takes it again.
//! Events are lost only when the backlog is full.

mod recovery;
mod replay;
mod segments;
mod writer;

use std::{
    collections::VecDeque,
    fs::{self, File, TryLockError},
    path::Path,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

pub use replay::Replay;
use schemars::JsonSchema;
pub use segments::Segments;
use serde::{Deserialize, Serialize};

use super::{clips::ClipStore, wire::Message};
use crate::{
    Error, Result,
    error::{Context, require_within},
    event::Record,
};

/// No `seq` is given out further than this beyond what is safe on disk, and each start skips as far.
/// So none is used twice, even if a power cut takes events that a subscriber has seen.
const SEQ_LEAP: u64 = 100_000;
const BACKLOG_BYTES: usize = 2 << 20;
/// The longest that the socket waits for the disk.
const PATIENCE: Duration = Duration::from_millis(300);
/// A disk that takes longer than this over one write or sync is reported.
const STALLED: Duration = Duration::from_secs(1);
/// How long the disk gets at shutdown.
const LAST_CHANCE: Duration = Duration::from_secs(3);

/// The store of events in the state directory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Deletes the oldest events beyond this size. If left out, no event is ever deleted.
    #[schemars(example = 10_000.0)]
    pub max_megabytes: Option<f64>,
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        self.max_megabytes.map_or(Ok(()), |size| require_within("journal.max_megabytes", size, 0.1..=1e9))
    }
}

/// The `health` that says how far a running or killed daemon has listened, if it is later than any stored.
pub fn unstored_health(state_dir: &Path) -> Option<Record> {
    recovery::recover(&Segments::in_state_dir(state_dir)).ok()?.last_health.filter(|health| health.seq.is_none())
}

pub struct Journal {
    pub segments: Segments,
    /// The highest `seq` of earlier runs.
    pub last_seq: u64,
    /// The first `seq` to give out.
    pub first_seq: u64,
    /// The last `health` of the run before. It has no `seq` if it has yet to be stored.
    pub last_health: Option<Record>,
    shared: Arc<Shared>,
    lock: File,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// The writer has something to do.
    appended: Condvar,
    /// The writer or the syncer has got further.
    stored: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct State {
    backlog: VecDeque<Arc<Message>>,
    backlog_bytes: usize,
    heartbeat: Option<Arc<Message>>,
    written_seq: u64,
    /// The next start will begin more than [`SEQ_LEAP`] after this. `None` until there is a segment.
    synced_seq: Option<u64>,
    writing: Attempt,
    syncing: Attempt,
    closed: bool,
}

/// How one of the threads is getting on with the disk.
#[derive(Default)]
struct Attempt {
    since: Option<Instant>,
    error: Option<String>,
}

impl Attempt {
    fn fault(&self, patience: Duration) -> Option<String> {
        let stalled = self.since.is_some_and(|since| since.elapsed() > patience);
        self.error.clone().or_else(|| stalled.then(|| "the disk has stalled".into()))
    }
}

impl Journal {
    /// Takes the state directory for this process. When its disk is full, `clips` are deleted to make room.
    pub fn open(state_dir: &Path, settings: &Settings, clips: Arc<ClipStore>) -> Result<Self> {
        let segments = Segments::in_state_dir(state_dir);
        let action = format!("cannot keep a journal in {} (see --state-dir)", state_dir.display());
        fs::create_dir_all(segments.folder()).context(&action)?;
        let lock = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(segments.folder().join("LOCK"))
            .context(&action)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let folder = state_dir.display();
            return Err(Error::Unsupported(format!(
                "{folder} is in use by a running daemon: stop it, or give another --state-dir"
            )));
        }
        if segments.has_format() {
            segments.check_format()?;
        }
        let recovered = recovery::recover(&segments).context(&action)?;
        recovered
            .last_segment
            .map_or(Ok(()), |first_seq| recovery::mend(&segments.path(first_seq)))
            .context(&action)?;
        let reached = recovered.last_segment.map(|first_seq| first_seq.max(recovered.last_seq));
        // A new journal starts from the clock, so that a subscriber's place in one that it replaces lies before it.
        let from_clock = jiff::Timestamp::now().as_millisecond().max(1) as u64;
        let first_seq = reached.map_or(from_clock, |reached| reached + SEQ_LEAP + 1);
        let shared = Arc::<Shared>::default();
        writer::start(&segments, first_seq, settings, clips, &shared).context(&action)?;
        Ok(Self { segments, last_seq: recovered.last_seq, first_seq, last_health: recovered.last_health, shared, lock })
    }

    /// Whether an event with this `seq` can be taken now.
    pub fn accepts(&self, seq: u64) -> bool {
        let state = self.shared.lock();
        state.backlog_bytes < BACKLOG_BYTES && state.synced_seq.is_some_and(|synced| seq <= synced + SEQ_LEAP)
    }

    /// Queues an event. The writer starts on it at the next [`Self::commit`].
    pub fn append(&self, message: Arc<Message>) {
        let mut state = self.shared.lock();
        state.backlog_bytes += message.json.len();
        state.backlog.push_back(message);
    }

    /// Notes a `health` that is not stored, in case it is the last.
    pub fn beat(&self, health: Arc<Message>) {
        self.shared.lock().heartbeat = Some(health);
        self.shared.appended.notify_one();
    }

    /// Waits until the backlog is in the file, unless the disk is in trouble.
    pub fn commit(&self) {
        let waiting = |state: &mut State| !state.backlog.is_empty() && state.writing.fault(PATIENCE).is_none();
        self.shared.appended.notify_one();
        drop(self.shared.stored.wait_timeout_while(self.shared.lock(), PATIENCE, waiting));
    }

    pub fn fault(&self) -> Option<String> {
        let state = self.shared.lock();
        state.writing.fault(STALLED).or_else(|| state.syncing.fault(STALLED))
    }

    /// Waits for everything to reach the disk, and says how many events did not.
    pub fn close(self) -> usize {
        let mut state = self.shared.lock();
        state.closed = true;
        self.shared.appended.notify_one();
        self.shared.stored.notify_all();
        let waiting =
            |state: &mut State| !state.backlog.is_empty() || state.synced_seq.unwrap_or(0) < state.written_seq;
        let outcome = self.shared.stored.wait_timeout_while(state, LAST_CHANCE, waiting);
        // Closing the file would not do, while a child process that is starting has a copy of it.
        self.lock.unlock().ok();
        outcome.unwrap_or_else(PoisonError::into_inner).0.backlog.len()
    }
}
