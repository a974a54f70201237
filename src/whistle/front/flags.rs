//! A flag for each bin. Vector code sets them all, and the few that are set are then found quickly.

use std::ops::Range;

/// Flags tested at once.
const RUN: usize = 16;

pub struct Flags(Vec<[u8; RUN]>);

impl Flags {
    pub fn new(bins: usize) -> Self {
        Self(vec![[0; RUN]; bins.div_ceil(RUN)])
    }

    /// The indices in `range` whose flags are not zero.
    pub fn set_in(&self, range: &Range<usize>) -> impl Iterator<Item = usize> {
        let runs = self.0.iter().enumerate().filter(|(_, run)| **run != [0; RUN]);
        let flags = runs.flat_map(|(number, run)| (number * RUN..).zip(run));
        flags.filter(|&(index, &flag)| flag != 0 && range.contains(&index)).map(|(index, _)| index)
    }
}

impl AsMut<[u8]> for Flags {
    fn as_mut(&mut self) -> &mut [u8] {
        self.0.as_flattened_mut()
    }
}
