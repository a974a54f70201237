//! The default tracker: arcs and junctions as in the paper's graph, but guided by slope and settled as it goes.
//!
//! 1. Peaks that plainly follow one another grow into [arcs](arc).
//! 2. Once what follows an arc's end is known, it is [joined](join) to the arc that best continues it.
//! 3. An arc that nothing continues is complete. Its [crossings](crossing) are checked, and it is [polished](mod@polish).

mod arc;
mod crossing;
mod join;
mod polish;

use std::ops::RangeInclusive;

use itertools::Itertools;

use self::{
    arc::{Arc, Tip},
    join::MAX_GAP_ROWS,
    polish::{FADE_ROWS, polish},
};
use super::{Contour, Link, Pieces, before, near};
use crate::{
    load::Shed,
    whistle::{Peak, grid::Grid},
};

/// An arc stops growing after this many rows without a peak.
const MAX_MISSED_ROWS: u64 = 3;
/// An end is settled this many rows later, when the arcs that may continue it have shown their directions.
const WAIT_ROWS: u64 = MAX_GAP_ROWS + 12;
/// The most arcs held. The weakest of those that wait are shed.
const MAX_ARCS: usize = 192;
/// The most continuations weighed for one end, and the most rival ends for each.
const MAX_CHOICES: usize = 3;
/// The most times that one end's contour is swapped with others.
const MAX_SWAPS: usize = 4;
/// No peak further than this from where an arc points, in bins, can extend it.
const STEP_REACH_BINS: f32 = 9.0;
/// How far a level arc may miss its next peak, in bins, and how much its slope may change. Steep arcs get more.
const STEP_BINS: f32 = 1.2;
const STEP_SLOPE: f32 = 0.8;

/// Any row widens this range to itself.
const NO_ROWS: RangeInclusive<u64> = RangeInclusive::new(u64::MAX, 0);

/// A peak that could extend an arc.
struct Step {
    cost: f32,
    arc: usize,
    peak: usize,
}

pub struct SlopeLinker {
    pieces: Pieces,
    /// The rows since the last gap.
    heard: RangeInclusive<u64>,
    /// Those that grow and those that wait.
    arcs: Vec<Arc>,
    /// Every peak of the last [`WAIT_ROWS`] or more.
    recent: Vec<Peak>,
    /// Scratch for one row: the possible steps, and whether each peak has been taken.
    steps: Vec<Step>,
    taken: Vec<bool>,
}

impl Link for SlopeLinker {
    fn extend(&mut self, row: u64, peaks: &[Peak], shed: &mut Shed, complete: &mut Vec<Contour>) {
        self.heard = row.min(*self.heard.start())..=row;
        if self.recent.first().is_some_and(|oldest| oldest.row + 2 * WAIT_ROWS < row) {
            self.recent.retain(|peak| peak.row + WAIT_ROWS >= row);
        }
        self.recent.extend(peaks);
        self.grow(row, peaks);
        self.stop_growing(row);
        self.shed_weakest(shed);
        self.settle(row, complete);
        for arc in 0..self.arcs.len() {
            self.cut_pieces(arc, complete);
        }
    }

    fn finish(&mut self, complete: &mut Vec<Contour>) {
        self.stop_growing(u64::MAX);
        self.settle(u64::MAX, complete);
        self.recent.clear();
        self.heard = NO_ROWS;
    }
}

impl SlopeLinker {
    pub fn new(grid: &Grid) -> Self {
        Self {
            pieces: Pieces::new(grid),
            heard: NO_ROWS,
            arcs: Vec::new(),
            recent: Vec::new(),
            steps: Vec::new(),
            taken: Vec::new(),
        }
    }

