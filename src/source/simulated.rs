//! A simulated scene as a source.

use super::{Read, Source};
use crate::{
    Result,
    audio::Format,
    eval::{Renderer, Scene},
};

pub struct Simulated {
    format: Format,
    renderer: Renderer,
}

impl Simulated {
    pub fn new(scene: &Scene) -> Self {
        Self { format: scene.format(), renderer: scene.stream() }
    }
}

impl Source for Simulated {
    fn format(&self) -> Format {
        self.format
    }

    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read> {
        Ok(if self.renderer.read(self.format.block_frames(), interleaved) > 0 { Read::Audio } else { Read::End })
    }
}
