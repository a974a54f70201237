//! Track-oriented multi-hypothesis tracking (Gerard et al., sections II and III).
//!
//! Each click is a scan. It grows a child on every leaf that could take it, while the leaf itself stays as the
//! hypothesis that coasts, and it may root a new tree. Every few scans the best global hypothesis is found. Its tracks
//! are confirmed if they have earned it, and their older clicks are resolved: settled for good, and reported.

mod assignment;
mod contacts;
mod look;
mod model;
mod prelude;
mod scan;
mod tree;

use assignment::Assignment;
use contacts::{Claim, Contacts, Serial};
use look::Look;
use model::Model;
use scan::{Offer, Scan};
use tree::{Leaf, Node, Tree};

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
/// A click for which a confirmed track bids this much counts as held until the next solution.
const HOLDING_BID: f32 = 1.5;

/// How many hypotheses are kept.
#[derive(Clone, Copy)]
struct Effort {
    leaves_per_tree: usize,
    tentative_trees: usize,
    max_n_scan: usize,
}

const FULL: Effort = Effort { leaves_per_tree: 8, tentative_trees: 48, max_n_scan: MAX_UNRESOLVED };
const SHALLOW: Effort = Effort { leaves_per_tree: 3, tentative_trees: 12, max_n_scan: 2 };

/// What has been settled about the track with this number.
#[derive(Clone, Copy, Debug)]
pub enum Decision {
    Confirmed(u64),
    /// Its next click, and the interval before that, allowing for missed clicks.
    Clicked(u64, Click, f32),
    Ended(u64),
}

