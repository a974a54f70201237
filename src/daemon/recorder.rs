//! Joins the choice of clips to the thread that writes them.

use std::sync::Arc;

use crate::{
    Result,
    audio::{Block, Format},
    event::{Event, Record},
    output::clips::{self, ClipStore, ClipWriter, Clipper},
    timeline::Timeline,
};

pub struct Recorder {
    clipper: Clipper,
    writer: ClipWriter,
}

impl Recorder {
    /// `None` if clips are off, or there is nowhere to keep them.
    pub fn start(
        settings: &clips::Settings,
        store: Option<Arc<ClipStore>>,
        run: Arc<str>,
        format: Format,
    ) -> Result<Option<Self>> {
        let Some(store) = store.filter(|_| settings.enabled) else { return Ok(None) };
        let writer = ClipWriter::start(store, run, format, settings.max_bytes())?;
        Ok(Some(Self { clipper: Clipper::new(settings, format), writer }))
    }

    /// Takes a block, or `None` at a gap or the end, with what was found in it.
    pub fn take(&mut self, block: Option<&Block>, found: &[Record], timeline: &Timeline) {
        let mut cuts = Vec::new();
        block.iter().for_each(|block| self.clipper.hear(block, &mut cuts));
        found.iter().for_each(|record| self.clipper.keep(&record.event, &mut cuts));
        if block.is_none() {
            self.clipper.interrupt(&mut cuts);
        }
        cuts.into_iter().for_each(|cut| self.writer.write(cut, timeline));
    }

    pub fn finished(&self) -> Vec<Event> {
        self.writer.finished()
    }

    pub fn close(self) -> Vec<Event> {
        self.writer.close()
    }
}
