//! Keeps the lists of neighbours that one hop has read, sorted so that they can be intersected.

use std::ops::Range;

use chronicle_engine::{Edge, NodeId};
use rustc_hash::FxHashMap;

use super::Executor;
use crate::Result;
use crate::budget::Reservation;
use crate::plan::Hop;

/// One kept edge takes about this many bytes, and one list as many as an edge.
const EDGE_BYTES: usize = 64;
/// The lists of one hop are all dropped when they have more edges than this.
const MAX_EDGES: usize = 1 << 20;

pub(super) struct Neighbours<'c> {
    /// All the kept lists, one after another, and the far end of each of their edges.
    edges: Vec<Edge>,
    ends: Vec<NodeId>,
    places: FxHashMap<NodeId, Place>,
    /// The node whose list was last asked for, and where that list is.
    pub node: Option<NodeId>,
    place: Place,
    scratch: Vec<Edge>,
    reservation: Reservation<'c>,
}

#[derive(Clone)]
enum Place {
    At(Range<usize>),
    /// The list has not been kept, because it has at least this many edges.
    TooLong(usize),
}

impl<'c> Neighbours<'c> {
    /// Returns empty lists for a hop, followed by those for each of its meets.
    pub fn for_hop(executor: &Executor<'c>, hop: &Hop) -> Vec<Self> {
        let new = || Self {
            edges: Vec::new(),
            ends: Vec::new(),
            places: FxHashMap::default(),
            node: None,
            place: Place::At(0..0),
            scratch: Vec::new(),
            reservation: executor.reservation(),
        };
        std::iter::repeat_with(new).take(1 + hop.meets.len()).collect()
    }

    /// Returns the edges of the present node and their far ends, unless there were too many.
    #[inline]
    pub fn list(&self) -> Option<(&[Edge], &[NodeId])> {
        let Place::At(range) = &self.place else { return None };
        Some((&self.edges[range.clone()], &self.ends[range.clone()]))
    }

    /// Turns to a node's list, and reads it unless it has more than about `limit` edges.
    #[inline]
    pub fn turn_to(
        &mut self,
        executor: &Executor,
        hop: &Hop,
        node: Option<NodeId>,
        limit: usize,
    ) -> Result<()> {
        if std::mem::replace(&mut self.node, node) != node {
            let known = |node| self.places.get(&node).cloned().unwrap_or(Place::TooLong(0));
            self.place = node.map_or(Place::At(0..0), known);
        }
        match (node, &self.place) {
            (Some(node), Place::TooLong(tried)) if *tried < limit => {
                self.read(executor, hop, node, limit)
            }
            _ => Ok(()),
        }
    }

    fn read(&mut self, executor: &Executor, hop: &Hop, node: NodeId, limit: usize) -> Result<()> {
        let room = MAX_EDGES.min(executor.run.budget.available() / 16 / EDGE_BYTES);
        if self.edges.len() + self.places.len() > room {
            self.edges.clear();
            self.ends.clear();
            self.places.clear();
        }
        // An edge without a type cannot be looked up by its ends.
        let limit = if hop.kinds.is_empty() { usize::MAX } else { limit };
        self.place = Place::TooLong(limit);
        if executor.list_edges(hop, hop.direction, (node, None), limit, &mut self.scratch)? {
            self.scratch.sort_by_key(|edge| edge.other(node));
            self.place = Place::At(self.edges.len()..self.edges.len() + self.scratch.len());
            self.ends.extend(self.scratch.iter().map(|edge| edge.other(node)));
            self.edges.extend_from_slice(&self.scratch);
        }
        self.places.insert(node, self.place.clone());
        self.reservation.grew(self.scratch.len() + 1, |size| {
            size.bytes += (self.edges.len() + self.places.len()) * EDGE_BYTES;
        })
    }
}

/// Returns the places of `node` in a sorted list, where it is known not to come before `start`. The
/// time grows with the logarithm of the distance from there.
#[inline]
pub(super) fn gallop(ends: &[NodeId], mut start: usize, node: NodeId) -> Range<usize> {
    let mut step = 1;
    while ends.get(start + step - 1).is_some_and(|end| *end < node) {
        (start, step) = (start + step, step * 2);
    }
    if step > 1 {
        start += ends[start..ends.len().min(start + step - 1)].partition_point(|end| *end < node);
    }
    start..start + ends[start..].iter().take_while(|end| **end == node).count()
}

/// Appends the places in `ends` of the nodes that `others` has too. Both lists are sorted.
#[inline]
pub(super) fn common(ends: &[NodeId], others: &[NodeId], places: &mut Vec<usize>) {
    let (mut at, mut other) = (0, 0);
    if others.len() * 8 < ends.len() {
        for node in others {
            let found = gallop(ends, at, *node);
            at = found.end;
            places.extend(found);
        }
    } else if ends.len() * 8 < others.len() {
        for (at, node) in ends.iter().enumerate() {
            let found = gallop(others, other, *node);
            other = found.start;
            places.extend((!found.is_empty()).then_some(at));
        }
    } else {
        while let (Some(own), Some(node)) = (ends.get(at), others.get(other)) {
            if own == node {
                places.push(at);
            }
            (at, other) = (at + usize::from(own <= node), other + usize::from(own > node));
        }
    }
}
