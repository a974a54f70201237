//! What must never allocate. It has a binary of its own, because it replaces the allocator.

use std::sync::Arc;

use assert_no_alloc::{AllocDisabler, assert_no_alloc, reset_violation_count, violation_count};
use odonto::{
    audio::{Block, Blocker, Format},
    click,
    config::Layers,
    eval::Named,
    load::Load,
    source::{device, ring::ring},
    whistle,
};

#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

const FORMAT: Format = Format { rate_hz: 192_000, channels: 2 };

fn allocations(work: impl FnOnce()) -> u32 {
    reset_violation_count();
    assert_no_alloc(work);
    violation_count()
}

/// Lets `process` warm up on a scene, and counts its allocations on the same scene again.
fn steady_allocations(mut process: impl FnMut(&Block)) -> u32 {
    let samples = Named::Busy.scene(FORMAT, 3.2).render();
    let (mut blocker, mut blocks) = (Blocker::new(FORMAT), Vec::new());
    for _ in 0..3 {
        blocker.push(&samples, |block| blocks.push(block));
    }
    let (warm_up, steady) = blocks.split_at(blocks.len() * 2 / 3);
    warm_up.iter().for_each(&mut process);
    allocations(|| steady.iter().for_each(process))
}

#[test]
fn the_counter_sees_an_allocation() {
    assert!(allocations(|| drop(std::hint::black_box(vec![0]))) > 0);
}

#[test]
fn the_capture_callback_does_not_allocate_even_when_the_ring_is_full() {
    let (writer, reader) = ring(FORMAT);
    let mut callback = device::callback::<i32>(writer, Arc::default());
    let period = vec![1 << 20; FORMAT.block_frames() * FORMAT.channels];
    assert_eq!(allocations(|| (0..100).for_each(|_| callback(&period))), 0);
    assert!((50..100).contains(&reader.waiting().count()));
}

#[test]
fn the_spectrogram_and_peak_pickers_do_not_allocate() {
    for preset in [vec![], vec!["roch2011".into()]] {
        let settings = Layers { preset, ..Layers::default() }.load().unwrap().whistle;
        let mut front_end = whistle::FrontEnd::new(&settings, FORMAT).unwrap();
        let mut peaks = whistle::Peaks::default();
        assert_eq!(steady_allocations(|block| front_end.process(block, &mut Load::default(), &mut peaks)), 0);
        assert!(peaks.noise_dbfs.is_some());
    }
}

#[test]
fn the_page_test_does_not_allocate() {
    let mut detector = click::Detector::new(&click::Settings::default(), FORMAT, 0.0005).unwrap();
    let (mut clicks, mut found) = (click::Clicks::default(), 0);
    let process = |block: &Block| {
        detector.process(block, &mut Load::default(), &mut clicks);
        found += clicks.found.len();
    };
    assert_eq!(steady_allocations(process), 0);
    assert!(found > 100);
}
