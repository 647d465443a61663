//! The physical plan: the steps that the executor runs.

use std::ops::Bound;
use std::sync::Arc;

use chronicle_engine::Index;
use chronicle_grammar::ast::{Direction, Length, Span};

use crate::Error;
use crate::expr::{Condition, Expr, Formal, Join, Key, Slot, StoredQuery, Update};
use crate::functions::AggregateFunction;
use crate::host::{Procedure, ViewFactory};

/// All the physical plans of one statement.
pub(crate) struct QueryPlan {
    pub root: Plan,
    /// The plans that a [`SubplanId`](crate::expr::SubplanId) refers to.
    pub subplans: Vec<Plan>,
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
    /// The slots in each row that comes out.
    pub width: usize,
    /// A row comes out only if all of these are true of it. A step that writes has none.
    pub filters: Vec<Condition>,
    /// What `EXPLAIN` shows after the operator's name.
    pub detail: String,
    /// The clause to blame for an error that has no more exact place.
    pub span: Option<Span>,
    pub writes: bool,
}

impl Step {
    /// Returns a step that only reads and has no filters.
    pub fn new(op: Op, width: usize, detail: impl Into<String>) -> Self {
        Self { op, width, filters: Vec::new(), detail: detail.into(), span: None, writes: false }
    }

    pub fn blame(&self, error: Error) -> Error {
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
    /// Gives the keys, then the aggregates, of each group.
    Aggregate(Box<Aggregation>),
    /// One row with a count that the store keeps.
    CountNodes(Option<Key>),
    CountEdges(Option<Key>),
    Distinct,
    Sort(Box<Sort>),
    Skip(Expr),
    Limit(Expr),
    /// Runs a source for each row, and joins the rows that it gives onto the end of that row.
    Apply(Source, Join),
    /// The rows of each plan in turn.
    Union(Vec<Plan>),
    /// The rows of a plan that reads a view.
    Use(Arc<ViewFactory>, Vec<Expr>, Plan),
    Update(Vec<Update>),
    Merge(Box<Merge>),
}

/// How to find nodes. It may find too many: the conditions that led to it are still checked.
#[derive(Clone)]
pub(crate) enum Access {
    Scan(Option<Key>),
    /// The nodes with the ids in a list.
    Ids(Expr),
    Seek {
        index: Index,
        equal: Vec<Expr>,
        last: Probe,
        descending: bool,
    },
    /// All nodes with the index's label in its order, those without the property as nulls.
    Ordered {
        index: Index,
        descending: bool,
    },
}

/// What is known of the index key after those that are equal to something.
#[derive(Clone)]
pub(crate) enum Probe {
    Range(Bound<Expr>, Bound<Expr>),
    Prefix(Expr),
    In(Expr),
}

/// One relationship of a pattern, as it is to be crossed.
#[derive(Clone)]
pub(crate) struct Hop {
    pub from: Slot,
    pub to: Slot,
    /// `to` already holds a node, so only edges that reach it count.
    pub to_is_bound: bool,
    /// A label that `to` must have, which the graph checks as it lists the edges.
    pub to_label: Option<Key>,
    /// Takes the edge or, with a `length`, the list of them in the order they were written.
    pub edge: Slot,
    /// As seen from `from`.
    pub direction: Direction,
    /// The pattern has `to` on the left.
    pub reversed: bool,
    /// Empty for any.
    pub kinds: Vec<Key>,
    pub length: Option<Length>,
    /// Conditions on each edge or node along the way, which is alone in the row that they see.
    pub each_edge: Vec<Expr>,
    pub each_node: Vec<Expr>,
    /// Slots with edges that this match has already used.
    pub apart_from: Vec<Slot>,
    /// Whether anything reads the list in `edge`.
    pub is_read: bool,
}

#[derive(Clone)]
pub(crate) enum Walk {
    /// Each edge, or with a length each path that repeats no edge.
    All,
    /// Each node at the end of such a path, once.
    Reach,
    /// The edge slot is already filled: this finds or checks its ends.
    Known { from_is_bound: bool },
    /// The shortest path that passes the step's filters, or all that are that short.
    Shortest { all: bool, path: Option<Slot> },
}

#[derive(Clone)]
pub(crate) struct Aggregation {
    pub keys: Vec<Expr>,
    pub aggregates: Vec<Aggregate>,
    /// The one slot that all keys depend on, so that a node met again needs no key read.
    pub keyed_by: Option<Slot>,
}

#[derive(Clone)]
pub(crate) struct Aggregate {
    pub function: AggregateFunction,
    pub distinct: bool,
    /// None for `count(*)`; a percentile has two.
    pub arguments: Vec<Expr>,
    /// The one slot that the first argument reads, so that a run of rows with one node there
    /// needs it computed once.
    pub depends_on: Option<Slot>,
}

#[derive(Clone)]
pub(crate) struct Sort {
    /// True for descending.
    pub keys: Vec<(Expr, bool)>,
    /// Only as many rows as these add up to are wanted.
    pub top: Vec<Expr>,
    /// Rows arrive in order of the first key, so reading can stop once enough have come.
    pub presorted: bool,
    /// Gives these in place of each row, and equal ones once. They decide the keys.
    pub distinct: Option<Vec<Expr>>,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// Sees the row as its outer one.
    Subquery(Plan),
    /// `None` stands for an argument's default.
    Stored(Arc<StoredQuery>, Vec<Option<Expr>>),
    Procedure(Arc<Procedure>, Arc<[Formal]>, Vec<Option<Expr>>),
}

/// Both plans see the row as their outer one, and give the pattern's new variables.
#[derive(Clone)]
pub(crate) struct Merge {
    pub find: Plan,
    pub create: Plan,
    pub on_match: Vec<Update>,
    pub on_create: Vec<Update>,
}
