//! Hands out numbered jobs, and puts their output in order.
//!
//! The earliest unfinished job writes straight through. Later ones spool to temporary files, so that they
//! neither wait for it nor fill the memory.

use std::{
    collections::VecDeque,
    io::{self, Seek, Write},
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
};

use tempfile::SpooledTempFile;

use crate::{Error, Result, error::Context};

pub(super) const CANNOT_WRITE: &str = "cannot write the results";
const CANNOT_SPOOL: &str = "cannot keep results in the temporary folder (set TMPDIR, or use --jobs 1)";
/// Finished jobs that may wait for an earlier one. Each may hold a file open.
const MOST_WAITING: usize = 64;
const SPOOL_IN_MEMORY: usize = 64 << 10;

pub(super) struct InOrder {
    state: Mutex<State>,
    advanced: Condvar,
    jobs: usize,
    window: usize,
}

struct State {
    out: Box<dyn Write + Send>,
    /// The number of the first job in `claimed`.
    first: usize,
    claimed: VecDeque<Job>,
    failure: Option<Error>,
}

struct Job {
    spool: SpooledTempFile,
    finished: bool,
}

impl InOrder {
    pub fn new(out: Box<dyn Write + Send>, jobs: usize, workers: usize) -> Self {
        let state = State { out, first: 0, claimed: VecDeque::new(), failure: None };
        Self { state: Mutex::new(state), advanced: Condvar::new(), jobs, window: workers + MOST_WAITING }
    }

    /// The next job's number. Waits if the output is far behind.
    pub fn claim(&self) -> Option<usize> {
        let is_full = |state: &mut State| state.failure.is_none() && state.claimed.len() >= self.window;
        let mut state = self.advanced.wait_while(self.lock(), is_full).unwrap_or_else(PoisonError::into_inner);
        let number = state.first + state.claimed.len();
        (state.failure.is_none() && number < self.jobs).then(|| {
            state.claimed.push_back(Job { spool: SpooledTempFile::new(SPOOL_IN_MEMORY), finished: false });
            number
        })
    }

    /// Fails once any job has been abandoned, so that the others stop.
    pub fn write(&self, number: usize, bytes: &[u8]) -> Result<()> {
        let mut state = self.lock();
        match number - state.first {
            _ if state.failure.is_some() => Err(io::Error::other("another stream failed")).context(CANNOT_WRITE),
            0 => state.out.write_all(bytes).context(CANNOT_WRITE),
            place => state.claimed[place].spool.write_all(bytes).context(CANNOT_SPOOL),
        }
    }

    pub fn finish(&self, number: usize) -> Result<()> {
        let State { out, first, claimed, .. } = &mut *self.lock();
        claimed[number - *first].finished = true;
        while claimed.pop_front_if(|job| job.finished).is_some() {
            *first += 1;
            if let Some(Job { spool, .. }) = claimed.front_mut() {
                spool.rewind().and_then(|()| io::copy(spool, out)).context(CANNOT_WRITE)?;
            }
        }
        self.advanced.notify_all();
        out.flush().context(CANNOT_WRITE)
    }

    pub fn abandon(&self, error: Error) {
        self.lock().failure.get_or_insert(error);
        self.advanced.notify_all();
    }

    /// The first error that a job was abandoned with.
    pub fn outcome(&self) -> Result<()> {
        self.lock().failure.take().map_or(Ok(()), Err)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn later_jobs_wait_on_disk_and_a_failure_stops_the_rest() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let written = || fs::read_to_string(file.path()).unwrap();
        let output = InOrder::new(Box::new(file.reopen().unwrap()), 5, 3);
        assert_eq!([(); 3].map(|()| output.claim()), [0, 1, 2].map(Some));
        let long = "b".repeat(2 * SPOOL_IN_MEMORY);
        for (number, text) in [(2, "c"), (1, &long), (0, "a")] {
            output.write(number, text.as_bytes()).unwrap();
        }
        output.finish(1).unwrap();
        assert_eq!(written(), "a");
        output.finish(0).unwrap();
        output.write(2, b"d").unwrap();
        assert_eq!(written(), format!("a{long}cd"));

        output.abandon(Error::Malformed("first".into()));
        output.abandon(output.write(2, b"e").unwrap_err());
        assert_eq!(output.claim(), None);
        assert_eq!(output.outcome().unwrap_err().to_string(), "first");
    }
}
