//! Computes personalised PageRank by the local push method. It reads the weights of a limited
//! number of edges, however large the graph is. The edges of a hub are only counted.

use std::collections::VecDeque;

use chronicle_engine::{Direction, Graph, Name, NodeId};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::budget::Meter;

/// A node passes its pending rank on once that reaches this fraction of the total rank for each of
/// its edges.
const PRECISION: f64 = 1e-4;

/// The bytes used for each node that the walk reaches. They cover its state, its number, and its
/// entries in the queue and in the ranking.
const NODE_BYTES: usize = size_of::<NodeState>() + 56;

/// The settings of a PageRank walk. The walk follows edges in both directions.
pub struct PageRank {
    /// The types of edge to follow. `None` allows any type.
    pub types: Option<Vec<Name>>,
    /// The property that holds the weight of an edge. An edge without it has weight 1.
    pub weight: Option<Name>,
    /// The probability of taking another step. It must be less than 1.
    pub damping: f64,
    /// Once this many edges have been read, no further node is expanded. Such nodes receive rank
    /// but pass none on.
    pub max_edges: usize,
    /// A node with more edges than this receives rank but passes none on. A hub links to almost
    /// everything, so its links say nothing about relevance.
    pub max_degree: usize,
}

/// Holds the state of one node during the walk.
struct NodeState {
    node: NodeId,
    rank: f64,
    /// `residual` is the rank that the node has yet to pass on. The node is queued when that
    /// reaches `threshold`.
    residual: f64,
    threshold: f64,
    /// The number of each neighbour and the probability of stepping to it. It is `None` until the
    /// node is expanded.
    steps: Option<Vec<(usize, f64)>>,
}

#[derive(Default)]
struct NodeStates {
    all: Vec<NodeState>,
    numbers: FxHashMap<NodeId, usize>,
}

impl NodeStates {
    fn number(&mut self, node: NodeId, meter: &Meter) -> Result<usize> {
        let known = self.all.len();
        let number = *self.numbers.entry(node).or_insert_with(|| {
            self.all.push(NodeState {
                node,
                rank: 0.0,
                residual: 0.0,
                threshold: PRECISION,
                steps: None,
            });
            known
        });
        meter.charge(if number == known { NODE_BYTES } else { 0 })?;
        Ok(number)
    }
}

impl PageRank {
    /// Returns the nodes that walks from `seeds` reach, highest rank first. The ranks add up to at
    /// most 1.
    pub fn rank(
        &self,
        graph: &dyn Graph,
        seeds: &[(NodeId, f64)],
        meter: &Meter,
    ) -> Result<Vec<(NodeId, f64)>> {
        let seeds = || seeds.iter().filter(|(_, weight)| *weight > 0.0 && weight.is_finite());
        let total: f64 = seeds().map(|(_, weight)| weight).sum();
        let (mut states, mut queue) = (NodeStates::default(), VecDeque::new());
        for (node, weight) in seeds() {
            let at = states.number(*node, meter)?;
            states.all[at].residual += weight / total;
        }
        queue.extend(0..states.all.len());
        let mut edges_left = self.max_edges;
        while let Some(at) = queue.pop_front() {
            let steps = match states.all[at].steps.take() {
                Some(steps) => steps,
                None => {
                    let steps =
                        self.steps(graph, states.all[at].node, &mut edges_left, meter)?.into_iter();
                    meter.collect(
                        steps.map(|(next, chance)| Ok((states.number(next, meter)?, chance))),
                    )?
                }
            };
            meter.tick(1 + steps.len())?;
            let state = &mut states.all[at];
            let held = std::mem::take(&mut state.residual);
            state.rank += held * (1.0 - self.damping);
            state.threshold = PRECISION * steps.len().max(1) as f64;
            for &(next, chance) in &steps {
                let NodeState { residual, threshold, .. } = &mut states.all[next];
                let before = *residual;
                *residual += held * self.damping * chance;
                if before < *threshold && *residual >= *threshold {
                    queue.push_back(next);
                }
            }
            states.all[at].steps = Some(steps);
        }
        let rank =
            |state: &NodeState| (state.node, state.rank + state.residual * (1.0 - self.damping));
        let mut ranks: Vec<_> = states.all.iter().map(rank).collect();
        ranks.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        Ok(ranks)
    }

    /// Returns a node's neighbours, with the probability of stepping to each.
    fn steps(
        &self,
        graph: &dyn Graph,
        node: NodeId,
        edges_left: &mut usize,
        meter: &Meter,
    ) -> Result<Vec<(NodeId, f64)>> {
        let mut edges = Vec::new();
        for direction in [Direction::Out, Direction::In].into_iter().filter(|_| *edges_left > 0) {
            let listed = self.types.iter().flatten().copied().map(Some);
            for kind in listed.chain(self.types.is_none().then_some(None)) {
                graph.expand(node, direction, kind, &mut edges)?;
                meter.require_room(size_of_val(&edges[..]))?;
            }
        }
        if edges.len() > self.max_degree {
            return Ok(Vec::new());
        }
        *edges_left = edges_left.saturating_sub(edges.len());
        let mut steps = Vec::with_capacity(edges.len());
        for edge in edges {
            meter.tick(1)?;
            let weight = self.weight.map(|key| graph.property(edge.into(), key)).transpose()?;
            let weight = weight.and_then(|weight| weight.as_float()).unwrap_or(1.0);
            if weight > 0.0 && weight.is_finite() {
                steps.push((edge.other(node), weight));
            }
        }
        let total: f64 = steps.iter().map(|(_, weight)| weight).sum();
        steps.iter_mut().for_each(|(_, weight)| *weight /= total);
        Ok(steps)
    }
}

#[cfg(test)]
mod tests {
    use chronicle_engine::Store;

    use super::*;

    /// Ranks a chain of nodes, with the first node as the seed.
    fn chain(length: usize, max_edges: usize) -> Vec<f64> {
        let store = Store::in_memory().unwrap();
        let first = store.write(|tx| -> chronicle_engine::Result<_> {
            let kind = tx.name("next");
            let nodes =
                (0..length).map(|_| tx.create_node(&[], &[])).collect::<Result<Vec<_>, _>>()?;
            nodes
                .windows(2)
                .try_for_each(|pair| tx.create_edge(pair[0], kind, pair[1], &[]).map(drop))?;
            Ok(nodes[0])
        });
        let walk = PageRank { types: None, weight: None, damping: 0.5, max_edges, max_degree: 9 };
        let (graph, seeds) = (store.snapshot().unwrap(), [(first.unwrap(), 3.0)]);
        let ranks = Meter::unlimited(|meter| walk.rank(&graph, &seeds, meter)).unwrap();
        ranks.into_iter().map(|(_, rank)| rank).collect()
    }

    #[test]
    fn ranks_solve_the_pagerank_equations() {
        // The exact ranks solve a = 1/2 + b/4, b = (a + c)/2 and c = b/4.
        for (rank, exact) in chain(3, 100).into_iter().zip([7.0 / 12.0, 1.0 / 3.0, 1.0 / 12.0]) {
            assert!((rank - exact).abs() < 1e-3, "{rank} is not {exact}");
        }
    }

    #[test]
    fn the_walk_stops_at_its_budget() {
        assert_eq!(chain(100, 3).len(), 3);
    }
}
