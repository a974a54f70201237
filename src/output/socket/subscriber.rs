//! One connection: stored events if it asks for them, then live ones, with no hole that goes unannounced.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use interprocess::local_socket::tokio::Stream;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::watch,
    task, time,
};

use super::{
    Hall, MAX_SUBSCRIBERS,
    handshake::{Refusal, read_request},
};
use crate::{
    event::{Event, Missed, MissedCause, Record},
    output::{
        feed::{Cursor, Recent},
        journal::{Replay, Segments},
        wire::{Encoding, Message, PerType, type_index},
    },
};

/// About how much is handed to the socket at once, and so how much a frozen reader holds on to.
const BATCH_BYTES: usize = 16 << 10;
/// Once the feed has closed, a subscriber that takes nothing for this long is left behind.
const FROZEN: Duration = Duration::from_secs(2);

/// Serves a connection that was accepted when the feed stood at `joined`.
pub(super) async fn serve(stream: Stream, joined: Cursor, hall: Arc<Hall>) {
    let request = read_request(&stream).await;
    let mut subscriber = Subscriber {
        stream,
        recent: hall.feed.recent.subscribe(),
        encoding: Encoding::default(),
        wanted: PerType::default(),
        live_from: joined.index(),
        after_seq: joined.seq,
        cursor: joined,
        outbox: Vec::new(),
        may_send: true,
    };
    let admitted = request.and_then(|request| {
        let refusal = |reason| Refusal { encoding: request.format, reason };
        (subscriber.encoding, subscriber.wanted) = (request.format, request.wanted().map_err(refusal)?);
        let full = |_| refusal(format!("too many subscribers: the limit is {MAX_SUBSCRIBERS}"));
        Ok((request.after_seq, hall.seats.try_acquire().map_err(full)?))
    });
    // A subscriber that goes away is routine, and is not logged: a reconnect storm would flood the log.
    let _gone = match admitted {
        Ok((after_seq, _seat)) => subscriber.run(after_seq, &hall).await,
        Err(Refusal { encoding, reason }) => {
            subscriber.encoding = encoding;
            subscriber.announce(Missed::new(MissedCause::Refused, reason));
            subscriber.flush().await
        }
    };
}

struct Subscriber {
    stream: Stream,
    recent: watch::Receiver<Recent>,
    encoding: Encoding,
    wanted: PerType<bool>,
    cursor: Cursor,
    /// Events that are not stored are sent from this index of the feed on.
    live_from: u64,
    /// Stored events are sent if they come after this one.
    after_seq: u64,
    outbox: Vec<u8>,
    /// Whether the peer has yet to be heard from after its request.
    may_send: bool,
}

impl Subscriber {
    async fn run(&mut self, after_seq: Option<u64>, hall: &Hall) -> io::Result<()> {
        let _counted = Counted::new(&hall.feed.subscribers);
        let click = type_index("click").expect("a listed type");
        let _clicks = self.wanted[click].then(|| Counted::new(&hall.feed.click_subscribers));
        // Someone who has hung up already is not worth a replay.
        self.flush().await?;
        match (after_seq, &hall.journal) {
            (Some(after_seq), Some(journal)) => {
                let clicks_before = self.cursor.passed[click];
                self.replay(after_seq, journal, hall.feed.first_seq).await?;
                let clicks = self.cursor.passed[click].saturating_sub(clicks_before);
                if self.wanted[click] && clicks > 0 {
                    let missed = Missed::new(MissedCause::NotStored, "single clicks went by during the replay");
                    self.announce(Missed { events: Some(clicks), ..missed });
                }
            }
            // With no journal, the feed is all that there is to replay.
            (Some(_), None) => (self.cursor, self.live_from) = (Cursor::default(), 0),
            (None, _) => {}
        }
        loop {
            let (caught_up, closed) = self.collect();
            self.flush().await?;
            match (caught_up, closed) {
                (true, true) => return Ok(()),
                (true, false) => self.wait_for_news().await?,
                (false, _) => {}
            }
        }
    }

