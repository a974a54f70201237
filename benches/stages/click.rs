//! The click stages, on as much audio as the bare FFTs of `whole`.

use criterion::Criterion;
use odonto::{
    audio::{Block, Blocker, Format},
    click::{Clicks, Detector, Settings, Tracker},
    eval::Named,
    event::Ids,
    load::Load,
};

const FORMAT: Format = Format { rate_hz: 192_000, channels: 1 };
const SECONDS: f64 = 12.0;

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("click");
    group.sample_size(10);
    for scene in [Named::Noise, Named::Buzzes, Named::SnapStorm, Named::BuzzStorm] {
        let mut blocks = Vec::new();
        Blocker::new(FORMAT).push(&scene.scene(FORMAT, SECONDS).render(), |block| blocks.push(block));
        group.bench_function(format!("Page test/{scene:?}"), |bencher| bencher.iter(|| detect(&blocks, |_| ())));

        let mut clicks = Vec::new();
        detect(&blocks, |found| clicks.push(found.clone()));
        group.bench_function(format!("MHT/{scene:?}"), |bencher| bencher.iter(|| track(&clicks)));
    }
}

fn detect(blocks: &[Block], mut emit: impl FnMut(&Clicks)) -> u64 {
    let mut detector = Detector::new(&Settings::default(), FORMAT, 0.0).unwrap();
    let mut clicks = Clicks::default();
    for block in blocks {
        detector.process(block, &mut Load::default(), &mut clicks);
        emit(&clicks);
    }
    clicks.until
}

fn track(clicks: &[Clicks]) -> usize {
    let mut tracker = Tracker::new(&Settings::default(), FORMAT, Ids::new(0, 1)).unwrap();
    let mut events = Vec::new();
    clicks.iter().for_each(|clicks| tracker.process(clicks, &mut Load::default(), &mut events));
    events.len()
}
