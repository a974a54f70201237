//! Numbers each event, stores it, and only then shows it to subscribers.

use std::sync::Arc;

use super::{feed::Feed, journal::Journal, wire::Message};
use crate::event::{Event, Missed, MissedCause, Record};

pub struct Publisher {
    pub feed: Arc<Feed>,
    journal: Option<Journal>,
    last_seq: u64,
    next_seq: u64,
    run: Arc<str>,
    uncommitted: Vec<Arc<Message>>,
    /// What the journal has had no room for, since it last took an event.
    loss: Option<Loss>,
    /// How far into the run the last stored `health` reaches.
    vouched_s: f64,
}

struct Loss {
    run: Arc<str>,
    events: u64,
    span_s: [f64; 2],
}

impl Publisher {
    /// Without a journal no event has a `seq`.
    pub fn new(journal: Option<Journal>, run: Arc<str>) -> Self {
        let (last_seq, next_seq) = journal.as_ref().map_or((0, 0), |journal| (journal.last_seq, journal.first_seq));
        let feed = Arc::new(Feed::new(last_seq, next_seq, run.clone()));
        Self { feed, journal, last_seq, next_seq, run, uncommitted: Vec::new(), loss: None, vouched_s: 0.0 }
    }

    /// Queues an event that is to be stored, and gives it its `seq` if it can be.
    pub fn store(&mut self, record: &mut Record) {
        self.run = record.run.clone();
        let Some(journal) = &self.journal else { return self.show(record) };
        if !journal.accepts(self.next_seq + 1) {
            self.count_as_lost(record);
            return self.uncommitted.push(Message::new(record).into());
        }
        if let Some(loss) = self.loss.take() {
            self.store(&mut loss.announcement());
        }
        if let (Event::Health(_) | Event::Start(_), Some([time_s, _])) = (&record.event, record.event.span_s()) {
            self.vouched_s = time_s;
        }
        record.seq = Some(self.next_seq);
        (self.last_seq, self.next_seq) = (self.next_seq, self.next_seq + 1);
        let message = Arc::new(Message::new(record));
        self.journal.iter().for_each(|journal| journal.append(message.clone()));
        self.uncommitted.push(message);
    }

    /// Queues an event that is only for those who listen now.
    pub fn show(&mut self, record: &Record) {
        let message = Arc::new(Message::new(record));
        if let (Event::Health(_), Some(journal), None) = (&record.event, &self.journal, &self.loss) {
            journal.beat(message.clone());
        }
        self.uncommitted.push(message);
    }

    /// Sends what is queued, once the journal has it.
    pub fn commit(&mut self) {
        if self.uncommitted.iter().any(|message| message.seq.is_some()) {
            self.journal.iter().for_each(Journal::commit);
        }
        if !self.uncommitted.is_empty() {
            self.feed.extend(&self.run, self.uncommitted.drain(..));
        }
    }

    pub fn last_seq(&self) -> u64 {
        self.last_seq
    }

    pub fn fault(&self) -> Option<String> {
        let disk = self.journal.as_ref()?.fault();
        let Some(Loss { events, .. }) = &self.loss else { return disk };
        Some(format!("{}, and {events} events were not stored", disk.as_deref().unwrap_or("the disk is too slow")))
    }

    /// Closes the feed and the journal, and says how many events never reached the disk.
    pub fn close(mut self) -> u64 {
        self.commit();
        self.feed.close();
        self.journal.map_or(0, Journal::close) as u64 + self.loss.map_or(0, |loss| loss.events)
    }

    fn count_as_lost(&mut self, record: &Record) {
        let fresh = || Loss { run: record.run.clone(), events: 0, span_s: [self.vouched_s; 2] };
        let loss = self.loss.get_or_insert_with(fresh);
        loss.events += 1;
        if let Some([start_s, end_s]) = record.event.span_s() {
            loss.span_s = [loss.span_s[0].min(start_s), loss.span_s[1].max(end_s)];
        }
    }
}

impl Loss {
    fn announcement(self) -> Record {
        let missed = Missed::new(MissedCause::NotStored, "the disk was full or failing: they went out live only");
        Record::new(
            self.run,
            Event::Missed(Missed { events: Some(self.events), unstored_s: Some(self.span_s), ..missed }),
        )
    }
}
