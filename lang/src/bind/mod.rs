//! The binder turns a syntax tree into a logical plan.
//!
//! It gives each variable a slot, resolves the names of functions, procedures and stored queries,
//! checks types as far as the text shows them, and refuses a query that has no meaning. It reads no
//! counts and no indexes, and leaves the order of each pattern to the planner.
//!
//! `query` goes through the clauses and `scope` tracks the variables. Each other file binds one
//! kind of clause or expression.
//!
//! May use: `logical`, `rows`, `expr`, `functions`, `host`, `budget`, `error`.

mod call;
mod create;
mod element;
mod expr;
mod function;
mod group;
mod hints;
mod load;
mod mentions;
mod names;
mod pattern;
mod placing;
mod projection;
mod query;
mod scope;
mod sort_keys;
mod subquery;
mod traversal;
mod update;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use chronicle_engine::{Catalog, Graph, Map, Snapshot};
use chronicle_grammar::ast::{self, Span};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub(crate) use names::{ArrowUse, NameUse, Role};
use query::Ending;
use scope::{Scope, Ty, Visible};

use crate::budget::Budget;
use crate::expr::{Key, Slot, StoredQuery, SubplanId};
use crate::host::Host;
use crate::logical::{LogicalPlan, LogicalQuery};
use crate::{Error, ErrorKind, Result, Warning};

/// Holds what binding needs besides the query and the graph.
#[derive(Clone, Copy)]
pub(crate) struct BindContext<'s> {
    pub host: &'s Host,

    pub budget: &'s Budget,
    /// The parameters that the caller gave. The binder reads only their names, and only for a
    /// `CALL` without parentheses.
    pub given: &'s Map,
}

/// Describes the parameters and columns of a query. It is cached together with the plan.
pub(crate) struct Interface {
    pub columns: Vec<String>,
    /// The parameters in the order in which the plan numbers them, each with the span of its first
    /// use.
    pub parameters: IndexMap<String, Span>,
    /// The optional parameters, and whether the caller gave each. The plan is valid only for a call
    /// that gives the same ones.
    pub assumed: Vec<(String, bool)>,
    pub name_uses: Vec<NameUse>,
    pub arrow_uses: Vec<ArrowUse>,
    /// The warnings that follow from the text alone.
    pub warnings: Vec<Warning>,
}

/// Returns the logical plan of a query. It reads only the names in `catalog`, and the text of the
/// stored queries in `graph`.
pub(crate) fn bind(
    context: BindContext,
    graph: &Snapshot,
    catalog: &Catalog,
    query: &ast::Query,
    text: &str,
) -> Result<(LogicalQuery, Interface)> {
    let shared = Shared::default();
    let mut binder = Binder::new(context, graph, catalog, &shared, text);
    let (plan, columns) = binder.query(query, Ending::Statement, &ast::Imports::All)?;
    let columns = columns.into_iter().map(|(name, _)| name).collect();
    let Binder { parameters, assumed, name_uses, arrow_uses, warnings, .. } = binder;
    // A query that writes gets no warnings about what the graph lacks, because it may be creating
    // that.
    let (name_uses, arrow_uses) =
        if plan.writes() { Default::default() } else { (name_uses, arrow_uses) };
    let query = LogicalQuery { root: plan, subplans: shared.subplans.into_inner() };
    Ok((query, Interface { columns, parameters, assumed, name_uses, arrow_uses, warnings }))
}

/// Refuses a stored query that could never run.
pub(crate) fn check_definition(
    context: BindContext,
    graph: &Snapshot,
    definition: &ast::QueryDefinition,
    text: &str,
) -> Result<()> {
    Binder::new(context, graph, graph.catalog(), &Shared::default(), text)
        .definition(definition)
        .map(drop)
}

/// Holds the state that a statement's binder shares with the binders of the stored queries that it
/// calls.
#[derive(Default)]
struct Shared {
    subplans: RefCell<Vec<LogicalPlan>>,
    /// The stored queries that are already bound. The key is the name and whether the query is
    /// built in.
    bound: RefCell<FxHashMap<(String, bool), Arc<StoredQuery>>>,
    /// The stored queries that are being bound, outermost first.
    calling: RefCell<Vec<(String, bool)>>,
}

impl Shared {
    fn add_subplan(&self, plan: LogicalPlan) -> SubplanId {
        let mut subplans = self.subplans.borrow_mut();
        subplans.push(plan);
        SubplanId(subplans.len() - 1)
    }
}

struct Binder<'b> {
    context: BindContext<'b>,
    graph: &'b Snapshot,
    catalog: &'b Catalog,
    shared: &'b Shared,
    text: &'b str,
    /// The variables of the row being built.
    scope: Scope,
    /// The scopes of the enclosing rows, outermost first.
    outer: Vec<Scope>,
    /// Records each read of a variable so far, as the nesting level of its scope and its slot.
    reads: Vec<(usize, Slot)>,
    parameters: IndexMap<String, Span>,
    assumed: Vec<(String, bool)>,
    name_uses: Vec<NameUse>,
    arrow_uses: Vec<ArrowUse>,
    warnings: Vec<Warning>,
    mentions: OnceCell<mentions::Mentions<'b>>,
    /// The number of calls bound so far to functions that are not deterministic, such as `rand()`.
    random_calls: usize,
    /// This is true inside a stored query, which can use only the parameters that it declares.
    is_stored: bool,
    /// This is true for Cypher that the host wrote. A built-in name in it never resolves to a
    /// user's stored query.
    is_builtin: bool,
}

impl<'b> Binder<'b> {
    fn new(
        context: BindContext<'b>,
        graph: &'b Snapshot,
        catalog: &'b Catalog,
        shared: &'b Shared,
        text: &'b str,
    ) -> Self {
        Self {
            context,
            graph,
            catalog,
            shared,
            text,
            scope: Scope::new(Visible::None),
            outer: Vec::new(),
            reads: Vec::new(),
            parameters: IndexMap::new(),
            assumed: Vec::new(),
            name_uses: Vec::new(),
            arrow_uses: Vec::new(),
            warnings: Vec::new(),
            mentions: OnceCell::new(),
            random_calls: 0,
            is_stored: false,
            is_builtin: context.host.built_ins_first,
        }
    }

    fn key(&self, text: &str) -> Key {
        Key { text: text.into(), name: self.catalog.find(text) }
    }

    /// Returns the source text of `span`, shortened for `EXPLAIN`.
    fn quote(&self, span: Span) -> String {
        const LENGTH: usize = 100;
        let text = self.text.get(span.range()).unwrap_or_default();
        match text.len() > LENGTH {
            true => format!("{}…", &text[..text.floor_char_boundary(LENGTH)]),
            false => text.to_owned(),
        }
    }
}

/// Returns a `SyntaxError`, which is the TCK's name for errors that are found before a query runs.
fn invalid(span: Span, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::SyntaxError, message).at(span)
}
