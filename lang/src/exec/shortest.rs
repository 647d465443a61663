//! Finds shortest paths with a breadth-first search from both ends.
//!
//! When consecutive rows have the same node at one end, the search from that end is kept and
//! continued. Paths from one node to many therefore cost one search in all.

use std::collections::hash_map::Entry;

use chronicle_engine::{Edge, NodeId, Path, Value};
use chronicle_grammar::ast::{Direction, Length};
use rustc_hash::FxHashMap;

use super::expand::ONE_HOP;
use super::{Executor, Flow, Halt, Out, into_result};
use crate::Result;
use crate::expr::Expr;
use crate::plan::{Hop, ShortestPath};

/// Holds the state of the search from one end.
struct Half {
    end: NodeId,
    direction: Direction,
    depth: u64,
    frontier: Vec<NodeId>,
    /// Maps each node to its distance and to the index of its latest entry in `predecessors`.
    seen: FxHashMap<NodeId, (u64, Option<usize>)>,
    /// Each entry holds the last edge of a shortest path to some node, and the index of the
    /// previous entry for that node. The entries for one node thus form a linked list.
    predecessors: Vec<(Edge, Option<usize>)>,
    /// Whether an earlier row had the same end. Such a half skips no node, so it can be continued.
    is_kept: bool,
    /// The number of nodes that other halves have expanded in place of this one.
    spared: usize,
}

/// The halves that start at the first and at the last node of a path.
pub(super) struct Search([Half; 2]);

impl Half {
    fn new(end: NodeId, direction: Direction) -> Self {
        let seen = FxHashMap::from_iter([(end, (0, None))]);
        let (frontier, predecessors) = (vec![end], Vec::new());
        Self { end, direction, depth: 0, frontier, seen, predecessors, is_kept: false, spared: 0 }
    }

