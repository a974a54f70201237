//! The default tracker.

use super::{Contour, Link, MAX_PIECE_S};
use crate::{
    load::Shed,
    whistle::{Peak, grid::Grid},
};

const MAX_MISS: u64 = 3;
const STEP_BINS: f32 = 1.2;
const STEP_BINS_PER_SLOPE: f32 = 0.5;
const STEP_SLOPE: f32 = 0.8;
const MISS_COST: f32 = 0.15;
const YOUNG_COST: f32 = 0.3;
const MAX_GAP: u64 = 25;
const MAX_OVERLAP: u64 = 4;
const LAG: u64 = 36;
const FIT_ROWS: f32 = 8.0;
const PEAK_COST_DB: f32 = 4.0;
const CAP_DB: f32 = 14.0;
const GAP_DB: f32 = 1.5;
const MIN_EVIDENCE: f32 = 80.0;
const MIN_ARC: f32 = 8.0;
const POS_VAR: f32 = 0.4;
const SLOPE_VAR: f32 = 0.02;
const BEND: f32 = 0.004;
const BEND_SLOPE: f32 = 0.02;
const MAX_JOIN: f32 = 6.0;
const GAP_COST: f32 = 0.05;
const BONUS: f32 = 1.0;
const BONUS_CAP: f32 = 100.0;
const TAIL: f32 = 4.0;
const SMOOTH: f32 = 5.0;
const LEVEL_COST: f32 = 0.0;
const PRIOR: f32 = 6.0;

struct Arc {
    peaks: Vec<Peak>,
    evidence: f32,
    head: Option<Tip>,
    tail: Option<Tip>,
}

#[derive(Clone, Copy)]
struct Tip {
    row: f32,
    bin: f32,
    slope: f32,
    snr: f32,
}

fn evidence(peak: &Peak) -> f32 {
    peak.snr_db.min(CAP_DB) - PEAK_COST_DB
}
fn weight(peak: &Peak) -> f32 {
    peak.snr_db.clamp(1.0, 25.0).powi(2)
}

fn tip<'a>(peaks: impl Iterator<Item = &'a Peak> + Clone) -> Tip {
    let origin = *peaks.clone().next().unwrap();
    let [mut n, mut x, mut y, mut xx, mut xy, mut s, mut l] = [0.0; 7];
    for p in peaks.take(FIT_ROWS as usize) {
        let (dx, dy, w) = (p.row.wrapping_sub(origin.row) as i64 as f32, p.bin - origin.bin, weight(p));
        n += w;
        x += w * dx;
        y += w * dy;
        xx += w * dx * dx;
        xy += w * dx * dy;
        s += w * p.slope;
        l += w * p.snr_db;
    }
    let (x, y) = (x / n, y / n);
    let slope = (xy / n - x * y + PRIOR * s / n) / (xx / n - x * x + PRIOR);
    Tip { row: x, bin: origin.bin + y, slope, snr: l / n }
}

impl Arc {
    fn first(&self) -> &Peak {
        &self.peaks[0]
    }
    fn last(&self) -> &Peak {
        &self.peaks[self.peaks.len() - 1]
    }
}

pub struct SlopeLinker {
    max_rows: u64,
    growing: Vec<Arc>,
    ended: Vec<Arc>,
    pairs: Vec<(f32, usize, usize)>,
    taken: Vec<bool>,
}

fn join_cost(a: &Arc, b: &Arc) -> Option<f32> {
    let gap = b.first().row as i64 - a.last().row as i64;
    if gap > MAX_GAP as i64
        || gap < -(MAX_OVERLAP as i64)
        || b.first().row <= a.first().row
        || b.last().row <= a.last().row
        || b.evidence < MIN_ARC
    {
        return None;
    }
    if (b.first().bin - a.last().bin).abs() > 8.0 + 5.0 * gap.abs() as f32 {
        return None;
    }
    let from = a.tail.unwrap_or_else(|| tip(a.peaks.iter().rev()));
    let to = b.head.unwrap_or_else(|| tip(b.peaks.iter()));
    let t = (gap as f32 + to.row - from.row).max(1.0);
    let slope = (from.slope + to.slope) / 2.0;
    let q = BEND + BEND_SLOPE * slope * slope;
    let miss = to.bin - from.bin - slope * t;
    let turn = to.slope - from.slope;
    let var_miss = POS_VAR + SLOPE_VAR * t * t / 4.0 + q * t * t * t / 12.0;
    let var_turn = SLOPE_VAR + q * t;
    let heavy = |z2: f32| (TAIL + 1.0) / 2.0 * (z2 / TAIL).ln_1p();
    let cost = heavy(miss * miss / var_miss)
        + heavy(turn * turn / var_turn)
        + 0.5 * (var_miss * var_turn / (POS_VAR * SLOPE_VAR)).ln()
        + GAP_COST * gap.abs() as f32
        + LEVEL_COST * (from.snr - to.snr).abs()
        - BONUS * ((a.evidence.min(BONUS_CAP) / BONUS_CAP).ln() + (b.evidence.min(BONUS_CAP) / BONUS_CAP).ln())
        - 3.0;
    (cost < MAX_JOIN).then_some(cost)
}

impl SlopeLinker {
    pub fn new(grid: &Grid) -> Self {
        Self { max_rows: grid.rows(MAX_PIECE_S), growing: vec![], ended: vec![], pairs: vec![], taken: vec![] }
    }

