//! Counts the matches of a part of a pattern without listing them.
//!
//! The count of a factor is a sum over its step's rows, of the product of the factors below it. A
//! factor remembers its count for each node that it has started from, so a pattern without cycles
//! reads each edge about once.

use chronicle_engine::{Edge, NodeId, Value};
use rustc_hash::FxHashMap;

use super::hash_join::Candidates;
use super::intersect::Intersection;
use super::{Batch, Executor, Flow, Halt, Out, into_result};
use crate::budget::{Reservation, is_limit};
use crate::expr::Slot;
use crate::plan::{Access, Counting, Factor, Factors, Hop, Memo, Op, Walk};
use crate::{Error, ErrorKind, Result};

/// One remembered count takes about this many bytes.
const MEMO_BYTES: usize = 40;

/// The state of one factor.
pub(super) struct Counter<'c> {
    pub memo: FxHashMap<NodeId, i64>,
    reservation: Reservation<'c>,
    /// A hop that has meets or subtracts keeps sorted lists. Any other keeps one node's edges.
    pub sorted: Option<Intersection<'c>>,
    pub latest: (Option<NodeId>, Vec<Edge>),
    /// The edges that the row rules out: by their far ends, as places in a sorted list, and by use.
    pub places: Vec<usize>,
    pub excluded: Vec<Edge>,
    /// Whether the hop's count is the degree of its start, once that is known.
    pub is_degree: Option<bool>,
    /// The row in which the factors of an `OPTIONAL MATCH` work.
    inner_row: Vec<Value>,
    pub rest: Vec<Counter<'c>>,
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
            is_degree: None,
            inner_row: Vec::new(),
            rest: below.iter().map(|factor| Self::new(executor, factor)).collect(),
        }
    }
}

impl Factor {
    /// Returns whether a row of the step can count for anything but one.
    #[inline]
    pub(super) fn takes_work(&self) -> bool {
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
pub(super) struct Count<'e> {
    pub executor: &'e Executor<'e>,
    pub is_test: bool,
}

impl Executor<'_> {
    /// Counts the rows of a subquery for its outer row. If `is_test` is true, it stops at one.
    pub(super) fn count_rows(&self, plan: &Factors, is_test: bool, row: &[Value]) -> Result<i64> {
        let mut counters: Vec<_> = plan.factors.iter().map(|it| Counter::new(self, it)).collect();
        self.run.budget.tick(1)?;
        Count { executor: self, is_test }.nested(plan, &mut counters, row, &mut Vec::new())
    }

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

    pub(super) fn remember(self, counter: &mut Counter, key: NodeId, count: i64) -> Result<()> {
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
                        match self.subtraction(factor, hop, counter, row) {
                            // The edge that failed may be one that the row rules out.
                            Err(error) if !is_limit(&error) => {
                                self.intersection(factor, hop, counter, row)
                            }
                            outcome => outcome,
                        }
                    }
                    false if hop.meets.is_empty() => self.hop(factor, hop, counter, row),
                    false => self.intersection(factor, hop, counter, row),
                }
            }
            (Op::Nodes(slot, access), _) => self.nodes(factor, (*slot, access), counter, row),
            (Op::Expand(hop, Walk::Known { from_is_bound }), _) => {
                let mut sum = 0;
                into_result(self.executor.follow(hop, *from_is_bound, row, &mut |row| {
                    sum = add_counts(sum, self.matched(factor, &mut counter.rest, row)?)?;
                    Ok(())
                }))?;
                Ok(if self.is_test { sum.min(1) } else { sum })
            }
            _ => self.listed(factor, counter, row),
        }
    }

    /// Returns what the node and the edges that a hop has put into the row count for.
    #[inline]
    pub(super) fn matched(
        self,
        factor: &Factor,
        rest: &mut [Counter],
        row: &mut Vec<Value>,
    ) -> Result<i64> {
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

    fn nodes(
        self,
        factor: &Factor,
        (slot, access): (Slot, &Access),
        counter: &mut Counter,
        row: &mut Vec<Value>,
    ) -> Result<i64> {
        let (found, mut sum) = (self.executor.prepare_nodes(access, row)?, 0);
        let others = match (access, &found.hashed) {
            (Access::Hashed(_, lookup), Some(Candidates::Exact(_, places))) => {
                if lookup.others.is_empty() && factor.rest.is_empty() {
                    return Ok(self.capped(places.len()));
                }
                Some(&lookup.others)
            }
            _ => None,
        };
        into_result(self.executor.each_node(access, found, &mut |node| {
            self.executor.run.budget.tick(1)?;
            row[slot] = Value::Node(node);
            let count = match others {
                Some(others) if !self.executor.all_hold(others, row)? => 0,
                Some(_) => self.product(&factor.rest, &mut counter.rest, row)?,
                None => self.matched(factor, &mut counter.rest, row)?,
            };
            sum = add_counts(sum, count)?;
            if self.is_test && sum > 0 { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(sum)
    }

    pub(super) fn capped(self, count: usize) -> i64 {
        (if self.is_test { count.min(1) } else { count }) as i64
    }

    fn optional(self, plan: &Factors, counter: &mut Counter, row: &[Value]) -> Result<i64> {
        if self.is_test {
            return Ok(1);
        }
        Ok(self.nested(plan, &mut counter.rest, row, &mut counter.inner_row)?.max(1))
    }

    fn nested(
        self,
        plan: &Factors,
        counters: &mut [Counter],
        row: &[Value],
        inner_row: &mut Vec<Value>,
    ) -> Result<i64> {
        let executor = &self.executor.within(row);
        inner_row.resize(plan.width, Value::Null);
        for (slot, expr) in &plan.imports {
            inner_row[*slot] = executor.eval(expr, &[])?;
        }
        Count { executor, ..self }.product(&plan.factors, counters, inner_row)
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
