//! Finds the bridges of a graph, which are the edges that lie on no cycle. A trail that has crossed
//! one can never come back.

use chronicle_engine::{Edge, NodeId};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::budget::Budget;

/// Maps the id of each bridge to its end that is further from `start`, by Tarjan's method. It
/// ignores the directions of the edges, and an edge may be listed more than once.
pub(super) fn far_ends(
    start: NodeId,
    edges: &[Edge],
    budget: &Budget,
) -> Result<FxHashMap<u64, NodeId>> {
    let _held = budget.hold(4 * size_of_val(edges))?;
    let mut around = FxHashMap::<NodeId, Vec<&Edge>>::default();
    for edge in edges {
        budget.tick(1)?;
        [edge.from, edge.to].into_iter().for_each(|end| around.entry(end).or_default().push(edge));
    }
    let (mut order, mut bridges) = (FxHashMap::from_iter([(start, 0)]), FxHashMap::default());
    // Each entry holds a node, the id of the edge that led to it, and the earliest node that the
    // search has reached from it.
    let mut way = vec![(start, None, 0)];
    while let Some((node, entered, earliest)) = way.last_mut() {
        budget.tick(1)?;
        match around.get_mut(node).and_then(Vec::pop) {
            Some(edge) if Some(edge.id) == *entered => {}
            Some(edge) => {
                let (next, count) = (edge.other(*node), order.len());
                match *order.entry(next).or_insert(count) {
                    known if known < count => *earliest = known.min(*earliest),
                    _ => way.push((next, Some(edge.id), count)),
                }
            }
            None => {
                let (node, entered, reached) = (*node, *entered, *earliest);
                way.pop();
                if let Some((.., earliest)) = way.last_mut() {
                    *earliest = reached.min(*earliest);
                }
                bridges.extend(entered.filter(|_| reached == order[&node]).map(|id| (id, node)));
            }
        }
    }
    Ok(bridges)
}
