//! Searches breadth first over the pairs of a node and a state, and records every move between them.
//!
//! The search finds walks, which may repeat an edge. Their lengths are lower bounds for the trails.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use chronicle_engine::{Edge, NodeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bridges;
use super::route::{Route, State};
use crate::Result;
use crate::budget::Reservation;

/// The index of the vertex at which the search starts.
pub(super) const START: usize = 0;

pub(super) struct Vertex {
    pub node: NodeId,
    pub state: State,
    /// The number of edges in the shortest walk that is known to lead here.
    pub distance: u64,
    /// The first of the moves that lead here. They are linked in the order in which they were found.
    pub first_move: Option<usize>,
    last_move: usize,
}

pub(super) struct Move {
    pub source: usize,
    /// The move's part of [`Product::edges`]. It is empty if the move leaves a part of the pattern.
    pub edges: Range<usize>,
    pub next: Option<usize>,
}

pub(super) struct Product<'p> {
    route: &'p Route<'p>,
    pub vertices: Vec<Vertex>,
    pub moves: Vec<Move>,
    pub edges: Vec<Edge>,
    indexes: FxHashMap<(NodeId, State), usize>,
    /// The vertices that are yet to be visited, by distance.
    queue: BTreeMap<u64, Vec<usize>>,
    /// The vertices of the last level, whose edges have not been followed yet.
    frontier: Vec<usize>,
    reservation: Reservation<'p>,
}

impl<'p> Product<'p> {
    pub fn new(route: &'p Route<'p>) -> Self {
        let (node, state) = (route.from, State::default());
        Self {
            route,
            vertices: vec![Vertex { node, state, distance: 0, first_move: None, last_move: 0 }],
            moves: Vec::new(),
            edges: Vec::new(),
            indexes: FxHashMap::from_iter([((node, state), START)]),
            queue: BTreeMap::from([(0, vec![START])]),
            frontier: Vec::new(),
            reservation: route.executor.reservation(),
        }
    }

    /// Searches one level further. Returns a length up to which every walk is now known, and the
    /// ends that were first reached at that length. Returns `None` once every walk is known.
    pub fn advance(&mut self, row: &mut [Value]) -> Result<Option<(u64, Vec<usize>)>> {
        let route = self.route;
        for source in std::mem::take(&mut self.frontier) {
            let Vertex { node, state, distance, .. } = self.vertices[source];
            if distance < route.max_length {
                route.moves(node, state, row, &mut |state, node, edges| {
                    self.add_move(source, node, state, edges)
                })?;
            }
        }
        let Some(level) = self.queue.keys().next().copied() else { return Ok(None) };
        let mut ends = Vec::new();
        while let Some(found) = self.queue.remove(&level) {
            for at in found {
                let Vertex { node, state, distance, .. } = self.vertices[at];
                if distance < level {
                    continue;
                } else if route.is_final(state) {
                    ends.push(at);
                    continue;
                } else if let Some(next) = route.leave(node, state, row)? {
                    self.add_move(at, node, next, &[])?;
                }
                self.frontier.push(at);
            }
        }
        Ok(Some((level, ends)))
    }

    fn add_move(
        &mut self,
        source: usize,
        node: NodeId,
        state: State,
        edges: &[Edge],
    ) -> Result<()> {
        let distance = self.vertices[source].distance + edges.len() as u64;
        let at = *self.indexes.entry((node, state)).or_insert_with(|| {
            self.vertices.push(Vertex {
                node,
                state,
                distance: u64::MAX,
                first_move: None,
                last_move: 0,
            });
            self.vertices.len() - 1
        });
        let (vertex, added) = (&mut self.vertices[at], self.moves.len());
        if distance < vertex.distance {
            vertex.distance = distance;
            self.queue.entry(distance).or_default().push(at);
        }
        match vertex.first_move {
            Some(_) => self.moves[vertex.last_move].next = Some(added),
            None => vertex.first_move = Some(added),
        }
        vertex.last_move = added;
        let first = self.edges.len();
        self.edges.extend(edges);
        self.moves.push(Move { source, edges: first..self.edges.len(), next: None });
        self.reservation.grew(8 + edges.len(), |size| {
            size.bytes += 2 * size_of_val(&self.vertices[..])
                + size_of_val(&self.moves[..])
                + size_of_val(&self.edges[..]);
        })
    }

    /// Removes the moves that cross a bridge towards the start, since a walk must have used that
    /// edge to get there. The search must be complete. In a tree, this leaves only the trails.
    pub fn remove_dead_ends(&mut self) -> Result<()> {
        let budget = &self.route.executor.run.budget;
        let far_ends = bridges::far_ends(self.route.from, &self.edges, budget)?;
        for at in 0..self.vertices.len() {
            let (mut next, mut kept) = (self.vertices[at].first_move.take(), None::<usize>);
            while let Some(step) = next {
                budget.tick(1)?;
                next = self.moves[step].next.take();
                let Move { source, edges, .. } = &self.moves[step];
                let cross = |node, edge: &Edge| {
                    (far_ends.get(&edge.id) != Some(&node)).then(|| edge.other(node))
                };
                if self.edges[edges.clone()]
                    .iter()
                    .try_fold(self.vertices[*source].node, cross)
                    .is_some()
                {
                    match kept.replace(step) {
                        Some(before) => self.moves[before].next = Some(step),
                        None => self.vertices[at].first_move = Some(step),
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns the length of the shortest known walk to `target` that crosses none of the `used`
    /// edges. It searches backwards, guided by the distances (A*).
    pub fn distance_avoiding(&self, target: usize, used: &FxHashSet<u64>) -> Result<Option<u64>> {
        let mut queue = BinaryHeap::from([(Reverse(self.vertices[target].distance), 0, target)]);
        let mut visited = FxHashSet::default();
        while let Some((_, behind, at)) = queue.pop() {
            if at == START {
                return Ok(Some(behind));
            }
            let mut next = self.vertices[at].first_move.filter(|_| visited.insert(at));
            while let Some(step) = next.map(|it| &self.moves[it]) {
                self.route.executor.run.budget.tick(1)?;
                if self.edges[step.edges.clone()].iter().all(|edge| !used.contains(&edge.id)) {
                    let behind = behind + step.edges.len() as u64;
                    let bound = behind + self.vertices[step.source].distance;
                    queue.push((Reverse(bound), behind, step.source));
                }
                next = step.next;
            }
        }
        Ok(None)
    }
}
