//! Threads with names, so that `top -H` and a profile say who is busy.

use std::thread::{Builder, JoinHandle};

use crate::{Result, error::Context};

pub fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    Builder::new().name(name.into()).spawn(work).context("cannot start a thread")
}
