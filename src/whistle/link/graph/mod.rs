//! Roch et al. 2011's graph search (section II.C.2): peaks extend graphs, and a graph that has ended is
//! [disambiguated](disambiguate).

mod disambiguate;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use self::disambiguate::Disambiguator;
use super::{Contour, Link, near, polynomial::Polynomial};
use crate::{
    load::Shed,
    whistle::{Peak, grid::Grid},
};

/// The stretch of a path that predicts its next peak.
const FIT_S: f64 = 0.025;
/// A peak extends a path if it comes within this time of its end, and within [`GATE_HZ`] of its prediction.
const MAX_GAP_S: f64 = 0.05;
const GATE_HZ: f64 = 1000.0;
/// A graph moves from the fragment set to the active set once it spans more than this.
const ACTIVE_S: f64 = 0.05;
/// A graph is closed at this age or size, which bounds the delay in a chorus and the cost of disambiguation.
const MAX_AGE_S: f64 = 1.9;
const MAX_NODES: usize = 2000;
/// The most paths into one end that are fitted.
const MAX_PATHS: usize = 4;

struct Node {
    peak: Peak,
    /// The nodes that it extends.
    parents: SmallVec<[usize; 2]>,
}

/// A node that may yet be extended.
struct End {
    node: usize,
    /// One for each recent path into the node.
    fits: SmallVec<[Polynomial; 1]>,
}

/// Parents come before their children.
#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    ends: Vec<End>,
    first_row: u64,
    last_row: u64,
}

/// A peak that could extend a graph's node.
#[derive(Clone, Copy)]
struct Extension {
    peak: usize,
    graph: usize,
    node: usize,
    is_fragment: bool,
    error: f32,
    gap_rows: u64,
}

pub struct GraphSearch {
    fit_rows: u64,
    max_gap_rows: u64,
    gate_bins: f32,
    active_rows: u64,
    max_age_rows: u64,
    /// The fragment set and the active set, told apart by their spans.
    graphs: Vec<Graph>,
    disambiguator: Disambiguator,
}

impl Link for GraphSearch {
    fn extend(&mut self, row: u64, peaks: &[Peak], shed: &mut Shed, complete: &mut Vec<Contour>) {
        if !peaks.is_empty() {
            let mut sets = UnionFind::new(self.graphs.len());
            let mut chosen = choose(self.extensions(row, peaks), peaks.len(), &mut sets);
            self.merge(&sets.into_labeling(), &mut chosen);
            self.add_nodes(peaks, &chosen);
        }
        self.prune(row, shed, complete);
    }

    fn finish(&mut self, complete: &mut Vec<Contour>) {
        complete.extend(self.graphs.drain(..).flat_map(|graph| self.disambiguator.contours(&graph)));
    }
}

impl GraphSearch {
    pub fn new(grid: &Grid, min_duration_s: f64) -> Self {
        Self {
            fit_rows: grid.rows(FIT_S),
            max_gap_rows: grid.rows(MAX_GAP_S),
            gate_bins: grid.hz_as_bins(GATE_HZ),
            active_rows: grid.rows(ACTIVE_S),
            max_age_rows: grid.rows(MAX_AGE_S),
            graphs: Vec::new(),
            disambiguator: Disambiguator::new(grid, min_duration_s),
        }
    }

    /// Every peak that lies near both an end and its prediction: active graphs first, and then the best fits.
    fn extensions(&self, row: u64, peaks: &[Peak]) -> Vec<Extension> {
        let mut extensions = Vec::new();
        for (index, graph) in self.graphs.iter().enumerate() {
            let is_fragment = graph.span_rows() <= self.active_rows;
            for &End { node, ref fits } in &graph.ends {
                let last = graph.nodes[node].peak;
                let gap_rows = row - last.row;
                extensions.extend(near(peaks, last.bin, self.gate_bins).filter_map(|peak| {
                    let error = fits.iter().map(|fit| (fit.at(row) - peaks[peak].bin).abs()).reduce(f32::min)?;
                    (error <= self.gate_bins).then_some(Extension {
                        peak,
                        graph: index,
                        node,
                        is_fragment,
                        error,
                        gap_rows,
                    })
                }));
            }
        }
        extensions.sort_by_key(|extension| (extension.is_fragment, extension.error.to_bits(), extension.gap_rows));
        extensions
    }

