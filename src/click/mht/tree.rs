//! A track's tree of hypotheses. Only the leaves are stored, each with its path back to the resolved layer.

use arrayvec::ArrayVec;

use super::{
    MAX_UNRESOLVED,
    contacts::{Contact, Contacts, MIN_CLUTTER, Serial},
    model::{END_PENALTY, Model, State, Step},
};

/// The log-likelihood ratio of a track's first click, where there is no clutter.
const START_PENALTY: f32 = -3.0;
/// Each click of a prelude is sought among this many, and must have this likelihood ratio.
const MAX_PRELUDE_SEARCH: usize = 256;
const MIN_PRELUDE_RATIO: f32 = 1.0;

/// The most that a click's likeness to its track adds to the evidence of its timing, however rare its kind. Clutter
/// comes in bursts of like clicks, too brief to show in its density, which only their lack of rhythm gives away.
fn max_likeness_evidence(interval_s: f32) -> f32 {
    0.0 + 6.0 * interval_s / (interval_s + 0.1)
}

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
        let start = START_PENALTY + 0.3 * (MIN_CLUTTER / clutter).ln();
        let gain = (density * second.look.likeness(&first.look) / clutter).ln();
        let nodes = [(serials[0], start), (serials[1], gain)];
        Self {
            state,
            path: nodes.into_iter().map(|(serial, gain)| Node { serial, gain, interval_s: state.interval_s }).collect(),
            score: start + gain,
            merit: gain,
            evidence: start + gain.min(max_likeness_evidence(state.interval_s)),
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
        let rhythm = (step.density * self.state.interval_s).ln();
        path.push(Node { serial, gain, interval_s });
        Self {
            state: model.update(self.state, &contact.look, step),
            path,
            score: self.score + gain,
            merit: self.merit + gain - price,
            evidence: self.evidence
                + gain.min(rhythm + max_likeness_evidence(interval_s) - 4.0 * contact.click.timbre.blur),
        }
    }

    /// The free clicks that lead up to the path, found by tracking backwards from its start. A tree is rooted only on
    /// three clicks in a row, so a train that begins among misses or clutter has more.
    pub fn prelude(&self, model: &Model, contacts: &Contacts) -> Vec<Node> {
        let look = |node: &Node| contacts[node.serial].look.reversed();
        let [first, second, ..] = &self.path[..] else { return Vec::new() };
        let (mut state, _) = model.start(&look(second), &look(first));
        let mut nodes: Vec<Node> = Vec::new();
        while nodes.len() < MAX_UNRESOLVED {
            let earlier = contacts.before(nodes.last().unwrap_or(first).serial);
            let in_reach = earlier.take_while(|(_, contact)| !model.has_ended(&state, -contact.look.time_s));
            let options =
                in_reach.take(MAX_PRELUDE_SEARCH).filter(|(_, contact)| !contact.held).flat_map(|(serial, contact)| {
                    let look = contact.look.reversed();
                    let ratio = state.likeness(&look) / contact.clutter;
                    model
                        .steps(&state, &look)
                        .into_iter()
                        .flatten()
                        .map(move |step| (step.density * ratio, serial, look, step))
                });
            let Some((ratio, serial, look, step)) = options.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            if ratio < MIN_PRELUDE_RATIO {
                break;
            }
            state = model.update(state, &look, step);
            nodes.push(Node { serial, gain: ratio.ln(), interval_s: state.interval_s });
        }
        nodes.reverse();
        nodes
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
