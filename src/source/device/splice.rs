//! Decides where audio is missing between a card's chunks, and how much. No driver says.

use crate::{
    audio::Format,
    event::GapCause,
    source::{clock::SampleClock, ring::Chunk},
};

/// A sound server loses audio without a word, so a pause this long between chunks is looked into.
const PAUSE_S: f64 = 0.2;
/// After a pause, how long a burst of late audio gets to make up for it.
const SETTLE_S: f64 = 0.25;
/// A pause that leaves the stream less than this behind the clock was only jitter.
const JITTER_S: f64 = 0.1;

#[derive(Debug, PartialEq)]
pub enum Next {
    /// Take the oldest chunk.
    Chunk,
    Gap {
        frames: u64,
        cause: GapCause,
    },
    /// Ask again soon.
    Wait,
}

pub struct Splicer {
    pub clock: SampleClock,
    format: Format,
    started_s: f64,
    position: u64,
    last_arrival_s: Option<f64>,
    disconnected: bool,
    /// Whether the gap before the oldest chunk has been reported.
    spliced: bool,
}

impl Splicer {
    pub fn new(format: Format, now_s: f64) -> Self {
        let clock = SampleClock::new(format.rate_hz);
        Self { clock, format, started_s: now_s, position: 0, last_arrival_s: None, disconnected: false, spliced: false }
    }

    /// When sample 0 was taken, or would have been.
    pub fn origin_s(&self) -> f64 {
        self.clock.origin_s().unwrap_or(self.started_s)
    }

    /// The next chunk will come from a stream that was opened anew.
    pub fn disconnect(&mut self) {
        self.disconnected = true;
    }

    /// What to do about the chunks that wait, or `None` if there are none. `dropping` frames have come
    /// after them, and found no room.
    pub fn next<'a>(&mut self, waiting: impl Iterator<Item = &'a Chunk>, dropping: u64, now_s: f64) -> Option<Next> {
        let mut waiting = waiting.peekable();
        let oldest = **waiting.peek()?;
        if !self.spliced {
            let paused = self.last_arrival_s.is_some_and(|last_s| oldest.arrived_s - last_s > PAUSE_S);
            let (frames, cause) = if oldest.dropped_before > 0 && !oldest.after_overrun {
                (oldest.dropped_before, GapCause::Overload)
            } else if !(self.disconnected || oldest.after_overrun || paused) {
                (0, GapCause::Overrun)
            } else if now_s - oldest.arrived_s < SETTLE_S {
                return Some(Next::Wait);
            } else {
                self.measure_loss(oldest, waiting, dropping, now_s)
            };
            if frames > 0 {
                (self.spliced, self.position) = (true, self.position + frames);
                return Some(Next::Gap { frames, cause });
            }
        }
        (self.spliced, self.disconnected, self.last_arrival_s) = (false, false, Some(oldest.arrived_s));
        self.position += oldest.frames as u64;
        self.clock.observe(self.position, oldest.arrived_s);
        Some(Next::Chunk)
    }

    /// The outage that is still open when the run ends at `now_s`.
    pub fn close(&mut self, now_s: f64) -> Option<(u64, GapCause)> {
        let frames = self.format.frames(now_s - self.origin_s()).saturating_sub(self.position);
        (std::mem::take(&mut self.disconnected) && frames > 0).then_some((frames, GapCause::NoInput))
    }

    /// The loss is how far the most punctual of the waiting chunks is still behind the clock.
    fn measure_loss<'a>(
        &self,
        oldest: Chunk,
        waiting: impl Iterator<Item = &'a Chunk>,
        dropping: u64,
        now_s: f64,
    ) -> (u64, GapCause) {
        let mut position = self.position;
        let lateness = waiting.map(|chunk| {
            position += chunk.dropped_before + chunk.frames as u64;
            chunk.arrived_s - self.origin_s() - self.format.seconds(position)
        });
        let behind_s = lateness.fold(f64::INFINITY, f64::min);
        let behind_s = behind_s.min(now_s - self.origin_s() - self.format.seconds(position + dropping));
        let certain = self.disconnected || oldest.after_overrun;
        let lost = if certain || behind_s > JITTER_S { self.format.frames(behind_s).max(1) } else { 0 };
        (lost + oldest.dropped_before, if self.disconnected { GapCause::NoInput } else { GapCause::Overrun })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Format = Format { rate_hz: 10_000, channels: 1 };

    /// Chunks of 20 ms that arrive at these times.
    fn chunks(times_ms: impl IntoIterator<Item = u32>) -> Vec<Chunk> {
        let chunk = |ms| Chunk { frames: 200, arrived_s: f64::from(ms) / 1e3, dropped_before: 0, after_overrun: false };
        times_ms.into_iter().map(chunk).collect()
    }

    fn gaps(splicer: &mut Splicer, mut waiting: &[Chunk]) -> Vec<(u64, GapCause)> {
        let mut gaps = Vec::new();
        while let Some(next) = splicer.next(waiting.iter(), 0, 100.0) {
            match next {
                Next::Gap { frames, cause } => gaps.push((frames, cause)),
                Next::Chunk | Next::Wait => waiting = &waiting[1..],
            }
        }
        gaps
    }

    fn after_a_steady_second() -> Splicer {
        let mut splicer = Splicer::new(FORMAT, 0.0);
        assert_eq!(gaps(&mut splicer, &chunks((20..=1000).step_by(20))), []);
        splicer
    }

    #[test]
    fn a_pause_that_a_burst_makes_up_for_is_no_gap() {
        let mut splicer = after_a_steady_second();
        let burst = chunks([1500; 25]);
        assert_eq!(splicer.next(burst[..1].iter(), 0, 1.5), Some(Next::Wait));
        assert_eq!(gaps(&mut splicer, &burst), []);
    }

    #[test]
    fn a_burst_that_overflows_the_ring_is_not_counted_twice() {
        assert_eq!(after_a_steady_second().next(chunks([4000; 100]).iter(), 13_000, 4.3), Some(Next::Chunk));
    }

    #[test]
    fn a_loss_that_the_driver_keeps_quiet_about_is_a_gap() {
        assert_eq!(gaps(&mut after_a_steady_second(), &chunks([1530, 1540, 1565])), [(5000, GapCause::Overrun)]);
    }

    #[test]
    fn an_overrun_is_a_gap_however_short() {
        let mut late = chunks([1050, 1070]);
        late[0].after_overrun = true;
        assert_eq!(gaps(&mut after_a_steady_second(), &late), [(300, GapCause::Overrun)]);
    }

    #[test]
    fn audio_dropped_at_the_ring_is_counted_exactly() {
        let mut late = chunks([2033]);
        late[0].dropped_before = 10_000;
        assert_eq!(gaps(&mut after_a_steady_second(), &late), [(10_000, GapCause::Overload)]);
    }

    #[test]
    fn an_outage_is_one_gap_whether_or_not_the_card_returns() {
        let mut splicer = after_a_steady_second();
        splicer.disconnect();
        assert_eq!(gaps(&mut splicer, &chunks([9020, 9040])), [(80_000, GapCause::NoInput)]);
        assert_eq!(splicer.close(9.05), None);
        splicer.disconnect();
        assert_eq!([splicer.close(10.04), splicer.close(10.04)], [Some((10_000, GapCause::NoInput)), None]);
    }
}
