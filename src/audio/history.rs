//! The last stretch of unbroken audio, for bearings and clips.

use std::{collections::VecDeque, ops::Range};

use super::Block;

/// Histories share their samples with each other and with the blocks in flight.
pub struct History {
    blocks: VecDeque<Block>,
    keep_frames: u64,
}

impl History {
    /// Keeps at least `keep_frames` before the newest block.
    pub fn new(keep_frames: u64) -> Self {
        Self { blocks: VecDeque::new(), keep_frames }
    }

    /// Adds a block. One that follows a gap starts the history afresh.
    pub fn push(&mut self, block: &Block) {
        if self.span().end != block.start {
            self.blocks.clear();
        }
        while self.blocks.pop_front_if(|oldest| oldest.end() + self.keep_frames <= block.start).is_some() {}
        self.blocks.push_back(block.clone());
    }

    /// The sample indices held.
    pub fn span(&self) -> Range<u64> {
        self.blocks.front().map_or(0, |block| block.start)..self.blocks.back().map_or(0, Block::end)
    }

    /// The block that holds this sample.
    pub fn block_at(&self, index: u64) -> Option<&Block> {
        self.overlapping(index as i64..index as i64 + 1).next()
    }

    /// Fills `samples` from index `start` on, with zeros where nothing is held.
    pub fn read(&self, channel: usize, start: i64, samples: &mut [f32]) {
        samples.fill(0.0);
        let end = start + samples.len() as i64;
        for block in self.overlapping(start..end) {
            let first = block.start as i64;
            let (from, to) = (start.max(first), end.min(block.end() as i64));
            samples[(from - start) as usize..(to - start) as usize]
                .copy_from_slice(&block.channels[channel].samples[(from - first) as usize..(to - first) as usize]);
        }
    }

    /// Whether the channel had signal in all that is held of `span`.
    pub fn is_live(&self, channel: usize, span: Range<i64>) -> bool {
        self.overlapping(span).all(|block| block.channels[channel].is_live())
    }

    fn overlapping(&self, span: Range<i64>) -> impl Iterator<Item = &Block> {
        let first = self.blocks.partition_point(|block| block.end() as i64 <= span.start);
        self.blocks.range(first..).take_while(move |block| (block.start as i64) < span.end)
    }
}
