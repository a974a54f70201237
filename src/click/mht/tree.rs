//! A track's tree of hypotheses. Only the leaves are stored, each with its path back to the resolved layer.

use arrayvec::ArrayVec;

use super::{
    MAX_UNRESOLVED,
    contacts::{Clutter, Contact, Contacts, MIN_CLUTTER, Serial, WARINESS},
    model::{END_PENALTY, Model, State, Step},
};

/// The log-likelihood ratio of a track's first click, where there is no clutter.
const START_PENALTY: f32 = -3.0;
/// It grows with only this power of the clutter density, since a click that is common is likelier an animal's too.
const START_CLUTTER_POWER: f32 = 0.3;
/// A fast track needs this much more evidence, which it soon has. Confirmed early, it can take a buzz from its train.
const FAST_DOUBT: f32 = 2.0;
/// A leaf is dropped when its merit falls this far under its tree's best.
const BEAM: f32 = 9.0;
/// A track that is not confirmed is dropped under this merit.
const LEAST_MERIT: f32 = -5.0;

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
    /// The log-likelihood ratio of the path against clutter. The global hypothesis goes by this.
    score: f32,
    /// The wary score, less what other tracks would gain from the same clicks. Pruning goes by this.
    pub merit: f32,
    /// The wary score, with limited `trust` in likeness. Confirmation goes by this.
    pub evidence: f32,
    /// Whether it is in the best global hypothesis.
    pub chosen: bool,
}

impl Leaf {
    /// A track of two clicks.
    pub fn start(model: &Model, contacts: &Contacts, serials: [Serial; 2], clutter: Clutter) -> Self {
        let [first, second] = serials.map(|serial| &contacts[serial]);
        let (state, density) = model.start(&first.look, &second.look);
        let start = START_PENALTY + START_CLUTTER_POWER * (WARINESS * MIN_CLUTTER / clutter.wary).ln();
        let ratio = density * second.look.likeness(&first.look) / clutter.density;
        let (gain, wary_gain) = (ratio.ln(), clutter.wary_gain(ratio));
        let node = |serial, gain| Node { serial, gain, interval_s: state.interval_s };
        Self {
            state,
            path: [node(serials[0], start), node(serials[1], gain)].into_iter().collect(),
            score: start + gain,
            merit: wary_gain,
            evidence: start - FAST_DOUBT * (1.0 - slowness(state.interval_s))
                + wary_gain.min(trust(second, state.interval_s)),
            chosen: false,
        }
    }

    /// The child that takes a click for which another track would give `price`. The path must have room.
    pub fn child(&self, model: &Model, contact: &Contact, step: Step, clutter: Clutter, price: f32) -> Self {
        let (gain, wary_gain) = (step.ratio.ln(), clutter.wary_gain(step.ratio));
        let rhythm = (step.density * self.state.interval_s).ln();
        let mut path = self.path.clone();
        path.push(Node { serial: contact.serial, gain, interval_s: step.interval_s });
        Self {
            state: model.update(self.state, &contact.look, step),
            path,
            score: self.score + gain,
            merit: self.merit + wary_gain - price,
            evidence: self.evidence + wary_gain.min(rhythm + trust(contact, step.interval_s)),
            chosen: false,
        }
    }

    pub fn serials(&self) -> impl Iterator<Item = Serial> {
        self.path.iter().map(|node| node.serial)
    }

    pub fn can_grow(&self, model: &Model, now_s: f64) -> bool {
        !self.path.is_full() && !model.has_ended(&self.state, now_s)
    }

    fn merit_at(&self, now_s: f64) -> f32 {
        self.merit + self.state.coast_score(now_s)
    }
}

/// The most that a click's likeness to its track may add to the evidence of its timing.
///
/// Clutter comes in bursts of like clicks, too brief to show in its density, so a fast track must prove itself by
/// rhythm alone. A slow one outlasts such bursts. A faint click's likeness is mostly that of noise to noise.
fn trust(contact: &Contact, interval_s: f32) -> f32 {
    const SLOW_TRUST: f32 = 6.0;
    const BLUR_DISTRUST: f32 = 2.0;
    SLOW_TRUST * slowness(interval_s) - BLUR_DISTRUST * contact.click.timbre.blur
}

/// From 0, for clicks much closer together than a burst of clutter lasts, to 1.
fn slowness(interval_s: f32) -> f32 {
    const BURST_S: f32 = 0.1;
    1.0 / (1.0 + (BURST_S / interval_s).powi(2))
}

pub struct Tree {
    /// Its number, once it is confirmed.
    pub track: Option<u64>,
    pub leaves: Vec<Leaf>,
}

impl Tree {
    pub fn chosen(&self) -> Option<&Leaf> {
        self.leaves.iter().find(|leaf| leaf.chosen)
    }

    pub fn best_leaf(&self, now_s: f64) -> Option<&Leaf> {
        self.leaves.iter().max_by(|a, b| a.merit_at(now_s).total_cmp(&b.merit_at(now_s)))
    }

    pub fn merit(&self, now_s: f64) -> f32 {
        self.leaves.iter().map(|leaf| leaf.merit_at(now_s)).fold(f32::MIN, f32::max)
    }

    /// The least merit worth keeping, beside a leaf with the merit `best`.
    pub fn floor(&self, best: f32) -> f32 {
        if self.track.is_some() { best - BEAM } else { (best - BEAM).max(LEAST_MERIT) }
    }

    /// What a leaf scores over the alternative: no track at all, or a confirmed one that ended at its resolved click.
    pub fn advantage(&self, leaf: &Leaf, now_s: f64) -> f32 {
        leaf.score + leaf.state.coast_score(now_s) - if self.track.is_some() { END_PENALTY } else { 0.0 }
    }

    /// Keeps no more than `room` leaves, and none that is far behind the best.
    pub fn trim(&mut self, now_s: f64, room: usize) {
        let floor = self.floor(self.merit(now_s));
        while let Some((worst, merit)) =
            self.leaves.iter().map(|leaf| leaf.merit_at(now_s)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
            && (merit < floor || self.leaves.len() > room)
        {
            self.leaves.swap_remove(worst);
        }
    }

    /// N-scan pruning: moves the resolved layer past `node`, and drops the leaves that differ there.
    pub fn resolve(&mut self, node: Node) {
        self.leaves.retain(|leaf| leaf.serials().next() == Some(node.serial));
        for leaf in &mut self.leaves {
            leaf.path.remove(0);
            leaf.score -= node.gain;
        }
    }

    /// Drops the leaves that have run out, or that hold a click which is no longer to be had.
    pub fn prune(&mut self, model: &Model, contacts: &Contacts, now_s: f64) {
        let is_confirmed = self.track.is_some();
        self.leaves.retain(|leaf| {
            let awaits_resolution = is_confirmed && leaf.chosen && !leaf.path.is_empty();
            let has_prospects = leaf.can_grow(model, now_s) && (is_confirmed || leaf.merit_at(now_s) >= LEAST_MERIT);
            (awaits_resolution || has_prospects) && leaf.serials().all(|serial| contacts.is_open(serial))
        });
        if is_confirmed {
            // Only differences matter now, and a sum that grew for hours would lose them.
            let best = self.merit(now_s);
            self.leaves.iter_mut().for_each(|leaf| leaf.merit -= best);
        }
    }
}
