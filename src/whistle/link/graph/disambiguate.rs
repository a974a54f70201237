//! Draws whistles out of a finished graph, by pairing the arcs that enter and leave each junction.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};
use petgraph::unionfind::UnionFind;

use super::Graph;
use crate::whistle::{
    Peak,
    grid::Grid,
    link::{Contour, before, polynomial::Polynomial},
};

/// How much of the paths on either side of a junction is compared.
const COMPARED_S: f64 = 0.3;
/// A branch that leads nowhere is dropped if it is shorter than this. The paper says 5 ms; its program uses this.
const SPUR_S: f64 = 0.025;
/// A segment is shared only between paths that run on for this long on both sides of it.
const SHARER_S: f64 = 0.05;

/// A path without branches.
#[derive(Default)]
struct Arc {
    peaks: Vec<Peak>,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    /// The rows in the longest path that ends with it, and in the longest that starts with it.
    longest_in: u64,
    longest_out: u64,
}

impl Arc {
    fn rows(&self) -> u64 {
        self.peaks[self.peaks.len() - 1].row - self.peaks[0].row + 1
    }
}

/// One way through a junction.
#[derive(Clone, Copy)]
struct Pairing {
    input: usize,
    /// A segment between the two that several whistles may share (figure 5).
    shared: Option<usize>,
    output: usize,
}

pub struct Disambiguator {
    min_rows: u64,
    compared_rows: u64,
    spur_rows: u64,
    sharer_rows: u64,
}

impl Disambiguator {
    pub fn new(grid: &Grid, min_duration_s: f64) -> Self {
        Self {
            min_rows: grid.rows(min_duration_s),
            compared_rows: grid.rows(COMPARED_S),
            spur_rows: grid.rows(SPUR_S),
            sharer_rows: grid.rows(SHARER_S),
        }
    }

    pub fn contours(&self, graph: &Graph) -> Vec<Contour> {
        if graph.span_rows() < self.min_rows {
            return Vec::new();
        }
        let (arcs, _) = arcs(graph, &self.spurs(graph));
        let (junctions, is_shared) = self.junctions(&arcs);
        let mut next: Vec<Option<Pairing>> = vec![None; arcs.len()];
        let mut is_start = is_shared.iter().map(|shared| !shared).collect_vec();
        for junction in junctions {
            let penalties = junction.into_iter().map(|pairing| (self.penalty(&arcs, pairing), pairing));
            for (_, pairing) in penalties.sorted_by(|a, b| a.0.total_cmp(&b.0)) {
                if next[pairing.input].is_none() && is_start[pairing.output] {
                    next[pairing.input] = Some(pairing);
                    is_start[pairing.output] = false;
                }
            }
        }
        let follow = |start: usize| {
            let pairings = std::iter::successors(next[start], |pairing| next[pairing.output]);
            let later = pairings.flat_map(|pairing| pairing.shared.into_iter().chain([pairing.output]));
            [start].into_iter().chain(later).flat_map(|arc| arcs[arc].peaks.iter().copied()).collect()
        };
        is_start.into_iter().positions(|is_start| is_start).map(follow).collect()
    }

    /// Flags the nodes of short branches that stick out from a longer path.
    fn spurs(&self, graph: &Graph) -> Vec<bool> {
        let (arcs, arc_of) = arcs(graph, &vec![false; graph.nodes.len()]);
        let is_spur = |arc: &Arc| {
            let is_outrun = arc
                .inputs
                .iter()
                .flat_map(|&input| &arcs[input].outputs)
                .any(|&rival| arcs[rival].longest_out > arc.longest_out);
            let is_latecomer = arc
                .outputs
                .iter()
                .flat_map(|&output| &arcs[output].inputs)
                .any(|&rival| arcs[rival].longest_in > arc.longest_in);
            arc.rows() < self.spur_rows
                && (arc.outputs.is_empty() && is_outrun || arc.inputs.is_empty() && is_latecomer)
        };
        let spurs = arcs.iter().map(is_spur).collect_vec();
        arc_of.into_iter().map(|arc| spurs[arc]).collect()
    }

