//! Takes one statement from its text to its rows.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chronicle_engine::{Graph, Map, Snapshot, Subgraph, Value, WriteTx};
use chronicle_grammar::ast::{Expr, Mode, Query, Statement, StatementKind};
use rustc_hash::FxHashMap;

use super::parts::{Consumer, Output, collect};
use super::schema;
use super::warnings::warnings;
use crate::bind::{self, BindContext, Interface};
use crate::budget::Budget;
use crate::exec::transactions;
use crate::exec::{Bindings, Executor, Files, Run, Watch, Writer, into_result};
use crate::host::{Host, Watcher};
use crate::plan::{self, Op, QueryPlan, Rewrites, Source, Step, explain};
use crate::{Effect, Error, ErrorKind, FileAccess, Reason, Result, Rows};

const READ_TIMEOUT: Duration = Duration::from_secs(10);
const MEMORY_BYTES: usize = 1 << 30;
const CACHED_PLANS: usize = 256;
/// The plan of a longer statement is not cached, because it is large and rarely used twice.
const CACHED_TEXT_BYTES: usize = 16 << 10;

/// The limits and settings for one statement. More fields may be added, so end a struct literal
/// with `..Options::default()`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// If this is true, a statement that could write fails with [`ErrorKind::ReadOnly`] before it
    /// runs. It also reads no file, unless [`Database::set_file_access`] has allowed that.
    ///
    /// [`Database::set_file_access`]: crate::Database::set_file_access
    pub read_only: bool,
    /// The time after which the statement fails with [`ErrorKind::LimitExceeded`]. By default a
    /// read gets ten seconds and a write has no limit. `Duration::MAX` removes the limit.
    pub timeout: Option<Duration>,
    /// The number of bytes that the statement may hold in memory before it fails with
    /// [`ErrorKind::LimitExceeded`]. The default is 1 GiB.
    pub memory: Option<usize>,
    /// Any thread can set this flag to stop the statement, which then fails with
    /// [`ErrorKind::Cancelled`].
    pub cancel: Option<Arc<AtomicBool>>,
    /// The name and arguments of a view. The statement runs as if it began with
    /// `USE name(arguments)`, so it cannot write.
    pub view: Option<(String, Vec<Value>)>,
    #[doc(hidden)]
    pub watcher: Option<Watcher>,
    /// If this is true, a read that is not streamed keeps its values for [`Rows::take_columns`], and
    /// makes no rows.
    #[doc(hidden)]
    pub by_column: bool,
    #[doc(hidden)]
    pub _more: (),
}

// These are part of the released API. The compiler cannot see into the hidden watcher, which only
// Chronicle itself sets.
impl std::panic::UnwindSafe for Options {}
impl std::panic::RefUnwindSafe for Options {}

impl Options {
    pub(crate) fn budget(&self, writes: bool) -> Budget {
        let timeout = self.timeout.or((!writes).then_some(READ_TIMEOUT));
        Budget::new(timeout, self.memory.unwrap_or(MEMORY_BYTES), self.cancel.clone())
    }
}

pub(crate) enum Prepared {
    Query { mode: Mode, plan: QueryPlan, interface: Interface },
    Definition(Statement),
}

impl Prepared {
    pub fn writes(&self) -> bool {
        match self {
            Self::Query { mode, plan, .. } => *mode != Mode::Explain && plan.root.writes(),
            Self::Definition(statement) => statement.mode != Mode::Explain,
        }
    }

    /// Returns the first `CALL { } IN TRANSACTIONS` among the statement's own clauses.
    pub fn batched_step(&self) -> Option<&Step> {
        let Self::Query { plan, .. } = self else { return None };
        plan.root.steps.iter().find(|step| transactions::is_batched(step))
    }
}

/// Caches plans by the text of their statements. It is emptied when the catalog changes or the size
/// of the graph crosses a power of two.
#[derive(Default)]
pub(crate) struct PlanCache(Mutex<(CacheVersion, FxHashMap<String, Arc<Prepared>>)>);

/// Holds the catalog's stamp and the number of leading zero bits in the size of the graph.
type CacheVersion = (u64, u32);

/// Holds a statement and everything that it needs to run, except the graph.
pub(crate) struct Request<'r> {
    pub host: &'r Host,
    pub plans: &'r PlanCache,
    pub rewrites: Rewrites,
    pub text: &'r str,
    pub parameters: &'r Map,
    pub options: &'r Options,
    /// If this is set, the statement is planned and run as if the store held nothing else.
    pub subgraph: Option<&'r dyn Subgraph>,
    pub file_access: Option<&'r Arc<FileAccess>>,
}

