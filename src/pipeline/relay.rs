//! The stages on threads, joined in a chain by bounded channels.

use crossbeam_channel::{Receiver, Sender, bounded};

use super::{STAGE_NAMES, Work, stages::Stage};
use crate::{Result, threads};

/// Batches that may wait between two threads.
const QUEUE: usize = 2;

/// Batches come out in the order in which they went in. Dropping `input` stops the threads.
///
/// Feed and drain it from different threads. If `output` closes before [`super::Input::End`] has come
/// through, a stage has panicked.
pub struct Relay {
    pub input: Sender<Vec<Work>>,
    pub output: Receiver<Vec<Work>>,
}

impl Relay {
    pub(super) fn spawn(mut stages: Vec<Stage>, count: usize) -> Result<Self> {
        let (input, mut output) = bounded::<Vec<Work>>(QUEUE);
        for threads_left in (1..=count.clamp(1, stages.len())).rev() {
            let mut share: Vec<_> = stages.drain(..stages.len() / threads_left).collect();
            let (downstream, next) = bounded(QUEUE);
            let upstream = std::mem::replace(&mut output, next);
            let name = STAGE_NAMES[share[0].index];
            let relay = move || {
                for mut batch in upstream {
                    share.iter_mut().for_each(|stage| stage.run(&mut batch));
                    if downstream.send(batch).is_err() {
                        break;
                    }
                }
            };
            threads::spawn(name, relay)?;
        }
        Ok(Self { input, output })
    }
}
