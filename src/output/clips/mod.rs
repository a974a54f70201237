//! WAV clips round detections. This file decides what to keep; `writer` and `store` deal with the disk.

mod store;
mod writer;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use store::ClipStore;
pub use writer::ClipWriter;

use crate::{
    Result,
    audio::{Block, Format, History},
    error::require_within,
    event::Event,
};

/// How long after its start a detection may arrive, and still get its whole pre-roll.
const LATENCY_S: f64 = 6.0;
/// A long encounter comes as consecutive clips of this length.
const LONGEST_S: f64 = 60.0;

/// WAV clips round detections, in the state directory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Off, since audio fills and wears a card far faster than events do.
    pub enabled: bool,
    /// Audio kept before each detection.
    pub pre_roll_s: f64,
    /// Audio kept after it. Clips that meet become one.
    pub post_roll_s: f64,
    /// The oldest clips are deleted to stay within this.
    pub max_megabytes: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: false, pre_roll_s: 1.0, post_roll_s: 1.0, max_megabytes: 1000.0 }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        require_within("clips.pre_roll_s", self.pre_roll_s, 0.0..=30.0)?;
        require_within("clips.post_roll_s", self.post_roll_s, 0.0..=600.0)?;
        require_within("clips.max_megabytes", self.max_megabytes, 1.0..=1e9)
    }

    pub fn max_bytes(&self) -> u64 {
        (self.max_megabytes * 1e6) as u64
    }
}

/// What the writer is to do.
#[derive(Debug)]
pub enum Cut {
    /// Adds these samples of the block to the open clip, or opens one with them.
    Audio(Block, Range<u64>),
    Close,
}

pub struct Clipper {
    settings: Settings,
    format: Format,
    history: History,
    longest: u64,
    /// The samples that are wanted and not yet cut.
    wanted: Range<u64>,
    /// The samples of the open clip, or else of the last one.
    clip: Range<u64>,
    /// Where the unbroken series of clips that ends with `clip` begins.
    series_start: u64,
    open: bool,
}

impl Clipper {
    pub fn new(settings: &Settings, format: Format) -> Self {
        // Several clips must fit the budget, and each must fit a WAV file.
        let fitting = (settings.max_bytes() / 4).min(1 << 30) / (4 * format.channels as u64);
        Self {
            settings: settings.clone(),
            format,
            history: History::new(format.frames(settings.pre_roll_s + LATENCY_S)),
            longest: format.frames(LONGEST_S).min(fitting),
            wanted: 0..0,
            clip: 0..0,
            series_start: 0,
            open: false,
        }
    }

    pub fn hear(&mut self, block: &Block, cuts: &mut Vec<Cut>) {
        self.history.push(block);
        self.cut(cuts);
        // Until then, a detection that is still on its way could carry this clip on.
        if self.history.span().start > self.clip.end {
            self.close(cuts);
        }
    }

    /// Asks for the audio round an event, if it is an animal's.
    pub fn keep(&mut self, event: &Event, cuts: &mut Vec<Cut>) {
        if let Some([start_s, end_s]) =
            event.span_s().filter(|_| event.is_animal() && !matches!(event, Event::Revision(_)))
        {
            let start = self.format.frames(start_s - self.settings.pre_roll_s).max(self.history.span().start);
            let end = self.format.frames(end_s + self.settings.post_roll_s);
            let carries_on = self.open && (self.series_start..=self.clip.end).contains(&start);
            if !carries_on {
                self.close(cuts);
                self.series_start = start;
            }
            self.wanted = if carries_on { self.clip.end } else { start }..end.max(self.wanted.end);
            self.cut(cuts);
        }
    }

    /// At a gap or the end, since a clip never spans one.
    pub fn interrupt(&mut self, cuts: &mut Vec<Cut>) {
        self.wanted = 0..0;
        self.close(cuts);
    }

    fn close(&mut self, cuts: &mut Vec<Cut>) {
        if std::mem::take(&mut self.open) {
            cuts.push(Cut::Close);
        }
    }

    fn cut(&mut self, cuts: &mut Vec<Cut>) {
        while let Some(block) = self.history.block_at(self.wanted.start).filter(|_| !self.wanted.is_empty()).cloned() {
            let start = self.wanted.start;
            if self.clip.end - self.clip.start >= self.longest {
                self.close(cuts);
            }
            if !std::mem::replace(&mut self.open, true) {
                self.clip.start = start;
            }
            self.clip.end = self.wanted.end.min(block.end()).min(self.clip.start + self.longest);
            self.wanted.start = self.clip.end;
            cuts.push(Cut::Audio(block, start..self.clip.end));
        }
    }
}
