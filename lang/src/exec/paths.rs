//! Matches variable-length relationships, either by listing every path or by finding only the nodes
//! where paths end.

use std::collections::hash_map::Entry;

use chronicle_engine::{Edge, NodeId, Value};
use chronicle_grammar::ast::{Direction, Length};
use rustc_hash::{FxHashMap, FxHashSet};

use super::expand::EdgeLists;
use super::{Executor, Flow, Out};
use crate::plan::Hop;

impl Executor<'_> {
    pub(super) fn all_trails(
        &self,
        hop: &Hop,
        from: NodeId,
        to: Option<NodeId>,
        length: Length,
        out: &mut Out,
    ) -> Flow {
        self.trails(hop, from, length, out, &mut |trail, end, out| {
            if to.is_some_and(|to| to != end) {
                return Ok(());
            }
            out.row[hop.to] = end.into();
            if hop.is_read {
                let mut edges: Vec<Value> = trail.iter().map(|edge| (*edge).into()).collect();
                if hop.reversed {
                    edges.reverse();
                }
                out.row[hop.edge] = self.run.budget.made(edges.into())?;
            }
            out.emit()
        })
    }

    /// Visits every trail from `from` whose length is within `length`, depth first. A trail is a
    /// path that repeats no edge.
    pub(super) fn trails(
        &self,
        hop: &Hop,
        from: NodeId,
        length: Length,
        out: &mut Out,
        visit: &mut dyn FnMut(&[Edge], NodeId, &mut Out) -> Flow,
    ) -> Flow {
        let (mut trail, mut used) = (Vec::<Edge>::new(), FxHashSet::default());
        // Each entry is a step that is yet to be tried. It holds the length of the trail before the
        // step, the edge to follow and the node that it reaches.
        let mut pending: Vec<(usize, Option<Edge>, NodeId)> = vec![(0, None, from)];
        let (mut edges, mut reservation) = (Vec::new(), self.reservation());
        while let Some((depth, edge, node)) = pending.pop() {
            for undone in trail.drain(depth..) {
                used.remove(&undone.id);
            }
            used.extend(edge.map(|edge| edge.id));
            trail.extend(edge);
            let hops = trail.len() as u64;
            if hops >= length.min {
                visit(&trail, node, out)?;
            }
            if length.max.is_none_or(|max| hops < max) {
                self.edges(hop, hop.direction, node, None, &out.row, &mut edges)?;
                let fresh = edges.iter().rev().filter(|edge| !used.contains(&edge.id));
                pending.extend(fresh.map(|edge| (trail.len(), Some(*edge), edge.other(node))));
                reservation.grew(edges.len(), |size| size.bytes += size_of_val(&pending[..]))?;
            }
        }
        Ok(())
    }

    /// Emits each node at which a trail of at most `length.max` edges ends, breadth first.
    ///
    /// A shortest walk never repeats an edge, so every node within that distance qualifies. The
    /// exception is the start node, which needs a minimum length of zero or a cycle through it. In
    /// an undirected search, such a cycle is found where two branches of the search meet.
    pub(super) fn reach(
        &self,
        hop: &Hop,
        from: NodeId,
        to: Option<NodeId>,
        length: Length,
        out: &mut Out,
    ) -> Flow {
        let max = length.max.unwrap_or(u64::MAX);
        let is_wanted = |node: NodeId| to.is_none_or(|to| to == node);
        let mut came_back = length.min == 0;
        if came_back && is_wanted(from) {
            self.emit_nodes(hop.to, &[from], out)?;
            if to.is_some() {
                return Ok(());
            }
        }
        // This maps each node to its distance and to the first edge of the path that reached it.
        let mut seen: FxHashMap<NodeId, (u64, Option<u64>)> =
            FxHashMap::from_iter([(from, (0, None))]);
        let way = self.one_way(hop).filter(|_| hop.apart_from.is_empty());
        let (mut queue, mut lists, mut reached) = (vec![from], EdgeLists::default(), Vec::new());
        let (mut done, mut level_end, mut distance) = (0, 1, 0);
        while done < level_end && distance < max {
            if let Some(way) = way {
                self.list_edges_of(&queue[done..level_end], way, &mut lists)?;
            } else {
                self.edges(hop, hop.direction, queue[done], None, &out.row, &mut lists.edges)?;
                lists.ends.clear();
                lists.ends.push(lists.edges.len());
            }
            seen.reserve(lists.edges.len().min(4 * seen.len()));
            for edges in lists.iter() {
                let (node, branch) = (queue[done], seen[&queue[done]].1);
                done += 1;
                for edge in edges {
                    let (next, branch) = (edge.other(node), branch.or(Some(edge.id)));
                    let (other_distance, other_branch) = match seen.entry(next) {
                        Entry::Occupied(entry) => *entry.get(),
                        Entry::Vacant(entry) => {
                            entry.insert((distance + 1, branch));
                            queue.push(next);
                            reached.extend(is_wanted(next).then_some(next));
                            continue;
                        }
                    };
                    let closes_cycle = match next == from {
                        true => node == from || branch != Some(edge.id),
                        false => hop.direction == Direction::Either && other_branch != branch,
                    };
                    if !came_back && closes_cycle && distance + 1 + other_distance <= max {
                        came_back = true;
                        reached.extend(is_wanted(from).then_some(from));
                    }
                }
            }
            self.emit_nodes(hop.to, &reached, out)?;
            if to.is_some() && !reached.is_empty() {
                break;
            }
            reached.clear();
            if done == level_end {
                (level_end, distance) = (queue.len(), distance + 1);
            }
        }
        Ok(())
    }
}
