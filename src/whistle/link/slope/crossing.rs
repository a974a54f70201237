//! Where two contours meet, decides which goes on which way, from what lies on both sides (the paper's figure 4).

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::{
    arc::{Arc, Tip},
    join::surprise,
};
use crate::whistle::Peak;

/// Contours this close, in bins, pull at each other's peaks.
const MEETING_BINS: f32 = 2.5;
/// A contour meets what lies up to this many rows beyond its ends.
const REACH_ROWS: u64 = 4;
/// A branch needs this many peaks outside the meeting to have a direction.
const MIN_BRANCH_PEAKS: u64 = 4;
/// The cost of leaving a branch without a partner.
const LOOSE_END_COST: f32 = 2.0;
/// The contours are swapped only if that costs this much less.
const MIN_SAVING: f32 = 1.3;
const X_TURN: f32 = 0.05;
const X_MISS: f32 = 2.0;
const X_LEVEL: f32 = 0.15;
const X_STEEP: f32 = 0.1;
const X_WMISS: f32 = 0.5;
const GUARD: u64 = 0;

/// The first row after which the two contours would be better off with each other's peaks.
pub fn better_swapped(one: &Arc, other: &Arc) -> Option<u64> {
    meetings(one, other).find_map(|rows| {
        let ([one_in, one_out], [other_in, other_out]) = (branches(one, &rows), branches(other, &rows));
        let kept = cost(one_in, one_out) + cost(other_in, other_out);
        let swapped = cost(one_in, other_out) + cost(other_in, one_out);
        let whole = one_in.and(one_out).or(other_in.and(other_out)).is_some();
        (whole && swapped + MIN_SAVING < kept).then(|| rows.start().midpoint(*rows.end()))
    })
}

/// The runs of rows in which the contours are close.
fn meetings(one: &Arc, other: &Arc) -> impl Iterator<Item = RangeInclusive<u64>> {
    let rows = one.first().row.max(other.first().row).saturating_sub(REACH_ROWS)
        ..=one.last().row.min(other.last().row) + REACH_ROWS;
    let paths = path(one, *rows.start()).zip(path(other, *rows.start()));
    let close = rows.zip(paths).filter(|(_, (a, b))| (a - b).abs() < MEETING_BINS).map(|(row, _)| row..=row);
    close.coalesce(|a, b| if *b.start() <= a.end() + 3 { Ok(*a.start()..=*b.end()) } else { Err((a, b)) })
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
    let peaks = arc.peaks();
    let before = &peaks[..peaks.partition_point(|peak| peak.row + GUARD < *rows.start())];
    let after = &peaks[peaks.partition_point(|peak| peak.row <= *rows.end() + GUARD)..];
    let has_direction = |branch: &[Peak]| branch.len() >= MIN_BRANCH_PEAKS as usize;
    [has_direction(before).then(|| Tip::tail(before)), has_direction(after).then(|| Tip::head(after))]
}

fn cost(entering: Option<Tip>, leaving: Option<Tip>) -> f32 {
    match (entering, leaving) {
        (Some(entering), Some(leaving)) => {
            let bend = entering.bend_to(&leaving);
            let steep = X_STEEP * bend.slope.powi(2);
            surprise(bend.turn, X_TURN + steep)
                + X_WMISS * surprise(bend.miss, X_MISS * (1.0 + steep / X_TURN))
                + X_LEVEL * bend.level_db.abs()
        }
        (None, None) => 0.0,
        _ => LOOSE_END_COST,
    }
}
