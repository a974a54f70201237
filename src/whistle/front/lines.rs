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
/// Bins searched at once.
const LANES: usize = 64;
/// No line strays further than this from its bin.
const REACH: usize = 48;
const TILE_BINS: usize = LANES + 2 * REACH;

/// The evidence in one row that the lines through [`LANES`] bins can reach, and then the same half a bin higher.
/// Any byte is a valid start for a run of lanes in it, so the search needs no bounds checks.
type Tile = [u8; 2 * TILE_BINS];

struct Line {
    slope: f32,
    /// Where it meets each row, oldest first and without the middle one, as an index into a tile.
    taps: [u8; 2 * ARM_ROWS],
}

pub struct Lines {
    lines: Vec<Line>,
    /// The latest row, with zeros at either end.
    padded: Vec<u8>,
    /// Oldest first.
    rows: VecDeque<Vec<Tile>>,
    support: Vec<[u8; LANES]>,
    best_line: Vec<[u8; LANES]>,
}

impl Lines {
    pub fn new(bins: usize) -> Self {
        let tiles = bins.div_ceil(LANES);
        let line = |slope: f32| {
            let taps = std::array::from_fn(|tap| {
                let rows_ahead = row_of(tap) as f32 - ARM_ROWS as f32;
                let half_bins = (2.0 * (REACH as f32 + slope * rows_ahead)).round() as usize;
                (half_bins / 2 + half_bins % 2 * TILE_BINS) as u8
            });
            Line { slope, taps }
        };
        Self {
            lines: SLOPES.iter().flat_map(|&slope| [slope, -slope]).skip(1).map(line).collect(),
            padded: vec![0; tiles * LANES + 2 * REACH + 1],
            rows: vec![vec![[0; _]; tiles]; 2 * ARM_ROWS + 1].into(),
            support: vec![[0; LANES]; tiles],
            best_line: vec![[0; LANES]; tiles],
        }
    }

    /// Takes a new row's evidence, and searches the row [`ARM_ROWS`] before it.
    pub fn push(&mut self, evidence: &[u8]) {
        self.padded[REACH..][..evidence.len()].copy_from_slice(evidence);
        self.rows.rotate_left(1);
        for (tile, bins) in self.rows[2 * ARM_ROWS].iter_mut().zip(self.padded.windows(TILE_BINS + 1).step_by(LANES)) {
            let (whole, halfway) = tile.split_at_mut(TILE_BINS);
            whole.copy_from_slice(&bins[..TILE_BINS]);
            for (halfway, below, above) in izip!(halfway, bins, &bins[1..]) {
                *halfway = below.midpoint(*above);
            }
        }
        for (tile, (support, best_line)) in self.support.iter_mut().zip(&mut self.best_line).enumerate() {
            (*support, *best_line) = search(std::array::from_fn(|tap| &self.rows[row_of(tap)][tile]), &self.lines);
        }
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

/// Taps skip the middle row, whose own peak is judged apart.
fn row_of(tap: usize) -> usize {
    tap + tap / ARM_ROWS
}

/// Each lane's greatest support, and the line that gives it.
#[multiversion(targets = "simd")]
fn search(tiles: [&Tile; 2 * ARM_ROWS], lines: &[Line]) -> ([u8; LANES], [u8; LANES]) {
    let (mut support, mut best_line) = ([0; LANES], [0; LANES]);
    for (number, line) in (0..).zip(lines) {
        for lane in 0..LANES {
            let mut arms = [0_u8; 2];
            for tap in 0..2 * ARM_ROWS {
                arms[tap / ARM_ROWS] += tiles[tap][usize::from(line.taps[tap]) + lane];
            }
            // The weaker arm counts most, or any line that merely points at a loud ridge would do well.
            let (weaker, stronger) = (arms[0].min(arms[1]), arms[0].max(arms[1]));
            let score = weaker + (stronger - weaker) / 4;
            best_line[lane] = if score > support[lane] { number } else { best_line[lane] };
            support[lane] = score.max(support[lane]);
        }
    }
    (support, best_line)
}
