//! The executor runs the steps of a physical plan on one snapshot or transaction.
//!
//! Each step takes a batch of rows and pushes batches to the next, so an operator is a plain loop
//! and needs no state to resume from. A step that needs all its input, such as a sort, buffers it
//! until the steps before it have finished. Every step that writes does the same, which keeps a
//! clause from reading its own writes. The `write` module has the details.
//!
//! May use: `plan`, `rows`, `expr`, `functions`, `host`, `temporal`, `budget`, `error`.

mod accumulator;
mod aggregate;
mod batch;
mod call;
mod columns;
mod count;
mod csv;
mod degrees;
mod describe;
mod edges;
mod editor;
mod entity;
mod eval;
mod expand;
mod hash_join;
mod implied;
mod intersect;
mod membership;
mod neighbours;
mod nested;
mod nodes;
mod numbers;
mod once;
mod parallel;
mod paths;
mod profile;
mod project;
mod run;
mod shortest;
mod sort;
mod tables;
pub(crate) mod transactions;
mod traversal;
mod update;
mod views;
mod watch;
mod workers;
mod write;
mod zip;

use chronicle_engine::{Graph, Snapshot, Value};
use rustc_hash::FxHashSet;

use batch::Out;
pub(crate) use batch::{Batch, Flow, Halt, Sink, into_result};

pub(crate) use csv::Files;
pub(crate) use profile::Profile;
pub(crate) use run::Run;
pub(crate) use watch::Watch;
pub(crate) use write::Writer;

use crate::budget::Reservation;
use crate::expr::{Callee, Expr, Join, Key};
use crate::plan::{Op, Plan, Step};
use crate::{Error, ErrorKind, Result};

/// Holds the parameters and outer rows that an expression can see besides its own row.
#[derive(Clone, Copy)]
pub(crate) struct Bindings<'b> {
    parameters: &'b [Value],
    outer: Option<(&'b [Value], &'b Bindings<'b>)>,
}

impl<'b> Bindings<'b> {
    pub fn new(parameters: &'b [Value]) -> Self {
        Self { parameters, outer: None }
    }

    /// Returns whether the rows around this one, if there are any, hold no variables.
    fn is_outermost(&self) -> bool {
        self.outer.is_none_or(|(row, next)| row.is_empty() && next.is_outermost())
    }

    fn within(&'b self, row: &'b [Value]) -> Self {
        Self { parameters: self.parameters, outer: Some((row, self)) }
    }
}

/// Evaluates expressions and runs the steps that only read.
#[derive(Clone, Copy)]
pub(crate) struct Executor<'c> {
    pub run: &'c Run<'c>,
    /// This is always the store itself, even when `graph` is a view.
    pub snapshot: &'c Snapshot,
    pub graph: &'c dyn Graph,
    pub bindings: Bindings<'c>,
    /// These belong to `graph`.
    tables: &'c tables::Tables,
}

