//! Plays a recording or a scene at the pace of a sound card.

use std::{thread, time::Duration};

use super::{LiveSource, Read, Source, Status, clock::now_s};
use crate::{Result, audio::Format};

/// A slow pace still answers a stop this soon.
const LONGEST_SLEEP_S: f64 = 0.1;

/// Gaps take no time: nobody wants to wait through a duty cycle.
pub struct Paced {
    inner: Box<dyn Source>,
    frames_per_s: f64,
    /// Set by the first read, so that setting up the run is not lag.
    started_s: Option<f64>,
    played: u64,
    buffer: Vec<f32>,
    /// How much of `buffer` has been played.
    used: usize,
    stopped: bool,
}

impl Paced {
    pub fn new(inner: Box<dyn Source>, speed: f64) -> Self {
        let frames_per_s = f64::from(inner.format().rate_hz) * speed;
        Self { inner, frames_per_s, started_s: None, played: 0, buffer: Vec::new(), used: 0, stopped: false }
    }
}

impl Source for Paced {
    fn format(&self) -> Format {
        self.inner.format()
    }

    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read> {
        interleaved.clear();
        if self.stopped {
            return Ok(Read::End);
        }
        if self.used == self.buffer.len() {
            self.used = 0;
            match self.inner.read(&mut self.buffer)? {
                Read::Audio => {}
                other => return Ok(other),
            }
        }
        let format = self.format();
        let frames = format.block_frames().min((self.buffer.len() - self.used) / format.channels);
        let due_s =
            *self.started_s.get_or_insert_with(now_s) + (self.played + frames as u64) as f64 / self.frames_per_s;
        let wait_s = due_s - now_s();
        thread::sleep(Duration::from_secs_f64(wait_s.clamp(0.0, LONGEST_SLEEP_S)));
        if wait_s > LONGEST_SLEEP_S {
            return Ok(Read::Idle);
        }
        interleaved.extend_from_slice(&self.buffer[self.used..][..frames * format.channels]);
        self.used += interleaved.len();
        self.played += frames as u64;
        Ok(Read::Audio)
    }
}

impl LiveSource for Paced {
    fn status(&self) -> Status {
        let due = self.started_s.map_or(0.0, |started_s| (now_s() - started_s) * self.frames_per_s);
        Status { backlog: (due as u64).saturating_sub(self.played), ..Status::default() }
    }

    fn stop(&mut self) {
        self.stopped = true;
    }
}
