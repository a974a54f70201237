//! The page's side of the run: what is passed on to browsers, and what is kept for a reload.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use super::{
    feed::{Feed, Message, Subscription},
    spectrogram::Spectrogram,
};
use crate::{
    audio::Block,
    event::{Event, Record},
};

/// The longest span of the time plots.
const EVENTS_KEPT_S: f64 = 1800.0;
const EVENTS_KEPT_BYTES: usize = 3 << 20;
/// A little more than the spectrogram shows.
const SOUND_KEPT_S: f64 = 16.0;
const SOUND_KEPT_BYTES: usize = 3 << 19;
/// The spectrogram goes on this long after its last viewer, so that a reload leaves no hole.
const LINGER: Duration = Duration::from_secs(10);
/// One point of a contour in this many is finer than a pixel.
const CONTOUR_STRIDE: usize = 6;

#[derive(Clone, Copy)]
pub(super) enum Topic {
    Events,
    Sound,
}

pub(super) enum Order {
    Record(Box<Record>),
    Audio(Block),
    Subscribe(Topic, oneshot::Sender<Subscription>),
}

pub(super) struct Hub {
    events: Feed,
    sound: Feed,
    /// The `start` of this run.
    start: Option<Message>,
    spectrogram: Option<Spectrogram>,
    wants_audio: Arc<AtomicBool>,
    last_viewed: Instant,
}

impl Hub {
    pub fn new(wants_audio: Arc<AtomicBool>) -> Self {
        Self {
            events: Feed::new(EVENTS_KEPT_S, EVENTS_KEPT_BYTES),
            sound: Feed::new(SOUND_KEPT_S, SOUND_KEPT_BYTES),
            start: None,
            spectrogram: None,
            wants_audio,
            last_viewed: Instant::now(),
        }
    }

    pub async fn run(mut self, mut inbox: mpsc::Receiver<Order>) {
        while let Some(order) = inbox.recv().await {
            match order {
                Order::Record(record) => self.record(*record),
                Order::Audio(block) => self.audio(&block),
                Order::Subscribe(topic, reply) => drop(reply.send(self.subscribe(topic))),
            }
        }
    }

    fn record(&mut self, mut record: Record) {
        thin(&mut record.event);
        let message = |record: &Record| serde_json::to_string(record).unwrap_or_default().into();
        match &record.event {
            Event::Start(start) => {
                self.events.forget();
                self.sound.forget();
                self.spectrogram = Some(Spectrogram::new(start.sample_rate_hz));
                self.events.send(self.start.insert(message(&record)));
            }
            Event::Whistle(_) | Event::ClickTrain(_) | Event::Buzz(_) | Event::Revision(_) | Event::Gap(_) => {
                let time_s = record.event.span_s().map_or(0.0, |[_, end_s]| end_s);
                self.events.send_and_keep(time_s, message(&record));
            }
            // These speak of now, so they are never replayed: a hung daemon must show as unknown.
            Event::Health(_) | Event::Watch(_) if self.events.has_viewers() => self.events.send(&message(&record)),
            _ => {}
        }
        if let (Event::Health(health), Some(spectrogram)) = (&record.event, &mut self.spectrogram) {
            spectrogram.prefer(health.channels.iter().position(|channel| channel.used && channel.live));
        }
    }

    fn audio(&mut self, block: &Block) {
        if self.sound.has_viewers() {
            self.last_viewed = Instant::now();
        }
        if self.last_viewed.elapsed() > LINGER {
            self.wants_audio.store(false, Ordering::Relaxed);
            self.sound.forget();
        } else if let Some(spectrogram) = &mut self.spectrogram {
            let strip = spectrogram.strip(block);
            self.sound.send_and_keep(strip.end_s, json!(strip).to_string().into());
        }
    }

    fn subscribe(&mut self, topic: Topic) -> Subscription {
        match topic {
            Topic::Sound => {
                self.wants_audio.store(true, Ordering::Relaxed);
                self.sound.subscribe()
            }
            Topic::Events => {
                let mut subscription = self.events.subscribe();
                let history = json!({ "type": "history", "complete_from_s": self.events.complete_from_s() });
                subscription.past.splice(..0, self.start.clone().into_iter().chain([history.to_string().into()]));
                subscription
            }
        }
    }
}

/// Drops what the page does not draw, so that its history reaches further back.
fn thin(event: &mut Event) {
    match event {
        Event::Whistle(whistle) => {
            for values in [&mut whistle.time_s, &mut whistle.freq_hz] {
                // From the end, so that the last point stays too.
                let rest = values.iter().skip(1).rev().step_by(CONTOUR_STRIDE).rev();
                *values = values.first().into_iter().chain(rest).copied().collect();
            }
            whistle.snr_db.clear();
        }
        Event::ClickTrain(train) => train.click_delay_s.clear(),
        _ => {}
    }
}
