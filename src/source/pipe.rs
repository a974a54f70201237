//! Raw PCM on a pipe. It never overruns: when odonto is behind, the writer waits.

use std::{io, thread, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    LiveSource, POLL, Read, Source, Status,
    clock::{SampleClock, now_s},
    encoding::{Encoding, Kind},
    ring::{self, ring},
};
use crate::{Result, audio::Format, error::Context, threads};

/// A pipe that brings nothing for this long is no input.
const SILENT_S: f64 = 1.0;
/// How long the reading thread sleeps on a full ring.
const RETRY: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SampleFormat {
    #[default]
    S16le,
    S24le,
    S32le,
    F32le,
}

impl SampleFormat {
    pub fn bytes(self) -> usize {
        self.encoding().bytes
    }

    fn encoding(self) -> Encoding {
        let (kind, bytes) = match self {
            Self::S16le => (Kind::Signed, 2),
            Self::S24le => (Kind::Signed, 3),
            Self::S32le => (Kind::Signed, 4),
            Self::F32le => (Kind::Float, 4),
        };
        Encoding { kind, bytes, big_endian: false }
    }
}

pub struct Pipe {
    format: Format,
    ring: ring::Reader,
    /// `None` once its outcome has been reported.
    reading: Option<thread::JoinHandle<io::Result<()>>>,
    clock: SampleClock,
    position: u64,
    last_arrival_s: f64,
    stop_at: Option<u64>,
}

impl Pipe {
    pub fn open(pipe: impl io::Read + Send + 'static, format: Format, samples: SampleFormat) -> Result<Self> {
        format.validate()?;
        let (writer, reader) = ring(format);
        let reading = threads::spawn("pipe", move || copy(pipe, writer, format, samples.encoding()))?;
        let clock = SampleClock::new(format.rate_hz);
        Ok(Self {
            format,
            ring: reader,
            reading: Some(reading),
            clock,
            position: 0,
            last_arrival_s: now_s(),
            stop_at: None,
        })
    }
}

fn copy(mut pipe: impl io::Read, mut ring: ring::Writer, format: Format, encoding: Encoding) -> io::Result<()> {
    let frame_bytes = format.channels * encoding.bytes;
    let (mut pcm, mut held) = (vec![0; format.block_frames() * frame_bytes], 0);
    let mut samples = Vec::new();
    while ring.has_reader() {
        if !ring.has_room_for(pcm.len() / encoding.bytes) {
            thread::sleep(RETRY);
            continue;
        }
        match pipe.read(&mut pcm[held..]) {
            Ok(0) => break,
            Ok(bytes) => held += bytes,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        }
        let whole = held - held % frame_bytes;
        encoding.decode(&pcm[..whole], &mut samples);
        ring.write(samples.drain(..), now_s(), false);
        pcm.copy_within(whole..held, 0);
        held -= whole;
    }
    if held > 0 {
        tracing::warn!("the pipe ended {held} bytes into a frame: check --channels and --sample-format");
    }
    Ok(())
}

impl Source for Pipe {
    fn format(&self) -> Format {
        self.format
    }

    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read> {
        interleaved.clear();
        if self.stop_at.is_some_and(|stop_at| self.position >= stop_at) {
            return Ok(Read::End);
        }
        // Asked first, so that nothing can arrive between finding the ring empty and finding the pipe closed.
        let closed = self.reading.as_ref().is_none_or(thread::JoinHandle::is_finished);
        while interleaved.len() < self.format.block_frames() * self.format.channels
            && let Some(chunk) = self.ring.pop(interleaved)
        {
            self.position += chunk.frames as u64;
            // What came before a stall says nothing of when this was sampled, nor of the rate.
            if chunk.arrived_s - std::mem::replace(&mut self.last_arrival_s, chunk.arrived_s) > SILENT_S {
                self.clock = SampleClock::new(self.format.rate_hz);
            }
            self.clock.observe(self.position, chunk.arrived_s);
        }
        if !interleaved.is_empty() {
            return Ok(Read::Audio);
        }
        if !closed {
            thread::sleep(POLL);
            return Ok(Read::Idle);
        }
        if let Some(reading) = self.reading.take() {
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).context("cannot read the pipe")?;
        }
        Ok(Read::End)
    }
}

impl LiveSource for Pipe {
    fn status(&self) -> Status {
        let backlog = self.ring.waiting_frames();
        let silent = backlog == 0 && now_s() - self.last_arrival_s > SILENT_S;
        Status {
            backlog,
            origin_s: self.clock.origin_s(),
            measured_rate: self.clock.measured_rate(),
            outage: silent.then(|| "nothing is arriving on the pipe".into()),
            is_losing_audio: false,
        }
    }

    fn stop(&mut self) {
        self.stop_at.get_or_insert(self.position + self.ring.waiting_frames());
    }
}
