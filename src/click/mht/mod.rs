//! Track-oriented multi-hypothesis tracking (Gerard et al., sections II and III).
//!
//! Each click is a scan. It grows a child on every leaf that could take it, while the leaf itself stays as the
//! hypothesis that coasts, and it may root new trees. Every few scans the best global hypothesis is found. Its tracks
//! are confirmed if they have earned it, and their older clicks are resolved: settled for good, and reported.

mod assignment;
mod contacts;
mod model;
mod tree;

use assignment::Assignment;
use contacts::{Contacts, Serial};
use model::{Look, Model, Step};
use tree::{Leaf, Tree};

use super::{Click, Clicks, Settings};
use crate::{
    audio::Format,
    load::{Load, Shed, Shedding},
};

/// The most clicks on a path. A track that is not confirmed by then has too little rhythm.
pub const MAX_UNRESOLVED: usize = 32;
/// N-scan in stream time: a confirmed track's click is resolved after this long, however few have followed it.
const MAX_UNRESOLVED_S: f64 = 0.6;
const SCANS_PER_SOLUTION: usize = 8;
const MAX_TRACKS: usize = 48;

/// A leaf is dropped when its merit falls this far under its tree's best.
const BEAM: f32 = 9.0;
/// A new tree needs this merit from its first three clicks, and an unconfirmed one is dropped under the second.
const ROOTING_MERIT: f32 = -0.5;
const LEAST_MERIT: f32 = -3.0;
/// A new tree's first two clicks are sought among this many of the latest like its third.
const MAX_KIN: usize = 12;
/// No leaf takes a click at a lower likelihood ratio.
const GATE: f32 = 0.003;

/// How many hypotheses are kept.
#[derive(Clone, Copy)]
struct Effort {
    leaves_per_tree: usize,
    tentative_trees: usize,
    n_scan: usize,
}

const FULL: Effort = Effort { leaves_per_tree: 8, tentative_trees: 48, n_scan: usize::MAX };
const SHALLOW: Effort = Effort { leaves_per_tree: 3, tentative_trees: 12, n_scan: 2 };

/// What the tracker has settled.
#[derive(Clone, Copy, Debug)]
pub enum Decision {
    Confirm {
        track: u64,
    },
    /// The next click of a track, and the interval before it, allowing for missed clicks.
    Click {
        track: u64,
        click: Click,
        interval_s: f32,
    },
    End {
        track: u64,
    },
}

/// A way for a leaf to take the click in hand.
struct Offer {
    tree: usize,
    leaf: usize,
    step: Step,
    gain: f32,
}

pub struct Mht {
    settings: Settings,
    format: Format,
    model: Model,
    effort: Effort,
    contacts: Contacts,
    trees: Vec<Tree>,
    tracks_confirmed: u64,
    assignment: Assignment,
    solutions: u64,
    /// The unresolved contacts that the last solution holds.
    held: Vec<Serial>,
    kin: Vec<Serial>,
    offers: Vec<Offer>,
}

impl Mht {
    pub fn new(settings: &Settings, format: Format) -> Self {
        Self {
            settings: settings.clone(),
            format,
            model: Model::new(settings),
            effort: FULL,
            contacts: Contacts::new(),
            trees: Vec::new(),
            tracks_confirmed: 0,
            assignment: Assignment::default(),
            solutions: 0,
            held: Vec::new(),
            kin: Vec::new(),
            offers: Vec::new(),
        }
    }

    pub fn process(&mut self, clicks: &Clicks, load: &mut Load, decisions: &mut Vec<Decision>) {
        self.effort = if load.level >= Shedding::ShallowScan { SHALLOW } else { FULL };
        for (index, click) in clicks.found.iter().enumerate() {
            let look = Look::new(click, self.format.seconds(click.peak), clicks.max_delay_s);
            let serial = self.contacts.add(*click, look, &mut self.kin);
            let price = self.grow(serial);
            if price > 1.5 {
                self.contacts[serial].held = true;
                self.held.push(serial);
            }
            self.root(serial, price, &mut load.shed);
            if (index + 1) % SCANS_PER_SOLUTION == 0 && index + 1 < clicks.found.len() {
                self.decide(look.time_s, decisions);
            }
        }
        self.decide(self.format.seconds(clicks.until), decisions);
    }

    /// Resolves the best global hypothesis whole, and ends its tracks.
    pub fn flush(&mut self, now_s: f64, decisions: &mut Vec<Decision>) {
        self.solve(now_s, decisions);
        self.resolve(f64::INFINITY, decisions);
        decisions.extend(self.trees.drain(..).filter_map(|tree| Some(Decision::End { track: tree.track? })));
        self.held.clear();
        self.contacts.clear();
    }

    /// The time of a track's last click, resolved or not, on its best hypothesis.
    pub fn last_heard_s(&self, track: u64, now_s: f64) -> Option<f64> {
        let merit = |leaf: &&Leaf| leaf.merit_at(&self.model, now_s);
        let leaves = self.trees.iter().find(|tree| tree.track == Some(track))?.leaves.iter();
        Some(leaves.max_by(|a, b| merit(a).total_cmp(&merit(b)))?.state.look.time_s)
    }

