//! Where audio comes from. Devices, pipes, recordings and simulated scenes are equal inputs.

pub mod recording;

use crate::{Result, audio::Format, event::GapCause};

pub trait Source: Send {
    fn format(&self) -> Format;

    /// Clears `interleaved`, and fills it with whole frames if the answer is [`Read::Audio`].
    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Read {
    Audio,
    /// This many frames are missing.
    Gap {
        frames: u64,
        cause: GapCause,
    },
    /// Nothing came for a moment. Only live sources say this.
    Idle,
    End,
}