    /// Each junction's pairings, those with the longest paths first, and which arcs are shared segments.
    fn junctions(&self, arcs: &[Arc]) -> (Vec<Vec<Pairing>>, Vec<bool>) {
        let mut is_shared = vec![false; arcs.len()];
        for (index, arc) in arcs.iter().enumerate() {
            let inputs = arc.inputs.iter().map(|&input| &arcs[input]);
            let outputs = arc.outputs.iter().map(|&output| &arcs[output]);
            is_shared[index] = inputs.filter(|input| input.longest_in >= self.sharer_rows).count() > 1
                && outputs.filter(|output| output.longest_out >= self.sharer_rows).count() > 1
                && !arc.inputs.iter().any(|&input| is_shared[input]);
        }
        let mut pairings = Vec::new();
        for (index, arc) in arcs.iter().enumerate() {
            if is_shared[index] {
                let ways = iproduct!(&arc.inputs, &arc.outputs);
                pairings.extend(ways.map(|(&input, &output)| Pairing { input, shared: Some(index), output }));
            } else {
                let outputs = arc.outputs.iter().filter(|&&output| !is_shared[output]);
                pairings.extend(outputs.map(|&output| Pairing { input: index, shared: None, output }));
            }
        }
        // A junction is a set of arcs' ends, numbered from 0, and of their starts, numbered after them.
        let mut sets = UnionFind::new(2 * arcs.len());
        for pairing in &pairings {
            sets.union(pairing.input, arcs.len() + pairing.output);
        }
        pairings.sort_by_key(|pairing| sets.find(pairing.input));
        let mut junctions = pairings.chunk_by(|a, b| sets.equiv(a.input, b.input)).map(<[_]>::to_vec).collect_vec();
        let length = |pairing: &Pairing| arcs[pairing.input].longest_in * arcs[pairing.output].longest_out;
        junctions.sort_by_key(|junction| Reverse(junction.iter().map(length).max()));
        (junctions, is_shared)
    }

    /// Equation 9: how badly each side of a junction predicts the other.
    fn penalty(&self, arcs: &[Arc], pairing: Pairing) -> f32 {
        let (input, output) = (&arcs[pairing.input].peaks, &arcs[pairing.output].peaks);
        let input = &input[before(input, input[input.len() - 1].row.saturating_sub(self.compared_rows)).len()..];
        let output = before(output, output[0].row + self.compared_rows);
        Polynomial::adaptive(output).mean_squared_error(input) + Polynomial::adaptive(input).mean_squared_error(output)
    }
}

/// Reduces a graph to its arcs, leaving out some nodes, and says which arc has each node. Inputs come before outputs.
fn arcs(graph: &Graph, left_out: &[bool]) -> (Vec<Arc>, Vec<usize>) {
    let nodes = graph.nodes.iter().enumerate().filter(|&(index, _)| !left_out[index]);
    let parents = |node: usize| graph.nodes[node].parents.iter().copied().filter(|&parent| !left_out[parent]);
    let mut children = vec![0; graph.nodes.len()];
    nodes.clone().flat_map(|(index, _)| parents(index)).for_each(|parent| children[parent] += 1);

    let mut arcs: Vec<Arc> = Vec::new();
    let mut arc_of = vec![0; graph.nodes.len()];
    for (index, node) in nodes {
        arc_of[index] = match parents(index).exactly_one() {
            Ok(parent) if children[parent] == 1 => arc_of[parent],
            _ => {
                let (new, inputs) = (arcs.len(), parents(index).map(|parent| arc_of[parent]).collect_vec());
                inputs.iter().for_each(|&input| arcs[input].outputs.push(new));
                arcs.push(Arc { inputs, ..Arc::default() });
                new
            }
        };
        arcs[arc_of[index]].peaks.push(node.peak);
    }

    for index in 0..arcs.len() {
        let longest = arcs[index].inputs.iter().map(|&input| arcs[input].longest_in).max();
        arcs[index].longest_in = arcs[index].rows() + longest.unwrap_or(0);
    }
    for index in (0..arcs.len()).rev() {
        let longest = arcs[index].outputs.iter().map(|&output| arcs[output].longest_out).max();
        arcs[index].longest_out = arcs[index].rows() + longest.unwrap_or(0);
    }
    (arcs, arc_of)
}