impl Request<'_> {
    fn visible<'g>(&'g self, snapshot: &'g Snapshot) -> &'g dyn Graph {
        self.subgraph.map_or(snapshot, |subgraph| subgraph)
    }

    pub fn prepare(&self, snapshot: &Snapshot) -> Result<Arc<Prepared>> {
        let graph = self.visible(snapshot);
        let size = graph.node_count(None)? + graph.edge_count(None)?;
        let version = (graph.catalog().stamp(), size.leading_zeros());
        let cache = || self.plans.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = Some(cache())
            .filter(|cache| cache.0 == version)
            .and_then(|c| c.1.get(self.text).cloned());
        let prepared = match cached.filter(|prepared| self.fits_parameters(prepared)) {
            Some(prepared) => prepared,
            None => {
                let (prepared, mut cache) = (Arc::new(self.compile(snapshot)?), cache());
                if cache.0 != version || cache.1.len() >= CACHED_PLANS {
                    *cache = (version, FxHashMap::default());
                }
                if self.text.len() <= CACHED_TEXT_BYTES {
                    cache.1.insert(self.text.into(), Arc::clone(&prepared));
                }
                prepared
            }
        };
        let is_partial = self.options.view.is_some() || self.subgraph.is_some();
        if prepared.writes() && (self.options.read_only || is_partial) {
            return Err(Error::new(
                ErrorKind::ReadOnly,
                "this statement writes, and only reading is allowed here",
            ));
        }
        Ok(prepared)
    }

    fn fits_parameters(&self, prepared: &Prepared) -> bool {
        let Prepared::Query { interface, .. } = prepared else { return true };
        interface
            .assumed
            .iter()
            .all(|(name, given)| self.parameters.contains_key(&**name) == *given)
    }

    fn context<'s>(&'s self, budget: &'s Budget) -> BindContext<'s> {
        BindContext { host: self.host, budget, given: self.parameters }
    }

    fn compile(&self, snapshot: &Snapshot) -> Result<Prepared> {
        let graph = self.visible(snapshot);
        let (statement, budget) =
            (chronicle_grammar::parse(self.text)?, self.options.budget(false));
        match &statement.kind {
            StatementKind::Query(query) => {
                let (logical, interface) =
                    bind::bind(self.context(&budget), snapshot, graph.catalog(), query, self.text)?;
                let plan = plan::plan(logical, graph, self.rewrites, &budget)?;
                Ok(Prepared::Query { mode: statement.mode, plan, interface })
            }
            _ if statement.mode != Mode::Profile => Ok(Prepared::Definition(statement)),
            _ => Err(Error::new(ErrorKind::SyntaxError, "only a query can be profiled")
                .at(statement.span)),
        }
    }

    fn files(&self) -> Files {
        match self.file_access.cloned() {
            _ if self.subgraph.is_some() => Files::default(),
            Some(access) => Files::new(move |address| access.locate(address)),
            None if self.options.read_only => Files::default(),
            None => Files::new(|address| FileAccess::Anywhere.locate(address)),
        }
    }

    pub(super) fn start<'p>(&'p self, plan: &'p QueryPlan, mode: Mode, budget: Budget) -> Run<'p> {
        let mut run = Run::new(self.host, budget, plan, mode == Mode::Profile);
        run.watch = Watch::new(self.options.watcher.clone());
        run.subgraph = self.subgraph;
        run.files = self.files();
        run
    }

    /// Runs a statement that does not write. The result has the rows that `consumer` did not take.
    pub fn read(
        &self,
        graph: &Snapshot,
        prepared: &Prepared,
        consumer: Option<Consumer>,
    ) -> Result<Rows> {
        let (mode, plan, interface) = match prepared {
            Prepared::Query { mode, plan, interface } => (mode, plan, interface),
            // A definition is only a read under `EXPLAIN`.
            Prepared::Definition(statement) => {
                let (plan, effect) = (Some("Define\n".into()), schema::effect_of(statement));
                return Ok(Rows { plan, effect, ..Rows::default() });
            }
        };
        let mut result = Rows { columns: interface.columns.clone(), ..Rows::default() };
        result.warnings = warnings(interface, self.visible(graph));
        result.warnings.extend_from_slice(&plan.warnings);
        if *mode == Mode::Explain {
            result.plan = Some(explain(plan, &|_| String::new()));
            result.effect = effect_of(plan);
            return Ok(result);
        }
        let run = self.start(plan, *mode, self.options.budget(false));
        let arguments = self.arguments(interface, &run.budget)?;
        if self.options.by_column && consumer.is_none() {
            result.by_column = Some(vec![Default::default(); result.columns.len()]);
        }
        let mut output = Output::new(result, consumer);
        let mut work = |executor: &Executor| {
            executor.in_statement_view(&plan.root, |executor, plan| {
                output.start(&run.budget)?;
                executor.run(plan, &mut |batch| output.add(executor, batch))?;
                Ok(output.result.rows.iter().try_for_each(|row| executor.describe(row))?)
            })
        };
        let executor = Executor::new(&run, graph, Bindings::new(&arguments));
        into_result(match &self.options.view {
            Some((name, arguments)) => executor.in_view(&*self.host.view(name)?, arguments, work),
            None => work(&executor),
        })?;
        Ok(finish_rows(output.result, run, plan))
    }

    /// Runs any statement in `tx`. After an error, the caller must roll the transaction back.
    pub fn write(&self, tx: &mut WriteTx, prepared: &Prepared, budget: Budget) -> Result<Rows> {
        let mut result = Rows::default();
        budget.check()?;
        let (mode, plan, interface) = match prepared {
            Prepared::Query { mode, plan, interface } => (mode, plan, interface),
            Prepared::Definition(statement) => {
                let evaluate = |graph: &Snapshot, expr: &Expr| self.evaluate(graph, expr, &budget);
                let context = self.context(&budget);
                result.stats = schema::define(tx, context, statement, self.text, &evaluate)?;
                result.effect = schema::effect_of(statement);
                return Ok(result);
            }
        };
        result.columns = interface.columns.clone();
        result.warnings = [&interface.warnings[..], &plan.warnings].concat();
        let run = self.start(plan, *mode, budget);
        let arguments = self.arguments(interface, &run.budget)?;
        self.with_hooks(tx, &mut |tx| {
            result.stats = Writer::run(&run, tx, &plan.root, &arguments, &mut |batch| {
                collect(&mut result, batch, &run.budget)
            })
            .map_err(|error| suggest_batches(error, plan))?;
            let executor = Executor::new(&run, tx, Bindings::new(&[]));
            result.rows.iter().try_for_each(|row| executor.describe(row))
        })?;
        Ok(finish_rows(result, run, plan))
    }

    /// Runs `work`, and then shows its changes to the host's hooks.
    pub(super) fn with_hooks(&self, tx: &mut WriteTx, work: transactions::Work) -> Result<()> {
        tx.journal(!self.host.hooks.is_empty());
        work(tx)?;
        let changes = tx.journal(false);
        if changes.is_empty() {
            return Ok(());
        }
        self.host.hooks.iter().try_for_each(|hook| hook(tx, &changes))
    }

    /// Computes an expression of a definition, by running a query that returns it.
    fn evaluate(&self, graph: &Snapshot, expr: &Expr, budget: &Budget) -> Result<Value> {
        let query = Query::returning(expr.clone());
        let (logical, interface) =
            bind::bind(self.context(budget), graph, graph.catalog(), &query, self.text)?;
        let plan = plan::plan(logical, graph, self.rewrites, budget)?;
        let prepared = Prepared::Query { mode: Mode::Run, plan, interface };
        let columns = self.read(graph, &prepared, None)?.take_columns();
        Ok(columns.first().filter(|it| it.rows() > 0).map_or(Value::Null, |it| it.value(0)))
    }

    /// Returns the values of the parameters, in the order in which the plan numbers them.
    pub(super) fn arguments(&self, interface: &Interface, budget: &Budget) -> Result<Vec<Value>> {
        budget.check()?;
        let values =
            interface.parameters.iter().map(|(name, span)| match self.parameters.get(&**name) {
                Some(value) => budget.built(value.clone()),
                None => Err(Error::new(
                    ErrorKind::ParameterMissing,
                    format!("parameter `${name}` has no value"),
                )
                .at(*span)
                .suggesting(name, self.parameters.keys().map(|key| &**key))),
            });
        values.collect()
    }
}

/// Says how to load a file that is too large for one transaction.
fn suggest_batches(error: Error, plan: &QueryPlan) -> Error {
    let loads = |step: &Step| matches!(step.op, Op::Apply(Source::Csv(_), _));
    if error.reason() == Some(Reason::MemoryLimit) && plan.root.steps.iter().any(loads) {
        return error.with_hint("write the rows inside `CALL (row) { ... } IN TRANSACTIONS`");
    }
    error
}

fn effect_of(plan: &QueryPlan) -> Effect {
    if plan.root.writes() { Effect::Writes } else { Effect::Reads }
}

pub(super) fn finish_rows(mut result: Rows, run: Run, plan: &QueryPlan) -> Rows {
    result.effect = effect_of(plan);
    let plan = run.profile.as_ref().map(|profile| explain(plan, &|step| profile.describe(step)));
    result.warnings.extend(run.files.take_warnings());
    Rows { plan, described: run.described.into_inner(), ..result }
}
