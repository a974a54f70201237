//! Where two contours meet, decides which goes on which way, from what lies on both sides (the paper's figure 4).

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::arc::{Arc, Tip, surprise};
use crate::whistle::{Peak, link::before};

/// Contours this close, in bins, pull at each other's peaks.
const MEETING_BINS: f32 = 2.5;
/// A meeting is over once they have been apart for this many rows.
const PARTING_ROWS: u64 = 3;
/// A contour meets what lies up to this many rows beyond its ends.
const REACH_ROWS: u64 = 4;
/// A branch needs this many peaks outside the meeting to have a direction.
const MIN_BRANCH_PEAKS: usize = 4;
/// The cost of leaving a branch without a partner.
const LOOSE_END_COST: f32 = 2.0;
/// The contours are swapped only if that costs this much less.
const MIN_SAVING: f32 = 1.5;
/// A contour with less evidence than this, in dB, is too doubtful to rearrange others by.
const MIN_EVIDENCE_DB: f32 = 30.0;

/// The first row from which the two contours would be better off with each other's peaks. `other` has some there.
pub fn better_swapped(one: &Arc, other: &Arc) -> Option<u64> {
    if one.evidence.min(other.evidence) < MIN_EVIDENCE_DB {
        return None;
    }
    meetings(one, other).find_map(|rows| {
        let ([one_in, one_out], [other_in, other_out]) = (branches(one, &rows), branches(other, &rows));
        // Two ends that merely touch are a matter for joins.
        one_in.and(one_out).or(other_in.and(other_out))?;
        let kept = cost(one_in, one_out) + cost(other_in, other_out);
        let swapped = cost(one_in, other_out) + cost(other_in, one_out);
        let row = rows.start().midpoint(*rows.end());
        (swapped + MIN_SAVING < kept && row <= other.last().row).then_some(row)
    })
}

/// The runs of rows in which the contours are close.
fn meetings(one: &Arc, other: &Arc) -> impl Iterator<Item = RangeInclusive<u64>> {
    let rows = one.first().row.max(other.first().row).saturating_sub(REACH_ROWS)
        ..=one.last().row.min(other.last().row) + REACH_ROWS;
    let paths = path(one, *rows.start()).zip(path(other, *rows.start()));
    let close = rows.zip(paths).filter(|(_, (a, b))| (a - b).abs() < MEETING_BINS).map(|(row, _)| row..=row);
    close.coalesce(|a, b| if *b.start() <= a.end() + PARTING_ROWS { Ok(*a.start()..=*b.end()) } else { Err((a, b)) })
}

/// A contour's frequency in each row from `start` on, carried straight on beyond its ends.
fn path(arc: &Arc, start: u64) -> impl Iterator<Item = f32> {
    let peaks = arc.peaks();
    let mut next = peaks.partition_point(|peak| peak.row < start);
    (start..).map(move |row| {
        next += usize::from(peaks.get(next).is_some_and(|peak| peak.row < row));
        match (next.checked_sub(1), peaks.get(next)) {
            (Some(previous), Some(next)) => peaks[previous].bin_towards(next, row),
            (None, _) => arc.first().bin - arc.head.slope * (arc.first().row - row) as f32,
            (_, None) => arc.last().bin + arc.last().slope * (row - arc.last().row) as f32,
        }
    })
}

/// The tips with which a contour enters and leaves a meeting.
fn branches(arc: &Arc, rows: &RangeInclusive<u64>) -> [Option<Tip>; 2] {
    let entering = before(arc.peaks(), *rows.start());
    let leaving = &arc.peaks()[before(arc.peaks(), rows.end() + 1).len()..];
    let has_direction = |branch: &[Peak]| branch.len() >= MIN_BRANCH_PEAKS;
    [has_direction(entering).then(|| Tip::tail(entering)), has_direction(leaving).then(|| Tip::head(leaving))]
}

fn cost(entering: Option<Tip>, leaving: Option<Tip>) -> f32 {
    match (entering, leaving) {
        (Some(entering), Some(leaving)) => {
            let bend = entering.bend_to(&leaving);
            let steepness = 1.0 + 2.0 * bend.slope.powi(2);
            surprise(bend.turn, 0.05 * steepness)
                + 0.5 * surprise(bend.miss, 2.0 * steepness)
                + 0.15 * bend.level_db.abs()
        }
        (None, None) => 0.0,
        _ => LOOSE_END_COST,
    }
}
