//! Whether one arc continues another, across a fade, a click, a corner, a step or another whistle.
//!
//! A join's gain is roughly its log odds. The weights are those of a logistic regression on semi-synthetic scenes,
//! adjusted on the same scenes' scores. Distances are in bins and rows.

use super::arc::{Arc, surprise};
use crate::whistle::Peak;

/// The longest gap that a join may cross.
pub const MAX_GAP_ROWS: u64 = 30;
/// Reverberation lets an arc run on after the next has begun, by up to this.
const MAX_OVERLAP_ROWS: f32 = 12.0;
/// The largest step in frequency, and the steepest sweep, that a join may make.
const MAX_STEP_BINS: f32 = 14.0;
const MAX_SLOPE: f32 = 6.0;
/// The gain of a perfect join between two sure but faint arcs.
const PERFECT_GAIN: f32 = 6.4;
/// Another arc's peak this near may hide a whistle.
const HIDING_BINS: f32 = 2.0;

/// The gain of joining the end of one arc to the start of another, if there is any.
///
/// `recent` holds every peak since `from` ended, in order of row and frequency.
pub fn gain(from: &Arc, to: &Arc, recent: &[Peak]) -> Option<f32> {
    let (tail, end, start) = (from.tail?, from.last(), to.first());
    let (gap, jump) = (start.rows_after(end), start.bin - end.bin);
    let is_in_reach =
        (-MAX_OVERLAP_ROWS..=MAX_GAP_ROWS as f32).contains(&gap) && jump.abs() < MAX_STEP_BINS + MAX_SLOPE * gap.abs();
    if !is_in_reach || start.row <= from.first().row || to.last().row <= end.row || to.is_noise() {
        return None;
    }
    let bend = tail.bend_to(&to.head);
    // Steep whistles are measured less well, and change faster.
    let steepness = 0.03 + bend.slope.powi(2);
    // A corner in the gap explains any jump between those that the two slopes would make. The rest is a step.
    let (by_tail, by_head) = (tail.slope * gap, to.head.slope * gap);
    let step = jump - jump.clamp(by_tail.min(by_head), by_tail.max(by_head));

    let shape_cost = 0.41 * surprise(bend.miss, 7.4 + 0.007 * bend.rows.powi(2) * steepness)
        + 0.4 * surprise(bend.turn, 0.11 * steepness)
        + 0.34 * surprise(step, 3.7 * steepness)
        + 0.65 * jump.abs().ln_1p();
    let gap_cost = if gap > 0.0 { 0.75 * gap.ln_1p() } else { 0.365 * (1.0 - gap) };
    let level_db = tail.snr_db.min(to.head.snr_db);
    let level_cost = 0.235 * bend.level_db.abs() - 0.08 * (level_db - 10.0);
    let doubt = |evidence: f32, sure: f32| (sure / evidence.max(1.0)).max(1.0).ln();
    let noise_cost =
        0.67 * doubt(from.evidence.min(to.evidence), 60.0) + 1.19 * doubt(from.evidence.max(to.evidence), 100.0);

    let gain = Some(PERFECT_GAIN - shape_cost - gap_cost - level_cost - noise_cost).filter(|&gain| gain > 0.0)?;
    // A faint whistle can fade into the noise. A loud one vanishes only behind another.
    let silence_cost = 0.025 * (level_db - 7.0).max(0.0) * silent_rows(end, start, recent);
    Some(gain - silence_cost).filter(|&gain| gain > 0.0)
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
