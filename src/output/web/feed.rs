//! One stream of messages: its viewers, and the recent past that a new viewer gets first.

use std::{collections::VecDeque, sync::Arc};

use tokio::sync::mpsc;

/// A viewer that falls this many messages behind is cut off. Its page reconnects, and is filled in afresh.
const VIEWER_QUEUE: usize = 256;

/// One JSON value.
pub(super) type Message = Arc<str>;

pub(super) struct Subscription {
    pub past: Vec<Message>,
    pub future: mpsc::Receiver<Message>,
}

pub(super) struct Feed {
    keep_s: f64,
    keep_bytes: usize,
    /// Messages with their times, oldest first.
    past: VecDeque<(f64, Message)>,
    past_bytes: usize,
    /// Nothing after this time has been forgotten.
    complete_from_s: f64,
    viewers: Vec<mpsc::Sender<Message>>,
}

impl Feed {
    pub fn new(keep_s: f64, keep_bytes: usize) -> Self {
        Self { keep_s, keep_bytes, past: VecDeque::new(), past_bytes: 0, complete_from_s: 0.0, viewers: Vec::new() }
    }

    pub fn subscribe(&mut self) -> Subscription {
        let (viewer, future) = mpsc::channel(VIEWER_QUEUE);
        self.viewers.retain(|viewer| !viewer.is_closed());
        self.viewers.push(viewer);
        Subscription { past: self.past.iter().map(|(_, message)| message.clone()).collect(), future }
    }

    pub fn has_viewers(&self) -> bool {
        !self.viewers.is_empty()
    }

    pub fn complete_from_s(&self) -> f64 {
        self.complete_from_s
    }

    /// Sends a message to those who are looking now.
    pub fn send(&mut self, message: &Message) {
        self.viewers.retain(|viewer| viewer.try_send(message.clone()).is_ok());
    }

    /// Sends a message, and keeps it for those who come later.
    pub fn send_and_keep(&mut self, time_s: f64, message: Message) {
        self.send(&message);
        self.past_bytes += message.len();
        self.past.push_back((time_s, message));
        while let Some((oldest_s, oldest)) = self
            .past
            .pop_front_if(|(oldest_s, _)| self.past_bytes > self.keep_bytes || *oldest_s < time_s - self.keep_s)
        {
            self.past_bytes -= oldest.len();
            self.complete_from_s = self.complete_from_s.max(oldest_s);
        }
    }

    pub fn forget(&mut self) {
        (self.past, self.past_bytes, self.complete_from_s) = (VecDeque::new(), 0, 0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_past_is_bounded_in_bytes_and_in_time() {
        let mut feed = Feed::new(100.0, 8);
        ["aaa", "bbb", "ccc"].into_iter().zip(1..).for_each(|(text, s)| feed.send_and_keep(s.into(), text.into()));
        assert_eq!((feed.subscribe().past, feed.complete_from_s()), (vec!["bbb".into(), "ccc".into()], 1.0));
        feed.send_and_keep(102.5, "d".into());
        assert_eq!(feed.subscribe().past, ["ccc".into(), "d".into()]);
    }

    #[test]
    fn a_frozen_viewer_is_cut_off_and_the_others_miss_nothing() {
        let mut feed = Feed::new(100.0, 8);
        let (frozen, mut awake) = (feed.subscribe(), feed.subscribe());
        for _ in 0..=VIEWER_QUEUE {
            feed.send(&"a".into());
            assert!(awake.future.try_recv().is_ok());
        }
        assert!(frozen.future.is_closed() && !awake.future.is_closed());
    }
}