    /// Drops a track with no further word of it.
    pub fn abandon(&mut self, track: u64) {
        self.trees.retain(|tree| tree.track != Some(track));
    }

    /// Gives a child to each leaf that could take this click. Returns the most that a likely track gains by it.
    fn grow(&mut self, serial: Serial) -> f32 {
        let (model, contact) = (&self.model, &self.contacts[serial]);
        let now_s = contact.look.time_s;
        // The two highest bids, since a tree's price is the highest but its own.
        let mut bids = [(0.0, usize::MAX); 2];
        self.offers.clear();
        for (index, tree) in self.trees.iter().enumerate() {
            let (mut with, first_offer) = (f32::NEG_INFINITY, self.offers.len());
            for (number, leaf) in tree.leaves.iter().enumerate() {
                if leaf.path.is_full() || model.has_ended(&leaf.state, now_s) {
                    continue;
                }
                let clutter = match tree.track {
                    Some(_) => contact.clutter,
                    None => self.contacts.clutter_besides(serial, leaf.serials()),
                };
                for (step, ratio) in leaf.options(model, contact, clutter).filter(|(_, ratio)| *ratio >= GATE) {
                    let gain = ratio.ln();
                    self.offers.push(Offer { tree: index, leaf: number, step, gain });
                    with = with.max(leaf.merit + gain);
                }
            }
            if self.offers.len() > first_offer && tree.track.is_some() {
                let without = tree.leaves.iter().map(|leaf| leaf.merit_at(model, now_s)).fold(f32::MIN, f32::max);
                if with - without > bids[1].0 {
                    bids[1] = (with - without, index);
                    bids.sort_by(|a, b| b.0.total_cmp(&a.0));
                }
            }
        }
        for offers in self.offers.chunk_by(|a, b| a.tree == b.tree) {
            let price = bids[usize::from(bids[0].1 == offers[0].tree)].0;
            let tree = &mut self.trees[offers[0].tree];
            let merit = |tree: &Tree, offer: &Offer| tree.leaves[offer.leaf].merit + offer.gain - price;
            let best = offers.iter().map(|offer| merit(tree, offer)).fold(f32::MIN, f32::max);
            let floor = if tree.track.is_some() { best - BEAM } else { (best - BEAM).max(LEAST_MERIT) };
            // Children of one click soon behave alike, so a few stand for all.
            let mut chosen: arrayvec::ArrayVec<&Offer, 64> =
                offers.iter().filter(|offer| merit(tree, offer) >= floor).take(64).collect();
            chosen.sort_unstable_by(|a, b| merit(tree, b).total_cmp(&merit(tree, a)));
            for offer in chosen.iter().take(3) {
                let child = tree.leaves[offer.leaf].child(model, serial, contact, offer.step, offer.gain, price);
                tree.leaves.push(child);
            }
            tree.prune(model, now_s, BEAM, self.effort.leaves_per_tree);
        }
        bids[0].0
    }

    /// Roots a tree on the best three like clicks in rhythm that end with this one.
    fn root(&mut self, serial: Serial, price: f32, shed: &mut Shed) {
        let (model, contacts) = (&self.model, &self.contacts);
        self.kin.sort_unstable_by(|a, b| b.cmp(a));
        self.kin.truncate(MAX_KIN);
        let third = &contacts[serial];
        let mut best: Option<Leaf> = None;
        for (index, &second) in self.kin.iter().enumerate() {
            let second_s = contacts[second].look.time_s;
            let interval_s = (third.look.time_s - second_s) as f32;
            for &first in &self.kin[index + 1..] {
                let before_s = (second_s - contacts[first].look.time_s) as f32;
                if !model.allows(before_s) || !(0.75 * interval_s..1.35 * interval_s).contains(&before_s) {
                    continue;
                }
                let clutter = contacts.clutter_besides(serial, [first, second].into_iter());
                let pair = Leaf::start(model, contacts, [first, second], clutter);
                let Some((step, ratio)) = pair.options(model, third, clutter).next() else { continue };
                if pair.merit + ratio.ln() - price > best.as_ref().map_or(ROOTING_MERIT, |leaf| leaf.merit) {
                    best = Some(pair.child(model, serial, third, step, ratio.ln(), price));
                }
            }
        }
        let Some(leaf) = best else { return };
        self.trees.push(Tree::new(leaf));
        let tentative = || self.trees.iter().enumerate().filter(|(_, tree)| tree.track.is_none());
        if tentative().count() > self.effort.tentative_trees
            && let Some((worst, _)) = tentative().min_by(|(_, a), (_, b)| a.merit.total_cmp(&b.merit))
        {
            shed.hypotheses += self.trees.remove(worst).leaves.len() as u64;
        }
    }

    fn decide(&mut self, now_s: f64, decisions: &mut Vec<Decision>) {
        self.solve(now_s, decisions);
        self.resolve(now_s, decisions);
        self.prune(now_s, decisions);
    }

