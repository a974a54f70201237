//! Burst pulses. Clicks that come faster than one a frame make a comb of evenly spaced peaks, not a stack of whistles.

use itertools::Itertools;

use crate::{dsp::spectral::median5, whistle::Peak};

/// A comb has at least this many teeth.
const TEETH: usize = 5;
/// Its teeth are no further apart than this, in bins: 1.1 kHz by default, which is a click every 0.9 ms.
const MAX_SPACING_BINS: f32 = 9.0;
/// Its spacings differ by no more than this, in bins.
const MAX_UNEVENNESS_BINS: f32 = 1.5;
/// A peak this much higher than the teeth around it is a whistle over the comb.
const STANDS_OUT_DB: f32 = 9.0;

/// Flags those of a row's peaks that are a comb's teeth.
pub fn flag_teeth(peaks: &mut [Peak]) {
    for end in TEETH..=peaks.len() {
        let run = &mut peaks[end - TEETH..end];
        let spacings = run.iter().tuple_windows().map(|(lower, upper)| upper.bin - lower.bin);
        let (least, most) = spacings.fold((f32::MAX, 0.0_f32), |(least, most), next| (least.min(next), most.max(next)));
        if most <= MAX_SPACING_BINS && most - least <= MAX_UNEVENNESS_BINS {
            let typical_db = median5(std::array::from_fn(|tooth| run[tooth].snr_db));
            run.iter_mut().for_each(|peak| peak.in_comb |= peak.snr_db < typical_db + STANDS_OUT_DB);
        }
    }
}
