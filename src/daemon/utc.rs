//! Keeps a live run's timeline on UTC, while the card's clock drifts and the system's clock steps.

use jiff::Timestamp;

use crate::timeline::{Anchor, Timeline, shifted};

/// Slewing moves both of the system's clocks, so any difference between them is a step. This much is noise.
const STEP_S: f64 = 0.005;
/// Audio that gains this much on the clock each second is a backlog or a file, and its arrival does not date it.
const RUNNING_AHEAD: f64 = 0.2;
/// No event comes this long after its start, but a gap, which is stamped before its anchor is forgotten.
const REMEMBERED_S: f64 = 600.0;

/// The system's two clocks at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub monotonic_s: f64,
    pub utc: Timestamp,
    pub synchronised: bool,
}

pub struct UtcKeeper {
    last: Reading,
    /// The last anchor offered: its time in the run, and its origin.
    offered: Option<(f64, f64)>,
}

impl UtcKeeper {
    pub fn new(reading: Reading) -> Self {
        Self { last: reading, offered: None }
    }

    /// Follows the system's clock, and returns the size of its step if it made one.
    pub fn follow(&mut self, reading: Reading, timeline: &mut Timeline) -> Option<f64> {
        let last = std::mem::replace(&mut self.last, reading);
        let step_s = reading.utc.duration_since(last.utc).as_secs_f64() - (reading.monotonic_s - last.monotonic_s);
        let step_s = (step_s.abs() > STEP_S).then_some(step_s);
        if step_s.is_some() || reading.synchronised != last.synchronised {
            timeline.correct(step_s.unwrap_or(0.0), !reading.synchronised);
        }
        step_s
    }

    /// Notes that, as of `time_s`, the run seems to have begun at `origin_s` on the monotonic clock.
    pub fn anchor(&mut self, time_s: f64, origin_s: f64, timeline: &mut Timeline) {
        if let Some((last_s, last_origin_s)) = self.offered.replace((time_s, origin_s))
            && time_s > last_s
            && last_origin_s - origin_s > RUNNING_AHEAD * (time_s - last_s)
        {
            return;
        }
        let utc = shifted(self.last.utc, origin_s + time_s - self.last.monotonic_s);
        timeline.anchor(Anchor { time_s, utc, utc_unsynchronised: !self.last.synchronised, file: None });
    }

    /// Bounds the timeline, once every event up to `time_s` has been stamped.
    pub fn forget(time_s: f64, timeline: &mut Timeline) {
        timeline.forget_before(time_s - REMEMBERED_S);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::{Click, Event};

    #[test]
    fn a_step_moves_utc_and_its_mark_but_no_interval() {
        let reading = |monotonic_s: f64, offset_s: i64, synchronised| Reading {
            monotonic_s,
            utc: Timestamp::from_second(monotonic_s as i64 + offset_s).unwrap(),
            synchronised,
        };
        let mut timeline = Timeline::new("run");
        let mut keeper = UtcKeeper::new(reading(10.0, 0, false));
        let stamp = |timeline: &Timeline, time_s| {
            let record = timeline.stamp(Event::Click(Click { time_s, ..Click::default() }));
            (record.utc.unwrap().as_second(), record.utc_unsynchronised)
        };
        keeper.anchor(0.0, 10.0, &mut timeline);
        assert_eq!(keeper.follow(reading(11.0, 0, false), &mut timeline), None);
        assert_eq!(stamp(&timeline, 1.0), (11, true));

        assert_eq!(keeper.follow(reading(12.0, 1_800_000_000, true), &mut timeline), Some(1.8e9));
        keeper.anchor(2.0, 10.0, &mut timeline);
        assert_eq!([stamp(&timeline, 1.0), stamp(&timeline, 3.0)], [(1_800_000_011, false), (1_800_000_013, false)]);
    }

    #[test]
    fn utc_follows_drift_but_not_a_pipe_that_runs_ahead() {
        for (gain_per_s, expected_ms) in [(1e-4, 99_990), (0.99, 100_000)] {
            let mut timeline = Timeline::new("run");
            let mut keeper =
                UtcKeeper::new(Reading { monotonic_s: 0.0, utc: Timestamp::UNIX_EPOCH, synchronised: true });
            (0..=100).map(f64::from).for_each(|time_s| keeper.anchor(time_s, -gain_per_s * time_s, &mut timeline));
            assert_eq!(timeline.utc_at(100.0).unwrap().as_millisecond(), expected_ms);
        }
    }
}