    /// Sends what is only in the journal, and leaves the cursor where the feed takes over.
    async fn replay(&mut self, after_seq: u64, journal: &Segments, first_seq: u64) -> io::Result<()> {
        self.after_seq = after_seq;
        if after_seq > self.recent.borrow().head.seq.max(first_seq) {
            let detail = format!("seq {after_seq} is from another state directory, so all of this one follows");
            self.announce(Missed::new(MissedCause::NotStored, detail));
            self.after_seq = 0;
        }
        loop {
            self.cursor = self.recent.borrow().tail.clone();
            let until = self.cursor.seq;
            if self.after_seq >= until {
                return Ok(());
            }
            let mut replay = Replay::new(journal.clone(), self.after_seq, until);
            while !replay.is_done() {
                let batch;
                (batch, replay) = task::spawn_blocking(move || (replay.read(4 * BATCH_BYTES), replay)).await?;
                for entry in batch {
                    match entry {
                        Ok(message) => self.send_if_wanted(&message),
                        Err(missed) => self.announce(missed),
                    }
                }
                self.flush().await?;
            }
            self.after_seq = until;
        }
    }

    /// Fills the outbox from the feed. Returns whether that was all of it, and whether it has closed.
    fn collect(&mut self) -> (bool, bool) {
        self.recent.mark_unchanged();
        let receiver = self.recent.clone();
        let recent = receiver.borrow();
        let Some(messages) = recent.after(&self.cursor) else {
            let tail = recent.tail.clone();
            drop(recent);
            self.skip_to(tail);
            return (false, false);
        };
        for message in messages {
            if self.outbox.len() >= BATCH_BYTES {
                return (false, recent.closed);
            }
            if message.seq.map_or(self.cursor.index() >= self.live_from, |seq| seq > self.after_seq) {
                self.send_if_wanted(message);
            }
            self.cursor.pass(message);
        }
        (true, recent.closed)
    }

    fn skip_to(&mut self, next: Cursor) {
        let passed = std::mem::replace(&mut self.cursor, next);
        let events = itertools::izip!(self.wanted, self.cursor.passed, passed.passed)
            .filter_map(|(wanted, now, then)| wanted.then_some(now - then))
            .sum();
        let stored = self.cursor.seq > passed.seq;
        if events > 0 {
            self.announce(Missed {
                events: Some(events),
                first_seq: stored.then_some(passed.seq + 1),
                last_seq: stored.then_some(self.cursor.seq),
                ..Missed::new(
                    MissedCause::SlowSubscriber,
                    "you fell too far behind: `after_seq` replays those that are stored",
                )
            });
        }
    }

    /// Also returns when the peer stops sending, so that one that has hung up frees its seat at once.
    async fn wait_for_news(&mut self) -> io::Result<()> {
        let mut ignored = [0; 256];
        tokio::select! {
            changed = self.recent.changed() => changed.map_err(io::Error::other)?,
            read = self.stream.read(&mut ignored), if self.may_send => {
                read?;
                self.may_send = false;
            }
        }
        Ok(())
    }

    fn send_if_wanted(&mut self, message: &Message) {
        if self.wanted[message.type_index] {
            self.outbox.extend_from_slice(message.encoded(self.encoding));
        }
    }

    fn announce(&mut self, missed: Missed) {
        let record = Record::new(self.recent.borrow().run.clone(), Event::Missed(missed));
        self.outbox.extend_from_slice(Message::new(&record).encoded(self.encoding));
    }

    /// Writes even an empty outbox: that fails on a peer that has gone, and not on one that has only stopped sending.
    async fn flush(&mut self) -> io::Result<()> {
        let mut unsent = &self.outbox[..];
        loop {
            match time::timeout(FROZEN, self.stream.write(unsent)).await {
                Ok(written) => unsent = &unsent[written?..],
                Err(frozen) if self.recent.borrow().closed => return Err(frozen.into()),
                Err(_) => {}
            }
            if unsent.is_empty() {
                self.outbox.clear();
                return Ok(());
            }
        }
    }
}

/// Adds one to a count for as long as it lives.
struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