    fn grow(&mut self, row: u64, peaks: &[Peak]) {
        self.pairs.clear();
        for (i, arc) in self.growing.iter().enumerate() {
            let last = arc.last();
            let dt = (row - last.row) as f32;
            let centre = last.bin + last.slope * dt;
            let from = peaks.partition_point(|p| p.bin < centre - 6.0);
            for (j, p) in peaks.iter().enumerate().skip(from).take_while(|(_, p)| p.bin < centre + 6.0) {
                let slope = (last.slope + p.slope) / 2.0;
                let miss = (p.bin - last.bin - slope * dt) / (STEP_BINS + STEP_BINS_PER_SLOPE * slope.abs());
                let turn = (p.slope - last.slope) / (STEP_SLOPE * (1.0 + 0.5 * slope.abs()));
                let cost = miss * miss + turn * turn;
                if cost < 1.0 {
                    self.pairs.push((cost + MISS_COST * dt + YOUNG_COST / arc.peaks.len() as f32, i, j));
                }
            }
        }
        self.pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.taken.clear();
        self.taken.resize(peaks.len(), false);
        for &(_, i, j) in &self.pairs {
            let arc = &mut self.growing[i];
            if !self.taken[j] && arc.last().row < row {
                self.taken[j] = true;
                arc.peaks.push(peaks[j]);
                arc.evidence += evidence(&peaks[j]);
                if arc.peaks.len() == FIT_ROWS as usize {
                    arc.head = Some(tip(arc.peaks.iter()));
                }
            }
        }
        for (p, _) in peaks.iter().zip(&self.taken).filter(|(_, t)| !**t) {
            self.growing.push(Arc { peaks: vec![*p], evidence: evidence(p), head: None, tail: None });
        }
    }

    fn end(&mut self, row: u64) {
        for mut arc in self.growing.extract_if(.., |a| a.last().row + MAX_MISS <= row) {
            if arc.evidence >= MIN_ARC {
                arc.tail = Some(tip(arc.peaks.iter().rev()));
                arc.head = Some(tip(arc.peaks.iter()));
                self.ended.push(arc);
            }
        }
    }

    fn resolve(&mut self, row: u64, complete: &mut Vec<Contour>) {
        while let Some(i) = self.ended.iter().position(|a| a.last().row + LAG <= row) {
            let arc = self.ended.remove(i);
            let all = || self.ended.iter().chain(&self.growing);
            let mut options: Vec<_> =
                all().enumerate().filter_map(|(j, b)| Some((join_cost(&arc, b)?, j, b))).collect();
            options.sort_by(|a, b| a.0.total_cmp(&b.0));
            // A rival wins if it fits better, and has nothing better itself.
            let best = options.iter().find(|(cost, _, b)| {
                !self.ended.iter().any(|r| {
                    join_cost(r, b).is_some_and(|c| {
                        c < *cost
                            && !join_cost(&arc, r).is_some_and(|_| r.evidence < 0.0)
                            && all().all(|o| join_cost(r, o).is_none_or(|d| d >= c))
                    })
                })
            });
            match best.map(|b| b.1) {
                Some(j) => {
                    let n = self.ended.len();
                    let next = if j < n { &mut self.ended[j] } else { &mut self.growing[j - n] };
                    let mut peaks = arc.peaks;
                    peaks.truncate(peaks.partition_point(|p| p.row < next.first().row));
                    peaks.append(&mut next.peaks);
                    next.peaks = peaks;
                    next.evidence += arc.evidence;
                    next.head = arc.head;
                }
                None => complete.extend(finish(&arc.peaks)),
            }
        }
    }
}

fn finish(peaks: &[Peak]) -> Option<Contour> {
    let (mut best, mut range, mut sum, mut start) = (0.0, 0..0, 0.0_f32, 0);
    for (i, p) in peaks.iter().enumerate() {
        if i > 0 {
            sum -= GAP_DB * (p.row - peaks[i - 1].row - 1) as f32;
        }
        if sum <= 0.0 {
            (sum, start) = (0.0, i);
        }
        sum += evidence(p);
        if sum > best {
            (best, range) = (sum, start..i + 1);
        }
    }
    if best < MIN_EVIDENCE {
        return None;
    }
    let peaks = &peaks[range];
    let reach = SMOOTH as usize;
    Some(
        (0..peaks.len())
            .map(|i| {
                let o = peaks[i];
                let [mut n, mut x, mut y, mut xx, mut xy] = [0.0; 5];
                for p in &peaks[i.saturating_sub(reach)..(i + reach + 1).min(peaks.len())] {
                    let (dx, dy) = (p.row.wrapping_sub(o.row) as i64 as f32, p.bin - o.bin);
                    let w = weight(p) * (1.0 - (dx / SMOOTH).powi(2)).max(0.0).powi(2);
                    n += w;
                    x += w * dx;
                    y += w * dy;
                    xx += w * dx * dx;
                    xy += w * dx * dy;
                }
                let (x, y) = (x / n, y / n);
                let slope = (xy / n - x * y + 0.1 * o.slope) / (xx / n - x * x + 0.1);
                Peak { bin: o.bin + y - slope * x, ..o }
            })
            .collect(),
    )
}

impl Link for SlopeLinker {
    fn extend(&mut self, row: u64, peaks: &[Peak], _shed: &mut Shed, complete: &mut Vec<Contour>) {
        self.grow(row, peaks);
        self.end(row);
        self.resolve(row, complete);
        for arc in self.growing.extract_if(.., |a| a.last().row - a.first().row >= self.max_rows) {
            complete.extend(finish(&arc.peaks));
        }
    }

    fn finish(&mut self, complete: &mut Vec<Contour>) {
        self.end(u64::MAX);
        self.resolve(u64::MAX, complete);
    }
}
