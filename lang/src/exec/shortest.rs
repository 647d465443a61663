//! Finds the paths for `shortestPath` and `allShortestPaths` with a breadth-first search from both
//! ends.

use std::collections::hash_map::Entry;

use chronicle_engine::{Edge, NodeId, Path, Value};
use chronicle_grammar::ast::{Direction, Length};
use rustc_hash::FxHashMap;

use super::expand::ONE_HOP;
use super::{Executor, Flow, Halt, Out, into_result};
use crate::Result;
use crate::expr::Slot;
use crate::plan::Hop;

/// Holds the state of the search from one end.
struct Half {
    direction: Direction,
    depth: u64,
    frontier: Vec<NodeId>,
    /// Maps each node to its distance and to the index of its latest entry in `predecessors`.
    seen: FxHashMap<NodeId, (u64, Option<usize>)>,
    /// Each entry holds the last edge of a shortest path to some node, and the index of the
    /// previous entry for that node. The entries for one node thus form a linked list.
    predecessors: Vec<(Edge, Option<usize>)>,
}

impl Half {
    fn new(end: NodeId, direction: Direction) -> Self {
        let seen = FxHashMap::from_iter([(end, (0, None))]);
        Self { direction, depth: 0, frontier: vec![end], seen, predecessors: Vec::new() }
    }

    /// Visits each shortest path from `node` back to the node where this half started.
    fn paths_to_start(&self, node: NodeId, visit: &mut dyn FnMut(&[Edge]) -> Flow) -> Flow {
        let Some(first) = self.seen[&node].1 else { return visit(&[]) };
        let (mut way, mut pending) = (Vec::new(), vec![(0, node, first)]);
        while let Some((depth, node, arrival)) = pending.pop() {
            let (edge, other_arrival) = self.predecessors[arrival];
            pending.extend(other_arrival.map(|arrival| (depth, node, arrival)));
            way.truncate(depth);
            way.push(edge);
            let before = edge.other(node);
            match self.seen[&before].1 {
                Some(arrival) => pending.push((depth + 1, before, arrival)),
                None => visit(&way)?,
            }
        }
        Ok(())
    }
}

impl Executor<'_> {
    /// Emits one shortest path, or all of them if `all` is true. As in Neo4j, the only path from a
    /// node to itself is the empty one.
    pub(super) fn shortest(
        &self,
        hop: &Hop,
        (from, to): (NodeId, NodeId),
        all: bool,
        path: Option<Slot>,
        out: &mut Out,
    ) -> Flow {
        let length = hop.length.unwrap_or(ONE_HOP);
        let max = if from == to { 0 } else { length.max.unwrap_or(u64::MAX) };
        let Some((halves, middle)) = self.meet(hop, (from, to), max, &out.row)? else {
            return Ok(());
        };
        let (found, mut is_wanted) = (std::cell::Cell::new(false), true);
        let mut offer = |edges: &[Edge], out: &mut Out| {
            out.row[hop.edge] = match (hop.length, edges) {
                (None, [only]) => (*only).into(),
                _ => self.run.budget.made(edges.iter().copied().collect())?,
            };
            if let Some(slot) = path {
                out.row[slot] = Path { start: from, edges: edges.to_vec() }.into();
            }
            if !out.passes()? {
                return Ok(());
            }
            found.set(true);
            out.send().inspect_err(|_| is_wanted = false)?;
            if all { Ok(()) } else { Err(Halt::Enough) }
        };
        let least = halves[0].depth + halves[1].depth;
        if least >= length.min {
            into_result(middle.iter().try_for_each(|node| {
                halves[0].paths_to_start(*node, &mut |back| {
                    halves[1].paths_to_start(*node, &mut |on| {
                        offer(&back.iter().rev().chain(on).copied().collect::<Vec<_>>(), out)
                    })
                })
            }))?;
        }
        // If the shortest paths were too short or failed a condition on the whole path, each
        // greater length is tried in turn.
        for hops in length.min.max(least + 1)..=max {
            let (exactly, mut any_so_long) = (Length { min: hops, max: Some(hops) }, false);
            if !found.get() {
                into_result(self.trails(hop, from, exactly, out, &mut |trail, end, out| {
                    any_so_long = true;
                    if end == to { offer(trail, out) } else { Ok(()) }
                }))?;
            }
            if !any_so_long {
                break;
            }
        }
        if is_wanted { Ok(()) } else { Err(Halt::Enough) }
    }

    /// Expands the half with the smaller frontier until the two meet. Returns both halves and the
    /// nodes where they meet.
    fn meet(
        &self,
        hop: &Hop,
        (from, to): (NodeId, NodeId),
        max: u64,
        row: &[Value],
    ) -> Result<Option<([Half; 2], Vec<NodeId>)>> {
        for end in [from, to] {
            if !self.within(row).all_hold(&hop.each_node, &[end.into()])? {
                return Ok(None);
            }
        }
        let backwards = match hop.direction {
            Direction::Right => Direction::Left,
            Direction::Left => Direction::Right,
            Direction::Either => Direction::Either,
        };
        let mut halves = [Half::new(from, hop.direction), Half::new(to, backwards)];
        let (mut middle, mut edges) = (Vec::from_iter((from == to).then_some(from)), Vec::new());
        while middle.is_empty() {
            let [a, b] = &mut halves;
            let (near, far) = if a.frontier.len() <= b.frontier.len() { (a, b) } else { (b, a) };
            if near.frontier.is_empty() || near.depth + far.depth >= max {
                return Ok(None);
            }
            near.depth += 1;
            for node in std::mem::take(&mut near.frontier) {
                self.edges(hop, near.direction, node, None, row, &mut edges)?;
                for edge in &edges {
                    let next = edge.other(node);
                    let touches = far.seen.contains_key(&next);
                    if !touches && !middle.is_empty() {
                        continue;
                    }
                    let (distance, last) = match near.seen.entry(next) {
                        Entry::Occupied(entry) => entry.into_mut(),
                        Entry::Vacant(entry) => {
                            near.frontier.push(next);
                            middle.extend(touches.then_some(next));
                            entry.insert((near.depth, None))
                        }
                    };
                    if *distance == near.depth {
                        near.predecessors.push((*edge, last.replace(near.predecessors.len())));
                    }
                }
            }
        }
        Ok(Some((halves, middle)))
    }
}
