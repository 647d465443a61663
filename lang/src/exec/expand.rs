//! Follows one relationship of a pattern from a node.

use chronicle_engine::{Direction as Side, Edge, Name, NodeId, Value};
use chronicle_grammar::ast::{Direction, Length};

use rustc_hash::FxHashSet;

use super::batch::Visit;
use super::columns::{MIN_ROWS, put_edge};
use super::entity::{edges_in, node_or_null};
use super::{Batch, Executor, Flow, Halt, Out};
use crate::Result;
use crate::expr::Key;
use crate::plan::{Hop, Op, Step, Walk};

pub(super) const ONE_HOP: Length = Length { min: 1, max: Some(1) };

/// The side and the type of the edges to follow, and the label that their far ends must have.
pub(super) type Way = (Side, Option<Name>, Option<Name>);

/// The edges of some nodes, one list after another, and where each list ends.
#[derive(Default)]
pub(super) struct EdgeLists {
    pub edges: Vec<Edge>,
    pub ends: Vec<usize>,
}

impl EdgeLists {
    pub fn iter(&self) -> impl Iterator<Item = &[Edge]> {
        self.ends
            .iter()
            .scan(0, |start, end| Some(&self.edges[std::mem::replace(start, *end)..*end]))
    }
}

/// Returns whether an earlier relationship of the same match has used this edge.
#[inline]
pub(super) fn is_used(hop: &Hop, edge: &Edge, row: &[Value]) -> bool {
    let is_it = |value: &Value| matches!(value, Value::Edge(other) if other.id == edge.id);
    let holds_it =
        |value: &Value| is_it(value) || value.as_list().is_some_and(|l| l.iter().any(is_it));
    hop.apart_from.iter().any(|slot| holds_it(&row[*slot]))
}

