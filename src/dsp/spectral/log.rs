//! A logarithm without branches or tables, so that loops over it vectorise.

use std::f32::consts::{LN_2, LOG10_E};

use multiversion::multiversion;

/// The power that stands in for silence: -300 dB.
const SILENCE: f32 = 1e-30;

/// The natural logarithm of a positive, normal number, within 0.0002.
#[inline(always)]
pub fn fast_ln(x: f32) -> f32 {
    let bits = x.to_bits();
    let exponent = (bits >> 23) as i32 - 127;
    let m = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    exponent as f32 * LN_2 + m * (0.997_44 + m * (-0.471_28 + m * (0.225_68 - m * 0.058_75)))
}

/// A power in decibels, within 0.001. Zero gives -300.
#[inline(always)]
pub fn decibels(power: f32) -> f32 {
    10.0 * LOG10_E * fast_ln(power + SILENCE)
}

/// The inverse of [`decibels`].
pub fn power(decibels: f32) -> f32 {
    (decibels / (10.0 * LOG10_E)).exp()
}

/// Replaces each power by its [`decibels`].
#[multiversion(targets = "simd")]
pub fn to_decibels(powers: &mut [f32]) {
    for power in powers {
        *power = decibels(*power);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decibels_are_accurate_over_the_whole_range() {
        for step in -2500..2500 {
            let exact = step as f32 * 0.1;
            assert!((decibels(10_f32.powf(exact / 10.0)) - exact).abs() < 0.001, "{exact}");
        }
        assert!((decibels(0.0) + 300.0).abs() < 0.001);
    }
}
