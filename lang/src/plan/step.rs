//! Defines the physical plan, which consists of the steps that the executor runs.

use std::ops::Bound;
use std::sync::Arc;

use chronicle_engine::{Direction as Side, Index};
use chronicle_grammar::ast::{Direction, Length, Span};

use crate::expr::{
    Batching, Condition, CsvSource, Expr, Formal, Join, Key, Slot, StoredQuery, Traversal, Update,
};
use crate::functions::AggregateFunction;
use crate::host::{Procedure, ViewFactory};
use crate::logical::ShortestPath;
use crate::{Error, Warning};

/// All the physical plans of one statement.
pub(crate) struct QueryPlan {
    pub root: Plan,
    /// The plans that a [`SubplanId`](crate::expr::SubplanId) refers to.
    pub subplans: Vec<Plan>,
    /// These point out the parts of the plan whose cost grows with the square of the data.
    pub warnings: Vec<Warning>,
    /// What is most likely to help if the statement runs out of time.
    pub advice: Option<Arc<str>>,
}

/// A list of steps through which rows flow, starting from one empty row.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    /// If this is set, the plan gives the same rows whenever these variables of the outer rows, the
    /// parameters and the graph are the same.
    pub captures: Option<Vec<Expr>>,
    /// If the plan reads nothing of those variables but some properties, these are the properties.
    pub properties: Vec<Expr>,
    /// For the plan of an `EXISTS { }` or a `COUNT { }`, these factors give its number of rows.
    pub counted: Option<Box<Factors>>,
    /// Several threads may run this many of the first steps, each for some of the starting nodes.
    pub parallel_steps: usize,
}

impl Plan {
    /// Returns whether the plan ends in an aggregate without keys, and so gives at most one row.
    pub fn is_summary(&self) -> bool {
        let last = self.steps.iter().rfind(|step| !matches!(step.op, Op::Project(_)));
        matches!(last, Some(Step { op: Op::Aggregate(groups), .. }) if groups.keys.is_empty())
    }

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
    pub estimate: Estimate,
    /// This is set if the step reads a whole label again for each of many rows.
    pub warning: Option<Box<Warning>>,
}

/// What the planner expects of a step, for each row that it receives.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub cost: f64,
    pub rows: f64,
    /// The number of different nodes that the step can start from.
    pub sources: f64,
}

