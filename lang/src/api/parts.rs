//! Gathers the rows of a statement, either all at once or in parts that are handed on as they come.

use chronicle_engine::Value;

use crate::budget::Budget;
use crate::exec::{Batch, Executor, Flow};
use crate::{Column, Result, Rows};

/// A part is handed on once it holds this many bytes, or an eighth of the memory that is left.
const PART_BYTES: usize = 1 << 20;

/// Says how a consumer wants the rows after the part that it was given.
#[derive(PartialEq)]
pub(crate) enum Next {
    Part,
    /// All of them, in the statement's result and within its memory limit.
    Rest,
}

/// Receives the parts of a result. The first part has the columns and no rows. An error stops the
/// statement.
pub(crate) type Consumer<'c> = &'c mut dyn FnMut(Rows) -> Result<Next>;

pub(super) struct Output<'c> {
    /// This holds the rows that no consumer has taken.
    pub result: Rows,
    consumer: Option<Consumer<'c>>,
}

impl<'c> Output<'c> {
    pub fn new(result: Rows, consumer: Option<Consumer<'c>>) -> Self {
        Self { result, consumer }
    }

    /// Tells the consumer the columns, and the warnings so far.
    pub fn start(&mut self, budget: &Budget) -> Result<()> {
        if self.consumer.is_none() {
            return Ok(());
        }
        self.send(Rows { warnings: self.result.warnings.clone(), ..Rows::default() }, budget)
    }

    pub fn add(&mut self, executor: &Executor, batch: &mut Batch) -> Flow {
        let budget = &executor.run.budget;
        if self.result.columns.is_empty() {
            return Ok(());
        }
        if let Some(columns) = &mut self.result.by_column {
            return add_to_columns(columns, executor, batch);
        }
        let (mut part, mut bytes) = (Rows::default(), 0);
        for at in 0..batch.len() {
            let row = take_row(batch, at);
            if self.consumer.is_none() {
                budget.keep(row_bytes(&row, budget)?)?;
                self.result.rows.push(row);
                continue;
            }
            bytes += row_bytes(&row, budget)? + executor.describe_in(&row, &mut part)?;
            part.rows.push(row);
            if at + 1 == batch.len() || bytes > PART_BYTES.min(budget.available() / 8) {
                let _held = budget.hold(std::mem::take(&mut bytes))?;
                self.send(std::mem::take(&mut part), budget)?;
            }
        }
        Ok(())
    }

    fn send(&mut self, part: Rows, budget: &Budget) -> Result<()> {
        let Some(consumer) = &mut self.consumer else { return Ok(()) };
        let part = Rows { columns: self.result.columns.clone(), ..part };
        if budget.pause(|| consumer(part))? == Next::Rest {
            self.consumer = None;
        }
        budget.check()
    }
}

fn add_to_columns(columns: &mut [Column], executor: &Executor, batch: &mut Batch) -> Flow {
    let budget = &executor.run.budget;
    for (slot, column) in columns.iter_mut().enumerate() {
        let mut values = batch.column(slot);
        loop {
            let (bytes, other) = column.extend(&mut values, budget.available());
            budget.keep(bytes)?;
            let Some(value) = other else { break };
            if let Some(bytes) = column.push(value) {
                budget.keep(bytes)?;
            } else {
                executor.describe(std::slice::from_ref(value))?;
                budget.keep(budget.full_size(value)?)?;
            }
        }
    }
    batch.clear();
    Ok(())
}

/// Adds a batch to a result that is returned whole.
pub(super) fn collect(result: &mut Rows, batch: &mut Batch, budget: &Budget) -> Flow {
    for at in (0..batch.len()).filter(|_| !result.columns.is_empty()) {
        let row = take_row(batch, at);
        budget.keep(row_bytes(&row, budget)?)?;
        result.rows.push(row);
    }
    Ok(())
}

fn take_row(batch: &mut Batch, at: usize) -> Vec<Value> {
    batch.row_mut(at).iter_mut().map(std::mem::take).collect()
}

fn row_bytes(row: &[Value], budget: &Budget) -> Result<usize> {
    let own = size_of::<Vec<Value>>() * 2;
    row.iter().try_fold(own, |bytes, value| Ok(bytes + budget.full_size(value)?))
}