    /// Finds the best global hypothesis, and confirms those of its tracks that have earned it.
    fn solve(&mut self, now_s: f64, decisions: &mut Vec<Decision>) {
        self.solutions += 1;
        self.assignment.clear();
        let mut slots = 0;
        for tree in &self.trees {
            self.assignment.add_tree();
            for (label, leaf) in tree.leaves.iter().enumerate() {
                let advantage = tree.advantage(leaf, &self.model, now_s);
                if advantage > 0.0 {
                    let clicks = leaf.path.iter().map(|node| {
                        let slot = &mut self.contacts[node.serial].slot;
                        if slot.0 != self.solutions {
                            *slot = (self.solutions, slots);
                            slots += 1;
                        }
                        slot.1
                    });
                    self.assignment.add_leaf(label, advantage, clicks);
                }
            }
        }
        for serial in self.held.drain(..) {
            self.contacts[serial].held = self.contacts[serial].resolved;
        }
        let mut confirmed = Vec::new();
        let mut tracks = self.trees.iter().filter(|tree| tree.track.is_some()).count();
        for (tree, chosen) in self.trees.iter_mut().zip(self.assignment.solve()) {
            tree.chosen = chosen;
            let Some(leaf) = chosen.map(|leaf| &tree.leaves[leaf]) else { continue };
            for node in &leaf.path {
                self.contacts[node.serial].held = true;
                self.held.push(node.serial);
            }
            if tree.track.is_none() && tracks < MAX_TRACKS && is_confirmed(leaf, &self.settings) {
                tree.track = Some(self.tracks_confirmed);
                decisions.push(Decision::Confirm { track: self.tracks_confirmed });
                confirmed.push((self.tracks_confirmed, leaf.clone()));
                self.tracks_confirmed += 1;
                tracks += 1;
            }
        }
        for (track, leaf) in confirmed {
            for node in leaf.prelude(&self.model, &self.contacts) {
                let contact = &mut self.contacts[node.serial];
                (contact.held, contact.resolved) = (true, true);
                decisions.push(Decision::Click { track, click: contact.click, interval_s: node.interval_s });
            }
        }
    }

    /// Settles the clicks of confirmed tracks that lie more than n scans, or too long, in the past.
    fn resolve(&mut self, now_s: f64, decisions: &mut Vec<Decision>) {
        let n_scan = self.settings.n_scan.min(self.effort.n_scan);
        for tree in &mut self.trees {
            let Some(track) = tree.track else { continue };
            while let Some(path) = tree.chosen.map(|leaf| &tree.leaves[leaf].path)
                && let Some(&node) = path.first()
                && let contact = &mut self.contacts[node.serial]
                && (path.len() > n_scan || contact.look.time_s < now_s - MAX_UNRESOLVED_S)
            {
                contact.resolved = true;
                decisions.push(Decision::Click { track, click: contact.click, interval_s: node.interval_s });
                tree.resolve(node);
            }
        }
    }

    /// Drops the leaves that have been overruled or have run out, and ends the tracks that have none left.
    fn prune(&mut self, now_s: f64, decisions: &mut Vec<Decision>) {
        let first = self.contacts.forget(now_s);
        self.held.retain(|&serial| serial >= first);
        let (model, contacts) = (&self.model, &self.contacts);
        self.trees.retain_mut(|tree| {
            let (is_confirmed, chosen, mut index) = (tree.track.is_some(), tree.chosen.take(), 0);
            tree.leaves.retain(|leaf| {
                let awaits_resolution = is_confirmed && chosen == Some(index) && !leaf.path.is_empty();
                index += 1;
                let is_alive = !leaf.path.is_full() && !model.has_ended(&leaf.state, now_s);
                let is_promising = is_confirmed || leaf.merit_at(model, now_s) >= LEAST_MERIT;
                (awaits_resolution || is_alive && is_promising)
                    && leaf.path.iter().all(|node| node.serial >= first && !contacts[node.serial].resolved)
            });
            tree.merit = tree.leaves.iter().map(|leaf| leaf.merit_at(model, now_s)).fold(f32::MIN, f32::max);
            if is_confirmed {
                // Only differences matter now, and a sum that grew for hours would lose them.
                tree.leaves.iter_mut().for_each(|leaf| leaf.merit -= tree.merit);
            }
            decisions.extend(tree.track.filter(|_| tree.leaves.is_empty()).map(|track| Decision::End { track }));
            !tree.leaves.is_empty()
        });
    }
}

/// The length filter, and then the score or the paper's M-of-N rule.
fn is_confirmed(leaf: &Leaf, settings: &Settings) -> bool {
    leaf.path.len() >= settings.min_clicks
        && match settings.confirm_m_of_n {
            [0, _] => f64::from(leaf.evidence) >= settings.confirm_score,
            [m, n] => leaf.path.windows(m).any(|run| run[m - 1].serial - run[0].serial < n as u64),
        }
}
