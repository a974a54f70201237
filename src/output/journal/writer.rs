//! The journal's two threads. One writes, and one syncs, so that a slow sync never holds up the socket.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Seek, Write},
    path::PathBuf,
    sync::{Arc, PoisonError},
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::{Attempt, Segments, Settings, Shared, State};
use crate::output::{clips::ClipStore, wire::Message};

/// Small enough to scan quickly, and to hold fewer events than a start skips.
const SEGMENT_BYTES: u64 = 4 << 20;
/// Syncs are this far apart at least, to spare an SD card.
const SYNC_PERIOD: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_millis(250);

pub(super) fn start(
    segments: &Segments,
    first_seq: u64,
    settings: &Settings,
    clips: Arc<ClipStore>,
    shared: &Arc<Shared>,
) -> io::Result<()> {
    let (dirty, to_sync) = bounded(1);
    let mut writer = Writer {
        segments: segments.clone(),
        shared: shared.clone(),
        clips,
        keep_bytes: settings.max_megabytes.map(|megabytes| (megabytes * 1e6) as u64),
        next_seq: first_seq,
        segment: None,
        segment_path: PathBuf::new(),
        segment_bytes: 0,
        torn_bytes: 0,
        heartbeat: None,
        dirty,
        stale: to_sync.clone(),
    };
    // A wrong folder is the user's to mend now. A full disk may clear by itself.
    if let Err(error) = writer.attempt(|writer| writer.open_segment().map(drop))
        && !is_full(&error)
    {
        return Err(error);
    }
    let shared = shared.clone();
    thread::Builder::new().name("journal".into()).spawn(move || writer.run())?;
    thread::Builder::new().name("sync".into()).spawn(move || sync(&to_sync, &shared))?;
    Ok(())
}

/// A segment, and the last `seq` written to it.
type Dirty = (Arc<File>, u64);

struct Writer {
    segments: Segments,
    shared: Arc<Shared>,
    clips: Arc<ClipStore>,
    keep_bytes: Option<u64>,
    next_seq: u64,
    segment: Option<Arc<File>>,
    segment_path: PathBuf,
    segment_bytes: u64,
    /// How much of the backlog's first line is in the file already.
    torn_bytes: usize,
    heartbeat: Option<File>,
    dirty: Sender<Dirty>,
    /// To take back a request that a newer one covers.
    stale: Receiver<Dirty>,
}

impl Writer {
    fn run(mut self) {
        let shared = self.shared.clone();
        let idle = |state: &mut State| {
            state.backlog.is_empty() && state.heartbeat.is_none() && state.writing.error.is_none() && !state.closed
        };
        loop {
            let state = shared.appended.wait_while(shared.lock(), idle).unwrap_or_else(PoisonError::into_inner);
            if state.closed && state.backlog.is_empty() {
                return;
            }
            drop(state);
            if self.attempt(Self::write_backlog).is_err() {
                thread::sleep(RETRY);
            }
        }
    }

    /// Does something to the disk, in view of `health`. On a full disk, clips go first.
    fn attempt(&mut self, action: fn(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.shared.lock().writing.since = Some(Instant::now());
        let mut outcome = action(self);
        while outcome.as_ref().is_err_and(is_full) && self.clips.give_way() {
            outcome = action(self);
        }
        let error = outcome.as_ref().err().map(|error| format!("cannot write the journal: {error}"));
        self.shared.lock().writing = Attempt { since: None, error };
        self.shared.stored.notify_all();
        outcome
    }

    fn write_backlog(&mut self) -> io::Result<()> {
        // Taken first: a heartbeat vouches for all events before it.
        let heartbeat = self.shared.lock().heartbeat.take();
        self.notice_removal();
        self.open_segment()?;
        while let Some(message) = self.oldest_unwritten() {
            self.write(&message)?;
            let mut state = self.shared.lock();
            state.backlog.pop_front();
            state.backlog_bytes -= message.json.len();
            state.written_seq = self.next_seq - 1;
            state.writing.since = Some(Instant::now());
        }
        if let Some(health) = heartbeat {
            // Without it a crash only loses a few seconds of effort.
            self.beat(&health).ok();
        }
        Ok(())
    }

    /// Someone may move or delete the files as we run. Writing on would store nothing.
    fn notice_removal(&mut self) {
        if self.segment.is_some() && matches!(self.segment_path.try_exists(), Ok(false)) {
            tracing::warn!("{} has gone, so the journal goes on in a new file", self.segment_path.display());
            (self.segment, self.heartbeat, self.torn_bytes) = (None, None, 0);
        }
    }

    fn oldest_unwritten(&self) -> Option<Arc<Message>> {
        self.shared.lock().backlog.front().cloned()
    }

    fn write(&mut self, message: &Message) -> io::Result<()> {
        let segment = self.open_segment()?;
        while self.torn_bytes < message.json.len() {
            match (&*segment).write(&message.json[self.torn_bytes..])? {
                0 => return Err(ErrorKind::WriteZero.into()),
                bytes => self.torn_bytes += bytes,
            }
        }
        self.segment_bytes += std::mem::take(&mut self.torn_bytes) as u64;
        self.next_seq = message.seq.unwrap_or(self.next_seq) + 1;
        self.stale.try_recv().ok();
        self.dirty.try_send((segment, self.next_seq - 1)).ok();
        Ok(())
    }

    /// The segment to write to, which is a new one if the last is full.
    fn open_segment(&mut self) -> io::Result<Arc<File>> {
        let limit = self.keep_bytes.map_or(SEGMENT_BYTES, |keep| SEGMENT_BYTES.min(keep / 8));
        match &self.segment {
            Some(segment) if self.segment_bytes < limit => return Ok(segment.clone()),
            Some(full) => full.sync_data()?,
            None => {}
        }
        fs::create_dir_all(self.segments.folder())?;
        if let Some(keep) = self.keep_bytes {
            self.segments.retain(keep - 2 * limit)?;
        }
        self.segment_path = self.segments.path(self.next_seq);
        let segment = Arc::new(self.segments.create(self.next_seq)?);
        (self.segment, self.segment_bytes) = (Some(segment.clone()), 0);
        self.shared.lock().synced_seq = Some(self.next_seq - 1);
        Ok(segment)
    }

    /// Overwrites in place and never syncs, so that it costs the card next to nothing.
    fn beat(&mut self, health: &Message) -> io::Result<()> {
        let file = match &mut self.heartbeat {
            Some(file) => file,
            none => none.insert(File::create(self.segments.heartbeat_path())?),
        };
        file.rewind()?;
        file.write_all(&health.json)
    }
}

fn sync(dirty: &Receiver<Dirty>, shared: &Shared) {
    for (segment, seq) in dirty {
        let started = Instant::now();
        shared.lock().syncing.since = Some(started);
        let error = segment.sync_data().err().map(|error| format!("cannot sync the journal: {error}"));
        let mut state = shared.lock();
        if error.is_none() {
            state.synced_seq = state.synced_seq.max(Some(seq));
        }
        state.syncing = Attempt { since: None, error };
        shared.stored.notify_all();
        drop(
            shared
                .stored
                .wait_timeout_while(state, SYNC_PERIOD.saturating_sub(started.elapsed()), |state| !state.closed),
        );
    }
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}
