//! Finds the nodes that several relationships lead to, by intersecting sorted lists of neighbours.
//!
//! The shortest list is walked, and each of its nodes is looked up in the others. A list that is far
//! longer than that one is never read whole, so the cost follows the smallest degree.

use std::ops::Range;

use chronicle_engine::{Edge, Value};

use super::entity::node_or_null;
use super::expand::is_used;
use super::neighbours::{Neighbours, gallop};
use super::{Executor, Flow, Out};
use crate::Result;
use crate::budget::with_stack;
use crate::plan::{Hop, Role};

/// At first, a list is read up to this many edges.
const FIRST_LIMIT: usize = 256;
/// Reading this many edges of a list costs as much as one seek in it.
const EDGES_PER_SEEK: usize = 16;

/// The state of a hop that has meets. Each list has an entry for the hop, and then for each meet.
pub(super) struct Intersection<'c> {
    pub lists: Vec<Neighbours<'c>>,
    found: Vec<Found>,
}

/// The edges of one list that lead to the node in hand.
#[derive(Clone, Default)]
struct Found {
    /// Their places in the list, if it has been read.
    places: Range<usize>,
    /// Otherwise, the result of a seek.
    sought: Vec<Edge>,
}

impl<'c> Intersection<'c> {
    pub fn new(executor: &Executor<'c>, hop: &Hop) -> Self {
        let found = vec![Found::default(); 1 + hop.meets.len()];
        Self { lists: Neighbours::for_hop(executor, hop), found }
    }

    #[inline]
    fn edges(&self, at: usize) -> &[Edge] {
        let Found { places, sought } = &self.found[at];
        self.lists[at].list().map_or(sought, |(edges, _)| &edges[places.clone()])
    }
}

#[inline]
fn hop_at(hop: &Hop, at: usize) -> (&Hop, Role) {
    at.checked_sub(1).map_or((hop, Role::Matched), |at| (&hop.meets[at].hop, hop.meets[at].role))
}

impl Executor<'_> {
    pub(super) fn intersect(&self, hop: &Hop, state: &mut Intersection, out: &mut Out) -> Flow {
        out.with_row(|row, mut emit| self.each_match(hop, state, row, &mut emit))
    }

    /// Fills the slots of a hop and of its meets in every way that they can match, and calls `visit`
    /// for each.
    #[inline]
    pub(super) fn each_match(
        &self,
        hop: &Hop,
        state: &mut Intersection,
        row: &mut Vec<Value>,
        visit: &mut impl FnMut(&mut Vec<Value>) -> Flow,
    ) -> Flow {
        let Some(walked) = self.read_lists(hop, &mut state.lists, row)? else { return Ok(()) };
        let Some((_, nodes)) = state.lists[walked].list() else { return Ok(()) };
        state.found.iter_mut().for_each(|found| found.places = 0..0);
        self.run.budget.tick(nodes.len())?;
        'nodes: for node in nodes.chunk_by(|a, b| a == b).map(|same| same[0]) {
            for (at, (list, found)) in state.lists.iter().zip(&mut state.found).enumerate() {
                let (hop, role) = hop_at(hop, at);
                let is_absent = match (list.list(), list.node) {
                    (Some((_, ends)), _) => {
                        found.places = gallop(ends, found.places.end, node);
                        found.places.is_empty()
                    }
                    (None, Some(from)) => {
                        let ends = (from, Some(node));
                        self.list_edges(hop, hop.direction, ends, usize::MAX, &mut found.sought)?;
                        found.sought.is_empty()
                    }
                    (None, None) => true,
                };
                if is_absent != (role == Role::Absent) {
                    continue 'nodes;
                }
            }
            row[hop.to] = Value::Node(node);
            self.each_choice(hop, state, 0, row, visit)?;
        }
        Ok(())
    }

    /// Reads the lists as far as is worthwhile, and returns the place of the one to walk. Returns
    /// `None` if nothing can match.
    fn read_lists(
        &self,
        hop: &Hop,
        lists: &mut [Neighbours],
        row: &[Value],
    ) -> Result<Option<usize>> {
        let (mut limit, mut shortest) = (FIRST_LIMIT, None::<(usize, usize)>);
        let (len, walked) = loop {
            for (at, list) in lists.iter_mut().enumerate() {
                let (hop, role) = hop_at(hop, at);
                if role == Role::Absent {
                    continue;
                }
                list.turn_to(self, hop, node_or_null(&row[hop.from])?, limit)?;
                match list.list().map(|(edges, _)| edges.len()) {
                    Some(0) => return Ok(None),
                    Some(len) if shortest.is_none_or(|it| len < it.0) => shortest = Some((len, at)),
                    _ => {}
                }
            }
            match shortest {
                Some(shortest) => break shortest,
                None => limit = limit.saturating_mul(4),
            }
        };
        for (at, list) in lists.iter_mut().enumerate() {
            let (hop, limit) = (hop_at(hop, at).0, FIRST_LIMIT.max(len * EDGES_PER_SEEK));
            list.turn_to(self, hop, node_or_null(&row[hop.from])?, limit)?;
        }
        Ok(Some(walked))
    }

    /// Chooses one of the edges that were found in each list from `at` on.
    fn each_choice(
        &self,
        hop: &Hop,
        state: &Intersection,
        at: usize,
        row: &mut Vec<Value>,
        visit: &mut impl FnMut(&mut Vec<Value>) -> Flow,
    ) -> Flow {
        let own = hop_at(hop, at).0;
        let next = (at + 1..state.lists.len()).find(|at| hop_at(hop, *at).1 == Role::Matched);
        for edge in state.edges(at) {
            self.run.budget.tick(1)?;
            if !is_used(own, edge, row) {
                row[own.edge] = Value::Edge(*edge);
                match next {
                    Some(next) => with_stack(|| self.each_choice(hop, state, next, row, visit))?,
                    None => visit(row)?,
                }
            }
        }
        Ok(())
    }
}
