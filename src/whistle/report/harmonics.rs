//! Whether one contour is a harmonic of another.

use super::trace::{Trace, median, probes};

/// Two contours must sound together for this long, and for half of the shorter one.
const MIN_OVERLAP_S: f64 = 0.06;
/// The share of that time in which they must keep their ratio.
const MIN_SHARE: f64 = 0.65;
/// The error allowed in each contour. The lower one's is multiplied by the ratio.
const TOLERANCE_HZ: f64 = 35.0;
/// And the error allowed in time, which matters on steep sweeps.
const TOLERANCE_S: f64 = 0.002;
/// If the fundamental is below the band, a harmonic up to this number stands in for it.
const MAX_STAND_IN: u8 = 3;

/// Whether `upper` keeps to a whole multiple of `lower`, or both keep to multiples of something below `band_low_hz`.
pub fn is_harmonic(upper: &Trace, lower: &Trace, band_low_hz: f64) -> bool {
    let (start_s, end_s) = (upper.start_s().max(lower.start_s()), upper.end_s().min(lower.end_s()));
    if upper.median_hz <= lower.median_hz
        || end_s - start_s < MIN_OVERLAP_S.max(upper.duration_s().min(lower.duration_s()) / 2.0)
    {
        return false;
    }
    let times_s = probes(start_s, end_s);
    let ratio = median(times_s.map(|time_s| upper.freq_hz(time_s) / lower.freq_hz(time_s)));
    let lower_numbers = (1..=MAX_STAND_IN).map(f64::from);
    lower_numbers.filter(|&number| number == 1.0 || lower.median_hz / number < band_low_hz).any(|number| {
        let exact = (ratio * number).round() / number;
        // Fractions lie closer together than whole numbers, so they must be met more nearly.
        let tolerance_hz = TOLERANCE_HZ * (1.0 + exact) / number.sqrt();
        let agrees = |&&time_s: &&f64| {
            let error_hz = (upper.freq_hz(time_s) - exact * lower.freq_hz(time_s)).abs();
            error_hz <= tolerance_hz + TOLERANCE_S * upper.slope(time_s).abs()
        };
        exact > 1.0 && times_s.iter().filter(agrees).count() as f64 >= MIN_SHARE * times_s.len() as f64
    })
}
