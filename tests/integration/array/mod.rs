//! The towed array: geometry, bearings, the GPS and the live page's server.

mod bearings;
mod geometry;
mod gps;
mod page;

use std::{
    thread,
    time::{Duration, Instant},
};

/// Polls until another thread has done its part. The limit only keeps a failure from hanging.
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "never saw {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
