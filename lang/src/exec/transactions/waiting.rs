//! Keeps the rows that leave a `CALL { } IN TRANSACTIONS` until its last batch has ended, in as
//! little memory as the later steps allow.

use chronicle_engine::Value;

use super::super::batch::RowBuffer;
use super::super::describe::each_entity;
use super::super::{Batch, Executor, Run, into_result};
use super::note_missing;
use crate::Result;
use crate::expr::{Callee, Expr, Slot};
use crate::plan::{Op, Source, Step};

pub(super) struct Waiting<'w, 'p> {
    /// This runs steps without a graph.
    plain: Option<Executor<'w>>,
    /// These first steps give the same rows whenever they run, unless a row holds a node or a
    /// relationship. They run after each batch, so a row that they filter out is never kept.
    early: &'p [Step],
    late: &'p [Step],
    early_slots: Option<Vec<Slot>>,
    late_slots: Option<Vec<Slot>>,
    before_early: RowBuffer<'w>,
    before_late: RowBuffer<'w>,
}

impl<'w, 'p> Waiting<'w, 'p> {
    pub fn new(
        run: &'w Run,
        plain: Option<Executor<'w>>,
        steps: &'p [Step],
        returns_rows: bool,
    ) -> Self {
        let is_early = |step: &&Step| {
            matches!(step.op, Op::Filter | Op::Let(_) | Op::Project(_)) && needs_no_graph(step)
        };
        let (early, late) = steps.split_at(steps.iter().take_while(is_early).count());
        Self {
            plain,
            early,
            late,
            early_slots: slots_read(steps, returns_rows),
            late_slots: slots_read(late, returns_rows),
            before_early: RowBuffer::new(&run.budget, Batch::default()),
            before_late: RowBuffer::new(&run.budget, Batch::default()),
        }
    }

    pub fn add(&mut self, batch: &mut Batch) -> Result<()> {
        clear_unread(batch, &self.early_slots);
        match self.plain {
            // Once one row waits for the early steps, all later ones do, which keeps their order.
            Some(plain) if self.before_early.rows.len() == 0 && !batch.rows().any(holds_entity) => {
                self.run_early(&plain, batch)
            }
            _ => keep(batch, &self.early_slots, &mut self.before_early),
        }
    }

    /// Returns the steps that have yet to run, and their input. `executor` sees all the batches.
    pub fn finish(mut self, executor: &Executor) -> Result<(RowBuffer<'w>, &'p [Step])> {
        let mut rows = std::mem::take(&mut self.before_early.rows);
        note_missing(executor.run, executor.snapshot, &rows)?;
        self.run_early(executor, &mut rows)?;
        Ok((self.before_late, self.late))
    }

    fn run_early(&mut self, executor: &Executor, rows: &mut Batch) -> Result<()> {
        into_result(executor.run_steps(self.early, rows, &mut |batch| {
            clear_unread(batch, &self.late_slots);
            Ok(keep(batch, &self.late_slots, &mut self.before_late)?)
        }))
    }
}

fn clear_unread(batch: &mut Batch, read: &Option<Vec<Slot>>) {
    let Some(read) = read else { return };
    for at in 0..batch.len() {
        let unread = batch.row_mut(at).iter_mut().enumerate().filter(|it| !read.contains(&it.0));
        unread.for_each(|(_, value)| *value = Value::Null);
    }
}

/// A row of which nothing is read, as by `count(*)`, is kept without slots and takes no memory.
fn keep(batch: &Batch, read: &Option<Vec<Slot>>, into: &mut RowBuffer) -> Result<()> {
    let is_unread = read.as_ref().is_some_and(Vec::is_empty);
    batch.rows().try_for_each(|row| into.push(if is_unread { &[] } else { row }))
}

/// Returns the slots that `steps` read from their input, or `None` if they may read any.
fn slots_read(steps: &[Step], returns_rows: bool) -> Option<Vec<Slot>> {
    let mut slots = Vec::new();
    for step in steps {
        slots.extend(expressions(step)?.iter().flat_map(|expr| expr.reads(0)));
        if matches!(step.op, Op::Project(_) | Op::Aggregate(_)) {
            return Some(slots);
        }
        slots.extend(step.filters.iter().flat_map(|filter| filter.expr.reads(0)));
    }
    (!returns_rows).then_some(slots)
}

/// Returns the expressions of a step that does nothing but compute them, without its filters.
fn expressions(step: &Step) -> Option<Vec<&Expr>> {
    Some(match &step.op {
        Op::Filter => Vec::new(),
        Op::Let(exprs) => exprs.iter().map(|(_, expr)| expr).collect(),
        Op::Project(exprs) => exprs.iter().collect(),
        Op::Unwind(expr, _) | Op::Skip(expr) | Op::Limit(expr) => vec![expr],
        Op::Apply(Source::Csv(source), _) => vec![&source.address],
        Op::Aggregate(groups) => {
            let arguments = groups.aggregates.iter().flat_map(|aggregate| &aggregate.arguments);
            groups.keys.iter().chain(arguments).collect()
        }
        _ => return None,
    })
}

/// Returns whether a step reads the graph only through the nodes and relationships that it is given.
pub(super) fn needs_no_graph(step: &Step) -> bool {
    let Some(exprs) = expressions(step) else { return false };
    let mut reads = false;
    for expr in exprs.into_iter().chain(step.filters.iter().map(|filter| &filter.expr)) {
        expr.walk(&mut |expr, _| {
            reads |= matches!(expr, Expr::Subquery { .. } | Expr::Call(Callee::Host(_), ..));
        });
    }
    !reads
}

pub(super) fn holds_entity(values: &[Value]) -> bool {
    let mut found = false;
    let visited = each_entity(values, &mut |_| {
        found = true;
        Ok(())
    });
    visited.is_ok() && found
}