impl Executor<'_> {
    pub(super) fn expand(
        &self,
        hop: &Hop,
        walk: &Walk,
        edges: &mut Vec<Edge>,
        out: &mut Out,
    ) -> Flow {
        if let Walk::Known { from_is_bound } = walk {
            return out.with_row(|row, emit| self.follow(hop, *from_is_bound, row, emit));
        }
        let from = node_or_null(&out.row[hop.from])?;
        let to = if hop.to_is_bound { node_or_null(&out.row[hop.to])? } else { None };
        let Some(from) = from.filter(|_| to.is_some() == hop.to_is_bound) else { return Ok(()) };
        match (walk, hop.length, to) {
            (Walk::Shortest { wanted, shares_search }, _, Some(to)) => {
                self.shortest(hop, (from, to), *wanted, *shares_search, out)
            }
            (Walk::Traverse(traversal), ..) => self.traverse(hop, traversal, from, to, out),
            (Walk::Reach, Some(length), _) => self.reach(hop, from, to, length, out),
            (_, Some(length), _) => self.all_trails(hop, from, to, length, out),
            (_, None, _) => {
                self.edges(hop, hop.direction, from, to, &out.row, edges)?;
                self.emit_edges(hop, from, edges, out)
            }
        }
    }

    /// Runs a step for all its input at once, if it follows one plain relationship. Returns whether
    /// it did.
    pub(super) fn expand_batch(
        &self,
        step: &Step,
        input: &mut Batch,
        out: &mut Out,
    ) -> Result<bool, Halt> {
        let Op::Expand(hop, Walk::All) = &step.op else { return Ok(false) };
        let is_simple = input.len() >= MIN_ROWS && hop.length.is_none() && hop.meets.is_empty();
        let Some(way) = is_simple.then(|| self.one_way(hop)).flatten() else { return Ok(false) };
        let mut nodes = Vec::with_capacity(input.len());
        nodes.extend(input.rows().map_while(|row| row[hop.from].as_node()));
        if nodes.len() < input.len() {
            return Ok(false);
        }
        let (mut lists, mut unused, mut done) = (EdgeLists::default(), Vec::new(), 0);
        while done < nodes.len() {
            self.list_edges_of(&nodes[done..], way, &mut lists)?;
            for edges in lists.iter() {
                let (from, row) = (nodes[done], input.row_mut(done));
                done += 1;
                let edges = edges.iter().filter(|edge| !is_used(hop, edge, row));
                if step.filters.is_empty() {
                    out.send_each(row, edges, |row, edge| put_edge(hop, from, row, edge))?;
                    continue;
                }
                unused.clear();
                unused.extend(edges);
                out.take(row);
                self.emit_edges(hop, from, &unused, out)?;
            }
        }
        Ok(true)
    }

    /// Returns the way of a hop, if one list of the graph has all its edges and they have no
    /// condition.
    pub(super) fn one_way(&self, hop: &Hop) -> Option<Way> {
        let side = match hop.direction {
            Direction::Right => Side::Out,
            Direction::Left => Side::In,
            Direction::Either => return None,
        };
        let resolve =
            |key: Option<&Key>| key.map_or(Some(None), |it| it.resolve(self.graph).map(Some));
        let has_conditions = !(hop.each_edge.is_empty() && hop.each_node.is_empty());
        if hop.to_is_bound || hop.kinds.len() > 1 || has_conditions {
            return None;
        }
        Some((side, resolve(hop.kinds.first())?, resolve(hop.to_label.as_ref())?))
    }

    /// Fills `lists` with the edges of the first of `nodes`, and perhaps of some more.
    pub(super) fn list_edges_of(
        &self,
        nodes: &[NodeId],
        way: Way,
        lists: &mut EdgeLists,
    ) -> Result<()> {
        let EdgeLists { edges, ends } = lists;
        edges.clear();
        ends.clear();
        ends.reserve(nodes.len().min(32));
        edges.reserve(ends.capacity() * 2);
        self.graph.expand_each(nodes, way, edges, ends)?;
        self.run.budget.tick(ends.len() + edges.len())
    }

    /// Fills `edges` with the edges that the hop may follow from `node`. If `to` is given, it keeps
    /// only those that lead there.
    pub(super) fn edges(
        &self,
        hop: &Hop,
        direction: Direction,
        node: NodeId,
        to: Option<NodeId>,
        row: &[Value],
        edges: &mut Vec<Edge>,
    ) -> Result<()> {
        self.list_edges(hop, direction, (node, to), usize::MAX, edges)?;
        if !hop.apart_from.is_empty() {
            edges.retain(|edge| !is_used(hop, edge, row));
        }
        if !hop.each_edge.is_empty() || !hop.each_node.is_empty() {
            let inner = self.within(row);
            for edge in std::mem::take(edges) {
                if inner.all_hold(&hop.each_edge, &[edge.into()])?
                    && inner.all_hold(&hop.each_node, &[edge.other(node).into()])?
                {
                    edges.push(edge);
                }
            }
        }
        Ok(())
    }

    /// Fills `edges` with a node's edges of the hop's types, whatever the row holds. It may give up
    /// after `limit` edges, and returns whether it has listed them all.
    #[inline]
    pub(super) fn list_edges(
        &self,
        hop: &Hop,
        direction: Direction,
        (node, to): (NodeId, Option<NodeId>),
        limit: usize,
        edges: &mut Vec<Edge>,
    ) -> Result<bool> {
        edges.clear();
        let label = match hop.to_label.as_ref().map(|label| label.resolve(self.graph)) {
            Some(None) => return Ok(true),
            label => label.flatten(),
        };
        if let (Some(to), Some(label)) = (to, label)
            && !self.graph.has_label(to, label)?
        {
            return Ok(true);
        }
        let named = hop.kinds.iter().filter_map(|kind| kind.resolve(self.graph)).map(Some);
        let mut is_whole = true;
        for kind in named.chain(hop.kinds.is_empty().then_some(None)) {
            for (side, barred) in [(Side::Out, Direction::Left), (Side::In, Direction::Right)] {
                let before = edges.len();
                match (kind, to) {
                    _ if direction == barred => continue,
                    (Some(kind), Some(to)) => {
                        self.graph.edges_with(node, (side, kind), to, edges)?
                    }
                    _ => {
                        is_whole &=
                            self.graph.expand_few(node, (side, kind, label), limit, edges)?
                    }
                }
                if side == Side::In && direction == Direction::Either {
                    // Self-loops were already listed as outgoing edges.
                    edges.extract_if(before.., |edge| edge.from == edge.to).for_each(drop);
                }
            }
        }
        self.run.budget.tick(1 + edges.len())?;
        if let (Some(to), true) = (to, hop.kinds.is_empty()) {
            edges.retain(|edge| edge.other(node) == to);
        }
        Ok(is_whole)
    }

    /// Matches an edge, or a list of them, that an earlier clause found.
    pub(super) fn follow(
        &self,
        hop: &Hop,
        from_is_bound: bool,
        row: &mut Vec<Value>,
        visit: Visit,
    ) -> Flow {
        let Some(edges) = edges_in(&row[hop.edge], hop.length.is_some())? else {
            return Ok(());
        };
        let (length, count) = (hop.length.unwrap_or(ONE_HOP), edges.len() as u64);
        let repeats = count > 1 && edges.iter().collect::<FxHashSet<_>>().len() < edges.len();
        if repeats || count < length.min || length.max.is_some_and(|max| count > max) {
            return Ok(());
        }
        for edge in &edges {
            let is_kind = hop.kinds.is_empty()
                || hop.kinds.iter().any(|kind| kind.resolve(self.graph) == Some(edge.kind));
            if !is_kind
                || is_used(hop, edge, row)
                || self.is_deleted((*edge).into())
                || !self.within(row).all_hold(&hop.each_edge, &[(*edge).into()])?
            {
                return Ok(());
            }
        }
        let mut starts = match edges.first() {
            _ if from_is_bound => node_or_null(&row[hop.from])?.into_iter().collect(),
            Some(first) => vec![first.from, first.to],
            None if hop.to_is_bound => node_or_null(&row[hop.to])?.into_iter().collect(),
            None => vec![],
        };
        starts.dedup();
        for start in starts {
            let end = edges.iter().try_fold(start, |at, edge| {
                let forwards = edge.from == at && hop.direction != Direction::Left;
                let backwards = edge.to == at && hop.direction != Direction::Right;
                (forwards || backwards).then(|| edge.other(at))
            });
            row[hop.from] = start.into();
            if let Some(end) = end.filter(|end| !hop.to_is_bound || row[hop.to] == (*end).into()) {
                row[hop.to] = end.into();
                visit(row)?;
            }
        }
        Ok(())
    }
}
