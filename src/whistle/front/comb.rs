//! Burst pulses. Clicks that come faster than one a frame make a comb of evenly spaced peaks, not a stack of whistles.

use crate::whistle::Peak;

/// A comb has at least this many teeth.
const MIN_TEETH: usize = 7;
/// Its pitch is no more than this, in bins: 1.1 kHz by default, which is a click every 0.9 ms.
const MAX_PITCH_BINS: f32 = 9.0;
/// Echoes cancel some teeth, so neighbours may be up to this many pitches apart.
const MAX_PITCHES: f32 = 3.0;
/// How far from its place a tooth may be, in bins.
const TOLERANCE_BINS: f32 = 0.7;
/// A peak this much higher than the comb's mean is a whistle over it.
const STANDS_OUT_DB: f32 = 9.0;

/// Flags those of a row's peaks that are a comb's teeth.
pub fn flag_teeth(peaks: &mut [Peak]) {
    if peaks.len() < MIN_TEETH {
        return;
    }
    for upper in 1..peaks.len() {
        let pitch = peaks[upper].bin - peaks[upper - 1].bin;
        if pitch > MAX_PITCH_BINS || peaks[upper].in_comb {
            continue;
        }
        let are_neighbours = |lower: &Peak, upper: &Peak| {
            let spacing = upper.bin - lower.bin;
            let pitches = (spacing / pitch).round().clamp(1.0, MAX_PITCHES);
            (spacing - pitches * pitch).abs() <= TOLERANCE_BINS
        };
        for comb in peaks.chunk_by_mut(are_neighbours).filter(|run| run.len() >= MIN_TEETH) {
            let mean_db = comb.iter().map(|peak| peak.snr_db).sum::<f32>() / comb.len() as f32;
            comb.iter_mut().for_each(|peak| peak.in_comb |= peak.snr_db < mean_db + STANDS_OUT_DB);
        }
    }
}
