//! The budget is enforced, and what is given up is said.

use itertools::Itertools;
use odonto::{eval::Named, event::FaultKind, load::Shedding};

use super::harness::*;

#[test]
fn a_budget_too_small_sheds_step_by_step_and_drops_no_audio() {
    let site = Site::new();
    let started = site.start(site.on_pipe(MONO).args(["--set", "budget.frame_us=0.1"]));
    let records = play(started, &Named::SnapStorm.scene(MONO, 8.0).render());
    let healths = healths(&records);
    let steps = healths.iter().map(|health| health.shedding).dedup().collect_vec();
    assert_eq!(steps, [Shedding::None, Shedding::FewerPeaks, Shedding::ShallowScan, Shedding::HigherClickThreshold]);
    let last = healths.last().unwrap();
    assert!(last.faults.iter().any(|fault| fault.kind == FaultKind::Shedding));
    assert_eq!((last.frames, last.frames_over_budget, last.dropped_samples), (4000, 4000, 0));
    assert!(detections(&records).iter().any(|event| event.is_animal() && event.span_s().unwrap()[0] > 4.0));
}
