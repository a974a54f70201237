//! The best global hypothesis: at most one leaf of each tree, no click used twice, and the highest total score.
//!
//! Trees that share no click are solved apart, in clusters. In each, Lagrangian relaxation puts a price on every click,
//! lets each tree take its best leaf at those prices, and raises the price of any click taken twice. That gives a bound
//! on the best total, and usually meets it. Where a gap remains, a branch and bound on the same prices closes it.

use std::ops::Range;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

const MAX_ITERATIONS: usize = 16;
/// The steps shrink by this factor whenever the bound fails to fall.
const CAUTION: f32 = 0.7;
/// Totals closer than this are equally good.
const TOLERANCE: f32 = 0.01;
/// The search of one cluster looks at no more leaves than this, and then keeps the best that it has found.
const MAX_VISITS: usize = 2000;

struct Leaf {
    /// Its number within its tree, as the caller counts.
    label: usize,
    score: f32,
    /// The score less the prices of its clicks.
    profit: f32,
    clicks: Range<usize>,
}

#[derive(Default)]
struct Tree {
    leaves: Range<usize>,
    /// Its choice in the hypothesis being built, and in the best so far.
    trial: Option<usize>,
    best: Option<usize>,
    /// Its highest profit, or zero.
    profit: f32,
}

#[derive(Clone, Copy, Default)]
struct Market {
    price: f32,
    demand: u16,
    taken: bool,
    /// The last tree that wants it.
    wanted_by: Option<usize>,
}

/// One problem at a time. Its buffers serve the next.
#[derive(Default)]
pub struct Assignment {
    trees: Vec<Tree>,
    leaves: Vec<Leaf>,
    /// Every leaf's clicks, as the caller numbers them and as indices into `markets`.
    serials: Vec<u64>,
    clicks: Vec<usize>,
    /// The click that each market sells.
    distinct: Vec<u64>,
    markets: Vec<Market>,
    /// The trees and the clicks of the cluster in hand.
    cluster: Vec<usize>,
    goods: Vec<usize>,
    best_total: f32,
    visits: usize,
}

impl Assignment {
    pub fn clear(&mut self) {
        self.trees.clear();
        self.leaves.clear();
        self.serials.clear();
    }

    /// Starts the next tree. Choosing none of its leaves scores zero.
    pub fn add_tree(&mut self) {
        self.trees.push(Tree { leaves: self.leaves.len()..self.leaves.len(), ..Tree::default() });
    }

    /// Adds a leaf to the last tree, unless it is no better than none.
    pub fn add_leaf(&mut self, label: usize, score: f32, clicks: impl Iterator<Item = u64>) {
        let Some(tree) = self.trees.last_mut().filter(|_| score > 0.0) else { return };
        let first = self.serials.len();
        self.serials.extend(clicks);
        self.leaves.push(Leaf { label, score, profit: score, clicks: first..self.serials.len() });
        tree.leaves.end += 1;
    }

    /// The label of each tree's leaf in the best global hypothesis.
    pub fn solve(&mut self) -> impl Iterator<Item = Option<usize>> {
        self.open_markets();
        let clusters = self.clusters();
        let wanting = (0..self.trees.len()).filter(|&tree| !self.trees[tree].leaves.is_empty());
        for cluster in
            wanting.sorted_by_key(|&tree| clusters[tree]).as_slice().chunk_by(|&a, &b| clusters[a] == clusters[b])
        {
            let is_ours = |market: &Market| market.wanted_by.is_some_and(|tree| clusters[tree] == clusters[cluster[0]]);
            self.goods.clear();
            self.goods.extend(self.markets.iter().positions(is_ours));
            cluster.clone_into(&mut self.cluster);
            self.solve_cluster();
        }
        self.trees.iter().map(|tree| tree.best.map(|leaf| self.leaves[leaf].label))
    }

    /// Gives each click that is wanted a market.
    fn open_markets(&mut self) {
        self.distinct.clone_from(&self.serials);
        self.distinct.sort_unstable();
        self.distinct.dedup();
        self.clicks.clear();
        self.clicks.extend(self.serials.iter().map(|serial| self.distinct.partition_point(|other| other < serial)));
        self.markets.clear();
        self.markets.resize(self.distinct.len(), Market::default());
    }

    /// Labels the trees, so that those which want the same click share a label.
    fn clusters(&mut self) -> Vec<usize> {
        let mut sets = UnionFind::new(self.trees.len());
        for (index, tree) in self.trees.iter().enumerate() {
            for &click in self.leaves[tree.leaves.clone()].iter().flat_map(|leaf| &self.clicks[leaf.clicks.clone()]) {
                if let Some(rival) = self.markets[click].wanted_by.replace(index).filter(|&rival| rival != index) {
                    sets.union(rival, index);
                }
            }
        }
        sets.into_labeling()
    }

    fn solve_cluster(&mut self) {
        self.best_total = 0.0;
        let (mut lowest_bound, mut boldness) = (f32::INFINITY, 1.0);
        for _ in 0..MAX_ITERATIONS {
            let bound = self.relax();
            self.repair();
            if bound >= lowest_bound {
                boldness *= CAUTION;
            }
            lowest_bound = lowest_bound.min(bound);
            if lowest_bound - self.best_total <= TOLERANCE {
                return;
            }
            self.reprice(boldness * (bound - self.best_total));
        }
        let bound = self.relax();
        for &tree in &self.cluster {
            self.trees[tree].trial = None;
        }
        self.visits = 0;
        self.search(0, 0.0, bound);
    }

