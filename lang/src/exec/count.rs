//! Counts the matches of a part of a pattern without listing them.
//!
//! The count of a factor is a sum over its step's rows, of the product of the factors below it. A
//! factor remembers its count for each node that it has started from, so a pattern without cycles
//! reads each edge about once.

use chronicle_engine::{Edge, NodeId, Value};
use chronicle_grammar::ast::Direction;
use rustc_hash::FxHashMap;

use super::entity::node_or_null;
use super::expand::is_used;
use super::hash_join::Candidates;
use super::intersect::Intersection;
use super::neighbours::{common, gallop};
use super::{Batch, Executor, Flow, Halt, Out, into_result};
use crate::budget::Reservation;
use crate::expr::Slot;
use crate::plan::{Access, Counting, Factor, Hop, Meet, Memo, Op, OptionalFactors, Walk};
use crate::{Error, ErrorKind, Result};

/// Up to this many edges, counting them one by one is cheaper than correcting a total.
const FEW_EDGES: usize = 8;
/// One remembered count takes about this many bytes.
const MEMO_BYTES: usize = 40;

/// The state of one factor.
pub(super) struct Counter<'c> {
    memo: FxHashMap<NodeId, i64>,
    reservation: Reservation<'c>,
    /// A hop that has meets or subtracts keeps sorted lists. Any other keeps one node's edges.
    sorted: Option<Intersection<'c>>,
    latest: (Option<NodeId>, Vec<Edge>),
    /// The edges that the row rules out, first as places in a sorted list.
    places: Vec<usize>,
    excluded: Vec<Edge>,
    /// The row in which the factors of an `OPTIONAL MATCH` work.
    inner_row: Vec<Value>,
    rest: Vec<Counter<'c>>,
}

impl<'c> Counter<'c> {
    pub fn new(executor: &Executor<'c>, factor: &Factor) -> Self {
        let below = factor.optional.as_ref().map_or(&factor.rest, |optional| &optional.factors);
        Self {
            memo: FxHashMap::default(),
            reservation: executor.reservation(),
            sorted: match &factor.step.op {
                Op::Expand(hop, _) if factor.memo == Memo::Total || !hop.meets.is_empty() => {
                    Some(Intersection::new(executor, hop))
                }
                _ => None,
            },
            latest: (None, Vec::new()),
            places: Vec::new(),
            excluded: Vec::new(),
            inner_row: Vec::new(),
            rest: below.iter().map(|factor| Self::new(executor, factor)).collect(),
        }
    }
}

impl Factor {
    /// Returns whether a row of the step can count for anything but one.
    #[inline]
    fn takes_work(&self) -> bool {
        !(self.rest.is_empty() && self.step.filters.is_empty())
    }
}

fn too_many() -> Error {
    Error::new(ErrorKind::ArithmeticError, "the number of matches is too large for an integer")
}

/// Returns the number of rows that a row stands for.
#[inline]
pub(super) fn weight(row: &[Value], weights: &[Slot]) -> Result<i64> {
    let mut each = weights.iter().map(|slot| row[*slot].as_int().unwrap_or(0));
    each.try_fold(1, i64::checked_mul).ok_or_else(too_many)
}

#[inline]
pub(super) fn add_counts(a: i64, b: i64) -> Result<i64> {
    a.checked_add(b).ok_or_else(too_many)
}

/// Counts factors. If `is_test` is true, every count stops at one.
#[derive(Clone, Copy)]
struct Count<'e> {
    executor: &'e Executor<'e>,
    is_test: bool,
}

impl Executor<'_> {
    pub(super) fn count_matches(
        &self,
        plan: &Counting,
        counter: &mut Counter,
        out: &mut Out,
    ) -> Flow {
        let count = Count { executor: self, is_test: plan.is_test };
        let count = count.factor(&plan.factor, counter, &mut out.row)?;
        out.row[plan.weight] = Value::Int(count);
        if count > 0 { out.emit() } else { Ok(self.run.budget.tick(1)?) }
    }
}

