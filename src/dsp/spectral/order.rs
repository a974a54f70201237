//! Extremes and medians by comparison networks. They ignore NaN's rules, so each step is one vector instruction.

#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn median3(a: f32, b: f32, c: f32) -> f32 {
    greater(lesser(a, b), lesser(greater(a, b), c))
}

#[inline(always)]
pub fn median5([a, b, c, d, e]: [f32; 5]) -> f32 {
    median3(greater(lesser(a, b), lesser(c, d)), lesser(greater(a, b), greater(c, d)), e)
}

/// The median of a 3 x 3 square.
#[inline(always)]
pub fn median9(rows: [[f32; 3]; 3]) -> f32 {
    let sorted = |[a, b, c]: [f32; 3]| (lesser(lesser(a, b), c), median3(a, b, c), greater(greater(a, b), c));
    let (a, b, c) = (sorted(rows[0]), sorted(rows[1]), sorted(rows[2]));
    median3(greater(greater(a.0, b.0), c.0), median3(a.1, b.1, c.1), lesser(lesser(a.2, b.2), c.2))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A comparison network that is right for every input of zeros and ones is right for every input.
    #[test]
    fn medians_are_exact() {
        for bits in 0_u32..512 {
            let bit = |index: usize| (bits >> index & 1) as f32;
            let majority = |count: u32| f32::from((bits % (1 << count)).count_ones() > count / 2);
            assert_eq!(median3(bit(0), bit(1), bit(2)), majority(3));
            assert_eq!(median5(std::array::from_fn(bit)), majority(5));
            assert_eq!(median9([0, 3, 6].map(|row| [bit(row), bit(row + 1), bit(row + 2)])), majority(9));
        }
    }
}
