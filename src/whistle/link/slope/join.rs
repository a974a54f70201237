//! Whether one arc continues another, across a fade, a click, a corner, a step or another whistle.
//!
//! The gain of a join is its log odds. The weights come from a logistic regression on semi-synthetic scenes.

use super::arc::Arc;
use crate::whistle::Peak;

/// The longest gap that a join may cross, in rows.
pub const MAX_GAP_ROWS: u64 = 30;
/// Reverberation lets an arc run on after the next has begun, by up to this.
const MAX_OVERLAP_ROWS: f32 = 8.0;
/// The gain of a perfect join between two sure arcs.
const BEST_GAIN: f32 = 6.6;
/// Another arc's peak this near, in bins, may hide a whistle.
const HIDING_BINS: f32 = 2.0;
const W_MISS: f32 = 0.41;
const W_TURN: f32 = 0.4;
const W_OFF: f32 = 0.34;
const W_JUMP: f32 = 0.65;
const W_GAP: f32 = 0.75;
const W_OVER: f32 = 0.365;
const W_LEVEL: f32 = 0.235;
const W_EV: f32 = 0.67;
const W_EVMAX: f32 = 1.19;
const SILENT: f32 = 0.025;

/// The gain of joining the end of one arc to the start of another, if there is any.
///
/// `recent` holds every peak since `from` ended, in order of row and frequency.
pub fn gain(from: &Arc, to: &Arc, recent: &[Peak]) -> Option<f32> {
    let (end, start) = (from.last(), to.first());
    let (gap, jump) = (start.rows_after(end), start.bin - end.bin);
    let in_reach = (-MAX_OVERLAP_ROWS..=MAX_GAP_ROWS as f32).contains(&gap) && jump.abs() < 14.0 + 6.0 * gap.abs();
    if !in_reach || start.row <= from.first().row || to.last().row <= end.row || to.evidence < super::MIN_ARC {
        return None;
    }
    let tail = from.tail?;
    let bend = tail.bend_to(&to.head);
    // Steep whistles are measured less well, and change faster.
    let steepness = 0.03 + bend.slope.powi(2);
    // A corner in the gap can explain any jump between those that the two slopes would make.
    let (by_tail, by_head) = (tail.slope * gap, to.head.slope * gap);
    let step = jump - jump.clamp(by_tail.min(by_head), by_tail.max(by_head));
    let gain = BEST_GAIN
        - W_MISS * surprise(bend.miss, 7.4 + 0.007 * bend.rows.powi(2) * steepness)
        - W_TURN * surprise(bend.turn, 0.11 * steepness)
        - W_OFF * surprise(step, 3.7 * steepness)
        - W_JUMP * jump.abs().ln_1p()
        - if gap > 0.0 { W_GAP * gap.ln_1p() } else { W_OVER * (1.0 - gap) }
        - W_LEVEL * bend.level_db.abs()
        + W_EV * (from.evidence.min(to.evidence) / 60.0).min(1.0).ln()
        + W_EVMAX * (from.evidence.max(to.evidence) / 100.0).min(1.0).ln();
    // A faint whistle can fade into the noise. A loud one vanishes only behind another.
    let loudness_db = (tail.snr_db.min(to.head.snr_db) - 7.0).max(0.0);
    (gain > 0.0).then(|| gain - SILENT * loudness_db * silent_rows(end, start, recent)).filter(|&gain| gain > 0.0)
}

/// Grows like a squared error at first and then slowly, since whistles do have corners and steps.
pub fn surprise(error: f32, variance: f32) -> f32 {
    (error * error / variance).ln_1p()
}

/// The rows between two peaks in which no other peak lies near the line from one to the other.
fn silent_rows(end: &Peak, start: &Peak, recent: &[Peak]) -> f32 {
    let is_silent = |&row: &u64| {
        let bin = end.bin_towards(start, row);
        let next = recent.partition_point(|peak| (peak.row, peak.bin) < (row, bin - HIDING_BINS));
        recent.get(next).is_none_or(|peak| (peak.row, peak.bin) > (row, bin + HIDING_BINS))
    };
    (end.row + 1..start.row).filter(is_silent).count() as f32
}