impl Step {
    /// Returns a step that only reads and has no filters.
    pub fn new(op: Op, width: usize, detail: impl Into<String>) -> Self {
        let estimate = Estimate { cost: 1.0, rows: 1.0, sources: f64::INFINITY };
        let (filters, detail) = (Vec::new(), detail.into());
        Self { op, width, filters, detail, span: None, writes: false, estimate, warning: None }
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
    /// Finds relationships by their properties. A later step finds their ends.
    Edges(Box<EdgeAccess>),
    Expand(Box<Hop>, Walk),
    /// Counts the matches of a part of a pattern that nothing else reads, and drops a row that has
    /// none.
    Count(Box<Counting>),
    /// Runs each branch on the row, and pairs off their rows instead of combining each with each. A
    /// shorter branch repeats its last row.
    Zip(Vec<Branch>),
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

/// A way to find nodes. It may find extra ones, because the conditions that it was chosen for stay
/// among the step's filters.
#[derive(Clone)]
pub(crate) enum Access {
    Scan(Option<Key>),
    /// Finds at least the nodes that have edges of these types on these sides. It scans a label
    /// instead of all nodes, if the store's counts show that the label has all such edges.
    Ends(Vec<Key>, &'static [Side]),
    /// Finds the nodes whose ids or element ids are in a list.
    Ids(Expr),
    /// Works like a scan when it first runs, and then through a hash table of the nodes.
    Hashed(Option<Key>, Box<Lookup>),
    Seek {
        index: Index,
        equal: Vec<Expr>,
        last: Probe,
        descending: bool,
    },
    /// Finds what any of these seeks finds, and each only once.
    AnyOf(Vec<Access>),
    /// Finds all nodes that have the index's label, in the order of the index. Nodes without the
    /// property are ordered as nulls.
    Ordered {
        index: Index,
        descending: bool,
    },
}

/// The keys of a hash table of nodes or relationships, and the values to look for in it.
#[derive(Clone)]
pub(crate) struct Lookup {
    pub slot: Slot,
    /// These read nothing but `slot`. There is one probe for each.
    pub keys: Vec<Expr>,
    pub probes: Vec<Expr>,
    pub relation: Relation,
    /// The step's filters, without the equalities of keys and probes.
    pub others: Vec<Expr>,
    /// Whether many rows are expected, so that the table is built for the very first.
    pub is_frequent: bool,
}

/// Says how keys and probes must relate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    /// Every key equals its probe.
    Equal,
    /// At least one key equals its probe.
    AnyEqual,
    /// For these two, there is one key and one probe.
    KeyInProbe,
    ProbeInKey,
}

/// A way to find relationships. Like an [`Access`], it may find extra ones.
#[derive(Clone)]
pub(crate) struct EdgeAccess {
    pub slot: Slot,
    /// An empty list allows any type.
    pub kinds: Vec<Key>,
    /// A scan lists the relationships on this side of the nodes that have this label.
    pub end: (Side, Option<Key>),
    /// This is a seek, several seeks or a hashed access.
    pub access: Access,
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
    /// The other relationships between `to` and nodes that are already known. The step intersects
    /// their lists of neighbours with its own.
    pub meets: Vec<Meet>,
}

/// A single relationship from a known node to the node that a [`Hop`] finds.
#[derive(Clone)]
pub(crate) struct Meet {
    pub hop: Hop,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The relationship is part of the match.
    Matched,
    /// There must be such a relationship. This is a semi join.
    Present,
    /// There must be no such relationship. This is an anti join.
    Absent,
}

#[derive(Clone)]
pub(crate) struct Counting {
    pub factor: Factor,
    /// The slot that receives the count.
    pub weight: Slot,
    /// If this is true, it only matters whether there is a match, and the count is at most one.
    pub is_test: bool,
}

/// A step whose rows are only counted. Each counts as the product of the factors in `rest`, which
/// read what the step finds but not what any of the others finds.
#[derive(Clone)]
pub(crate) struct Factor {
    pub step: Step,
    pub rest: Vec<Factor>,
    /// The nodes that the step's far end must differ from. They stand for filters of the step.
    pub differs_from: Vec<Slot>,
    pub memo: Memo,
    /// For an `OPTIONAL MATCH` whose variables nothing reads, this holds its steps as factors.
    pub optional: Option<Box<Factors>>,
}

/// The steps of a subquery as factors, with the width of its rows and what it copies into them.
#[derive(Clone)]
pub(crate) struct Factors {
    pub width: usize,
    pub imports: Vec<(Slot, Expr)>,
    pub factors: Vec<Factor>,
}

/// Says what a factor remembers from one row to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memo {
    Nothing,
    /// The count is the same for every row.
    Constant,
    /// The count depends only on the node in this slot.
    By(Slot),
    /// The count is a total that depends only on the hop's start, less the few matches that use a
    /// node or relationship of the row.
    Total,
}

#[derive(Clone)]
pub(crate) struct Branch {
    pub steps: Vec<Step>,
    pub fills: Vec<Slot>,
}

#[derive(Clone)]
pub(crate) enum Walk {
    /// Gives each edge or, if the hop has a length, each path that repeats no edge.
    All,
    /// Gives each node at the end of such a path once.
    Reach,
    /// The edge's slot is already filled, so the step only finds or checks its end nodes.
    Known { from_is_bound: bool },
    /// Gives one shortest path, or all of them. If `shares_search` is true, rows that have the same
    /// node at one end continue one search from that node.
    Shortest { wanted: ShortestPath, shares_search: bool },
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
    /// Each row stands for as many rows as the product of these slots.
    pub weights: Vec<Slot>,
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
