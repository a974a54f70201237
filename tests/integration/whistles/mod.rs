//! The whistle detector, on simulated scenes.

mod accuracy;
mod interference;
mod limits;
mod noise;

use itertools::Itertools;
use odonto::{
    audio::Format,
    eval::Scene,
    event::{Event, Whistle},
    pipeline::Settings,
};

use crate::support;

const MONO: Format = Format { rate_hz: 48_000, channels: 1 };
const DEFAULT: &[&str] = &[];
const GRAPH: &[&str] = &["roch2011"];
const PARTICLE: &[&str] = &["roch2011-particle"];
const METHODS: [&[&str]; 3] = [DEFAULT, GRAPH, PARTICLE];

fn settings(presets: &[&str]) -> Settings {
    support::settings(presets, &["click.enabled=false"])
}

/// The whistles among some events, as their revisions leave them.
fn revised(events: impl IntoIterator<Item = Event>) -> Vec<Whistle> {
    let mut whistles: Vec<Whistle> = Vec::new();
    for event in events {
        match event {
            Event::Whistle(whistle) => whistles.push(whistle),
            Event::Revision(revision) => {
                let whistle = whistles.iter_mut().find(|whistle| whistle.id == revision.id).unwrap();
                (whistle.interference, whistle.harmonic_of) = (revision.interference, revision.harmonic_of);
            }
            _ => {}
        }
    }
    whistles
}

fn events_in(presets: &[&str], scene: &Scene) -> Vec<Event> {
    support::detect(&settings(presets), scene.format(), &scene.render())
}

fn whistles_in(presets: &[&str], scene: &Scene) -> Vec<Whistle> {
    revised(events_in(presets, scene))
}

fn animals(whistles: Vec<Whistle>) -> Vec<Whistle> {
    whistles.into_iter().filter(|whistle| whistle.interference.is_none()).collect()
}

fn end_s(whistle: &Whistle) -> f64 {
    *whistle.time_s.last().unwrap()
}

fn hz_at(whistle: &Whistle, time_s: f64) -> Option<f64> {
    let points = whistle.time_s.iter().zip(&whistle.freq_hz);
    let ((t0, f0), (t1, f1)) = points.tuple_windows().find(|((t0, _), (t1, _))| (**t0..=**t1).contains(&time_s))?;
    Some(f0 + (f1 - f0) * (time_s - t0) / (t1 - t0))
}

/// The greatest share of a true whistle that one contour follows within 250 Hz.
fn followed(truth: &Whistle, found: &[Whistle]) -> f64 {
    let share = |contour: &Whistle| {
        let points = truth.time_s.iter().zip(&truth.freq_hz);
        let near = points.filter(|&(&time_s, hz)| hz_at(contour, time_s).is_some_and(|at| (at - hz).abs() <= 250.0));
        near.count() as f64 / truth.time_s.len() as f64
    };
    found.iter().map(share).fold(0.0, f64::max)
}

/// Each of the scene's whistles is traced whole by one contour, and there are no others.
#[track_caller]
fn assert_traced(scene: &Scene, found: &[Whistle], case: impl std::fmt::Debug) {
    let truth = animals(scene.truth().whistles);
    let shares = truth.iter().map(|whistle| followed(whistle, found)).collect_vec();
    assert!(shares.iter().all(|&share| share >= 0.8), "{case:?}: followed {shares:.2?}");
    assert_eq!(found.len(), truth.len(), "{case:?}");
}
