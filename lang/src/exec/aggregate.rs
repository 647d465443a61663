//! Grouping rows.

use chronicle_engine::{NodeId, Value};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::budget::Gauge;
use super::fold::Accumulator;
use super::{Batch, Cx, Flow, Out};
use crate::Result;
use crate::plan::{Aggregation, Fold};

/// Groups come out in the order in which they were first met.
pub(super) struct Groups<'c> {
    cx: &'c Cx<'c>,
    plan: &'c Aggregation,
    keys: IndexSet<Box<[Value]>, FxBuildHasher>,
    of_node: FxHashMap<NodeId, usize>,
    /// One for each aggregate of each group.
    accumulators: Vec<Accumulator>,
    /// For `DISTINCT`: the values that each accumulator has had.
    seen: FxHashSet<(usize, Value)>,
    gauge: Gauge<'c>,
}

impl<'c> Groups<'c> {
    pub fn new(cx: &'c Cx<'c>, plan: &'c Aggregation) -> Self {
        let mut groups = Self {
            cx,
            plan,
            keys: IndexSet::default(),
            of_node: FxHashMap::default(),
            accumulators: Vec::new(),
            seen: FxHashSet::default(),
            gauge: cx.gauge(),
        };
        if plan.keys.is_empty() {
            groups.open(&[]);
        }
        groups
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        let (plan, env, mut key) = (self.plan, self.cx.run.env(), Vec::new());
        let mut latest = vec![(None, Value::Null); plan.aggregates.len()];
        for row in batch.rows() {
            let before = self.slots();
            let group = self.group_of(row, &mut key)?;
            let mut kept = 0;
            let aggregates = plan.aggregates.iter().zip(&mut latest);
            for (at, (aggregate, latest)) in (group * plan.aggregates.len()..).zip(aggregates) {
                let node = aggregate.depends_on.and_then(|slot| row[slot].as_node());
                let value = match aggregate.arguments.first() {
                    None => Value::Bool(true),
                    Some(argument) if node.is_none() => self.cx.eval(argument, row)?,
                    Some(argument) => {
                        if latest.0 != node {
                            *latest = (node, self.cx.eval(argument, row)?);
                        }
                        latest.1.clone()
                    }
                };
                if aggregate.distinct || matches!(aggregate.fold, Fold::Min | Fold::Max) {
                    self.cx.run.budget.touch(std::slice::from_ref(&value))?;
                }
                if value.is_null() || (aggregate.distinct && !self.seen.insert((at, value.clone())))
                {
                    continue;
                }
                if let Some(share) = aggregate.arguments.get(1) {
                    self.accumulators[at].set_percentile(&self.cx.eval(share, row)?)?;
                }
                kept += usize::from(self.accumulators[at].add(aggregate.fold, value, &env)?);
            }
            let after = self.slots();
            self.gauge.grew(kept + after - before, |scale| {
                scale.bytes +=
                    48 * (self.keys.len() + self.seen.capacity() + self.accumulators.len());
                scale.add(self.keys.iter().flatten());
                scale.add(self.seen.iter().map(|(_, value)| value));
                scale.add(self.accumulators.iter().flat_map(Accumulator::values));
            })?;
        }
        Ok(())
    }

    /// About how many values there is room for.
    fn slots(&self) -> usize {
        self.keys.len() * (self.plan.keys.len() + 2) + self.accumulators.len() + self.seen.len()
    }

    fn group_of(&mut self, row: &[Value], key: &mut Vec<Value>) -> Result<usize> {
        if self.plan.keys.is_empty() {
            return Ok(0);
        }
        let node = self.plan.keyed_by.and_then(|slot| row[slot].as_node());
        if let Some(group) = node.and_then(|node| self.of_node.get(&node)) {
            return Ok(*group);
        }
        self.cx.eval_into(&self.plan.keys, row, key)?;
        self.cx.run.budget.touch(key)?;
        let group = self.keys.get_index_of(&key[..]).unwrap_or_else(|| self.open(key));
        self.of_node.extend(node.map(|node| (node, group)));
        Ok(group)
    }

    fn open(&mut self, key: &[Value]) -> usize {
        self.accumulators.extend(self.plan.aggregates.iter().map(|a| Accumulator::new(a.fold)));
        self.keys.insert_full(key.into()).0
    }

    pub fn finish(self, out: &mut Out) -> Flow {
        let mut accumulators = self.accumulators.into_iter();
        for key in self.keys {
            out.row.clear();
            out.row.extend(key);
            for (aggregate, accumulator) in self.plan.aggregates.iter().zip(&mut accumulators) {
                out.row.push(self.cx.run.budget.built(accumulator.finish(aggregate.fold)?)?);
            }
            out.emit()?;
        }
        out.flush()
    }
}
