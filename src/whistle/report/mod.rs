//! From contours to events: each is judged against those sent before it, and may revise them.

mod harmonics;
mod interference;
mod trace;

use std::collections::VecDeque;

use itertools::Itertools;

use self::{harmonics::is_harmonic, trace::Trace};
use super::{Settings, grid::Grid, link::Contour};
use crate::event::{Event, Ids, Interference, Revision, Whistle, round};

/// Contours are remembered for this long, which covers three pings of a slow sonar, and up to this number.
const MEMORY_S: f64 = 90.0;
const MAX_REMEMBERED: usize = 256;

/// What a [`Revision`] can change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Verdict {
    interference: Option<Interference>,
    harmonic_of: Option<u64>,
}

struct Judged {
    id: u64,
    trace: Trace,
    is_steady: bool,
    verdict: Verdict,
    /// What subscribers were last told.
    sent: Option<Verdict>,
}

pub struct Reporter {
    grid: Grid,
    ids: Ids,
    min_duration_s: f64,
    band_low_hz: f64,
    mark_interference: bool,
    /// Oldest first.
    judged: VecDeque<Judged>,
}

impl Reporter {
    pub fn new(settings: &Settings, grid: Grid, ids: Ids) -> Self {
        Self {
            grid,
            ids,
            min_duration_s: settings.min_duration_ms / 1000.0,
            band_low_hz: settings.band_hz[0],
            mark_interference: settings.mark_interference,
            judged: VecDeque::new(),
        }
    }

    /// Adds a whistle for each contour that is long enough, and a revision for each earlier one that they explain.
    pub fn report(&mut self, contours: impl Iterator<Item = Contour>, events: &mut Vec<Event>) {
        let mut traces = contours.map(|contour| Trace::from_peaks(&contour, &self.grid)).collect_vec();
        let Some(now_s) = traces.first().map(Trace::end_s) else { return };
        self.judged.retain(|old| now_s - old.trace.end_s() <= MEMORY_S);
        let known_lines_hz =
            self.judged.iter().filter(|old| old.is_steady).map(|old| old.trace.median_hz).collect_vec();
        if self.mark_interference {
            traces = traces
                .into_iter()
                .flat_map(|trace| interference::split_off_steady_ends(trace, &known_lines_hz))
                .collect();
        }
        traces.retain(|trace| trace.duration_s() >= self.min_duration_s);
        // Fundamentals go first, so that a harmonic points only to a whistle that has been sent.
        traces.sort_by(|a, b| a.median_hz.total_cmp(&b.median_hz));
        for trace in traces {
            let mut new =
                Judged { id: self.ids.take(), trace, is_steady: false, verdict: Verdict::default(), sent: None };
            if self.mark_interference {
                self.judge_interference(&mut new, &known_lines_hz);
            }
            self.judge_harmonics(&mut new);
            events.extend(new.news());
            events.extend(self.judged.iter_mut().filter_map(Judged::news));
            if self.judged.len() == MAX_REMEMBERED {
                self.judged.pop_front();
            }
            self.judged.push_back(new);
        }
    }

    fn judge_interference(&mut self, new: &mut Judged, known_lines_hz: &[f64]) {
        new.verdict.interference = interference::steady(&new.trace.points, known_lines_hz);
        new.is_steady = new.verdict.interference.is_some();

        let copy = |old: &Judged| interference::copy_delay_s(&old.trace, &new.trace);
        let (copies, delays_s): (Vec<_>, Vec<_>) =
            self.judged.iter_mut().filter_map(|old| copy(old).map(|delay_s| (old, delay_s))).unzip();
        let is_known = copies.iter().any(|old| !old.is_steady && old.verdict.interference.is_some());
        if is_known || interference::is_mechanical(&delays_s) {
            for copy in copies.into_iter().chain([new]) {
                copy.verdict.interference.get_or_insert(Interference::Sonar);
            }
        }
    }

    /// Points the new contour to its fundamental, and the harmonics that came before it to the same.
    fn judge_harmonics(&mut self, new: &mut Judged) {
        let lower = self.judged.iter().filter(|old| is_harmonic(&new.trace, &old.trace, self.band_low_hz));
        if let Some(lowest) = lower.min_by(|a, b| a.trace.median_hz.total_cmp(&b.trace.median_hz)) {
            new.verdict.harmonic_of = lowest.verdict.harmonic_of.or(Some(lowest.id));
        }
        let fundamental = new.verdict.harmonic_of.unwrap_or(new.id);
        let unexplained = self.judged.iter().filter(|old| old.verdict.harmonic_of.is_none() && old.id != fundamental);
        let upper = unexplained
            .filter(|old| is_harmonic(&old.trace, &new.trace, self.band_low_hz))
            .map(|old| old.id)
            .collect_vec();
        for old in self.judged.iter_mut().filter(|old| upper.contains(&old.verdict.harmonic_of.unwrap_or(old.id))) {
            old.verdict.harmonic_of = Some(fundamental);
        }
    }
}

impl Judged {
    /// The event that brings subscribers up to date, if they are not.
    fn news(&mut self) -> Option<Event> {
        let Verdict { interference, harmonic_of } = self.verdict;
        let points = || self.trace.points.iter();
        match self.sent.replace(self.verdict) {
            None => Some(Event::Whistle(Whistle {
                id: self.id,
                time_s: points().map(|point| round(point.time_s, 4)).collect(),
                freq_hz: points().map(|point| round(point.freq_hz, 0)).collect(),
                snr_db: points().map(|point| round(point.snr_db, 1)).collect(),
                harmonic_of,
                interference,
                ..Whistle::default()
            })),
            Some(sent) => (sent != self.verdict).then(|| {
                Event::Revision(Revision {
                    id: self.id,
                    time_s: round(self.trace.start_s(), 4),
                    interference,
                    harmonic_of,
                })
            }),
        }
    }
}
