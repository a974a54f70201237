//! Roch et al. 2011's particle filter (section II.C.1), with one set of particles for each contour.
//!
//! In the paper two filters can take turns at one whistle's peaks. Here a peak serves one contour only, and the
//! longest contour chooses first, so a duplicate starves.

use std::cmp::Reverse;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg32;

use super::{Contour, Link, Pieces, near, polynomial::Polynomial};
use crate::{
    load::Shed,
    whistle::{Peak, grid::Grid},
};

/// Frequency, slope and curvature, in bins and rows.
type State = [f32; 3];

const PARTICLES: usize = 100;
/// The most contours followed at once. Further peaks are shed.
const MAX_FILTERS: usize = 64;
/// The likelihood's standard deviations.
const LIKELIHOOD_SIGMA: State = [3.0, 1.5, 1.0];
/// The random walk of equation 6. The paper gives only the first, 19 Hz; without the others no particle could turn.
const WALK_SIGMA: State = [0.155, 0.1, 0.01];
/// The scatter of a new contour's particles.
const START_SIGMA: State = [0.5, 0.6, 0.01];
/// The share of its curvature that a particle keeps from row to row, so that it does not spiral away in a gap.
const CURVATURE_KEPT: f32 = 0.9;
/// Peaks further than this from a contour's prediction are not its own.
const GATE_HZ: f64 = 500.0;
/// A contour with fewer peaks than this is matched on frequency alone, and coasts for one row a peak.
const SETTLED_PEAKS: usize = 7;
/// Slope and curvature are measured over this many peaks.
const DERIVATIVE_PEAKS: usize = 5;
/// The longest gap that a contour coasts through.
const MAX_COAST_S: f64 = 0.05;

struct Filter {
    particles: Vec<State>,
    /// The centre of mass in each row that had a peak.
    contour: Contour,
    /// The latest peaks themselves.
    recent: Vec<Peak>,
}

pub struct ParticleFilters {
    gate_bins: f32,
    max_coast_rows: u64,
    pieces: Pieces,
    filters: Vec<Filter>,
    random: Pcg32,
}

impl Link for ParticleFilters {
    fn extend(&mut self, row: u64, peaks: &[Peak], shed: &mut Shed, complete: &mut Vec<Contour>) {
        let mut free = peaks.to_vec();
        self.filters.sort_by_key(|filter| Reverse(filter.contour.len()));
        for filter in &mut self.filters {
            let predicted = filter.predict(&mut self.random);
            let gated = near(&free, predicted, self.gate_bins);
            let distance = |&index: &usize| (free[index].bin - predicted).abs().to_bits();
            if let Some(nearest) = gated.clone().min_by_key(distance) {
                filter.update(&free[gated], free[nearest], &mut self.random);
                free.remove(nearest);
            }
            if let Some(count) = self.pieces.due(&filter.contour) {
                complete.push(filter.contour.drain(..count).collect());
            }
        }
        let lost = self.filters.extract_if(.., |filter| filter.is_lost(row, self.max_coast_rows));
        complete.extend(lost.map(|filter| filter.contour));

        let room = MAX_FILTERS - self.filters.len();
        shed.peaks += free.len().saturating_sub(room) as u64;
        free.sort_by(|a, b| b.snr_db.total_cmp(&a.snr_db));
        self.filters.extend(free.into_iter().take(room).map(|peak| Filter::new(peak, &mut self.random)));
    }

    fn finish(&mut self, complete: &mut Vec<Contour>) {
        complete.extend(self.filters.drain(..).map(|filter| filter.contour));
    }
}

impl ParticleFilters {
    /// The seed is fixed, so the same audio always gives the same contours.
    pub fn new(grid: &Grid) -> Self {
        Self {
            gate_bins: grid.hz_as_bins(GATE_HZ),
            max_coast_rows: grid.rows(MAX_COAST_S),
            pieces: Pieces::new(grid),
            filters: Vec::new(),
            random: Pcg32::seed_from_u64(2011),
        }
    }
}

