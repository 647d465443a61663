//! Runs plans that write.
//!
//! Such a plan is split at each step that writes. The steps before the split run to completion, and
//! only then is the graph changed, row by row. Every clause therefore sees all the changes of
//! earlier clauses and none of later ones, and a scan never finds data that was written because of
//! its own rows.

use chronicle_engine::{NodeId, Value, WriteTx};

use super::batch::RowBuffer;
use super::{Batch, Bindings, Executor, Flow, Run, Sink, into_result};
use crate::expr::Join;
use crate::plan::{Merge, Op, Plan, Source, Step};
use crate::{Error, ErrorKind, Result, Stats};

pub(crate) struct Writer<'w> {
    pub(super) run: &'w Run<'w>,
    pub(super) tx: &'w mut WriteTx,
    pub(super) stats: Stats,
    /// The nodes that this clause has deleted. Their removal waits, because a later row may still
    /// delete their relationships.
    pub(super) to_delete: Vec<NodeId>,
    /// The nodes that earlier clauses deleted but that still had relationships.
    pub(super) attached: Vec<NodeId>,
}

/// Returns the error for a `CALL { } IN TRANSACTIONS` inside another transaction.
pub(crate) fn misplaced() -> Error {
    let message = "CALL { } IN TRANSACTIONS commits as it goes, so it cannot be inside a \
                   transaction, a subquery, a UNION or a stored query";
    Error::new(ErrorKind::SemanticError, message).with_hint("run it as a statement of its own")
}

impl<'w> Writer<'w> {
    /// Runs a whole statement.
    pub fn run(
        run: &'w Run,
        tx: &'w mut WriteTx,
        plan: &Plan,
        parameters: &[Value],
        sink: Sink,
    ) -> Result<Stats> {
        Self::run_with(run, tx, |writer| {
            into_result(writer.plan(plan, Bindings::new(parameters), sink))
        })
    }

    /// Runs `work` as all that the statement does in this transaction.
    pub(super) fn run_with(
        run: &'w Run,
        tx: &'w mut WriteTx,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Stats> {
        let mut writer =
            Self { run, tx, stats: Stats::default(), to_delete: Vec::new(), attached: Vec::new() };
        work(&mut writer)?;
        writer.remove_deleted_nodes(true)?;
        Ok(writer.stats)
    }

    pub(super) fn reader<'r>(&'r self, bindings: Bindings<'r>) -> Executor<'r> {
        Executor::new(self.run, self.tx, bindings)
    }

    pub(super) fn plan(&mut self, plan: &Plan, bindings: Bindings, sink: Sink) -> Flow {
        self.steps(&plan.steps, Batch::unit(), bindings, sink)
    }

    pub(super) fn steps(
        &mut self,
        mut steps: &[Step],
        input: Batch,
        bindings: Bindings,
        sink: Sink,
    ) -> Flow {
        let run = self.run;
        let mut buffer = RowBuffer::new(&run.budget, input);
        while let Some(cut) = steps.iter().position(|step| step.writes) {
            if cut > 0 {
                let mut read = RowBuffer::new(&run.budget, Batch::default());
                let reader = self.reader(bindings);
                reader
                    .run_steps(&steps[..cut], &mut buffer.rows, &mut |batch| read.extend(batch))?;
                buffer = read;
            }
            let (step, mut written) = (&steps[cut], RowBuffer::new(&run.budget, Batch::default()));
            let cut_before = self.stats.relationships_deleted;
            run.as_step(step, || {
                buffer
                    .rows
                    .rows()
                    .try_for_each(|row| self.row(step, bindings, row, &mut written))?;
                if self.stats.relationships_deleted > cut_before {
                    self.to_delete.append(&mut self.attached);
                }
                Ok(self.remove_deleted_nodes(false)?)
            })?;
            if let Some(profile) = &run.profile {
                profile.count(step, written.rows.len());
            }
            (buffer, steps) = (written, &steps[cut + 1..]);
        }
        self.reader(bindings).run_steps(steps, &mut buffer.rows, sink)
    }

    fn rows(&mut self, plan: &Plan, bindings: Bindings) -> Result<RowBuffer<'w>> {
        let mut buffer = RowBuffer::new(&self.run.budget, Batch::default());
        into_result(self.plan(plan, bindings, &mut |batch| buffer.extend(batch)))?;
        Ok(buffer)
    }

    fn row(
        &mut self,
        step: &Step,
        bindings: Bindings,
        input: &[Value],
        out: &mut RowBuffer,
    ) -> Result<()> {
        self.run.budget.tick(8)?;
        let mut row = input.to_vec();
        row.resize(step.width, Value::Null);
        match &step.op {
            Op::Update(updates) => {
                self.update(updates, bindings, &mut row)?;
                out.push(&row)
            }
            Op::Merge(merge) => self.merge(merge, bindings, row, out),
            Op::Union(plans) => plans.iter().try_for_each(|plan| {
                into_result(self.plan(plan, bindings, &mut |b| out.extend(b)))
            }),
            Op::Apply(source, join) => {
                let found = match source {
                    Source::Subquery(plan) => self.rows(plan, bindings.within(input))?,
                    Source::Batched(..) => return Err(misplaced()),
                    Source::Stored(query, given) => {
                        let arguments = self.reader(bindings).arguments(
                            &query.name,
                            &query.formals,
                            given,
                            input,
                        )?;
                        self.rows(self.run.subplan(query.body), Bindings::new(&arguments))
                            .map_err(|e| e.in_query(&query.name, None))?
                    }
                    Source::Procedure(procedure, formals, given) => {
                        let reader = self.reader(bindings);
                        let arguments =
                            reader.arguments(procedure.name(), formals, given, input)?;
                        let mut found = RowBuffer::new(&self.run.budget, Batch::default());
                        let rows = procedure.edit(self, &arguments)?;
                        rows.iter().try_for_each(|row| found.push(row))?;
                        found
                    }
                    // This is never reached, because reading a file does not write.
                    Source::Csv(_) => return Ok(()),
                };
                if *join == Join::Unit || (*join == Join::Optional && found.rows.len() == 0) {
                    return out.push(&row);
                }
                found.rows.rows().try_for_each(|tail| {
                    row[step.width - tail.len()..].clone_from_slice(tail);
                    out.push(&row)
                })
            }
            _ => Ok(()),
        }
    }

    fn merge(
        &mut self,
        merge: &Merge,
        bindings: Bindings,
        mut row: Vec<Value>,
        out: &mut RowBuffer,
    ) -> Result<()> {
        let (mut found, mut updates) =
            (self.rows(&merge.find, bindings.within(&row))?, &merge.on_match);
        if found.rows.len() == 0 {
            (found, updates) = (self.rows(&merge.create, bindings.within(&row))?, &merge.on_create);
        }
        found.rows.rows().try_for_each(|tail| {
            let start = row.len() - tail.len();
            row[start..].clone_from_slice(tail);
            self.update(updates, bindings, &mut row)?;
            out.push(&row)
        })
    }
}
