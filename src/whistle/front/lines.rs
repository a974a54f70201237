//! Sums evidence along short straight lines, to find the best line through each bin of a row.

use std::collections::VecDeque;

use itertools::izip;
use multiversion::multiversion;

/// A line runs this many rows into the past, and as many into the future.
pub const ARM_ROWS: usize = 6;
/// The most evidence that one bin of one row can give. An arm's sum then fits a byte.
pub const MAX_EVIDENCE: u8 = u8::MAX / ARM_ROWS as u8;
/// In bins a row, each tried up and down. A steep sweep is smeared within a frame, so steep lines can be sparse.
const SLOPES: [f32; 15] = [0.0, 0.15, 0.3, 0.47, 0.66, 0.88, 1.12, 1.4, 1.72, 2.1, 2.55, 3.1, 3.7, 4.4, 5.2];
/// Zeros at either end of a row: as far as the steepest line strays.
const PAD: usize = 32;
/// Bins summed at once.
const LANES: usize = 64;

struct Line {
    slope: f32,
    /// Where it meets each row, oldest first and without the middle one, as an index into that row.
    taps: [usize; 2 * ARM_ROWS],
}

pub struct Lines {
    lines: Vec<Line>,
    /// Oldest first. Each has the padded evidence at every bin, and then the same half a bin higher.
    rows: VecDeque<Vec<u8>>,
    support: Vec<[u8; LANES]>,
    best_line: Vec<[u8; LANES]>,
}

impl Lines {
    pub fn new(bins: usize) -> Self {
        let chunks = bins.div_ceil(LANES);
        let width = chunks * LANES + 2 * PAD;
        let line = |slope: f32| {
            let taps = std::array::from_fn(|tap| {
                let rows_ahead = (tap + tap / ARM_ROWS) as f32 - ARM_ROWS as f32;
                let half_bins = (2.0 * (PAD as f32 + slope * rows_ahead)).round() as usize;
                half_bins / 2 + half_bins % 2 * width
            });
            Line { slope, taps }
        };
        Self {
            lines: SLOPES.iter().flat_map(|&slope| [slope, -slope]).skip(1).map(line).collect(),
            rows: vec![vec![0; 2 * width]; 2 * ARM_ROWS + 1].into(),
            support: vec![[0; LANES]; chunks],
            best_line: vec![[0; LANES]; chunks],
        }
    }

    /// Takes a new row's evidence, and searches the row [`ARM_ROWS`] before it.
    pub fn push(&mut self, evidence: &[u8]) {
        self.rows.rotate_left(1);
        let row = &mut self.rows[2 * ARM_ROWS];
        let width = row.len() / 2;
        let (whole, halfway) = row.split_at_mut(width);
        whole[PAD..][..evidence.len()].copy_from_slice(evidence);
        for (halfway, below, above) in izip!(halfway, &*whole, &whole[1..]) {
            *halfway = below.midpoint(*above);
        }
        let rows = std::array::from_fn(|tap| self.rows[tap + tap / ARM_ROWS].as_slice());
        search(&rows, &self.lines, &mut self.support, &mut self.best_line);
    }

    /// For each bin, the evidence along one arm of its best line.
    pub fn support(&self) -> &[u8] {
        self.support.as_flattened()
    }

    /// The slope of the best line through a bin.
    pub fn slope(&self, bin: usize) -> f32 {
        self.lines[usize::from(self.best_line.as_flattened()[bin])].slope
    }
}

#[multiversion(targets = "simd")]
fn search(rows: &[&[u8]; 2 * ARM_ROWS], lines: &[Line], support: &mut [[u8; LANES]], best_line: &mut [[u8; LANES]]) {
    support.fill([0; LANES]);
    for (number, line) in lines.iter().enumerate() {
        let taps: [_; 2 * ARM_ROWS] =
            std::array::from_fn(|tap| &rows[tap][line.taps[tap]..].as_chunks::<LANES>().0[..support.len()]);
        for (chunk, (support, best_line)) in support.iter_mut().zip(&mut *best_line).enumerate() {
            let (past, future) = (sum(&taps[..ARM_ROWS], chunk), sum(&taps[ARM_ROWS..], chunk));
            for (support, best_line, past, future) in izip!(support, best_line, past, future) {
                // The weaker arm counts most, or any line that merely points at a loud ridge would do well.
                let score = past.min(future).midpoint(past.midpoint(future));
                *best_line = if score > *support { number as u8 } else { *best_line };
                *support = score.max(*support);
            }
        }
    }
}

#[inline(always)]
fn sum(arm: &[&[[u8; LANES]]], chunk: usize) -> [u8; LANES] {
    let mut total = [0; LANES];
    for row in arm {
        total.iter_mut().zip(&row[chunk]).for_each(|(total, evidence)| *total += evidence);
    }
    total
}
