//! The thread that writes clips. When the disk cannot keep up, clips are dropped, and nothing else waits.

use std::{fs, io::BufWriter, ops::Range, path::PathBuf, sync::Arc, time::Duration};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use hound::{SampleFormat, WavSpec, WavWriter};
use jiff::Timestamp;

use super::{
    ClipStore, Cut,
    store::{FOLDER, SUFFIX},
};
use crate::{
    Result,
    audio::{Block, Format},
    event::{Clip, Event},
    threads,
    timeline::Timeline,
};

/// Blocks that may wait for the disk: the longest pre-roll and some more.
const QUEUE: usize = 1500;
/// How long the last clip gets at the end of a run.
const LAST_CHANCE: Duration = Duration::from_secs(3);
const HEADER_BYTES: u64 = 68;

pub struct ClipWriter {
    format: Format,
    store: Arc<ClipStore>,
    cuts: Sender<(Cut, Option<Timestamp>)>,
    finished: Receiver<Clip>,
}

impl ClipWriter {
    pub fn start(store: Arc<ClipStore>, run: Arc<str>, format: Format, max_bytes: u64) -> Result<Self> {
        let ((cuts, to_write), (done, finished)) = (bounded(QUEUE), unbounded());
        let mut scribe = Scribe { store: store.clone(), run, format, max_bytes, open: None, done };
        let write = move || {
            to_write.iter().for_each(|(cut, utc)| scribe.take(cut, utc));
            scribe.take(Cut::Close, None);
        };
        threads::spawn("clips", write)?;
        Ok(Self { format, store, cuts, finished })
    }

    pub fn write(&self, cut: Cut, timeline: &Timeline) {
        let utc = match &cut {
            Cut::Audio(_, samples) => timeline.utc_at(self.format.seconds(samples.start)),
            Cut::Close => None,
        };
        if self.cuts.try_send((cut, utc)).is_err() {
            self.store.pause("the disk is too slow for clips".into());
        }
    }

    /// The clips that are complete since the last call.
    pub fn finished(&self) -> Vec<Event> {
        self.finished.try_iter().map(Event::Clip).collect()
    }

    /// Waits for the rest.
    pub fn close(self) -> Vec<Event> {
        drop(self.cuts);
        std::iter::from_fn(|| self.finished.recv_timeout(LAST_CHANCE).ok()).map(Event::Clip).collect()
    }
}

struct Scribe {
    store: Arc<ClipStore>,
    run: Arc<str>,
    format: Format,
    max_bytes: u64,
    open: Option<OpenClip>,
    done: Sender<Clip>,
}

struct OpenClip {
    wav: WavWriter<BufWriter<fs::File>>,
    file: Unfinished,
    samples: Range<u64>,
}

/// Deletes a clip that could not be completed.
struct Unfinished {
    name: String,
    path: PathBuf,
    complete: bool,
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if !self.complete {
            fs::remove_file(&self.path).ok();
        }
    }
}

impl Scribe {
    fn take(&mut self, cut: Cut, utc: Option<Timestamp>) {
        let outcome = match cut {
            Cut::Audio(block, samples) if self.store.fault().is_none() => self.append(&block, samples, utc),
            Cut::Audio(..) | Cut::Close => self.close(),
        };
        if let Err(error) = outcome {
            self.store.pause(format!("cannot write a clip: {error}"));
        }
    }

    fn append(&mut self, block: &Block, samples: Range<u64>, utc: Option<Timestamp>) -> hound::Result<()> {
        if self.open.as_ref().is_some_and(|clip| clip.samples.end != samples.start) {
            self.close()?;
        }
        let mut clip = self.open.take().map_or_else(|| self.create(samples.start, utc), Ok)?;
        clip.samples.end = samples.end;
        self.store.shrink_to(self.max_bytes.saturating_sub(self.bytes_of(&clip.samples)));
        for frame in samples {
            for channel in &block.channels {
                clip.wav.write_sample(channel.samples[(frame - block.start) as usize])?;
            }
        }
        self.open = Some(clip);
        Ok(())
    }

    /// The name begins with the time, in a form that `odonto detect` reads back.
    fn create(&self, first_sample: u64, utc: Option<Timestamp>) -> hound::Result<OpenClip> {
        let time = utc.map(|utc| utc.strftime("%Y%m%dT%H%M%S%.6fZ_").to_string()).unwrap_or_default();
        let name = format!("{time}{}_s{first_sample}{SUFFIX}", self.run);
        let file = Unfinished { path: self.store.folder.join(&name), name, complete: false };
        let Format { rate_hz, channels } = self.format;
        let spec = WavSpec {
            channels: channels as u16,
            sample_rate: rate_hz,
            bits_per_sample: 32,
            sample_format: SampleFormat::Float,
        };
        fs::create_dir_all(&self.store.folder)?;
        Ok(OpenClip { wav: WavWriter::create(&file.path, spec)?, file, samples: first_sample..first_sample })
    }

    fn close(&mut self) -> hound::Result<()> {
        let Some(OpenClip { wav, mut file, samples }) = self.open.take() else { return Ok(()) };
        wav.finalize()?;
        file.complete = true;
        self.store.add(file.path.clone(), self.bytes_of(&samples));
        let clip = Clip {
            path: format!("{FOLDER}/{}", file.name),
            first_sample: samples.start,
            start_s: self.format.seconds(samples.start),
            duration_s: self.format.seconds(samples.end - samples.start),
        };
        self.done.send(clip).ok();
        Ok(())
    }

    fn bytes_of(&self, samples: &Range<u64>) -> u64 {
        HEADER_BYTES + (samples.end - samples.start) * 4 * self.format.channels as u64
    }
}
