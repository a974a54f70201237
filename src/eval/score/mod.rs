//! Detections against the truth. Scores are sums, so those of several recordings add up to that of the corpus.

mod ridges;
mod trains;
mod whistles;

use std::ops::AddAssign;

pub use self::{
    ridges::Ridges,
    trains::{Links, TrainScore},
    whistles::{Selection, WhistleScore},
};

/// The mean and spread of some values. The mean of some `bool`s is the share of them that are true.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mean {
    pub count: u64,
    sum: f64,
    squares: f64,
}

impl Mean {
    pub fn add(&mut self, value: impl Into<f64>) {
        let value = value.into();
        *self += Self { count: 1, sum: value, squares: value * value };
    }

    /// `None` if there were no values.
    pub fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    /// The sample standard deviation.
    pub fn deviation(self) -> Option<f64> {
        let scatter = (self.squares - self.sum * self.get()?).max(0.0);
        (self.count > 1).then(|| (scatter / (self.count - 1) as f64).sqrt())
    }
}

impl AddAssign for Mean {
    fn add_assign(&mut self, other: Self) {
        *self =
            Self { count: self.count + other.count, sum: self.sum + other.sum, squares: self.squares + other.squares };
    }
}

/// The harmonic mean of precision and recall. `None` if nothing was there to find.
pub fn f1(precision: Mean, recall: Mean) -> Option<f64> {
    let (precision, recall) = (precision.get().unwrap_or(0.0), recall.get()?);
    Some(2.0 * precision * recall / (precision + recall).max(f64::MIN_POSITIVE))
}

/// Every pair of a span in `left` and one in `right` that overlap, by their indices, in one sweep.
fn overlaps(left: &[[f64; 2]], right: &[[f64; 2]]) -> Vec<(usize, usize)> {
    let sides = [left, right];
    let mut starts: Vec<_> = (0..2).flat_map(|side| (0..sides[side].len()).map(move |index| (side, index))).collect();
    starts.sort_by(|a, b| sides[a.0][a.1][0].total_cmp(&sides[b.0][b.1][0]));
    let (mut open, mut pairs) = ([Vec::<usize>::new(), Vec::new()], Vec::new());
    for (side, index) in starts {
        open[1 - side].retain(|&other| sides[1 - side][other][1] >= sides[side][index][0]);
        pairs.extend(open[1 - side].iter().map(|&other| if side == 0 { (index, other) } else { (other, index) }));
        open[side].push(index);
    }
    pairs
}

/// The share of `span` that lies within any of `parts`.
fn covered([start, end]: [f64; 2], mut parts: Vec<[f64; 2]>) -> f64 {
    parts.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let (mut reached, mut total) = (start, 0.0);
    for [from, to] in parts {
        total += (to.min(end) - from.max(reached)).max(0.0);
        reached = reached.max(to);
    }
    total / (end - start).max(f64::MIN_POSITIVE)
}
