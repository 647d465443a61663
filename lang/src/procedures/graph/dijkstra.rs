//! Finds the cheapest paths from one node by Dijkstra's method. It reads edges as it reaches them,
//! so a search for a near target costs little in a large graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use chronicle_engine::{Edge, NodeId, Path};
use rustc_hash::FxHashMap;

use super::selection::Selection;
use crate::Result;
use crate::budget::Meter;

/// A queue of nodes that gives the cheapest first. Costs must not be negative.
pub struct Frontier<'m, Node> {
    /// The bits of floats that are not negative have the order of the floats.
    heap: BinaryHeap<Reverse<(u64, Node)>>,
    most: usize,
    meter: Meter<'m>,
}

impl<'m, Node: Ord> Frontier<'m, Node> {
    pub fn new(meter: &Meter<'m>) -> Self {
        Self { heap: BinaryHeap::new(), most: 0, meter: meter.temporary() }
    }

    pub fn push(&mut self, cost: f64, node: Node) -> Result<()> {
        if self.heap.len() == self.most {
            self.meter.charge(size_of::<(u64, Node)>())?;
            self.most += 1;
        }
        self.heap.push(Reverse((cost.to_bits(), node)));
        Ok(())
    }

    pub fn pop(&mut self) -> Option<(f64, Node)> {
        self.heap.pop().map(|Reverse((cost, node))| (f64::from_bits(cost), node))
    }
}

/// The cheapest known way to a node: its cost, and its last edge.
type Way = (f64, Option<Edge>);

/// The bytes for each node that is reached, with the table's spare room.
const NODE_BYTES: usize = size_of::<(NodeId, f64)>() + 2 * size_of::<(NodeId, Way)>();

/// The cheapest paths from one source.
#[derive(Default)]
pub struct Paths {
    /// The nodes that were asked for and reached, with their costs, cheapest first.
    pub ends: Vec<(NodeId, f64)>,
    ways: FxHashMap<NodeId, Way>,
}

impl Paths {
    /// Searches for `target`, or for every node, as far as `max_cost`.
    pub fn search(
        selection: &Selection,
        source: NodeId,
        target: Option<NodeId>,
        max_cost: f64,
        meter: &Meter,
    ) -> Result<Self> {
        let (mut paths, mut frontier, mut edges) = (Self::default(), Frontier::new(meter), vec![]);
        if selection.contains(source)? && selection.contains(target.unwrap_or(source))? {
            paths.ways.insert(source, (0.0, None));
            frontier.push(0.0, source)?;
        }
        while let Some((cost, node)) = frontier.pop() {
            meter.tick(1)?;
            if cost > paths.ways[&node].0 {
                continue;
            }
            if target.is_none_or(|target| target == node) {
                paths.ends.push((node, cost));
            }
            if target == Some(node) {
                break;
            }
            selection.edges(node, &mut edges)?;
            for edge in &edges {
                let next = edge.other(node);
                let known = paths.ways.get(&next).map(|(cost, _)| *cost);
                if known.is_none() && !selection.contains(next)? {
                    continue;
                }
                let cost = cost + selection.weight(*edge)?;
                if cost <= max_cost && known.is_none_or(|known| cost < known) {
                    meter.charge(if known.is_none() { NODE_BYTES } else { 0 })?;
                    paths.ways.insert(next, (cost, Some(*edge)));
                    frontier.push(cost, next)?;
                }
            }
        }
        Ok(paths)
    }

    /// Returns the path to one of the ends.
    pub fn to(&self, end: NodeId, meter: &Meter) -> Result<Path> {
        let mut path = Path { start: end, edges: Vec::new() };
        while let Some((_, Some(edge))) = self.ways.get(&path.start) {
            meter.tick(1)?;
            path.edges.push(*edge);
            path.start = edge.other(path.start);
        }
        path.edges.reverse();
        Ok(path)
    }
}
