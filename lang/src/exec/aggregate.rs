//! Groups rows and computes their aggregates.

use std::hash::{BuildHasher, Hash, Hasher};

use chronicle_engine::{NodeId, Number, Value};
use indexmap::IndexMap;
use indexmap::map::raw_entry_v1::{RawEntryApiV1, RawEntryMut};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::accumulator::Accumulator;
use super::count::weight;
use super::{Batch, Executor, Flow, Out};
use crate::Result;
use crate::budget::{Reservation, address};
use crate::functions::AggregateFunction::{Avg, Count, Max, Min, Sum};
use crate::plan::Aggregation;

/// The first batch makes room for at most this many groups.
const FIRST_GROUPS: usize = 100;

/// Holds the groups of one aggregation. They are emitted in the order in which they first appeared.
pub(super) struct Groups<'c> {
    executor: &'c Executor<'c>,
    plan: &'c Aggregation,
    keys: IndexMap<Box<[Value]>, (), FxBuildHasher>,
    /// For each grouping key, this caches the last list or map that it held, with its hash and
    /// size.
    hash_cache: Vec<(Value, u64, usize)>,
    of_node: FxHashMap<NodeId, usize>,
    /// Each group has one accumulator for each aggregate, stored next to each other.
    accumulators: Vec<Accumulator>,
    /// The values that each `DISTINCT` aggregate has received, with the index of its accumulator.
    seen: FxHashSet<(usize, Value)>,
    /// Nodes are kept apart, in a set for each accumulator. Those are smaller and mostly in cache.
    seen_nodes: Vec<FxHashSet<NodeId>>,
    reservation: Reservation<'c>,
}

impl<'c> Groups<'c> {
    pub fn new(executor: &'c Executor<'c>, plan: &'c Aggregation) -> Self {
        let mut groups = Self {
            executor,
            plan,
            keys: IndexMap::default(),
            hash_cache: vec![Default::default(); plan.keys.len()],
            of_node: FxHashMap::default(),
            accumulators: Vec::new(),
            seen: FxHashSet::default(),
            seen_nodes: Vec::new(),
            reservation: executor.reservation(),
        };
        if plan.keys.is_empty() {
            groups.open(0, &[]);
        }
        groups
    }