    /// Starts again from another node, in the same memory if that is small.
    fn restart(&mut self, end: NodeId, is_kept: bool) {
        self.seen.clear();
        self.seen.shrink_to(64);
        self.seen.insert(end, (0, None));
        self.frontier.clear();
        self.frontier.push(end);
        self.predecessors.clear();
        (self.end, self.depth, self.is_kept, self.spared) = (end, 0, is_kept, 0);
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

impl Search {
    fn new(hop: &Hop, (from, to): (NodeId, NodeId)) -> Self {
        let backwards = match hop.direction {
            Direction::Right => Direction::Left,
            Direction::Left => Direction::Right,
            Direction::Either => Direction::Either,
        };
        Self([Half::new(from, hop.direction), Half::new(to, backwards)])
    }

    /// Turns to other ends, and keeps at most one half.
    fn reuse(mut self: Box<Self>, (from, to): (NodeId, NodeId)) -> Box<Self> {
        let keeps_first = self.0[0].end == from;
        let keeps_last = self.0[1].end == to && !keeps_first;
        for (half, (end, keeps)) in self.0.iter_mut().zip([(from, keeps_first), (to, keeps_last)]) {
            if !(keeps && half.is_kept) {
                half.restart(end, keeps);
            }
        }
        self
    }

    /// Visits each shortest path through the nodes where the halves meet.
    fn paths(&self, middle: &[NodeId], visit: &mut dyn FnMut(Vec<Edge>) -> Flow) -> Flow {
        middle.iter().try_for_each(|node| {
            self.0[0].paths_to_start(*node, &mut |back| {
                self.0[1].paths_to_start(*node, &mut |on| {
                    visit(back.iter().rev().chain(on).copied().collect())
                })
            })
        })
    }

    fn length(&self, middle: &[NodeId]) -> Option<u64> {
        let node = middle.first()?;
        Some(self.0.iter().map(|half| half.seen[node].0).sum())
    }
}

/// Returns whether the edges that a hop may follow are the same for every row.
fn ignores_row(hop: &Hop) -> bool {
    let mut ignores = hop.apart_from.is_empty();
    for condition in hop.each_edge.iter().chain(&hop.each_node) {
        ignores &= !condition.is_random();
        condition.walk(&mut |expr, depth| {
            ignores &= !matches!(expr, Expr::Outer(out, _) if *out > depth)
        });
    }
    ignores
}

impl Executor<'_> {
    /// Emits one shortest path, or all of them. As in Neo4j, the only path that `shortestPath` finds
    /// from a node to itself is the empty one.
    pub(super) fn shortest(
        &self,
        hop: &Hop,
        (from, to): (NodeId, NodeId),
        wanted: ShortestPath,
        shares_search: bool,
        out: &mut Out,
    ) -> Flow {
        let length = hop.length.unwrap_or(ONE_HOP);
        let (found, mut is_wanted) = (std::cell::Cell::new(false), true);
        let mut offer = |edges: Vec<Edge>, out: &mut Out| {
            out.row[hop.edge] = match (hop.length, &edges[..]) {
                (None, [only]) => (*only).into(),
                _ => self.run.budget.made(edges.iter().copied().collect())?,
            };
            if let Some(slot) = wanted.path {
                out.row[slot] = Path { start: from, edges }.into();
            }
            if out.passes()? {
                out.send().inspect_err(|_| is_wanted = false)?;
            } else if wanted.filters_first {
                return Ok(());
            }
            found.set(true);
            if wanted.all { Ok(()) } else { Err(Halt::Enough) }
        };
        let mut max = length.max.unwrap_or(u64::MAX);
        let least = if from == to && length.min > 0 && !wanted.filters_first {
            self.shortest_cycles(hop, from, (length.min, max), out, &mut offer)?
        } else {
            max = if from == to { 0 } else { max };
            let shared = match shares_search && ignores_row(hop) {
                true => Some(self.recall(&self.tables.searches, hop, &[], &[])?),
                false => None,
            };
            let (inputs, kept) = shared.unzip();
            let mut search = match kept.flatten() {
                Some(search) => search.reuse((from, to)),
                None => Box::new(Search::new(hop, (from, to))),
            };
            let needs_all = wanted.all || (wanted.filters_first && !out.filters().is_empty());
            let middle = self.meet(hop, &mut search, (max, needs_all), None, &out.row)?;
            let least = search.length(&middle);
            if least.is_some_and(|least| least >= length.min) {
                into_result(search.paths(&middle, &mut |edges| offer(edges, out)))?;
            }
            if let Some(inputs) = inputs {
                self.tables.searches.put(inputs, search);
            }
            least
        };
        let Some(least) = least else { return Ok(()) };
        // If the shortest paths were too short or failed a condition on the whole path, each
        // greater length is tried in turn.
        for hops in length.min.max(least + 1)..=max {
            let (exactly, mut any_so_long) = (Length { min: hops, max: Some(hops) }, false);
            if !found.get() {
                into_result(self.trails(hop, from, exactly, out, &mut |trail, end, out| {
                    any_so_long = true;
                    if end == to { offer(trail.to_vec(), out) } else { Ok(()) }
                }))?;
            }
            if !any_so_long {
                break;
            }
        }
        if is_wanted { Ok(()) } else { Err(Halt::Enough) }
    }

    /// Offers the shortest paths that leave a node and come back to it, unless they are shorter than
    /// `min`. Returns their length.
    fn shortest_cycles(
        &self,
        hop: &Hop,
        node: NodeId,
        (min, max): (u64, u64),
        out: &mut Out,
        offer: &mut dyn FnMut(Vec<Edge>, &mut Out) -> Flow,
    ) -> Result<Option<u64>> {
        let (mut firsts, mut best, mut least) = (Vec::new(), Vec::new(), None);
        self.edges(hop, hop.direction, node, None, &out.row, &mut firsts)?;
        for first in firsts.into_iter().filter(|_| max > 0) {
            let mut search = Search::new(hop, (first.other(node), node));
            let middle = self.meet(
                hop,
                &mut search,
                (least.unwrap_or(max) - 1, true),
                Some(first),
                &out.row,
            )?;
            let Some(length) = search.length(&middle).map(|rest| rest + 1) else { continue };
            if least.replace(length) != Some(length) {
                best.clear();
            }
            best.push((first, search, middle));
        }
        if least.is_some_and(|least| least >= min) {
            into_result(best.iter().try_for_each(|(first, search, middle)| {
                search.paths(middle, &mut |rest| offer([&[*first], &rest[..]].concat(), out))
            }))?;
        }
        Ok(least)
    }

    /// Expands the half with the smaller frontier until the two meet, and returns the nodes where
    /// they do. There are none if no path of at most `max` edges avoids `barred`. Unless it
    /// `needs_all` the shortest paths, it may stop at the first.
    fn meet(
        &self,
        hop: &Hop,
        Search([a, b]): &mut Search,
        (max, needs_all): (u64, bool),
        barred: Option<Edge>,
        row: &[Value],
    ) -> Result<Vec<NodeId>> {
        for end in [a.end, b.end] {
            if !self.within(row).all_hold(&hop.each_node, &[end.into()])? {
                return Ok(Vec::new());
            }
        }
        let reached =
            [(&*a, b.end), (&*b, a.end)].map(|(half, end)| Some((end, half.seen.get(&end)?.0)));
        if let Some((end, distance)) = reached.into_iter().flatten().next() {
            return Ok(Vec::from_iter((distance <= max).then_some(end)));
        }
        let (mut middle, mut edges) = (Vec::new(), Vec::new());
        while middle.is_empty() {
            // A kept half is expanded once it would have spared the other halves that much work.
            let cost = |half: &Half| half.frontier.len().saturating_sub(half.spared);
            let (near, far) =
                if cost(a) <= cost(b) { (&mut *a, &mut *b) } else { (&mut *b, &mut *a) };
            if near.frontier.is_empty() || far.frontier.is_empty() || near.depth + far.depth >= max
            {
                break;
            }
            near.depth += 1;
            near.spared = near.spared.saturating_sub(near.frontier.len());
            far.spared += if far.is_kept { near.frontier.len() } else { 0 };
            for node in std::mem::take(&mut near.frontier) {
                if !(middle.is_empty() || needs_all || near.is_kept) {
                    break;
                }
                self.edges(hop, near.direction, node, None, row, &mut edges)?;
                near.seen.reserve(edges.len());
                for edge in edges.iter().filter(|edge| barred != Some(**edge)) {
                    let next = edge.other(node);
                    let touches = far.seen.contains_key(&next);
                    if !touches && !middle.is_empty() && !near.is_kept {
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
        Ok(middle)
    }
}
