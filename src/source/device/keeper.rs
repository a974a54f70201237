//! The thread that opens a card and closes it, since either can block for as long as the card is frozen.

use std::{
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::{Signals, capture, catalogue};
use crate::{
    Error, Result,
    audio::Format,
    source::{Settings, ring},
    threads,
};

const FIRST_BACK_OFF: Duration = Duration::from_millis(125);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(1);
/// How long a stream gets to close before the card is tried again without waiting for it.
const TEARDOWN: Duration = Duration::from_millis(500);
/// Streams that may be stuck in closing before we stop opening more.
const STUCK_STREAMS: usize = 16;

/// An open stream. Dropping it has the keeper close the stream and open another.
pub struct Connection {
    pub id: String,
    pub format: Format,
    pub(super) ring: ring::Reader,
    pub(super) signals: Arc<Signals>,
    /// For how long the ring has been empty.
    pub(super) waited: Duration,
    _in_use: Sender<()>,
}

#[derive(Clone)]
pub struct Keeper {
    attempts: Receiver<Result<Connection>>,
    id: Arc<OnceLock<String>>,
}

impl Keeper {
    pub fn start(settings: &Settings) -> Result<Self> {
        let (sender, attempts) = bounded(0);
        let id = Arc::new(OnceLock::new());
        let (settings, pinned) = (settings.clone(), id.clone());
        threads::spawn("keeper", move || keep(&settings, &pinned, &sender))?;
        Ok(Self { attempts, id })
    }

    /// The card's stable id, once it has been seen. It never changes after that.
    pub fn id(&self) -> Option<&str> {
        self.id.get().map(String::as_str)
    }

    /// The outcome of the next attempt to open the card, if there is one in time.
    pub(super) fn next(&self, patience: Duration) -> Result<Option<Result<Connection>>> {
        match self.attempts.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => Err(Error::Internal("opening the sound card crashed".into())),
            attempt => Ok(attempt.ok()),
        }
    }
}

fn keep(settings: &Settings, pinned: &OnceLock<String>, attempts: &Sender<Result<Connection>>) {
    let (closing, closed) = bounded(STUCK_STREAMS);
    let mut back_off = FIRST_BACK_OFF;
    loop {
        let (in_use, released) = bounded(0);
        let (attempt, stream) = match connect(settings, pinned, in_use) {
            Ok((connection, stream)) => (Ok(connection), Some(stream)),
            Err(error) => (Err(error), None),
        };
        if attempts.send(attempt).is_err() {
            return;
        }
        if let Some(stream) = stream {
            // A stream that fails at once must not reset the back-off.
            if released.recv_timeout(LONGEST_BACK_OFF) == Err(RecvTimeoutError::Timeout) {
                back_off = FIRST_BACK_OFF;
                released.iter().for_each(drop);
            }
            close(stream, &closing, &closed);
        }
        thread::sleep(back_off);
        back_off = LONGEST_BACK_OFF.min(back_off * 2);
    }
}

fn connect(settings: &Settings, pinned: &OnceLock<String>, in_use: Sender<()>) -> Result<(Connection, cpal::Stream)> {
    let card = catalogue::find(pinned.get().or(settings.device.as_ref()).map(String::as_str))?;
    let id = pinned.get_or_init(|| card.id.clone()).clone();
    let format = card.choose_format(settings)?;
    let (stream, ring, signals) = capture::open(&card, format)?;
    Ok((Connection { id, format, ring, signals, waited: Duration::ZERO, _in_use: in_use }, stream))
}

/// Drops the stream on another thread, and waits only a little. The channel counts such threads.
fn close(stream: cpal::Stream, closing: &Sender<()>, closed: &Receiver<()>) {
    let (done, finished) = bounded::<()>(0);
    let closed = closed.clone();
    closing.send(()).ok();
    thread::spawn(move || {
        drop((stream, done));
        closed.recv().ok();
    });
    finished.recv_timeout(TEARDOWN).ok();
}