impl Filter {
    fn new(peak: Peak, random: &mut Pcg32) -> Self {
        let particles = (0..PARTICLES).map(|_| scatter([peak.bin, peak.slope, 0.0], START_SIGMA, random)).collect();
        Self { particles, contour: vec![peak], recent: vec![peak] }
    }

    fn is_lost(&self, row: u64, max_coast_rows: u64) -> bool {
        let peaks = self.contour.len();
        let coast_rows = if peaks < SETTLED_PEAKS { peaks as u64 } else { max_coast_rows };
        self.contour.last().is_none_or(|last| row - last.row > coast_rows)
    }

    /// Equation 6: moves every particle on by one row, and returns their mean frequency.
    fn predict(&mut self, random: &mut Pcg32) -> f32 {
        for particle in &mut self.particles {
            let [bin, slope, curvature] = *particle;
            let moved = [bin + slope + curvature / 2.0, slope + curvature, curvature * CURVATURE_KEPT];
            *particle = scatter(moved, WALK_SIGMA, random);
        }
        self.particles.iter().map(|particle| particle[0]).sum::<f32>() / PARTICLES as f32
    }

    /// Equation 5: weighs the particles by a sum of Gaussians, one for each peak, and resamples them.
    fn update(&mut self, peaks: &[Peak], nearest: Peak, random: &mut Pcg32) {
        let dimensions = if self.contour.len() < SETTLED_PEAKS { 1 } else { 3 };
        let mut weights = [f32::MIN_POSITIVE; PARTICLES];
        for peak in peaks {
            let observed = self.observe(*peak);
            for (weight, particle) in weights.iter_mut().zip(&self.particles) {
                let errors = (0..dimensions).map(|axis| (observed[axis] - particle[axis]) / LIKELIHOOD_SIGMA[axis]);
                *weight += (-0.5 * errors.map(|error| error * error).sum::<f32>()).exp();
            }
        }
        let total: f32 = weights.iter().sum();
        let weights = weights.map(|weight| weight / total);
        let centre: f32 = weights.iter().zip(&self.particles).map(|(weight, particle)| weight * particle[0]).sum();
        self.contour.push(Peak { bin: centre.max(0.0), ..nearest });
        self.recent.push(nearest);
        if self.recent.len() >= DERIVATIVE_PEAKS {
            self.recent.remove(0);
        }
        self.particles = resample(&self.particles, &weights, random.random());
    }

    /// The state that a peak implies, were it the contour's next.
    fn observe(&self, peak: Peak) -> State {
        let [_, slope, curvature] = Polynomial::fit(&[&self.recent[..], &[peak]].concat(), 2).derivatives(peak.row);
        [peak.bin, slope, curvature]
    }
}

fn scatter(state: State, sigma: State, random: &mut Pcg32) -> State {
    std::array::from_fn(|axis| state[axis] + sigma[axis] * random.sample::<f32, _>(StandardNormal))
}

/// Systematic resampling: evenly spaced draws from the weights, which sum to 1, all shifted by one `phase` of 0 to 1.
fn resample(particles: &[State], weights: &[f32], phase: f32) -> Vec<State> {
    let (mut index, mut reached) = (0, weights[0]);
    let draw = |number: usize| {
        while reached < (number as f32 + phase) / particles.len() as f32 && index + 1 < particles.len() {
            index += 1;
            reached += weights[index];
        }
        particles[index]
    };
    (0..particles.len()).map(draw).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resampling_copies_each_particle_in_proportion_to_its_weight() {
        let particles = [0.0, 1.0, 2.0, 3.0].map(|bin| [bin, 0.0, 0.0]);
        for phase in [0.01, 0.5, 0.99] {
            let drawn = resample(&particles, &[0.0, 0.75, 0.0, 0.25], phase);
            assert_eq!(drawn, [particles[1], particles[1], particles[1], particles[3]]);
        }
    }
}
