//! Runs a subquery again only when something that it reads has changed.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use chronicle_engine::Value;
use rustc_hash::FxHashMap;

use super::{Batch, Executor, Flow, into_result};
use crate::Result;
use crate::budget::SizeCounter;
use crate::plan::Plan;

/// The results of a subquery, for each combination of the outer properties that it reads.
#[derive(Default)]
pub(super) struct Results {
    values: FxHashMap<Vec<Value>, Value>,
    size: SizeCounter,
}

impl Executor<'_> {
    /// Returns the outer properties that a subquery reads, if its results can be kept by them.
    fn properties_read(&self, plan: &Plan, row: &[Value]) -> Option<Vec<Value>> {
        // A watcher must see what each run reads.
        if plan.properties.is_empty() || self.run.watch.is_set() {
            return None;
        }
        // A table would take `1` and `1.0` for the same.
        let is_plain = |value: &Value| {
            matches!(value, Value::Null | Value::Bool(_) | Value::Int(_) | Value::Str(_))
        };
        plan.properties
            .iter()
            .map(|property| self.eval(property, row).ok().filter(is_plain))
            .collect()
    }

    fn by_properties(
        &self,
        plan: &Plan,
        properties: Vec<Value>,
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let (inputs, kept) = self.recall(&self.tables.results, plan, &[], &[])?;
        let room = self.run.budget.available() / 64;
        let mut results = kept.filter(|kept| kept.size.bytes < room).unwrap_or_default();
        let value = match results.values.entry(properties) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                let value = compute()?;
                results.size.add(new.key().iter().chain([&value]));
                new.insert(value).clone()
            }
        };
        self.tables.results.put(inputs, results);
        Ok(value)
    }

    /// Returns the value of a subquery expression, which `compute` works out.
    pub(super) fn value_once(
        &self,
        plan: &Plan,
        row: &[Value],
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let Some(captures) = &plan.captures else { return compute() };
        if let Some(properties) = self.properties_read(plan, row) {
            return self.by_properties(plan, properties, compute);
        }
        let (inputs, kept) = self.recall(&self.tables.values, plan, captures, row)?;
        let value = kept.map_or_else(compute, Ok)?;
        self.tables.values.put(inputs, value.clone());
        Ok(value)
    }

    /// Calls `each` with every row of a subquery. The rows are kept only if the subquery is a
    /// summary or reads no variable at all, and only if they are small beside the memory limit.
    pub(super) fn rows_once(
        &self,
        plan: &Plan,
        row: &[Value],
        each: &mut dyn FnMut(&[Value]) -> Flow,
    ) -> Flow {
        let run = |each: &mut dyn FnMut(&[Value]) -> Flow| {
            self.within(row).run(plan, &mut |batch| batch.rows().try_for_each(&mut *each))
        };
        if plan.is_summary()
            && let Some(properties) = self.properties_read(plan, row)
        {
            let only = self.by_properties(plan, properties, || {
                let mut only = Value::Null;
                into_result(run(&mut |row| {
                    only = row.iter().cloned().collect();
                    Ok(())
                }))?;
                Ok(only)
            })?;
            return only.as_list().map_or(Ok(()), each);
        }
        if !plan.captures.as_ref().is_some_and(Vec::is_empty) {
            return run(each);
        }
        let (inputs, kept) = self.recall(&self.tables.rows, plan, &[], row)?;
        let rows = match kept {
            None => run(each).map(|()| None)?,
            Some(Some(rows)) => {
                rows.rows().try_for_each(each)?;
                Some(rows)
            }
            Some(None) => {
                let (mut rows, mut size) = (Some(Batch::default()), SizeCounter::default());
                let room = self.run.budget.available() / 16;
                run(&mut |row| {
                    size.add(row);
                    rows.take_if(|_| size.bytes > room);
                    rows.iter_mut().for_each(|rows| rows.push(row));
                    each(row)
                })?;
                rows.map(Rc::new)
            }
        };
        self.tables.rows.put(inputs, rows);
        Ok(())
    }
}
