//! Counts the matches of one hop, from its start's degree or by adding up its edges.

use chronicle_engine::{Direction as Side, Edge, Graph, NodeId, Value};
use chronicle_grammar::ast::Direction;

use super::count::{Count, Counter, add_counts};
use super::entity::node_or_null;
use super::expand::is_used;
use super::neighbours::{common, gallop};
use crate::Result;
use crate::expr::Slot;
use crate::plan::{Factor, Hop, Meet, Memo};

/// Up to this many edges, counting them one by one is cheaper than correcting a total.
const FEW_EDGES: usize = 8;

impl Count<'_> {
    pub(super) fn hop(
        self,
        factor: &Factor,
        hop: &Hop,
        counter: &mut Counter,
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let Some(from) = node_or_null(&row[hop.from])? else { return Ok(0) };
        let excludes = !(hop.apart_from.is_empty() && factor.differs_from.is_empty());
        if !excludes && let Some(degree) = self.degree(factor, hop, from, counter)? {
            return Ok(degree);
        }
        let edges = self.read(hop, from, &mut counter.latest)?;
        self.sum(factor, hop, (from, edges.iter()), excludes, &mut counter.rest, row)
    }

    /// Takes the total for the hop's start, less the edges that the row has used, and those to a node
    /// that the far end must differ from or must not be linked to.
    pub(super) fn subtraction(
        self,
        factor: &Factor,
        hop: &Hop,
        counter: &mut Counter,
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let Some(from) = node_or_null(&row[hop.from])? else { return Ok(0) };
        let total = match counter.memo.get(&from).copied() {
            Some(total) => total,
            None if factor.differs_from.is_empty()
                && let Some(degree) = self.degree(factor, hop, from, counter)? =>
            {
                self.remember(counter, from, degree).map(|()| degree)?
            }
            None => {
                let edges = match counter.sorted.as_mut().map(|sorted| &mut sorted.lists[..]) {
                    Some([own, _, ..]) => {
                        own.turn_to(self.executor, hop, Some(from), usize::MAX)?;
                        own.list().unwrap_or_default().0
                    }
                    _ => self.read(hop, from, &mut counter.latest)?,
                };
                let rest = &mut counter.rest;
                let is_short =
                    edges.is_empty() || (edges.len() <= FEW_EDGES && hop.meets.is_empty());
                let sum = self.sum(factor, hop, (from, edges.iter()), is_short, rest, row)?;
                if is_short {
                    return Ok(sum);
                }
                self.remember(counter, from, sum).map(|()| sum)?
            }
        };
        let Counter { sorted: Some(sorted), places, excluded, rest, .. } = counter else {
            return Ok(0);
        };
        let Some((own, others)) = sorted.lists.split_first_mut() else { return Ok(0) };
        places.clear();
        if !(factor.differs_from.is_empty() && hop.meets.is_empty()) {
            own.turn_to(self.executor, hop, Some(from), usize::MAX)?;
        }
        let (edges, ends) = own.list().unwrap_or_default();
        for (Meet { hop, .. }, other) in hop.meets.iter().zip(others) {
            other.turn_to(self.executor, hop, node_or_null(&row[hop.from])?, usize::MAX)?;
            let (_, linked) = other.list().unwrap_or_default();
            self.executor.run.budget.tick(linked.len().min(ends.len()))?;
            common(ends, linked, places);
        }
        for node in factor.differs_from.iter().filter_map(|slot| row[*slot].as_node()) {
            places.extend(gallop(ends, 0, node));
        }
        places.sort_unstable();
        places.dedup();
        excluded.clear();
        let used = hop.apart_from.iter().map(|slot| &row[*slot]);
        for value in used.flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value))) {
            if let Value::Edge(edge) = value
                && places.binary_search_by_key(&edge.other(from), |at| ends[*at]).is_err()
                && self.can_follow(hop, from, edge)?
            {
                excluded.push(*edge);
            }
        }
        let linked =
            self.sum(factor, hop, (from, places.iter().map(|at| &edges[*at])), false, rest, row)?;
        Ok(total - linked - self.sum(factor, hop, (from, excluded.iter()), false, rest, row)?)
    }

    /// Returns the sum over all of a node's edges, if the store knows it without listing them.
    #[inline]
    fn degree(
        self,
        factor: &Factor,
        hop: &Hop,
        from: NodeId,
        counter: &mut Counter,
    ) -> Result<Option<i64>> {
        let (executor, graph) = (self.executor, self.executor.snapshot);
        let (side, far_side) = match hop.direction {
            _ if factor.takes_work() || counter.is_degree == Some(false) => return Ok(None),
            Direction::Right => (Side::Out, Side::In),
            Direction::Left => (Side::In, Side::Out),
            // A loop is on both sides, but matches once.
            Direction::Either => return Ok(None),
        };
        let named = hop.kinds.iter().filter_map(|kind| kind.resolve(graph)).map(Some);
        let kinds = named.chain(hop.kinds.is_empty().then_some(None));
        if counter.is_degree.is_none() {
            let mut is_degree = executor.reads_store();
            for (label, kind) in
                hop.to_label.iter().flat_map(|it| kinds.clone().map(move |kind| (it, kind)))
            {
                let labelled =
                    label.resolve(graph).map_or(Ok(0), |it| graph.end_count(it, far_side, kind))?;
                is_degree &= labelled == graph.edge_count(kind)?;
            }
            counter.is_degree = Some(is_degree);
            return self.degree(factor, hop, from, counter);
        }
        let degree = kinds.map(|kind| graph.degree(from, side, kind)).sum::<Result<usize, _>>()?;
        executor.run.budget.tick(1 + degree / 64)?;
        Ok(Some(self.capped(degree)))
    }

    /// Returns whether an edge is in the hop's list for this node.
    fn can_follow(self, hop: &Hop, from: NodeId, edge: &Edge) -> Result<bool> {
        let graph = self.executor.graph;
        let leaves = (edge.from == from && hop.direction != Direction::Left)
            || (edge.to == from && hop.direction != Direction::Right);
        let is_kind =
            hop.kinds.is_empty() || hop.kinds.iter().any(|it| it.resolve(graph) == Some(edge.kind));
        Ok(leaves
            && is_kind
            && match hop.to_label.as_ref().map(|label| label.resolve(graph)) {
                Some(Some(label)) => graph.has_label(edge.other(from), label)?,
                unknown => unknown.is_none(),
            })
    }

    /// Returns a node's edges, and reads them unless they were the latest to be read.
    #[inline]
    fn read<'l>(
        self,
        hop: &Hop,
        from: NodeId,
        (node, edges): &'l mut (Option<NodeId>, Vec<Edge>),
    ) -> Result<&'l [Edge]> {
        if node.replace(from) != Some(from) {
            self.executor.list_edges(hop, hop.direction, (from, None), usize::MAX, edges)?;
        }
        Ok(edges)
    }

    /// Adds up what some edges of a node count for. If `excludes` is true, it leaves out those that
    /// the row rules out.
    #[inline]
    fn sum<'e>(
        self,
        factor: &Factor,
        hop: &Hop,
        (from, edges): (NodeId, impl ExactSizeIterator<Item = &'e Edge>),
        excludes: bool,
        rest: &mut [Counter],
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        if !factor.takes_work() && !excludes {
            return Ok(self.capped(edges.len()));
        }
        self.executor.run.budget.tick(edges.len())?;
        let is_by_end = factor.step.filters.is_empty()
            && matches!(&factor.rest[..], [only] if only.memo == Memo::By(hop.to));
        let mut sum = 0;
        for edge in edges {
            let to = edge.other(from);
            let is_it = |slot: &Slot| row[*slot].as_node() == Some(to);
            if excludes && (is_used(hop, edge, row) || factor.differs_from.iter().any(is_it)) {
                continue;
            }
            let count = match rest.first().filter(|_| is_by_end).and_then(|only| only.memo.get(&to))
            {
                Some(known) => *known,
                None => {
                    (row[hop.edge], row[hop.to]) = (Value::Edge(*edge), Value::Node(to));
                    self.matched(factor, rest, row)?
                }
            };
            sum = add_counts(sum, count)?;
            if self.is_test && sum > 0 {
                break;
            }
        }
        Ok(sum)
    }
}