    /// Moves each graph into the one that stands for its set, and points the extensions there.
    fn merge(&mut self, set_of: &[usize], extensions: &mut [Extension]) {
        for (index, &set) in set_of.iter().enumerate().filter(|&(index, &set)| index != set) {
            let merged = std::mem::take(&mut self.graphs[index]);
            let offset = self.graphs[set].absorb(merged);
            for extension in extensions.iter_mut().filter(|extension| extension.graph == index) {
                (extension.graph, extension.node) = (set, extension.node + offset);
            }
        }
    }

    fn add_nodes(&mut self, peaks: &[Peak], extensions: &[Extension]) {
        for (index, &peak) in peaks.iter().enumerate() {
            let own = extensions.iter().filter(|extension| extension.peak == index);
            let graph = own.clone().next().map_or(self.graphs.len(), |extension| extension.graph);
            if graph == self.graphs.len() {
                self.graphs.push(Graph { first_row: peak.row, ..Graph::default() });
            }
            self.graphs[graph]
                .add(Node { peak, parents: own.map(|extension| extension.node).collect() }, self.fit_rows);
        }
    }

    /// Forgets the ends that no peak can reach now, and disambiguates the graphs that are left with none.
    fn prune(&mut self, row: u64, shed: &mut Shed, complete: &mut Vec<Contour>) {
        self.graphs.retain_mut(|graph| {
            graph.ends.retain(|end| row - graph.nodes[end.node].peak.row < self.max_gap_rows);
            if row - graph.first_row >= self.max_age_rows || graph.nodes.len() >= MAX_NODES {
                shed.hypotheses += graph.ends.drain(..).len() as u64;
            }
            if graph.ends.is_empty() {
                complete.extend(self.disambiguator.contours(graph));
            }
            !graph.ends.is_empty()
        });
    }
}

/// Each peak extends the end that fits it best. It also takes in other graphs' ends that found no peak of their
/// own, which merges the graphs. It never joins two ends of one graph, since that would build a lattice.
fn choose(extensions: Vec<Extension>, peaks: usize, sets: &mut UnionFind<usize>) -> Vec<Extension> {
    let mut best: Vec<Option<Extension>> = vec![None; peaks];
    for extension in &extensions {
        best[extension.peak].get_or_insert(*extension);
    }
    let mut chosen = best.iter().flatten().copied().collect_vec();
    for extension in extensions {
        if let Some(best) = best[extension.peak]
            && best.is_fragment == extension.is_fragment
            && !sets.equiv(best.graph, extension.graph)
            && !chosen.iter().any(|other| (other.graph, other.node) == (extension.graph, extension.node))
        {
            sets.union(best.graph, extension.graph);
            chosen.push(extension);
        }
    }
    chosen
}

impl Graph {
    fn span_rows(&self) -> u64 {
        self.last_row - self.first_row
    }

    /// Returns what was added to the numbers of the other's nodes.
    fn absorb(&mut self, mut other: Self) -> usize {
        let offset = self.nodes.len();
        other.nodes.iter_mut().flat_map(|node| &mut node.parents).for_each(|parent| *parent += offset);
        other.ends.iter_mut().for_each(|end| end.node += offset);
        self.nodes.append(&mut other.nodes);
        self.ends.append(&mut other.ends);
        self.first_row = self.first_row.min(other.first_row);
        offset
    }

    /// Makes the node an end in place of its parents.
    fn add(&mut self, node: Node, fit_rows: u64) {
        self.last_row = node.peak.row;
        self.ends.retain(|end| !node.parents.contains(&end.node));
        self.nodes.push(node);
        let mut end = End { node: self.nodes.len() - 1, fits: SmallVec::new() };
        self.fit_paths(end.node, self.last_row.saturating_sub(fit_rows), &mut Vec::new(), &mut end.fits);
        self.ends.push(end);
    }

    /// Walks back from a node as far as `first_row`, and fits each path that it finds.
    fn fit_paths(&self, node: usize, first_row: u64, path: &mut Vec<Peak>, fits: &mut SmallVec<[Polynomial; 1]>) {
        path.push(self.nodes[node].peak);
        let fitted = fits.len();
        for &parent in &self.nodes[node].parents {
            if self.nodes[parent].peak.row >= first_row && fits.len() < MAX_PATHS {
                self.fit_paths(parent, first_row, path, fits);
            }
        }
        if fits.len() == fitted {
            fits.push(Polynomial::adaptive(path));
        }
        path.pop();
    }
}
