//! Personalised PageRank by local push: it weighs a budget of edges, however large the graph is,
//! and only counts those of the hubs that it meets.

use std::collections::VecDeque;

use chronicle_engine::{Direction, Graph, Name, NodeId, Result};
use rustc_hash::FxHashMap;

/// A node is pushed while it holds more than this share of all rank for each of its edges.
const PRECISION: f64 = 1e-4;

/// How the walk goes. Edges are followed both ways.
pub struct Walk {
    /// `None` follows edges of any type.
    pub types: Option<Vec<Name>>,
    /// The edge property that weighs an edge; without it each counts 1.
    pub weight: Option<Name>,
    /// The chance of taking another step; under 1.
    pub damping: f64,
    /// Once this many edges are read, nodes not yet opened only absorb rank.
    pub max_edges: usize,
    /// A node with more edges only absorbs rank: a hub leads everywhere, and so tells nothing.
    pub max_degree: usize,
}

/// What the walk knows of one node.
struct Place {
    node: NodeId,
    rank: f64,
    /// Rank that is yet to be passed on, and how much of it is worth passing on.
    waiting: f64,
    enough: f64,
    /// Other places with the chance of stepping to each, once the node is opened.
    steps: Option<Vec<(usize, f64)>>,
}

#[derive(Default)]
struct Places {
    all: Vec<Place>,
    numbers: FxHashMap<NodeId, usize>,
}

impl Places {
    fn number(&mut self, node: NodeId) -> usize {
        *self.numbers.entry(node).or_insert_with(|| {
            self.all.push(Place { node, rank: 0.0, waiting: 0.0, enough: PRECISION, steps: None });
            self.all.len() - 1
        })
    }
}

impl Walk {
    /// The nodes that walks from `seeds` reach, best first. Ranks add up to at most 1.
    pub fn rank(&self, graph: &dyn Graph, seeds: &[(NodeId, f64)]) -> Result<Vec<(NodeId, f64)>> {
        let seeds = || seeds.iter().filter(|(_, weight)| *weight > 0.0 && weight.is_finite());
        let total: f64 = seeds().map(|(_, weight)| weight).sum();
        let (mut places, mut queue) = (Places::default(), VecDeque::new());
        for (node, weight) in seeds() {
            let at = places.number(*node);
            places.all[at].waiting += weight / total;
            queue.push_back(at);
        }
        let mut budget = self.max_edges;
        while let Some(at) = queue.pop_front() {
            let steps = match places.all[at].steps.take() {
                Some(steps) => steps,
                None => {
                    let steps = self.steps(graph, places.all[at].node, &mut budget)?.into_iter();
                    steps.map(|(next, chance)| (places.number(next), chance)).collect()
                }
            };
            let place = &mut places.all[at];
            let held = std::mem::take(&mut place.waiting);
            place.rank += held * (1.0 - self.damping);
            place.enough = PRECISION * steps.len().max(1) as f64;
            for &(next, chance) in &steps {
                let Place { waiting, enough, .. } = &mut places.all[next];
                let before = *waiting;
                *waiting += held * self.damping * chance;
                if before < *enough && *waiting >= *enough {
                    queue.push_back(next);
                }
            }
            places.all[at].steps = Some(steps);
        }
        let rank = |place: &Place| (place.node, place.rank + place.waiting * (1.0 - self.damping));
        let mut ranks: Vec<_> = places.all.iter().map(rank).collect();
        ranks.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        Ok(ranks)
    }

    /// A node's neighbours, with the chance of stepping to each.
    fn steps(
        &self,
        graph: &dyn Graph,
        node: NodeId,
        budget: &mut usize,
    ) -> Result<Vec<(NodeId, f64)>> {
        let mut edges = Vec::new();
        for direction in [Direction::Out, Direction::In].into_iter().filter(|_| *budget > 0) {
            match &self.types {
                Some(types) => {
                    types.iter().try_for_each(|kind| {
                        graph.expand(node, direction, Some(*kind), &mut edges)
                    })?;
                }
                None => graph.expand(node, direction, None, &mut edges)?,
            }
        }
        if edges.len() > self.max_degree {
            return Ok(Vec::new());
        }
        *budget = budget.saturating_sub(edges.len());
        let mut steps = Vec::with_capacity(edges.len());
        for edge in edges {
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

    /// Ranks a chain of nodes from its first.
    fn chain(length: usize, max_edges: usize) -> Vec<f64> {
        let store = Store::in_memory().unwrap();
        let first = store.write(|tx| -> Result<_> {
            let kind = tx.name("next");
            let nodes =
                (0..length).map(|_| tx.create_node(&[], &[])).collect::<Result<Vec<_>>>()?;
            nodes
                .windows(2)
                .try_for_each(|pair| tx.create_edge(pair[0], kind, pair[1], &[]).map(drop))?;
            Ok(nodes[0])
        });
        let walk = Walk { types: None, weight: None, damping: 0.5, max_edges, max_degree: 9 };
        let ranks = walk.rank(&store.snapshot().unwrap(), &[(first.unwrap(), 3.0)]).unwrap();
        ranks.into_iter().map(|(_, rank)| rank).collect()
    }

    #[test]
    fn ranks_solve_the_pagerank_equations() {
        // a = 1/2 + b/4, b = (a + c)/2, c = b/4
        for (rank, exact) in chain(3, 100).into_iter().zip([7.0 / 12.0, 1.0 / 3.0, 1.0 / 12.0]) {
            assert!((rank - exact).abs() < 1e-3, "{rank} is not {exact}");
        }
    }

    #[test]
    fn the_walk_stops_at_its_budget() {
        assert_eq!(chain(100, 3).len(), 3);
    }
}