/// The state that a step keeps between batches.
enum State<'c> {
    None,
    /// The number of rows that `SKIP` has yet to drop, or that `LIMIT` may still pass.
    Left(usize),
    Seen(Box<(FxHashSet<Box<[Value]>>, Reservation<'c>)>),
    Groups(Box<aggregate::Groups<'c>>),
    Sorter(Box<sort::Sorter<'c>>),
    Lists(Box<intersect::Intersection<'c>>),
    Counter(Box<count::Counter<'c>>),
    /// This follows the states of some first steps, and holds the [`batch_rows`] of the others.
    Later(Option<usize>),
}

impl State<'_> {
    /// Returns whether the step may stop the steps before it early.
    fn can_stop(&self) -> bool {
        matches!(self, Self::Left(_) | Self::Sorter(_))
    }
}

impl<'c> Executor<'c> {
    pub fn new(run: &'c Run<'c>, snapshot: &'c Snapshot, bindings: Bindings<'c>) -> Self {
        Self { run, snapshot, graph: run.unviewed(snapshot), bindings, tables: &run.tables }
    }

    /// Returns whether the graph is the store itself, and not a view or a part of it.
    fn reads_store(&self) -> bool {
        self.run.subgraph.is_none() && std::ptr::addr_eq(self.graph, self.snapshot)
    }

    /// Returns an executor for a subquery or comprehension that has `row` as its outer row.
    fn within<'w>(&'w self, row: &'w [Value]) -> Executor<'w> {
        Executor { bindings: self.bindings.within(row), ..*self }
    }

    /// Runs a plan that does not write. It returns [`Halt::Enough`] only if `sink` did.
    pub fn run(&self, plan: &Plan, sink: Sink) -> Flow {
        self.drive(&plan.steps, sink, |states, sink| match self.can_share(plan, states) {
            true => self.share(plan, states, sink),
            false => self.push(&plan.steps, states, &mut Batch::unit(), sink),
        })
    }

    fn run_steps(&self, steps: &[Step], input: &mut Batch, sink: Sink) -> Flow {
        self.drive(steps, sink, |states, sink| self.push(steps, states, input, sink))
    }

    /// Starts the steps, lets `feed` push all their input, and then finishes them in order.
    fn drive(
        &self,
        steps: &[Step],
        sink: Sink,
        feed: impl FnOnce(&mut [State], Sink) -> Flow,
    ) -> Flow {
        let mut sink_has_enough = false;
        let sink = &mut |batch: &mut Batch| sink(batch).inspect_err(|_| sink_has_enough = true);
        let mut states = self.start_all(steps)?;
        into_result(feed(&mut states, sink))?;
        for (at, step) in steps.iter().enumerate() {
            let state = std::mem::replace(&mut states[at], State::None);
            let rows = match state {
                State::Groups(_) | State::Sorter(_) => batch_rows(&states[at + 1..]),
                _ => continue,
            };
            let next = &mut |batch: &mut Batch| {
                self.push(&steps[at + 1..], &mut states[at + 1..], batch, sink)
            };
            let mut out = Out::new(self, step, 1, next);
            out.set_batch_rows(rows);
            into_result(match state {
                State::Groups(groups) => self.run.as_step(step, || groups.finish(&mut out)),
                State::Sorter(sorter) => self.run.as_step(step, || sorter.finish(&mut out)),
                _ => Ok(()),
            })?;
        }
        if sink_has_enough { Err(Halt::Enough) } else { Ok(()) }
    }

    fn start_all<'s>(&'s self, steps: &'s [Step]) -> Result<Vec<State<'s>>> {
        steps.iter().map(|step| self.start(step)).collect()
    }

    fn start<'s>(&'s self, step: &'s Step) -> Result<State<'s>> {
        Ok(match &step.op {
            Op::Skip(count) | Op::Limit(count) => State::Left(self.row_count(count)?),
            Op::Distinct => State::Seen(Box::new((FxHashSet::default(), self.reservation()))),
            Op::Aggregate(groups) => State::Groups(Box::new(aggregate::Groups::new(self, groups))),
            Op::Sort(sort) => State::Sorter(Box::new(sort::Sorter::new(self, sort)?)),
            Op::Expand(hop, _) if !hop.meets.is_empty() => {
                State::Lists(Box::new(intersect::Intersection::new(self, hop)))
            }
            Op::Count(plan) => State::Counter(Box::new(count::Counter::new(self, &plan.factor))),
            _ => State::None,
        })
    }

    /// Runs the first step on a batch, and pushes its output through the remaining steps.
    fn push(&self, steps: &[Step], states: &mut [State], input: &mut Batch, sink: Sink) -> Flow {
        let (Some((step, steps)), Some((state, states))) =
            (steps.split_first(), states.split_first_mut())
        else {
            return if input.len() == 0 { Ok(()) } else { sink(input) };
        };
        self.run.as_step(step, || match state {
            State::Groups(groups) => Ok(groups.add(input)?),
            State::Sorter(sorter) => sorter.add(input),
            _ => {
                let rows = batch_rows(states);
                let next = &mut |batch: &mut Batch| self.push(steps, states, batch, sink);
                if self.project_by_column(step, input, next)? {
                    return Ok(());
                }
                let (mut out, mut edges) = (Out::new(self, step, input.len(), next), Vec::new());
                out.set_batch_rows(rows);
                if self.expand_batch(step, input, &mut out)? {
                    return out.flush();
                }
                for at in 0..input.len() {
                    if matches!((&step.op, &*state), (Op::Limit(_), State::Left(0))) {
                        break;
                    }
                    self.row(step, state, input.row_mut(at), &mut edges, &mut out)?;
                }
                out.flush()?;
                let is_full = matches!((&step.op, &*state), (Op::Limit(_), State::Left(0)));
                if is_full { Err(Halt::Enough) } else { Ok(()) }
            }
        })
    }

    /// Runs a step on one input row. `edges` is a scratch buffer that is reused for the whole
    /// batch.
    #[inline]
    fn row(
        &self,
        step: &Step,
        state: &mut State,
        input: &mut [Value],
        edges: &mut Vec<chronicle_engine::Edge>,
        out: &mut Out,
    ) -> Flow {
        match &step.op {
            Op::Project(exprs) => {
                self.eval_into(exprs, input, &mut out.row)?;
                return out.emit_last();
            }
            Op::Apply(source, join) => return self.apply(source, *join, step.width, input, out),
            _ => out.take(input),
        }
        match (&step.op, state) {
            (Op::Let(exprs), _) => {
                for (slot, expr) in exprs {
                    out.row[*slot] = self.eval(expr, &out.row)?;
                }
                out.emit_last()
            }
            (Op::Unwind(list, slot), _) => self.unwind(list, *slot, out),
            (Op::Nodes(slot, access), _) => {
                out.pass_unchecked(self.implied_filters(step, &out.row));
                self.nodes(*slot, access, out)
            }
            (Op::Edges(access), _) => self.find_edges(access, out),
            (Op::Count(plan), State::Counter(counter)) => self.count_matches(plan, counter, out),
            (Op::Zip(branches), _) => self.zip(branches, out),
            (Op::Expand(hop, _), State::Lists(lists)) => self.intersect(hop, lists, out),
            (Op::Expand(hop, walk), _) => self.expand(hop, walk, edges, out),
            (Op::CountNodes(key), _) => self.count(key, |name| self.graph.node_count(name), out),
            (Op::CountEdges(key), _) => self.count(key, |name| self.graph.edge_count(name), out),
            (Op::Union(plans), _) => {
                plans.iter().try_for_each(|plan| self.run(plan, &mut |batch| forward(batch, out)))
            }
            (Op::Use(view, arguments, plan), _) => {
                let mut values = Vec::new();
                self.eval_into(arguments, &[], &mut values)?;
                let tables = &tables::Tables::default();
                let flow = self.in_view(&**view, &values, |executor| {
                    let is_view = !std::ptr::addr_eq(executor.graph, self.graph);
                    let tables = if is_view { tables } else { self.tables };
                    Executor { tables, ..*executor }.run(plan, &mut |batch| {
                        if is_view {
                            batch.rows().try_for_each(|row| executor.describe(row))?;
                        }
                        forward(batch, out)
                    })
                });
                tables.release(&self.run.budget);
                flow
            }
            (Op::Skip(_), State::Left(left)) if *left > 0 => {
                *left -= 1;
                Ok(())
            }
            (Op::Limit(_), State::Left(left)) => {
                *left -= 1;
                out.emit_last()
            }
            (_, State::Seen(state)) => {
                let (seen, reservation) = &mut **state;
                self.run.budget.touch(&out.row)?;
                if seen.contains(&out.row[..]) {
                    return Ok(self.run.budget.tick(1)?);
                }
                seen.insert(out.row[..].into());
                reservation.grew(step.width + 2, |size| {
                    size.bytes += seen.capacity() * 40;
                    size.add(seen.iter().flatten());
                })?;
                out.emit_last()
            }
            _ => out.emit_last(),
        }
    }

    fn unwind(&self, list: &Expr, slot: usize, out: &mut Out) -> Flow {
        if let Some((first, last, step)) = self.range(list, &out.row)? {
            let all = std::iter::successors(Some(first), |at| at.checked_add(step));
            return all
                .take_while(|at| if step > 0 { *at <= last } else { *at >= last })
                .try_for_each(|at| {
                    out.row[slot] = Value::Int(at);
                    out.emit()
                });
        }
        let list = self.eval(list, &out.row)?;
        let items = match &list {
            Value::Null => &[],
            other => other.as_list().unwrap_or(std::slice::from_ref(other)),
        };
        let mut reservation = self.reservation();
        reservation.grew(items.len(), |size| size.add([&list]))?;
        items.iter().try_for_each(|item| {
            out.row[slot] = item.clone();
            out.emit()
        })
    }

    /// If `list` is a valid call of `range`, returns its first value, last value and step. `UNWIND`
    /// can then iterate over it without building the list.
    fn range(&self, list: &Expr, row: &[Value]) -> Result<Option<(i64, i64, i64)>> {
        let Expr::Call(Callee::Pure(function), arguments, _) = list else { return Ok(None) };
        let mut values = Vec::new();
        if function.name == "range" {
            self.eval_into(arguments, row, &mut values)?;
        }
        Ok(match values[..] {
            [Value::Int(first), Value::Int(last)] => Some((first, last, 1)),
            [Value::Int(first), Value::Int(last), Value::Int(step)] if step != 0 => {
                Some((first, last, step))
            }
            _ => None,
        })
    }

    fn count(
        &self,
        key: &Option<Key>,
        count: impl Fn(Option<chronicle_engine::Name>) -> chronicle_engine::Result<u64>,
        out: &mut Out,
    ) -> Flow {
        let count = match key.as_ref().map(|key| key.resolve(self.graph)) {
            Some(None) => 0,
            name => count(name.flatten())?,
        };
        out.row[0] = Value::Int(count as i64);
        out.emit()
    }

    /// Evaluates the count of a `SKIP` or `LIMIT`.
    fn row_count(&self, count: &Expr) -> Result<usize> {
        match self.eval(count, &[])? {
            Value::Int(count @ 0..) => Ok(usize::try_from(count).unwrap_or(usize::MAX)),
            other => {
                let found =
                    if other.as_int().is_some() { "negative one" } else { other.type_name() };
                let message = format!("SKIP and LIMIT take a whole number from 0, not a {found}");
                Err(Error::new(ErrorKind::SyntaxError, message))
            }
        }
    }

    fn reservation(&self) -> Reservation<'c> {
        Reservation::new(&self.run.budget)
    }

    fn apply(
        &self,
        source: &crate::plan::Source,
        join: Join,
        width: usize,
        input: &[Value],
        out: &mut Out,
    ) -> Flow {
        out.row.clear();
        out.row.extend_from_slice(input);
        out.row.resize(width, Value::Null);
        let mut found = false;
        let each = &mut |row: &[Value]| {
            if join == Join::Unit {
                return Ok(());
            }
            found = true;
            out.row[width - row.len()..].clone_from_slice(row);
            out.emit()
        };
        match source {
            crate::plan::Source::Subquery(plan) => self.rows_once(plan, input, each)?,
            _ => self.call(source, input, each)?,
        }
        if found || join == Join::Each { Ok(()) } else { out.emit() }
    }
}

/// Returns the best size of a batch, if the steps with these states will consume every row. There is
/// then no reason to start with small batches.
fn batch_rows(states: &[State]) -> Option<usize> {
    /// This many rows stay in the processor's cache until they are aggregated.
    const GROUPED_ROWS: usize = 256;
    states.iter().find_map(|state| match state {
        State::Groups(_) => Some(Some(GROUPED_ROWS)),
        // The more rows a sort sees at once, the more it can reject by their first key.
        State::Sorter(sorter) => Some(sorter.reads_all().then_some(batch::MAX_ROWS)),
        State::Left(_) => Some(None),
        State::Later(rows) => Some(*rows),
        _ => None,
    })?
}

fn forward(batch: &mut Batch, out: &mut Out) -> Flow {
    (0..batch.len()).try_for_each(|at| {
        out.take(batch.row_mut(at));
        out.emit_last()
    })
}
