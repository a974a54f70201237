//! A track's tree of hypotheses. Only the leaves are stored, each with its path back to the resolved layer.

use arrayvec::ArrayVec;

use super::{
    MAX_UNRESOLVED,
    contacts::{Contact, Contacts, MIN_CLUTTER, Serial},
    model::{END_PENALTY, Model, State, Step},
};

/// The log-likelihood ratio of a track's first click, where there is no clutter.
const START_PENALTY: f32 = -3.0;
/// However rare its kind, a click adds no more than this to the evidence of its timing. Clutter comes in bursts of
/// like clicks, which only their lack of rhythm gives away.
const MAX_LIKENESS_EVIDENCE: f32 = 2.0;

/// One click on a path.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub serial: Serial,
    /// The log-likelihood ratio that it adds.
    pub gain: f32,
    /// The interval before it, allowing for missed clicks.
    pub interval_s: f32,
}

/// One account of a track since its last resolved click.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub state: State,
    pub path: ArrayVec<Node, MAX_UNRESOLVED>,
    /// The log-likelihood ratio of the path against clutter.
    pub score: f32,
    /// The score less what other tracks would gain from the same clicks. Pruning goes by this.
    pub merit: f32,
    /// A cautious score, which confirmation goes by.
    pub evidence: f32,
}

impl Leaf {
    /// A track of two clicks.
    pub fn start(model: &Model, contacts: &Contacts, serials: [Serial; 2], clutter: f32) -> Self {
        let [first, second] = serials.map(|serial| &contacts[serial]);
        let (state, density) = model.start(&first.look, &second.look);
        let start = START_PENALTY + 0.5 * (MIN_CLUTTER / clutter).ln();
        let gain = (density * second.look.likeness(&first.look) / clutter).ln();
        let nodes = [(serials[0], start), (serials[1], gain)];
        Self {
            state,
            path: nodes.into_iter().map(|(serial, gain)| Node { serial, gain, interval_s: state.interval_s }).collect(),
            score: start + gain,
            merit: gain,
            evidence: start + gain.min(MAX_LIKENESS_EVIDENCE),
        }
    }

    /// The ways in which it can take a click, each with its likelihood ratio.
    pub fn options(&self, model: &Model, contact: &Contact, clutter: f32) -> impl Iterator<Item = (Step, f32)> {
        let ratio = self.state.likeness(&contact.look) / clutter;
        model.steps(&self.state, &contact.look).into_iter().flatten().map(move |step| (step, step.density * ratio))
    }

    /// The child that takes a click for which another track would give `price`. The path must have room.
    pub fn child(&self, model: &Model, serial: Serial, contact: &Contact, step: Step, gain: f32, price: f32) -> Self {
        let interval_s = self.state.since(contact.look.time_s) / (step.missed + 1) as f32;
        let mut path = self.path.clone();
        path.push(Node { serial, gain, interval_s });
        let rhythm = (step.density * self.state.interval_s).ln();
        Self {
            state: model.update(self.state, &contact.look, step),
            path,
            score: self.score + gain,
            merit: self.merit + gain - price,
            evidence: self.evidence + gain.min(rhythm + MAX_LIKENESS_EVIDENCE),
        }
    }

    pub fn serials(&self) -> impl Iterator<Item = Serial> {
        self.path.iter().map(|node| node.serial)
    }

    pub fn merit_at(&self, model: &Model, now_s: f64) -> f32 {
        self.merit + model.coast_score(&self.state, now_s)
    }
}

pub struct Tree {
    /// Its number, once it is confirmed.
    pub track: Option<u64>,
    pub leaves: Vec<Leaf>,
    /// The leaf in the best global hypothesis.
    pub chosen: Option<usize>,
    /// The highest merit among its leaves, when it was last pruned.
    pub merit: f32,
}

impl Tree {
    pub fn new(leaf: Leaf) -> Self {
        Self { track: None, merit: leaf.merit, leaves: vec![leaf], chosen: None }
    }

    /// What a leaf scores over the alternative: no track at all, or a confirmed one that ended at its resolved click.
    pub fn advantage(&self, leaf: &Leaf, model: &Model, now_s: f64) -> f32 {
        leaf.score + model.coast_score(&leaf.state, now_s) - if self.track.is_some() { END_PENALTY } else { 0.0 }
    }

    /// Keeps the best leaves, and returns how many within `beam` of the very best had no room.
    pub fn prune(&mut self, model: &Model, now_s: f64, beam: f32, room: usize) -> usize {
        let merit = |leaf: &Leaf| leaf.merit_at(model, now_s);
        self.merit = self.leaves.iter().map(merit).fold(f32::NEG_INFINITY, f32::max);
        self.leaves.retain(|leaf| merit(leaf) >= self.merit - beam);
        let excess = self.leaves.len().saturating_sub(room);
        for _ in 0..excess {
            let worst = self.leaves.iter().map(merit).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            self.leaves.swap_remove(worst.map_or(0, |(index, _)| index));
        }
        excess
    }

    /// N-scan pruning: moves the resolved layer past `node`, and drops the leaves that differ there.
    pub fn resolve(&mut self, node: Node) {
        let mut index = 0;
        let chosen = self.chosen.take();
        let mut kept = 0;
        self.leaves.retain_mut(|leaf| {
            let agrees = leaf.path.first().is_some_and(|first| first.serial == node.serial);
            if agrees {
                leaf.path.remove(0);
                leaf.score -= node.gain;
                if chosen == Some(index) {
                    self.chosen = Some(kept);
                }
                kept += 1;
            }
            index += 1;
            agrees
        });
    }
}