pub struct Mht {
    settings: Settings,
    format: Format,
    model: Model,
    effort: Effort,
    contacts: Contacts,
    trees: Vec<Tree>,
    next_track: u64,
    assignment: Assignment,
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
            next_track: 0,
            assignment: Assignment::default(),
            kin: Vec::new(),
            offers: Vec::new(),
        }
    }

    pub fn process(&mut self, clicks: &Clicks, load: &mut Load, decisions: &mut Vec<Decision>) {
        self.effort = if load.level >= Shedding::ShallowScan { SHALLOW } else { FULL };
        for (index, click) in clicks.found.iter().enumerate() {
            let look = Look::new(click, self.format.seconds(click.peak), clicks.max_delay_s);
            if index > 0 && index % SCANS_PER_SOLUTION == 0 {
                self.decide(look.time_s, &mut load.shed, decisions);
            }
            self.scan(*click, look, &mut load.shed);
        }
        self.decide(self.format.seconds(clicks.until), &mut load.shed, decisions);
    }

    /// Resolves the whole of the last global hypothesis, and ends its tracks.
    pub fn flush(&mut self, decisions: &mut Vec<Decision>) {
        self.resolve(f64::INFINITY, decisions);
        decisions.extend(self.trees.drain(..).filter_map(|tree| tree.track.map(Decision::Ended)));
        self.contacts.clear();
    }

    /// The time of a track's last click, resolved or not, on its best hypothesis.
    pub fn last_heard_s(&self, track: u64, now_s: f64) -> Option<f64> {
        let tree = self.trees.iter().find(|tree| tree.track == Some(track))?;
        Some(tree.best_leaf(now_s)?.state.look.time_s)
    }

    /// Drops a track with no further word of it.
    pub fn abandon(&mut self, track: u64) {
        self.trees.retain(|tree| tree.track != Some(track));
    }

    fn scan(&mut self, click: Click, look: Look, shed: &mut Shed) {
        let serial = self.contacts.add(click, look, &mut self.kin);
        let scan = Scan { model: &self.model, contacts: &self.contacts, serial };
        let price = scan.grow(&mut self.trees, self.effort.leaves_per_tree, &mut self.offers);
        if let Some(leaf) = scan.root(&mut self.kin, price) {
            self.trees.push(Tree { track: None, leaves: vec![leaf] });
            self.make_room(look.time_s, shed);
        }
        if price > HOLDING_BID {
            self.contacts.hold(serial, Claim::Confirmed);
        }
    }

    fn make_room(&mut self, now_s: f64, shed: &mut Shed) {
        while let tentative = self.trees.iter().enumerate().filter(|(_, tree)| tree.track.is_none())
            && tentative.clone().count() > self.effort.tentative_trees
            && let merits = tentative.map(|(index, tree)| (index, tree.merit(now_s)))
            && let Some((worst, _)) = merits.min_by(|a, b| a.1.total_cmp(&b.1))
        {
            shed.hypotheses += self.trees.remove(worst).leaves.len() as u64;
        }
    }

    fn decide(&mut self, now_s: f64, shed: &mut Shed, decisions: &mut Vec<Decision>) {
        self.choose(now_s);
        self.confirm(shed, decisions);
        self.resolve(now_s, decisions);
        self.contacts.forget(now_s);
        self.trees.iter_mut().for_each(|tree| tree.prune(&self.model, &self.contacts, now_s));
        let bare = self.trees.extract_if(.., |tree| tree.leaves.is_empty());
        decisions.extend(bare.filter_map(|tree| tree.track.map(Decision::Ended)));
    }

    /// Finds the best global hypothesis, and marks its leaves and clicks.
    fn choose(&mut self, now_s: f64) {
        self.assignment.clear();
        for tree in &self.trees {
            self.assignment.add_tree();
            for (label, leaf) in tree.leaves.iter().enumerate() {
                self.assignment.add_leaf(label, tree.advantage(leaf, now_s), leaf.serials());
            }
        }
        self.contacts.release_all();
        for (tree, choice) in self.trees.iter_mut().zip(self.assignment.solve()) {
            tree.leaves.iter_mut().enumerate().for_each(|(label, leaf)| leaf.chosen = choice == Some(label));
            let claim = if tree.track.is_some() { Claim::Confirmed } else { Claim::Tentative };
            tree.chosen().into_iter().flat_map(Leaf::serials).for_each(|serial| self.contacts.hold(serial, claim));
        }
    }

    /// Confirms the chosen tracks that have earned it.
    fn confirm(&mut self, shed: &mut Shed, decisions: &mut Vec<Decision>) {
        let mut tracks = self.trees.iter().filter(|tree| tree.track.is_some()).count();
        for tree in self.trees.iter_mut().filter(|tree| tree.track.is_none()) {
            let Some(leaf) = tree.chosen().filter(|leaf| has_earned_it(leaf, &self.settings)) else { continue };
            if tracks == MAX_TRACKS {
                shed.hypotheses += tree.leaves.drain(..).len() as u64;
                continue;
            }
            let track = self.next_track;
            decisions.push(Decision::Confirmed(track));
            for node in prelude::find(leaf, &self.model, &self.contacts) {
                decisions.push(settle(&mut self.contacts, track, node));
            }
            (tree.track, self.next_track, tracks) = (Some(track), track + 1, tracks + 1);
        }
    }

    /// Settles the clicks of confirmed tracks that lie more than n scans, or too long, in the past.
    fn resolve(&mut self, now_s: f64, decisions: &mut Vec<Decision>) {
        let n_scan = self.settings.n_scan.min(self.effort.max_n_scan);
        for tree in &mut self.trees {
            while let Some((track, leaf)) = tree.track.zip(tree.chosen())
                && let Some(&node) = leaf.path.first()
                && (leaf.path.len() > n_scan || self.contacts[node.serial].look.time_s < now_s - MAX_UNRESOLVED_S)
            {
                decisions.push(settle(&mut self.contacts, track, node));
                tree.resolve(node);
            }
        }
    }
}

fn settle(contacts: &mut Contacts, track: u64, node: Node) -> Decision {
    Decision::Clicked(track, contacts.resolve(node.serial), node.interval_s)
}

/// The length filter, and then the score or the paper's M-of-N rule.
fn has_earned_it(leaf: &Leaf, settings: &Settings) -> bool {
    leaf.path.len() >= settings.min_clicks
        && match settings.confirm_m_of_n {
            [0, _] => f64::from(leaf.evidence) >= settings.confirm_score,
            [m, n] => leaf.path.windows(m).any(|run| run[m - 1].serial - run[0].serial < n as u64),
        }
}
