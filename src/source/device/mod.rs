//! A sound card that may come late, overrun, freeze, go away and come back.
//!
//! `catalogue` finds cards, `capture` opens one, `keeper` reopens it, and `splice` measures what was lost.

mod capture;
mod catalogue;
#[cfg_attr(target_os = "linux", path = "hardware_alsa.rs")]
mod hardware;
mod keeper;
mod splice;

use std::{thread, time::Duration};

pub use capture::{Signals, callback};
pub use catalogue::{Listing, list};
pub use keeper::{Connection, Keeper};

use self::splice::{Next, Splicer};
use super::{LiveSource, POLL, Read, Settings, Source, Status, clock::now_s};
use crate::{Error, Result, audio::Format};

/// A card that brings nothing for this long is frozen.
const FROZEN: Duration = Duration::from_secs(1);
/// How long the first attempt to open a card may take.
const OPENING: Duration = Duration::from_secs(3);

/// One run's audio from a card. It ends only when stopped, or if the card comes back in another format.
pub struct Device {
    keeper: Keeper,
    format: Format,
    connection: Option<Connection>,
    splicer: Splicer,
    outage: Option<String>,
    /// Chunks that arrive after this are not read.
    stopped_s: Option<f64>,
}

impl Device {
    /// Starts on the keeper's card. If it cannot be opened, that is an error unless we are to `wait` for it.
    pub fn start(keeper: &Keeper, settings: &Settings, wait: bool) -> Result<Self> {
        let opened =
            keeper.next(OPENING)?.unwrap_or_else(|| Err(Error::Device("the sound card does not answer".into())));
        let (connection, outage) = match opened {
            Ok(connection) => (Some(connection), None),
            Err(error) if wait => (None, Some(error.to_string())),
            Err(error) => return Err(error),
        };
        let format = connection.as_ref().map_or(catalogue::usual_format(settings), |connection| connection.format);
        let mut splicer = Splicer::new(format, now_s());
        if connection.is_none() {
            splicer.disconnect();
        }
        Ok(Self { keeper: keeper.clone(), format, connection, splicer, outage, stopped_s: None })
    }

    fn read_connected(&mut self, interleaved: &mut Vec<f32>) -> Option<Read> {
        let connection = self.connection.as_mut()?;
        let now_s = now_s();
        let stopped_s = self.stopped_s.unwrap_or(f64::INFINITY);
        let waiting = connection.ring.waiting().take_while(|chunk| chunk.arrived_s <= stopped_s);
        match self.splicer.next(waiting, connection.ring.dropping(), now_s) {
            Some(Next::Gap { frames, cause }) => return Some(Read::Gap { frames, cause }),
            Some(Next::Chunk) => {
                connection.waited = Duration::ZERO;
                self.outage = None;
                return connection.ring.pop(interleaved).map(|_| Read::Audio);
            }
            Some(Next::Wait) => return Some(idle()),
            None => {}
        }
        // Only our own naps count, so that a time in which we were not run is not blamed on the card.
        connection.waited += POLL;
        let frozen = connection.waited > FROZEN;
        if let Some(failure) = connection.signals.failure().or(frozen.then_some("has stopped sending audio")) {
            self.outage = Some(format!("the sound card {} {failure}", connection.id));
            self.connection = None;
            self.splicer.disconnect();
        }
        None
    }

    fn reconnect(&mut self) -> Result<()> {
        match self.keeper.next(Duration::ZERO)? {
            Some(Ok(connection)) if connection.format == self.format => self.connection = Some(connection),
            Some(Ok(_)) => self.stop(),
            Some(Err(error)) => self.outage = Some(error.to_string()),
            None => {}
        }
        Ok(())
    }
}

fn idle() -> Read {
    thread::sleep(POLL);
    Read::Idle
}

impl Source for Device {
    fn format(&self) -> Format {
        self.format
    }

    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read> {
        interleaved.clear();
        if let Some(read) = self.read_connected(interleaved) {
            return Ok(read);
        }
        if let Some(stopped_s) = self.stopped_s {
            return Ok(self.splicer.close(stopped_s).map_or(Read::End, |(frames, cause)| Read::Gap { frames, cause }));
        }
        if self.connection.is_none() {
            self.reconnect()?;
        }
        Ok(idle())
    }
}

impl LiveSource for Device {
    fn status(&self) -> Status {
        Status {
            backlog: self.connection.as_ref().map_or(0, |connection| connection.ring.waiting_frames()),
            origin_s: Some(self.splicer.origin_s()),
            measured_rate: self.splicer.clock.measured_rate(),
            outage: self.outage.clone(),
            is_losing_audio: self.outage.is_some(),
        }
    }

    fn stop(&mut self) {
        self.stopped_s.get_or_insert_with(now_s);
    }
}
