//! Runs a statement that has a `CALL { } IN TRANSACTIONS`.
//!
//! The steps before the call read one snapshot, so they see none of the batches. Their rows are
//! committed batch by batch as they come. The steps after the call run once all batches have ended,
//! and `waiting` keeps their rows until then. Each transaction has a [`Run`] of its own, so nothing
//! that it has counted or cached outlasts it.
//!
//! May use: `write`, `describe`, `run`, `profile`, `batch`.

mod waiting;

use chronicle_engine::{Entity, Graph, Index, Snapshot, Store, Value, WriteTx};

use super::batch::RowBuffer;
use super::describe::each_entity;
pub(crate) use super::write::misplaced;
use super::{Batch, Bindings, Executor, Profile, Run, Sink, Writer, into_result};
use crate::expr::{Batching, Join, OnError};
use crate::plan::{Op, Plan, Source, Step};
use crate::{Error, ErrorKind, Result, Stats};
use waiting::{Waiting, holds_entity, needs_no_graph};

/// The work of one transaction.
pub(crate) type Work<'w> = &'w mut dyn FnMut(&mut WriteTx) -> Result<()>;

pub(crate) struct Transactions<'t> {
    /// The run of the steps that only read.
    pub run: &'t Run<'t>,
    pub store: &'t Store,
    /// The indexes that the plan may use.
    pub indexes: &'t [Index],
    pub parameters: &'t [Value],
    /// This makes the run of one transaction.
    pub start: &'t dyn Fn() -> Run<'t>,
    /// This does some work in a transaction, and commits it.
    pub commit: &'t dyn Fn(Work) -> Result<()>,
    /// The changes that have been committed.
    pub stats: Stats,
    /// The measurements of the steps that ran in transactions.
    pub profile: Option<Profile>,
}

/// One `CALL { } IN TRANSACTIONS`, while it runs.
struct Call<'c> {
    step: &'c Step,
    body: &'c Plan,
    join: Join,
    batching: &'c Batching,
    started: u64,
    is_broken: bool,
}

fn as_call(step: &Step) -> Option<Call<'_>> {
    let Op::Apply(Source::Batched(body, batching), join) = &step.op else { return None };
    Some(Call { step, body, join: *join, batching, started: 0, is_broken: false })
}

pub(crate) fn is_batched(step: &Step) -> bool {
    as_call(step).is_some()
}

impl<'t> Transactions<'t> {
    /// Runs a whole statement. `returns_rows` says whether `sink` reads the values of its rows.
    pub fn run(&mut self, plan: &'t Plan, returns_rows: bool, sink: Sink) -> Result<()> {
        let (run, bindings) = (self.run, Bindings::new(self.parameters));
        // While a snapshot is held, the file cannot reuse the pages that the batches free. Steps
        // that need no graph therefore run on an empty one.
        let empty = Store::in_memory()?.snapshot()?;
        let plain = (!holds_entity(self.parameters)).then(|| Executor::new(run, &empty, bindings));
        let (mut steps, mut input) = (&plan.steps[..], RowBuffer::new(&run.budget, Batch::unit()));
        while let Some((cut, mut call)) =
            steps.iter().enumerate().find_map(|(at, step)| Some((at, as_call(step)?)))
        {
            let size = self.batch_size(&call)?;
            let mut waiting = Waiting::new(run, plain, &steps[cut + 1..], returns_rows);
            let mut rows = RowBuffer::new(&run.budget, Batch::default());
            let mut add = |this: &mut Self, batch: &mut Batch| {
                batch.rows().try_for_each(|row| {
                    rows.push(row)?;
                    if rows.rows.len() == size {
                        this.batch(&mut call, &rows.rows, &mut waiting)?;
                        rows = RowBuffer::new(&run.budget, Batch::default());
                    }
                    Ok(())
                })
            };
            self.between_calls(&steps[..cut], input, plain, &mut add)?;
            if rows.rows.len() > 0 {
                self.batch(&mut call, &rows.rows, &mut waiting)?;
            }
            let graph = self.snapshot()?;
            (input, steps) = waiting.finish(&Executor::new(run, &graph, bindings))?;
        }
        self.between_calls(steps, input, None, &mut |_, batch| into_result(sink(batch)))
    }

    /// Describes a step for `PROFILE`.
    pub fn describe(&self, step: &Step) -> String {
        let unused = Profile::default().describe(step);
        let profiles = self.profile.iter().chain(&self.run.profile);
        profiles.map(|it| it.describe(step)).find(|it| *it != unused).unwrap_or(unused)
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let graph = self.store.snapshot()?;
        self.run.tables.clear();
        self.require_indexes(&graph).map(|()| graph)
    }

    fn require_indexes(&self, graph: &Snapshot) -> Result<()> {
        match self.indexes.iter().find(|index| !graph.catalog().indexes().contains(index)) {
            Some(index) => {
                let message = format!("the index `{}` was dropped meanwhile", index.name);
                Err(Error::new(ErrorKind::Cancelled, message))
            }
            None => Ok(()),
        }
    }

    fn batch_size(&self, call: &Call) -> Result<usize> {
        let graph = self.snapshot()?;
        let executor = Executor::new(self.run, &graph, Bindings::new(self.parameters));
        match executor.eval(&call.batching.rows, &[])? {
            Value::Int(size @ 1..) => Ok(usize::try_from(size).unwrap_or(usize::MAX)),
            _ => {
                let message = "the number of rows in a transaction must be a whole number from 1";
                Err(call.step.locate(Error::new(ErrorKind::ArgumentError, message)))
            }
        }
    }

