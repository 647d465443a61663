//! Defines the physical plan, which consists of the steps that the executor runs.

use std::ops::Bound;
use std::sync::Arc;

use chronicle_engine::Index;
use chronicle_grammar::ast::{Direction, Length, Span};

use crate::expr::{
    Batching, Condition, CsvSource, Expr, Formal, Join, Key, Slot, StoredQuery, Traversal, Update,
};
use crate::functions::AggregateFunction;
use crate::host::{Procedure, ViewFactory};
use crate::{Error, Warning};

/// All the physical plans of one statement.
pub(crate) struct QueryPlan {
    pub root: Plan,
    /// The plans that a [`SubplanId`](crate::expr::SubplanId) refers to.
    pub subplans: Vec<Plan>,
    /// These point out the parts of the plan whose cost grows with the square of the data.
    pub warnings: Vec<Warning>,
}

/// A list of steps through which rows flow, starting from one empty row.
#[derive(Clone)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
}

impl Plan {
    pub fn writes(&self) -> bool {
        self.steps.iter().any(|step| step.writes)
    }
}

#[derive(Clone)]
pub(crate) struct Step {
    pub op: Op,
    /// The number of slots in each row that the step emits.
    pub width: usize,
    /// The step emits a row only if all of these conditions are true. A step that writes has none.
    pub filters: Vec<Condition>,
    /// The text that `EXPLAIN` shows after the operator's name.
    pub detail: String,
    /// The span of the clause that it came from. An error without a span of its own gets this one.
    pub span: Option<Span>,
    pub writes: bool,
}

impl Step {
    /// Returns a step that only reads and has no filters.
    pub fn new(op: Op, width: usize, detail: impl Into<String>) -> Self {
        Self { op, width, filters: Vec::new(), detail: detail.into(), span: None, writes: false }
    }

    pub fn locate(&self, error: Error) -> Error {
        match self.span {
            Some(span) => error.at(span),
            None => error,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Op {
    /// Does nothing but apply the step's filters.
    Filter,
    /// Fills slots, in order.
    Let(Vec<(Slot, Expr)>),
    /// Makes a new row.
    Project(Vec<Expr>),
    Unwind(Expr, Slot),
    Nodes(Slot, Access),
    Expand(Box<Hop>, Walk),
    /// Gives one row for each group, with its keys and then its aggregates.
    Aggregate(Box<Aggregation>),
    /// Gives one row with the store's own count of the nodes that have a label, or of all nodes.
    CountNodes(Option<Key>),
    CountEdges(Option<Key>),
    Distinct,
    Sort(Box<Sort>),
    Skip(Expr),
    Limit(Expr),
    /// Runs a source for each row, and appends each row that the source gives to that input row.
    Apply(Source, Join),
    /// Gives the rows of each plan in turn.
    Union(Vec<Plan>),
    /// Gives the rows of a plan that reads the view with these arguments.
    Use(Arc<ViewFactory>, Vec<Expr>, Plan),
    Update(Vec<Update>),
    Merge(Box<Merge>),
}

/// A way to find nodes. It may find extra ones, because the conditions that it was chosen for are
/// still checked afterwards.
#[derive(Clone)]
pub(crate) enum Access {
    Scan(Option<Key>),
    /// Finds the nodes whose ids are in a list.
    Ids(Expr),
    Seek {
        index: Index,
        equal: Vec<Expr>,
        last: Probe,
        descending: bool,
    },
    /// Finds all nodes that have the index's label, in the order of the index. Nodes without the
    /// property are ordered as nulls.
    Ordered {
        index: Index,
        descending: bool,
    },
}

/// The restriction on the first key of an index that has no equality condition.
#[derive(Clone)]
pub(crate) enum Probe {
    Range(Bound<Expr>, Bound<Expr>),
    Prefix(Expr),
    In(Expr),
}

/// Describes how to follow one relationship of a pattern.
#[derive(Clone)]
pub(crate) struct Hop {
    pub from: Slot,
    pub to: Slot,
    /// Whether `to` already holds a node. If so, only the edges that reach that node match.
    pub to_is_bound: bool,
    /// A label that `to` must have, which the graph checks as it lists the edges.
    pub to_label: Option<Key>,
    /// The slot that receives the edge. With a `length`, it receives the list of edges, in the
    /// pattern's left-to-right order.
    pub edge: Slot,
    /// The direction as seen from the node in `from`.
    pub direction: Direction,
    /// Whether the pattern is followed from right to left.
    pub reversed: bool,
    /// The allowed relationship types. An empty list allows any type.
    pub kinds: Vec<Key>,
    pub length: Option<Length>,
    /// `each_edge` and `each_node` are conditions on every edge and node along the path. They run
    /// on a nested row that holds only that edge or node.
    pub each_edge: Vec<Expr>,
    pub each_node: Vec<Expr>,
    /// The slots that hold edges which this match has already used, and which this hop must not
    /// reuse.
    pub apart_from: Vec<Slot>,
    /// Whether anything reads the list in `edge`.
    pub is_read: bool,
}

#[derive(Clone)]
pub(crate) enum Walk {
    /// Gives each edge or, if the hop has a length, each path that repeats no edge.
    All,
    /// Gives each node at the end of such a path once.
    Reach,
    /// The edge's slot is already filled, so the step only finds or checks its end nodes.
    Known { from_is_bound: bool },
    /// Gives one shortest path that passes the step's filters, or every such path if `all` is true.
    Shortest { all: bool, path: Option<Slot> },
    /// Gives each match of a quantified path pattern, or the paths that a selector chooses.
    Traverse(Arc<Traversal>),
}

#[derive(Clone)]
pub(crate) struct Aggregation {
    pub keys: Vec<Expr>,
    pub aggregates: Vec<Aggregate>,
    /// The single slot that all the keys depend on, if there is one. The keys of a node that
    /// appears there again need not be read again.
    pub keyed_by: Option<Slot>,
}

#[derive(Clone)]
pub(crate) struct Aggregate {
    pub function: AggregateFunction,
    pub distinct: bool,
    /// `count(*)` has no argument, and a percentile has two.
    pub arguments: Vec<Expr>,
    /// The single slot that the first argument reads, if there is one. The argument is computed
    /// only once for consecutive rows with the same node in that slot.
    pub depends_on: Option<Slot>,
}

#[derive(Clone)]
pub(crate) struct Sort {
    /// A key's flag is true for descending order.
    pub keys: Vec<(Expr, bool)>,
    /// The counts of the `SKIP` and `LIMIT` that follow. Their sum is the number of rows to keep.
    /// If this is empty, all rows are kept.
    pub top: Vec<Expr>,
    /// Whether the rows arrive in order of the first key, so that reading can stop once there are
    /// enough.
    pub presorted: bool,
    /// If this is set, the sort outputs these columns in place of each row, without duplicates. The
    /// sort keys are among these columns.
    pub distinct: Option<Vec<Expr>>,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// A plan that sees the current row as its outer row.
    Subquery(Plan),
    /// A stored query and its arguments. An argument that is `None` takes its default.
    Stored(Arc<StoredQuery>, Vec<Option<Expr>>),
    Procedure(Arc<Procedure>, Arc<[Formal]>, Vec<Option<Expr>>),
    Csv(Box<CsvSource>),
    /// A subquery whose rows are committed in batches.
    Batched(Plan, Box<Batching>),
}

/// A `MERGE`. Both plans see the current row as their outer row, and give the pattern's new
/// variables.
#[derive(Clone)]
pub(crate) struct Merge {
    pub find: Plan,
    pub create: Plan,
    pub on_match: Vec<Update>,
    pub on_create: Vec<Update>,
}
