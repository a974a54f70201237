//! Sums evidence along short straight lines, to find the best line through each bin of a row.

use std::collections::VecDeque;

use itertools::izip;
use multiversion::multiversion;

/// A line runs this many rows into the past, and as many into the future.
pub const ARM_ROWS: usize = 6;
/// The most evidence that one bin of one row can give. An arm's sum then fits a byte.
pub const MAX_EVIDENCE: u8 = u8::MAX / ARM_ROWS as u8;
/// In bins a row, each tried up and down. A steep sweep is smeared within a frame, so steep lines can be sparse.
const SLOPES: [f32; 17] = [0.0, 0.15, 0.3, 0.47, 0.66, 0.88, 1.12, 1.4, 1.72, 2.1, 2.55, 3.1, 3.7, 4.4, 5.2, 6.3, 7.6];
/// Zeros at either end of a row: as far as the steepest line strays.
const PAD: usize = 48;
/// Rows are filled out to whole vectors of this many bins.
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
    support: Vec<u8>,
    best_line: Vec<u8>,
}

impl Lines {
    pub fn new(bins: usize) -> Self {
        let bins = bins.next_multiple_of(LANES);
        let width = bins + 2 * PAD;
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
            support: vec![0; bins],
            best_line: vec![0; bins],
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
        &self.support
    }

    /// The slope of the best line through a bin.
    pub fn slope(&self, bin: usize) -> f32 {
        self.lines[usize::from(self.best_line[bin])].slope
    }
}

#[multiversion(targets = "simd")]
fn search(rows: &[&[u8]; 2 * ARM_ROWS], lines: &[Line], support: &mut [u8], best_line: &mut [u8]) {
    let chunks = izip!((0..).step_by(LANES), support.as_chunks_mut::<LANES>().0, best_line.as_chunks_mut::<LANES>().0);
    for (first, support, best_line) in chunks {
        support.fill(0);
        for (number, line) in (0..).zip(lines) {
            let mut arms = [[0; LANES]; 2];
            for (tap, (row, start)) in rows.iter().zip(line.taps).enumerate() {
                let evidence = &row[first + start..][..LANES];
                for lane in 0..LANES {
                    arms[tap / ARM_ROWS][lane] += evidence[lane];
                }
            }
            for lane in 0..LANES {
                // The weaker arm counts most, or any line that merely points at a loud ridge would do well.
                let (past, future) = (arms[0][lane], arms[1][lane]);
                let score = past.min(future).midpoint(past.midpoint(future));
                best_line[lane] = if score > support[lane] { number } else { best_line[lane] };
                support[lane] = score.max(support[lane]);
            }
        }
    }
}