impl Count<'_> {
    #[inline]
    fn product(
        self,
        factors: &[Factor],
        counters: &mut [Counter],
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let mut product: i64 = 1;
        for (factor, counter) in factors.iter().zip(counters) {
            product =
                product.checked_mul(self.factor(factor, counter, row)?).ok_or_else(too_many)?;
            if product == 0 {
                break;
            }
        }
        Ok(product)
    }

    #[inline]
    fn factor(self, factor: &Factor, counter: &mut Counter, row: &mut Vec<Value>) -> Result<i64> {
        let key = match factor.memo {
            Memo::Constant => Some(NodeId(0)),
            Memo::By(slot) => row[slot].as_node(),
            Memo::Nothing | Memo::Total => None,
        };
        if let Some(count) = key.and_then(|key| counter.memo.get(&key)) {
            return Ok(*count);
        }
        let count = self.compute(factor, counter, row)?;
        key.map_or(Ok(()), |key| self.remember(counter, key, count))?;
        Ok(count)
    }

    fn remember(self, counter: &mut Counter, key: NodeId, count: i64) -> Result<()> {
        if counter.memo.len() * MEMO_BYTES > self.executor.run.budget.available() / 8 {
            counter.memo.clear();
        }
        counter.memo.insert(key, count);
        counter.reservation.grew(1, |size| size.bytes += counter.memo.len() * MEMO_BYTES)
    }

    fn compute(self, factor: &Factor, counter: &mut Counter, row: &mut Vec<Value>) -> Result<i64> {
        match (&factor.step.op, &factor.optional) {
            (_, Some(optional)) => self.optional(optional, counter, row),
            (Op::Expand(hop, Walk::All), _) if hop.length.is_none() && !hop.to_is_bound => {
                // `node <> null` is never true.
                match factor.differs_from.iter().any(|slot| row[*slot].is_null()) {
                    true => Ok(0),
                    false if factor.memo == Memo::Total && !self.is_test => {
                        self.subtraction(factor, hop, counter, row)
                    }
                    false if hop.meets.is_empty() => self.hop(factor, hop, counter, row),
                    false => self.intersection(factor, hop, counter, row),
                }
            }
            (Op::Nodes(slot, access), _) => self.nodes(factor, (*slot, access), counter, row),
            _ => self.listed(factor, counter, row),
        }
    }

    /// Returns what the node and the edges that a hop has put into the row count for.
    #[inline]
    fn matched(self, factor: &Factor, rest: &mut [Counter], row: &mut Vec<Value>) -> Result<i64> {
        let filters = &factor.step.filters;
        if !filters.is_empty() && !self.executor.all_hold(filters.iter().map(|it| &it.expr), row)? {
            return Ok(0);
        }
        self.product(&factor.rest, rest, row)
    }

    fn intersection(
        self,
        factor: &Factor,
        hop: &Hop,
        counter: &mut Counter,
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let (Some(sorted), mut sum) = (&mut counter.sorted, 0) else { return Ok(0) };
        into_result(self.executor.each_match(hop, sorted, row, &mut |row| {
            let to = row[hop.to].as_node();
            if !factor.differs_from.iter().any(|slot| row[*slot].as_node() == to) {
                sum = add_counts(sum, self.matched(factor, &mut counter.rest, row)?)?;
            }
            if self.is_test && sum > 0 { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(sum)
    }

    fn hop(
        self,
        factor: &Factor,
        hop: &Hop,
        counter: &mut Counter,
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let Some(from) = node_or_null(&row[hop.from])? else { return Ok(0) };
        let edges = self.read(hop, from, &mut counter.latest)?;
        let excludes = !(hop.apart_from.is_empty() && factor.differs_from.is_empty());
        self.sum(factor, hop, (from, edges.iter()), excludes, &mut counter.rest, row)
    }

    /// Takes the total for the hop's start, less the edges that the row has used, and those to a node
    /// that the far end must differ from or must not be linked to.
    fn subtraction(
        self,
        factor: &Factor,
        hop: &Hop,
        counter: &mut Counter,
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let Some(from) = node_or_null(&row[hop.from])? else { return Ok(0) };
        let total = match counter.memo.get(&from) {
            Some(total) => *total,
            None => {
                let (edges, rest) = (self.read(hop, from, &mut counter.latest)?, &mut counter.rest);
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
        places.sort();
        places.dedup();
        excluded.clear();
        excluded.extend(places.iter().map(|at| edges[*at]));
        let used = hop.apart_from.iter().map(|slot| &row[*slot]);
        for value in used.flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value))) {
            if let Value::Edge(edge) = value
                && !excluded.contains(edge)
                && self.can_follow(hop, from, edge)?
            {
                excluded.push(*edge);
            }
        }
        Ok(total - self.sum(factor, hop, (from, excluded.iter()), false, rest, row)?)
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

    fn nodes(
        self,
        factor: &Factor,
        (slot, access): (Slot, &Access),
        counter: &mut Counter,
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let (found, mut sum) = (self.executor.prepare_nodes(access, row)?, 0);
        if let (Access::Hashed(_, lookup), Some(Candidates::Exact(_, places))) =
            (access, &found.hashed)
            && lookup.others.is_empty()
            && factor.rest.is_empty()
        {
            return Ok(self.capped(places.len()));
        }
        into_result(self.executor.each_node(access, found, &mut |node| {
            self.executor.run.budget.tick(1)?;
            row[slot] = Value::Node(node);
            sum = add_counts(sum, self.matched(factor, &mut counter.rest, row)?)?;
            if self.is_test && sum > 0 { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(sum)
    }

    fn capped(self, count: usize) -> i64 {
        (if self.is_test { count.min(1) } else { count }) as i64
    }

    fn optional(self, plan: &OptionalFactors, counter: &mut Counter, row: &[Value]) -> Result<i64> {
        if self.is_test {
            return Ok(1);
        }
        let (executor, inner_row) = (&self.executor.within(row), &mut counter.inner_row);
        inner_row.resize(plan.width, Value::Null);
        for (slot, expr) in &plan.imports {
            inner_row[*slot] = executor.eval(expr, &[])?;
        }
        Ok(Count { executor, ..self }.product(&plan.factors, &mut counter.rest, inner_row)?.max(1))
    }

    /// Counts any other step by running it.
    fn listed(self, factor: &Factor, counter: &mut Counter, row: &[Value]) -> Result<i64> {
        let (mut input, mut sum, mut inner_row) = (Batch::default(), 0, Vec::new());
        input.push(row);
        let step = std::slice::from_ref(&factor.step);
        into_result(self.executor.run_steps(step, &mut input, &mut |batch| {
            for found in batch.rows() {
                inner_row.clear();
                inner_row.extend_from_slice(found);
                inner_row.extend_from_slice(row.get(found.len()..).unwrap_or_default());
                sum = add_counts(
                    sum,
                    self.product(&factor.rest, &mut counter.rest, &mut inner_row)?,
                )?;
                if self.is_test && sum > 0 {
                    return Err(Halt::Enough);
                }
            }
            Ok(())
        }))?;
        Ok(sum)
    }
}
