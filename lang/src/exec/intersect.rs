//! Finds the nodes that several relationships lead to, by intersecting sorted lists of neighbours.
//!
//! The shortest list is walked, and each of its nodes is looked up in the others. A list that is far
//! longer than that one is never read whole, so the cost follows the smallest degree.

use chronicle_engine::{Edge, NodeId, Value};

use super::entity::node_or_null;
use super::expand::is_used;
use super::{Executor, Flow, Out};
use crate::Result;
use crate::plan::{Hop, Role};

/// At first, a list is read up to this many edges.
const FIRST_LIMIT: usize = 256;
/// Reading this many edges of a list costs as much as one seek in it.
const EDGES_PER_SEEK: usize = 16;

/// Holds one node's edges for one hop. They are kept while consecutive rows have that node.
#[derive(Default)]
pub(super) struct Neighbours {
    of: Option<NodeId>,
    /// The limit with which the list was read, and whether that was enough.
    limit: usize,
    is_whole: bool,
    pub edges: Vec<Edge>,
    /// The far end of each edge, once the edges have been sorted by it.
    ends: Vec<NodeId>,
    /// These edges lead to the node that was last looked for.
    found: std::ops::Range<usize>,
}

/// The list of a step's own hop, followed by one for each of its meets.
pub(super) type Lists = Vec<Neighbours>;

fn hop_at(hop: &Hop, at: usize) -> (&Hop, Role) {
    at.checked_sub(1).map_or((hop, Role::Matched), |at| (&hop.meets[at].hop, hop.meets[at].role))
}

impl Neighbours {
    fn sort(&mut self) {
        if let (Some(node), true) = (self.of, self.is_whole && self.ends.is_empty()) {
            self.edges.sort_by_key(|edge| edge.other(node));
            self.ends.extend(self.edges.iter().map(|edge| edge.other(node)));
        }
        self.found = 0..0;
    }

    /// Moves on to the edges that lead to `node`, which must come after the last one.
    #[inline]
    fn advance(&mut self, node: NodeId) {
        let (ends, mut start, mut step) = (&self.ends, self.found.end, 4);
        while ends.get(start + step).is_some_and(|end| *end < node) {
            (start, step) = (start + step, step * 2);
        }
        let near = &ends[start..ends.len().min(start + step)];
        start += near.partition_point(|end| *end < node);
        self.found = start..start + ends[start..].iter().take_while(|end| **end == node).count();
    }
}

impl Executor<'_> {
    pub(super) fn intersect(&self, hop: &Hop, lists: &mut Lists, out: &mut Out) -> Flow {
        let mut row = std::mem::take(&mut out.row);
        let flow = self.each_match(hop, lists, &mut row, &mut |row| {
            std::mem::swap(&mut out.row, row);
            let flow = out.emit();
            std::mem::swap(&mut out.row, row);
            flow
        });
        out.row = row;
        flow
    }

    /// Reads a node's list, unless it is already there.
    #[inline]
    pub(super) fn read_list(
        &self,
        hop: &Hop,
        node: Option<NodeId>,
        limit: usize,
        list: &mut Neighbours,
    ) -> Result<()> {
        if list.of == node && (list.is_whole || list.limit >= limit) {
            return Ok(());
        }
        // An edge without a type cannot be looked up by its ends.
        let limit = if hop.kinds.is_empty() { usize::MAX } else { limit };
        list.edges.clear();
        list.ends.clear();
        (list.of, list.limit) = (node, limit);
        list.is_whole = match node {
            Some(node) => self.list_edges(hop, hop.direction, (node, None), limit, &mut list.edges)?,
            None => true,
        };
        Ok(())
    }

    /// Fills the slots of a hop and of its meets in every way that they can match, and calls `visit`
    /// for each.
    #[inline]
    pub(super) fn each_match(
        &self,
        hop: &Hop,
        lists: &mut Lists,
        row: &mut Vec<Value>,
        visit: &mut impl FnMut(&mut Vec<Value>) -> Flow,
    ) -> Flow {
        lists.resize_with(1 + hop.meets.len(), Neighbours::default);
        let Some(walked) = self.read_lists(hop, lists, row)? else { return Ok(()) };
        self.run.budget.tick(lists[walked].ends.len())?;
        let mut next = 0;
        'nodes: while let Some(&node) = lists[walked].ends.get(next) {
            let same = lists[walked].ends[next..].iter().take_while(|end| **end == node).count();
            lists[walked].found = next..next + same;
            next += same;
            for (at, list) in lists.iter_mut().enumerate().filter(|(at, _)| *at != walked) {
                let (hop, role) = hop_at(hop, at);
                match list.of {
                    Some(from) if !list.is_whole => {
                        self.list_edges(hop, hop.direction, (from, Some(node)), usize::MAX, &mut list.edges)?;
                        list.found = 0..list.edges.len();
                    }
                    _ => list.advance(node),
                }
                if list.found.is_empty() != (role == Role::Absent) {
                    continue 'nodes;
                }
            }
            row[hop.to] = Value::Node(node);
            self.each_choice(hop, lists, 0, row, visit)?;
        }
        Ok(())
    }

    /// Reads the lists as far as is worthwhile, and returns the place of the one to walk. Returns
    /// `None` if nothing can match.
    fn read_lists(&self, hop: &Hop, lists: &mut Lists, row: &[Value]) -> Result<Option<usize>> {
        let (mut limit, mut shortest) = (FIRST_LIMIT, None::<(usize, usize)>);
        while shortest.is_none() {
            for (at, list) in lists.iter_mut().enumerate() {
                let (hop, role) = hop_at(hop, at);
                if role == Role::Absent {
                    continue;
                }
                self.read_list(hop, node_or_null(&row[hop.from])?, limit, list)?;
                if list.is_whole && list.edges.is_empty() {
                    return Ok(None);
                } else if list.is_whole && shortest.is_none_or(|(len, _)| list.edges.len() < len) {
                    shortest = Some((list.edges.len(), at));
                }
            }
            limit = limit.saturating_mul(4);
        }
        let Some((len, walked)) = shortest else { return Ok(None) };
        for (at, list) in lists.iter_mut().enumerate() {
            let (hop, limit) = (hop_at(hop, at).0, FIRST_LIMIT.max(len * EDGES_PER_SEEK));
            self.read_list(hop, node_or_null(&row[hop.from])?, limit, list)?;
            list.sort();
        }
        Ok(Some(walked))
    }

    /// Chooses one of the edges that were found in each list from `at` on.
    fn each_choice(
        &self,
        hop: &Hop,
        lists: &Lists,
        at: usize,
        row: &mut Vec<Value>,
        visit: &mut impl FnMut(&mut Vec<Value>) -> Flow,
    ) -> Flow {
        let (own, list) = (hop_at(hop, at).0, &lists[at]);
        let next = (at + 1..lists.len()).find(|at| hop_at(hop, *at).1 == Role::Matched);
        for edge in &list.edges[list.found.clone()] {
            if !is_used(own, edge, row) {
                row[own.edge] = Value::Edge(*edge);
                match next {
                    Some(next) => crate::budget::with_stack(|| self.each_choice(hop, lists, next, row, visit))?,
                    None => visit(row)?,
                }
            }
        }
        Ok(())
    }
}
