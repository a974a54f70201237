//! The latest events, from which each subscriber reads at its own pace. The writer never waits for one.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::AtomicUsize},
};

use tokio::sync::watch;

use super::wire::{Message, PerType};

/// How much JSON is kept. A subscriber that is further behind is told what it missed.
const CAPACITY_BYTES: usize = 2 << 20;

pub struct Feed {
    pub recent: watch::Sender<Recent>,
    /// No earlier run gave out this `seq` or a higher one.
    pub first_seq: u64,
    pub subscribers: AtomicUsize,
    /// Single clicks are only made into events while someone wants them.
    pub click_subscribers: AtomicUsize,
}

impl Feed {
    /// Events up to `last_seq` are of earlier runs, and are only in the journal.
    pub fn new(last_seq: u64, first_seq: u64, run: Arc<str>) -> Self {
        let head = Cursor { seq: last_seq, ..Cursor::default() };
        let recent = Recent { messages: VecDeque::new(), bytes: 0, tail: head.clone(), head, run, closed: false };
        Self { recent: watch::Sender::new(recent), first_seq, subscribers: 0.into(), click_subscribers: 0.into() }
    }

    pub fn extend(&self, run: &Arc<str>, messages: impl IntoIterator<Item = Arc<Message>>) {
        self.recent.send_modify(|recent| {
            recent.run = run.clone();
            messages.into_iter().for_each(|message| recent.push(message));
        });
    }

    pub fn close(&self) {
        self.recent.send_modify(|recent| recent.closed = true);
    }
}

/// A place in the feed.
#[derive(Clone, Debug, Default)]
pub struct Cursor {
    /// How many messages of each type came before it.
    pub passed: PerType<u64>,
    /// The last `seq` before it.
    pub seq: u64,
}

impl Cursor {
    pub fn index(&self) -> u64 {
        self.passed.iter().sum()
    }

    pub fn pass(&mut self, message: &Message) {
        self.passed[message.type_index] += 1;
        self.seq = message.seq.unwrap_or(self.seq);
    }
}

pub struct Recent {
    messages: VecDeque<Arc<Message>>,
    bytes: usize,
    /// Before the oldest message kept.
    pub tail: Cursor,
    /// After the newest.
    pub head: Cursor,
    pub run: Arc<str>,
    /// Whether the daemon has said all that it will.
    pub closed: bool,
}

impl Recent {
    /// The messages from `cursor` on, or `None` if some of them are gone.
    pub fn after(&self, cursor: &Cursor) -> Option<impl Iterator<Item = &Arc<Message>> + use<'_>> {
        Some(self.messages.range(cursor.index().checked_sub(self.tail.index())? as usize..))
    }

    fn push(&mut self, message: Arc<Message>) {
        while self.bytes > CAPACITY_BYTES
            && let Some(oldest) = self.messages.pop_front()
        {
            self.bytes -= oldest.json.len();
            self.tail.pass(&oldest);
        }
        self.bytes += message.json.len();
        self.head.pass(&message);
        self.messages.push_back(message);
    }
}
