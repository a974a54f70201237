//! What one click does to the hypotheses: it grows the trees that could take it, and may root another.

use std::ops::Range;

use itertools::Itertools;

use super::{
    contacts::{Clutter, Contacts, Serial},
    model::{Model, Step},
    tree::{Leaf, Tree},
};

/// No leaf takes a click at a lower likelihood ratio.
const GATE: f32 = 0.003;
/// A tree's children by one click soon behave alike, so the best few stand for all.
const MAX_CHILDREN: usize = 3;
/// A new tree needs this merit from its first three clicks.
const ROOTING_MERIT: f32 = -2.0;
/// Its first two are sought among this many of the latest like its third. With more between, no rhythm would show.
const MAX_KIN: usize = 12;
/// Its first interval over its second, without a miss in the second and with one.
const ROOTING_RATIOS: [Range<f32>; 2] = [0.75..1.35, 0.45..0.55];

/// A way for a leaf to take the click, and the merit that the child would have if nobody else wanted it.
pub struct Offer {
    tree: usize,
    leaf: usize,
    step: Step,
    clutter: Clutter,
    merit: f32,
}

pub struct Scan<'a> {
    pub model: &'a Model,
    pub contacts: &'a Contacts,
    pub serial: Serial,
}

impl Scan<'_> {
    /// Gives children to the leaves that could take the click. Returns the most that a confirmed track gains by it.
    ///
    /// Each tree pays the highest bid but its own. Without that price, a slow track's few leaves would fill up with the
    /// clicks of a neighbour's buzz, which it is bound to lose.
    pub fn grow(&self, trees: &mut [Tree], room: usize, offers: &mut Vec<Offer>) -> f32 {
        let contact = &self.contacts[self.serial];
        let now_s = contact.look.time_s;
        offers.clear();
        trees.iter().enumerate().for_each(|(index, tree)| self.add_offers(index, tree, offers));

        let mut bids = [(0.0, usize::MAX); 2];
        for best in offers.chunk_by(|a, b| a.tree == b.tree).map(|offers| &offers[0]) {
            let tree = &trees[best.tree];
            let bid = if tree.track.is_some() { best.merit - tree.merit(now_s) } else { 0.0 };
            if bid > bids[1].0 {
                bids = if bid > bids[0].0 { [(bid, best.tree), bids[0]] } else { [bids[0], (bid, best.tree)] };
            }
        }
        for offers in offers.chunk_by(|a, b| a.tree == b.tree) {
            let (price, _) = bids[usize::from(bids[0].1 == offers[0].tree)];
            let tree = &mut trees[offers[0].tree];
            let floor = tree.floor((offers[0].merit - price).max(tree.merit(now_s)));
            for offer in offers.iter().take(MAX_CHILDREN).filter(|offer| offer.merit - price >= floor) {
                tree.leaves.push(tree.leaves[offer.leaf].child(self.model, contact, offer.step, offer.clutter, price));
            }
            tree.trim(now_s, room);
        }
        bids[0].0
    }

    /// The best track of three like clicks in rhythm that ends with this one.
    pub fn root(&self, kin: &mut [Serial], price: f32) -> Option<Leaf> {
        let (model, contacts, third) = (self.model, self.contacts, &self.contacts[self.serial]);
        kin.sort_unstable();
        let latest = &kin[kin.len().saturating_sub(MAX_KIN)..];
        let timed = latest.iter().map(|&serial| (serial, (third.look.time_s - contacts[serial].look.time_s) as f32));
        let in_rhythm = timed.array_combinations().filter(|[(_, first_s), (_, second_s)]| {
            let ratio = (first_s - second_s) / second_s;
            model.allows(first_s - second_s) && ROOTING_RATIOS.iter().any(|ratios| ratios.contains(&ratio))
        });
        let leaves = in_rhythm.filter_map(|[(first, _), (second, _)]| {
            let clutter = contacts.clutter_besides(self.serial, [first, second]);
            let pair = Leaf::start(model, contacts, [first, second], clutter);
            let step = model.steps(&pair.state, &third.look, clutter.density).last()?;
            (pair.merit + clutter.wary_gain(step.ratio) - price > ROOTING_MERIT)
                .then(|| pair.child(model, third, step, clutter, price))
        });
        leaves.max_by(|a, b| a.merit.total_cmp(&b.merit))
    }

    /// Adds a tree's offers, the best first.
    fn add_offers(&self, index: usize, tree: &Tree, offers: &mut Vec<Offer>) {
        let (contact, first) = (&self.contacts[self.serial], offers.len());
        for (number, leaf) in tree.leaves.iter().enumerate() {
            if !leaf.can_grow(self.model, contact.look.time_s) {
                continue;
            }
            let clutter = match tree.track {
                Some(_) => Clutter::plain(contact),
                None => self.contacts.clutter_besides(self.serial, leaf.serials()),
            };
            for step in self.model.steps(&leaf.state, &contact.look, clutter.density).filter(|step| step.ratio >= GATE)
            {
                offers.push(Offer {
                    tree: index,
                    leaf: number,
                    step,
                    clutter,
                    merit: leaf.merit + clutter.wary_gain(step.ratio),
                });
            }
        }
        offers[first..].sort_unstable_by(|a, b| b.merit.total_cmp(&a.merit));
    }
}