    /// Gives each peak to an arc, cheapest step first, or starts an arc with it.
    fn grow(&mut self, row: u64, peaks: &[Peak]) {
        self.steps.clear();
        for (index, arc) in self.arcs.iter().enumerate().filter(|(_, arc)| arc.tail.is_none()) {
            let aim = arc.last().bin + arc.last().slope * (row - arc.last().row) as f32;
            let step = |peak: usize| Some(Step { cost: step_cost(arc, &peaks[peak])?, arc: index, peak });
            self.steps.extend(near(peaks, aim, STEP_REACH_BINS).filter_map(step));
        }
        self.steps.sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost));
        self.taken.clear();
        self.taken.resize(peaks.len(), false);
        for &Step { arc, peak, .. } in &self.steps {
            if !self.taken[peak] && self.arcs[arc].last().row < row {
                self.taken[peak] = true;
                self.arcs[arc].push(peaks[peak]);
            }
        }
        let unclaimed = peaks.iter().zip(&self.taken).filter(|(_, taken)| !**taken);
        self.arcs.extend(unclaimed.map(|(peak, _)| Arc::new(vec![*peak], false)));
    }

    fn stop_growing(&mut self, row: u64) {
        self.arcs.retain_mut(|arc| {
            let stops = arc.tail.is_none() && arc.last().row + MAX_MISSED_ROWS <= row;
            let is_noise = stops && arc.is_noise();
            if stops && !is_noise {
                arc.tail = Some(Tip::tail(arc.peaks()));
            }
            !is_noise
        });
    }

    fn shed_weakest(&mut self, shed: &mut Shed) {
        if self.arcs.len() > MAX_ARCS {
            let worth = |arc: &Arc| if arc.tail.is_some() { arc.evidence } else { f32::INFINITY };
            self.arcs.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
            shed.peaks += self.arcs.drain(MAX_ARCS..).map(|arc| arc.peaks().len() as u64).sum::<u64>();
        }
    }

    /// Joins or completes each arc that has waited long enough, earliest end first.
    fn settle(&mut self, row: u64, complete: &mut Vec<Contour>) {
        while let Some(index) = self.arcs.iter().position_min_by_key(|arc| arc.last().row)
            && self.arcs[index].last().row + WAIT_ROWS <= row
        {
            let arc = self.arcs.swap_remove(index);
            if let Some(next) = self.continuation(&arc) {
                let start = before(arc.peaks(), self.arcs[next].first().row);
                self.arcs[next].replace_start(0, start);
                self.cut_pieces(next, complete);
            } else if let Some(arc) = self.untangle(arc) {
                complete.extend(polish(arc.peaks(), &self.heard));
            }
        }
    }

    /// Completes the start of an arc that has grown too long.
    fn cut_pieces(&mut self, arc: usize, complete: &mut Vec<Contour>) {
        let arc = &mut self.arcs[arc];
        while let Some(count) = self.pieces.due(arc.peaks()) {
            // The pieces must not overlap when both have their ends carried on.
            let end_row = arc.peaks()[count].row.saturating_sub(2 * FADE_ROWS);
            complete.extend(polish(before(arc.peaks(), end_row), &self.heard));
            arc.replace_start(count, &[]);
        }
    }

    /// The arc that gains most from following this one, less what a rival end would lose by giving it up.
    fn continuation(&self, arc: &Arc) -> Option<usize> {
        let gain = |from: &Arc, to: &Arc| join::gain(from, to, &self.recent);
        let rival_loss = |next: usize| {
            let losses = self.best(|rival| gain(rival, &self.arcs[next])).map(|(rival, rival_gain)| {
                let fallback = self.best(|other| gain(&self.arcs[rival], other)).find(|&(other, _)| other != next);
                rival_gain - fallback.map_or(0.0, |(_, gain)| gain)
            });
            losses.fold(0.0, f32::max)
        };
        let net_gains = self.best(|next| gain(arc, next)).map(|(next, gain)| (next, gain - rival_loss(next)));
        net_gains.filter(|&(_, gain)| gain > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(next, _)| next)
    }

    /// The few arcs with the greatest gain, best first.
    fn best(&self, gain: impl Fn(&Arc) -> Option<f32>) -> impl Iterator<Item = (usize, f32)> {
        let gains = self.arcs.iter().enumerate().filter_map(|(index, arc)| Some((index, gain(arc)?)));
        gains.k_largest_by(MAX_CHOICES, |a, b| a.1.total_cmp(&b.1))
    }

    /// Trades a complete arc's start for another's, wherever the two took the wrong ways at a crossing.
    ///
    /// `None` if the other takes all of it.
    fn untangle(&mut self, mut arc: Arc) -> Option<Arc> {
        for _ in 0..MAX_SWAPS {
            let swaps = self.arcs.iter_mut().filter_map(|other| Some((crossing::better_swapped(&arc, other)?, other)));
            let Some((row, other)) = swaps.min_by_key(|&(row, _)| row) else { break };
            let (start, other_start) = (before(arc.peaks(), row), before(other.peaks(), row));
            let peaks = [other_start, &arc.peaks()[start.len()..]].concat();
            other.replace_start(other_start.len(), start);
            arc = (!peaks.is_empty()).then(|| Arc::new(peaks, true))?;
        }
        Some(arc)
    }
}

/// The cost of extending an arc by a peak, if the peak agrees with it in frequency and slope.
fn step_cost(arc: &Arc, peak: &Peak) -> Option<f32> {
    let last = arc.last();
    let (rows, slope) = (peak.rows_after(last), last.slope.midpoint(peak.slope));
    let miss = (peak.bin - last.bin - slope * rows) / (STEP_BINS + 0.5 * slope.abs());
    let turn = (peak.slope - last.slope) / (STEP_SLOPE * (1.0 + 0.5 * slope.abs()));
    let misfit = miss * miss + turn * turn;
    // Of arcs that fit alike, the unbroken and the established come first.
    (misfit < 1.0).then(|| misfit + 0.15 * rows + 0.3 / arc.peaks().len() as f32)
}