    /// Runs the steps before, between or after the calls. If any of them writes, they are one
    /// transaction, and `next` gets their rows once it has been committed.
    fn between_calls(
        &mut self,
        steps: &[Step],
        mut input: RowBuffer,
        plain: Option<Executor>,
        next: &mut dyn FnMut(&mut Self, &mut Batch) -> Result<()>,
    ) -> Result<()> {
        let (run, bindings) = (self.run, Bindings::new(self.parameters));
        if steps.iter().any(|step| step.writes) {
            let mut output = RowBuffer::new(&run.budget, Batch::default());
            self.transaction(&mut |writer| {
                note_missing(writer.run, writer.tx, &input.rows)?;
                let rows = std::mem::take(&mut input.rows);
                into_result(writer.steps(steps, rows, bindings, &mut |batch| output.extend(batch)))
            })?;
            return next(self, &mut output.rows);
        }
        let graph;
        let is_plain = steps.iter().all(needs_no_graph) && !input.rows.rows().any(holds_entity);
        let executor = match plain.filter(|_| is_plain) {
            Some(executor) => executor,
            None => {
                graph = self.snapshot()?;
                note_missing(run, &graph, &input.rows)?;
                Executor::new(run, &graph, bindings)
            }
        };
        into_result(executor.run_steps(steps, &mut input.rows, &mut |batch| Ok(next(self, batch)?)))
    }

    fn transaction(&mut self, work: &mut dyn FnMut(&mut Writer) -> Result<()>) -> Result<()> {
        let (now, files, profile) = (self.run.now, self.run.files.clone(), self.profile.take());
        let mut run = (self.start)();
        (run.now, run.files, run.profile) = (now, files, profile);
        let mut stats = Stats::default();
        let outcome = (self.commit)(&mut |tx| {
            self.require_indexes(tx)?;
            stats = Writer::run_with(&run, tx, &mut *work)?;
            Ok(())
        });
        self.profile = run.profile.take();
        // If the time is up, the statement's own budget knows the whole limit to name.
        outcome.map_err(|error| self.run.budget.check().err().unwrap_or(error))?;
        self.stats.add_writes(stats);
        Ok(())
    }

    /// Runs the call for one batch of rows, and passes on its output.
    fn batch(
        &mut self,
        call: &mut Call,
        rows: &Batch,
        waiting: &mut Waiting<'_, '_>,
    ) -> Result<()> {
        let (budget, bindings) = (&self.run.budget, Bindings::new(self.parameters));
        let mut output = RowBuffer::new(budget, Batch::default());
        let (is_started, mut failure) = (!call.is_broken, None);
        budget.check()?;
        if is_started {
            call.started += 1;
            let outcome = self.transaction(&mut |writer| {
                note_missing(writer.run, writer.tx, rows)?;
                into_result(writer.run.as_step(call.step, || {
                    Ok(rows
                        .rows()
                        .try_for_each(|row| call.row(writer, bindings, row, &mut output))?)
                }))
            });
            match outcome {
                Ok(()) => self.stats.transactions_committed += 1,
                Err(error) if call.survives(&error) && budget.check().is_ok() => {
                    call.is_broken = call.batching.on_error == OnError::Break;
                    failure = Some(error);
                }
                Err(error) => return Err(call.step.locate(error)),
            }
        }
        let is_committed = is_started && failure.is_none();
        if !is_committed {
            output = RowBuffer::new(budget, Batch::default());
            rows.rows().try_for_each(|row| output.push(&call.widened(row)))?;
        }
        if call.batching.reports_status {
            let id = is_started.then(|| format!("transaction-{}", call.started));
            let status = Value::map([
                ("started", is_started.into()),
                ("committed", is_committed.into()),
                ("transactionId", id.as_deref().into()),
                ("errorMessage", failure.as_ref().map(Error::message).into()),
            ]);
            for at in 0..output.rows.len() {
                output.rows.row_mut(at)[call.step.width - 1] = status.clone();
            }
        }
        self.profile.iter().for_each(|profile| profile.count(call.step, output.rows.len()));
        waiting.add(&mut output.rows)
    }
}

impl Call<'_> {
    fn survives(&self, error: &Error) -> bool {
        self.batching.on_error != OnError::Fail
            && !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::StorageError)
    }

    fn widened(&self, input: &[Value]) -> Vec<Value> {
        let mut row = input.to_vec();
        row.resize(self.step.width, Value::Null);
        row
    }

    fn row(
        &self,
        writer: &mut Writer,
        bindings: Bindings,
        input: &[Value],
        output: &mut RowBuffer,
    ) -> Result<()> {
        writer.run.budget.tick(8)?;
        let (mut row, before) = (self.widened(input), output.rows.len());
        let end = row.len() - usize::from(self.batching.reports_status);
        into_result(writer.plan(self.body, bindings.within(input), &mut |found| {
            for tail in found.rows().filter(|_| self.join != Join::Unit) {
                row[end - tail.len()..end].clone_from_slice(tail);
                output.push(&row)?;
            }
            Ok(())
        }))?;
        if self.join != Join::Each && output.rows.len() == before {
            output.push(&row)?;
        }
        Ok(())
    }
}

/// Marks as deleted the nodes and relationships in `rows` that `graph` lacks. An earlier batch or
/// another writer has removed them since the rows were read.
fn note_missing(run: &Run, graph: &Snapshot, rows: &Batch) -> Result<()> {
    let mut edges = Vec::new();
    let mut note = |of| {
        let exists = match of {
            Entity::Node(node) => graph.contains(node)?,
            Entity::Edge(edge) => {
                edges.clear();
                graph.between(edge.from, edge.kind, edge.to, &mut edges)?;
                edges.contains(&edge)
            }
        };
        if !exists {
            run.deleted.borrow_mut().insert(of);
        }
        run.budget.tick(1 + edges.len())
    };
    rows.rows().try_for_each(|row| each_entity(row, &mut note))
}
