//! Defines the logical plan, which says what a query means but not how to run it.
//!
//! The binder makes a logical plan and the planner consumes it. Variables are slots here, and each
//! clause has become one or more operators, in the order of the text. A `MATCH` is a single
//! operator that holds an unordered [`Pattern`]. Nothing here depends on the counts or the indexes
//! of the store, so one text has the same logical plan on a small graph and on a large one.
//!
//! May use: `expr`, `functions`, `host`.

mod pattern;

use std::sync::Arc;

use chronicle_grammar::ast::Span;

pub(crate) use pattern::{Hint, NamedPath, Pattern, PatternEdge, PatternNode, ShortestPath};

use crate::expr::{Batching, Condition, CsvSource, Expr, Formal, Join, Slot, StoredQuery, Update};
use crate::functions::AggregateFunction;
use crate::host::{Procedure, ViewFactory};

/// All the logical plans of one statement.
pub(crate) struct LogicalQuery {
    pub root: LogicalPlan,
    /// The plans that a [`SubplanId`](crate::expr::SubplanId) refers to.
    pub subplans: Vec<LogicalPlan>,
}

/// A list of operators through which rows flow, starting from one empty row.
pub(crate) struct LogicalPlan {
    pub operators: Vec<Operator>,
}

impl LogicalPlan {
    pub fn writes(&self) -> bool {
        self.operators.iter().any(|operator| operator.writes)
    }
}

pub(crate) struct Operator {
    pub op: LogicalOp,
    /// The number of slots in each row that comes out.
    pub width: usize,
    /// The text that `EXPLAIN` shows for this operator.
    pub detail: String,
    /// The span of the clause that it came from. An error without a span of its own gets this one.
    pub span: Option<Span>,
    /// Whether it, or a plan within it, can change the graph.
    pub writes: bool,
}

impl Operator {
    pub fn new(op: LogicalOp, width: usize, detail: impl Into<String>) -> Self {
        let writes = match &op {
            LogicalOp::Update(_) | LogicalOp::Merge(_) => true,
            LogicalOp::Apply(Source::Batched(..), _) => true,
            LogicalOp::Apply(Source::Subquery(plan), _) | LogicalOp::Use(_, _, plan) => {
                plan.writes()
            }
            LogicalOp::Apply(Source::Stored(query, _), _) => query.writes,
            LogicalOp::Apply(Source::Procedure(procedure, ..), _) => procedure.writes(),
            LogicalOp::Union(plans) => plans.iter().any(LogicalPlan::writes),
            _ => false,
        };
        Self { op, width, detail: detail.into(), span: None, writes }
    }

    /// Returns an operator that checks the conditions, or `None` if there are none.
    pub fn filter(conditions: Vec<Condition>, width: usize) -> Option<Self> {
        (!conditions.is_empty()).then(|| Self::new(LogicalOp::Filter(conditions), width, ""))
    }
}

pub(crate) enum LogicalOp {
    /// Extends each row with every match of the pattern.
    Match(Box<Pattern>),
    /// Keeps the rows for which every condition is true.
    Filter(Vec<Condition>),
    /// Fills slots, in order.
    Let(Vec<(Slot, Expr)>),
    /// Makes a new row from the expressions.
    Project(Vec<Expr>),
    Unwind(Expr, Slot),
    /// Gives one row for each group, with its keys and then its aggregates.
    Aggregate {
        keys: Vec<Expr>,
        aggregates: Vec<AggregateCall>,
    },
    Distinct,
    /// Orders the rows by the keys. A key's flag is true for descending order.
    Sort(Vec<(Expr, bool)>),
    Skip(Expr),
    Limit(Expr),
    /// Runs a source for each row, and appends each row that the source gives to that input row.
    /// `OPTIONAL MATCH`, `FOREACH` and every kind of `CALL` become this operator.
    Apply(Source, Join),
    /// Gives the rows of each plan in turn.
    Union(Vec<LogicalPlan>),
    /// Gives the rows of a plan that reads the view with these arguments.
    Use(Arc<ViewFactory>, Vec<Expr>, LogicalPlan),
    Update(Vec<Update>),
    Merge(Box<Merge>),
}

pub(crate) struct AggregateCall {
    pub function: AggregateFunction,
    pub distinct: bool,
    /// `count(*)` has no argument, and a percentile has two.
    pub arguments: Vec<Expr>,
}

impl AggregateCall {
    pub fn new(function: AggregateFunction, distinct: bool, arguments: Vec<Expr>) -> Self {
        Self { function, distinct, arguments }
    }
}

/// The source of rows for [`LogicalOp::Apply`]. An argument that is `None` takes its default.
pub(crate) enum Source {
    /// A plan that sees the current row as its outer row.
    Subquery(LogicalPlan),
    Stored(Arc<StoredQuery>, Vec<Option<Expr>>),
    Procedure(Arc<Procedure>, Arc<[Formal]>, Vec<Option<Expr>>),
    Csv(Box<CsvSource>),
    /// A subquery whose rows are committed in batches.
    Batched(LogicalPlan, Box<Batching>),
}

/// A `MERGE`. Both plans see the current row as their outer row, and give the new variables.
pub(crate) struct Merge {
    pub find: LogicalPlan,
    pub create: LogicalPlan,
    pub on_match: Vec<Update>,
    pub on_create: Vec<Update>,
}
