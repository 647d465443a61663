//! Runs a subquery again only when something that it reads has changed.

use std::rc::Rc;

use chronicle_engine::Value;

use super::{Batch, Executor, Flow};
use crate::Result;
use crate::budget::SizeCounter;
use crate::plan::Plan;

impl Executor<'_> {
    /// Returns the value of a subquery expression, which `compute` works out.
    pub(super) fn value_once(
        &self,
        plan: &Plan,
        row: &[Value],
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let Some(captures) = &plan.captures else { return compute() };
        let (inputs, kept) = self.recall(&self.tables.values, plan, captures, row)?;
        let value = kept.map_or_else(compute, Ok)?;
        self.tables.values.put(inputs, value.clone());
        Ok(value)
    }

    /// Calls `each` with every row of a subquery. The rows are kept only if the subquery reads no
    /// variable at all, and only if they are small beside the memory limit.
    pub(super) fn rows_once(
        &self,
        plan: &Plan,
        row: &[Value],
        each: &mut dyn FnMut(&[Value]) -> Flow,
    ) -> Flow {
        let run = |each: &mut dyn FnMut(&[Value]) -> Flow| {
            self.within(row).run(plan, &mut |batch| batch.rows().try_for_each(&mut *each))
        };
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
