//! Least-squares polynomials through peaks.

use crate::whistle::{Peak, rows_between};

const MAX_DEGREE: usize = 3;

/// Frequency in bins against rows from an origin near the peaks. On absolute time a cubic would lose its precision.
#[derive(Clone, Copy, Debug)]
pub struct Polynomial {
    origin: u64,
    /// Lowest power first.
    coefficients: [f64; MAX_DEGREE + 1],
}

impl Polynomial {
    /// The peaks are in different rows, and there is at least one. Too few of them lower the degree.
    pub fn fit(peaks: &[Peak], degree: usize) -> Self {
        let origin = peaks[peaks.len() / 2].row;
        let terms = peaks.len().min(degree + 1);
        let mut moments = [0.0; 2 * MAX_DEGREE + 1];
        let mut coefficients = [0.0; MAX_DEGREE + 1];
        for peak in peaks {
            let (x, mut power) = (f64::from(rows_between(origin, peak.row)), 1.0);
            for exponent in 0..2 * terms - 1 {
                moments[exponent] += power;
                if exponent < terms {
                    coefficients[exponent] += power * f64::from(peak.bin);
                }
                power *= x;
            }
        }
        solve_normal_equations(&moments, &mut coefficients[..terms]);
        Self { origin, coefficients }
    }

    /// The paper's adaptive fit: a line, raised in degree while it fits poorly (equation 8) and that helps.
    pub fn adaptive(peaks: &[Peak]) -> Self {
        let mut best = Self::fit(peaks, 1);
        for degree in 1..MAX_DEGREE {
            if peaks.len() <= 3 * degree {
                break;
            }
            let variance = best.residual_variance(peaks, degree);
            if variance.sqrt() <= 2.0 || adjusted_r_squared(variance, peaks) >= 0.6 {
                break;
            }
            let higher = Self::fit(peaks, degree + 1);
            if higher.residual_variance(peaks, degree + 1) >= variance {
                break;
            }
            best = higher;
        }
        best
    }

    pub fn at(&self, row: u64) -> f32 {
        self.derivatives(row)[0]
    }

    /// The frequency in a row, its slope and its curvature.
    pub fn derivatives(&self, row: u64) -> [f32; 3] {
        let x = f64::from(rows_between(self.origin, row));
        let [a, b, c, d] = self.coefficients;
        [a + x * (b + x * (c + x * d)), b + x * (2.0 * c + 3.0 * x * d), 2.0 * c + 6.0 * x * d]
            .map(|value| value as f32)
    }

    pub fn mean_squared_error(&self, peaks: &[Peak]) -> f32 {
        peaks.iter().map(|peak| (peak.bin - self.at(peak.row)).powi(2)).sum::<f32>() / peaks.len() as f32
    }

    fn residual_variance(&self, peaks: &[Peak], degree: usize) -> f32 {
        self.mean_squared_error(peaks) * peaks.len() as f32 / (peaks.len() - degree - 1) as f32
    }
}

/// Equation 7.
fn adjusted_r_squared(residual_variance: f32, peaks: &[Peak]) -> f32 {
    1.0 - residual_variance / Polynomial::fit(peaks, 0).residual_variance(peaks, 0)
}

/// Gauss-Jordan elimination, in place. The matrix is positive definite, so it needs no pivoting.
fn solve_normal_equations(moments: &[f64; 2 * MAX_DEGREE + 1], values: &mut [f64]) {
    let mut matrix: [[f64; MAX_DEGREE + 1]; MAX_DEGREE + 1] =
        std::array::from_fn(|row| std::array::from_fn(|column| moments[row + column]));
    for pivot in 0..values.len() {
        values[pivot] /= matrix[pivot][pivot];
        let unit = matrix[pivot].map(|entry| entry / matrix[pivot][pivot]);
        for row in 0..values.len() {
            let factor = matrix[row][pivot];
            if row == pivot {
                matrix[row] = unit;
            } else {
                values[row] -= factor * values[pivot];
                matrix[row].iter_mut().zip(unit).for_each(|(entry, unit)| *entry -= factor * unit);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peaks(first_row: u64, bin: impl Fn(f32) -> f32) -> Vec<Peak> {
        (0..41).map(|step| Peak { row: first_row + step, bin: bin(step as f32 - 20.0), ..Peak::default() }).collect()
    }

    #[test]
    fn a_cubic_is_recovered_after_a_year_of_rows() {
        let year = 500 * 86_400 * 365;
        let cubic = Polynomial::fit(&peaks(year, |x| 100.0 + 0.5 * x - 0.02 * x * x + 0.001 * x * x * x), 3);
        for (found, exact) in cubic.derivatives(year + 50).into_iter().zip([124.0, 2.0, 0.14]) {
            assert!((found - exact).abs() < 1e-3, "{found} is not {exact}");
        }
    }

    #[test]
    fn the_degree_rises_only_for_a_poor_fit() {
        let curvature = |bin: fn(f32) -> f32| Polynomial::adaptive(&peaks(0, bin)).derivatives(20)[2];
        assert!((curvature(|x| 100.0 + 0.05 * x * x) - 0.1).abs() < 1e-4);
        assert_eq!(curvature(|x| 100.0 + 2.0 * x + 0.05 * x * x), 0.0);
        assert_eq!(curvature(|_| 100.0), 0.0);
    }
}