    /// Lets each tree take its most profitable leaf, and returns the bound that this puts on the best total.
    fn relax(&mut self) -> f32 {
        let mut bound = 0.0;
        for &click in &self.goods {
            self.markets[click].demand = 0;
            bound += self.markets[click].price;
        }
        for &tree in &self.cluster {
            let tree = &mut self.trees[tree];
            let mut wanted = 0..0;
            tree.profit = 0.0;
            for leaf in &mut self.leaves[tree.leaves.clone()] {
                let cost: f32 = self.clicks[leaf.clicks.clone()].iter().map(|&click| self.markets[click].price).sum();
                leaf.profit = leaf.score - cost;
                if leaf.profit > tree.profit {
                    (tree.profit, wanted) = (leaf.profit, leaf.clicks.clone());
                }
            }
            self.clicks[wanted].iter().for_each(|&click| self.markets[click].demand += 1);
            bound += tree.profit;
        }
        bound
    }

    /// Makes a true hypothesis of the relaxed one: the trees choose in order of profit, from the clicks still free.
    fn repair(&mut self) {
        self.cluster.sort_by(|&a, &b| self.trees[b].profit.total_cmp(&self.trees[a].profit));
        let mut total = 0.0;
        for position in 0..self.cluster.len() {
            let tree = self.cluster[position];
            let free = self.trees[tree].leaves.clone().filter(|&leaf| self.is_free(leaf));
            let choice = free.max_by(|&a, &b| self.leaves[a].profit.total_cmp(&self.leaves[b].profit));
            self.trees[tree].trial = choice;
            if let Some(leaf) = choice {
                self.mark(leaf, true);
                total += self.leaves[leaf].score;
            }
        }
        self.keep_if_best(total);
        self.goods.iter().for_each(|&click| self.markets[click].taken = false);
    }

    /// A subgradient step of Polyak's length.
    fn reprice(&mut self, gap: f32) {
        let excess = |market: Market| {
            if market.demand == 0 && market.price == 0.0 { 0.0 } else { f32::from(market.demand) - 1.0 }
        };
        let norm: f32 = self.goods.iter().map(|&click| excess(self.markets[click]).powi(2)).sum();
        for &click in &self.goods {
            let market = &mut self.markets[click];
            market.price = (market.price + gap / norm.max(1.0) * excess(*market)).max(0.0);
        }
    }

    /// Tries the choices of the cluster's trees from `position` on. Each lowers the bound by the profit it forgoes.
    fn search(&mut self, position: usize, total: f32, bound: f32) {
        if bound <= self.best_total + TOLERANCE || self.visits > MAX_VISITS {
            return;
        }
        let Some(&tree) = self.cluster.get(position) else { return self.keep_if_best(total) };
        let bound = bound - self.trees[tree].profit;
        for leaf in self.trees[tree].leaves.clone() {
            self.visits += 1;
            let Leaf { score, profit, .. } = self.leaves[leaf];
            if bound + profit > self.best_total && self.is_free(leaf) {
                self.trees[tree].trial = Some(leaf);
                self.mark(leaf, true);
                self.search(position + 1, total + score, bound + profit);
                self.mark(leaf, false);
            }
        }
        self.trees[tree].trial = None;
        self.search(position + 1, total, bound);
    }

    fn keep_if_best(&mut self, total: f32) {
        if total > self.best_total {
            self.best_total = total;
            self.cluster.iter().for_each(|&tree| self.trees[tree].best = self.trees[tree].trial);
        }
    }

    fn is_free(&self, leaf: usize) -> bool {
        self.clicks[self.leaves[leaf].clicks.clone()].iter().all(|&click| !self.markets[click].taken)
    }

    fn mark(&mut self, leaf: usize, taken: bool) {
        self.clicks[self.leaves[leaf].clicks.clone()].iter().for_each(|&click| self.markets[click].taken = taken);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::{btree_set, vec},
        prelude::*,
        test_runner::RngSeed,
    };

    use super::*;

    /// Each tree's leaves, as a score and a bit for each click.
    type Forest = [Vec<(f32, u32)>];

    fn exhaustive(forest: &Forest, taken: u32) -> f32 {
        let Some((tree, rest)) = forest.split_first() else { return 0.0 };
        let free = tree.iter().filter(|(_, clicks)| clicks & taken == 0);
        free.map(|(score, clicks)| score + exhaustive(rest, taken | clicks)).fold(exhaustive(rest, taken), f32::max)
    }

    fn leaf() -> impl Strategy<Value = (f32, u32)> {
        (0.1_f32..20.0, btree_set(0..14_u32, 0..5).prop_map(|clicks| clicks.iter().map(|click| 1 << click).sum()))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn equals_exhaustive_search(forest in vec(vec(leaf(), 0..5), 0..8)) {
            let mut assignment = Assignment::default();
            for tree in &forest {
                assignment.add_tree();
                for (label, &(score, clicks)) in tree.iter().enumerate() {
                    assignment.add_leaf(label, score, (0..32).filter(|click| clicks >> click & 1 == 1));
                }
            }
            let (mut total, mut taken) = (0.0, 0);
            for (score, clicks) in forest.iter().zip(assignment.solve()).filter_map(|(tree, leaf)| Some(tree[leaf?])) {
                prop_assert_eq!(clicks & taken, 0, "a click is used twice");
                (total, taken) = (total + score, taken | clicks);
            }
            prop_assert!((total - exhaustive(&forest, 0)).abs() < 5.0 * TOLERANCE);
        }
    }
}