    /// Finds the group of each row, and then updates one aggregate at a time for all the rows.
    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        let (mut key, mut groups) = (Vec::new(), Vec::with_capacity(batch.len()));
        let mut latest = (None, 0);
        if self.keys.is_empty() {
            let room = batch.len().min(FIRST_GROUPS);
            self.keys.reserve(room);
            self.of_node.reserve(self.plan.keyed_by.map_or(0, |_| room));
            self.accumulators.reserve(room * self.plan.aggregates.len());
        }
        for row in batch.rows() {
            let node = self.plan.keyed_by.and_then(|slot| row[slot].as_node());
            if node.is_none() || node != latest.0 {
                latest = (node, self.group_of(node, row, &mut key)?);
            }
            groups.push(latest.1);
        }
        (0..self.plan.aggregates.len()).try_for_each(|which| {
            self.accumulate(which, batch, &groups)?;
            self.add_copies(which, batch, &groups)
        })
    }

    /// Updates an aggregate for the further copies of each row that its weight stands for.
    fn add_copies(&mut self, which: usize, batch: &Batch, groups: &[usize]) -> Result<()> {
        let (executor, plan) = (self.executor, self.plan);
        let aggregate = &plan.aggregates[which];
        let is_extreme = matches!(aggregate.function, Min | Max);
        if plan.weights.is_empty() || aggregate.distinct || is_extreme {
            return Ok(());
        }
        for (row, group) in batch.rows().zip(groups) {
            let copies = weight(row, &plan.weights)? - 1;
            let value = match aggregate.arguments.first() {
                _ if copies == 0 => continue,
                Some(argument) => executor.eval(argument, row)?,
                None => Value::Bool(true),
            };
            if !value.is_null() {
                let accumulator = &mut self.accumulators[group * plan.aggregates.len() + which];
                accumulator.add_copies(aggregate.function, value, copies, &executor.run.env())?;
            }
        }
        Ok(())
    }

    fn accumulate(&mut self, which: usize, batch: &Batch, groups: &[usize]) -> Result<()> {
        let (executor, all, env) = (self.executor, &self.plan.aggregates, self.executor.run.env());
        let aggregate = &all[which];
        let places = groups.iter().map(|group| group * all.len() + which);
        let Some(argument) = aggregate.arguments.first() else {
            places.for_each(|at| self.accumulators[at].count());
            return Ok(());
        };
        let (mut latest, mut number, mut value) = (None, Number::NONE, Value::Null);
        let mut is_numeric = !aggregate.distinct && aggregate.arguments.len() == 1;
        let mut previous = None;
        let numbers = match (aggregate.function, batch.rows().next()) {
            (Sum | Avg | Min | Max, Some(first))
                if is_numeric && !executor.number(argument, first).is_none() =>
            {
                executor.numbers(argument, aggregate.depends_on, batch)
            }
            _ => Vec::new(),
        };
        for (index, at) in places.enumerate() {
            let ready = numbers.get(index).copied();
            if ready.is_some_and(|it| self.accumulators[at].add_number(aggregate.function, it)) {
                continue;
            }
            let row = batch.row(index);
            if aggregate.distinct
                && let Some(node) = argument.as_slot().and_then(|slot| row[slot].as_node())
                && aggregate.function == Count
            {
                if previous.replace((at, node)) != Some((at, node)) && self.is_new(at, &node.into())
                {
                    self.accumulators[at].count();
                    self.grew(1)?;
                }
                continue;
            }
            let node = aggregate.depends_on.and_then(|slot| row[slot].as_node());
            if node.is_none() || node != latest {
                latest = node;
                number = match ready {
                    None if is_numeric => executor.number(argument, row),
                    ready => ready.unwrap_or(Number::NONE),
                };
                if number.is_none() {
                    value = executor.eval(argument, row)?;
                    is_numeric &= value.is_null();
                }
            }
            if self.accumulators[at].add_number(aggregate.function, number) {
                continue;
            }
            let value = number.value().unwrap_or_else(|| value.clone());
            if aggregate.distinct || matches!(aggregate.function, Min | Max) {
                executor.run.budget.touch(std::slice::from_ref(&value))?;
            }
            if value.is_null() || (aggregate.distinct && !self.is_new(at, &value)) {
                continue;
            }
            if let Some(share) = aggregate.arguments.get(1) {
                self.accumulators[at].set_percentile(&executor.eval(share, row)?)?;
            }
            let is_kept = self.accumulators[at].add(aggregate.function, value, &env)?;
            self.grew(usize::from(is_kept) + usize::from(aggregate.distinct))?;
        }
        Ok(())
    }

    /// Notes that the accumulator at `at` has received a value, and returns whether it is the first time.
    #[inline]
    fn is_new(&mut self, at: usize, value: &Value) -> bool {
        let Value::Node(node) = value else { return self.seen.insert((at, value.clone())) };
        if self.seen_nodes.len() <= at {
            self.seen_nodes.resize_with(at + 1, FxHashSet::default);
        }
        self.seen_nodes[at].insert(*node)
    }

    /// Records that the groups have grown by this many values.
    fn grew(&mut self, values: usize) -> Result<()> {
        self.reservation.grew(values, |size| {
            size.bytes += 48 * (self.keys.len() + self.seen.capacity() + self.accumulators.len());
            size.bytes +=
                self.seen_nodes.iter().map(|seen| 48 + 12 * seen.capacity()).sum::<usize>();
            size.add(self.keys.keys().flatten());
            size.add(self.seen.iter().map(|(_, value)| value));
            size.add(self.accumulators.iter().flat_map(Accumulator::values));
        })
    }

    /// Returns the index of the row's group, and creates the group if it is new. If `node` is
    /// given, the keys depend only on that node, so its group is cached.
    #[inline]
    fn group_of(
        &mut self,
        node: Option<NodeId>,
        row: &[Value],
        key: &mut Vec<Value>,
    ) -> Result<usize> {
        if self.plan.keys.is_empty() {
            return Ok(0);
        }
        if let Some(group) = node.and_then(|node| self.of_node.get(&node)) {
            return Ok(*group);
        }
        self.executor.eval_into(&self.plan.keys, row, key)?;
        let hash = self.hash(key)?;
        let known = self.keys.raw_entry_v1().index_from_hash(hash, |own| **own == key[..]);
        let group = known.unwrap_or_else(|| self.open(hash, key));
        self.of_node.extend(node.map(|node| (node, group)));
        self.grew(known.map_or(key.len() + 2 + self.plan.aggregates.len(), |_| 0))?;
        Ok(group)
    }

    /// Hashes a group's key. Queries often use the same list or map in the key of every row, so its
    /// hash is cached.
    #[inline]
    fn hash(&mut self, key: &[Value]) -> Result<u64> {
        let (budget, mut hasher) = (&self.executor.run.budget, FxBuildHasher.build_hasher());
        for (value, hash_cache) in key.iter().zip(&mut self.hash_cache) {
            if !matches!(value, Value::List(_) | Value::Map(_)) {
                budget.touch(std::slice::from_ref(value))?;
                value.hash(&mut hasher);
                continue;
            }
            if address(value) != address(&hash_cache.0) {
                let size = budget.full_size(value)?;
                *hash_cache = (value.clone(), FxBuildHasher.hash_one(value), size);
            }
            budget.tick(hash_cache.2 / 256)?;
            hasher.write_u64(hash_cache.1);
        }
        Ok(hasher.finish())
    }

    fn open(&mut self, hash: u64, key: &[Value]) -> usize {
        self.accumulators.extend(self.plan.aggregates.iter().map(|a| Accumulator::new(a.function)));
        if let RawEntryMut::Vacant(slot) = self.keys.raw_entry_mut_v1().from_hash(hash, |_| false) {
            slot.insert_hashed_nocheck(hash, key.into(), ());
        }
        self.keys.len() - 1
    }

    pub fn finish(self, out: &mut Out) -> Flow {
        let mut accumulators = self.accumulators.into_iter();
        for key in self.keys.into_keys() {
            out.row.clear();
            out.row.extend(key);
            for (aggregate, accumulator) in self.plan.aggregates.iter().zip(&mut accumulators) {
                out.row
                    .push(self.executor.run.budget.built(accumulator.finish(aggregate.function)?)?);
            }
            out.emit_last()?;
        }
        out.flush()
    }
}
