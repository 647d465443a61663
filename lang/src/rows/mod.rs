//! Defines what a statement returns, which is its rows, the counts of what it changed, and its
//! warnings.
//!
//! `json` converts values to and from JSON, and `text` writes them as Cypher does. `csv` reads
//! the rows of a CSV file, and `column` holds a result column by column.
//!
//! May use: `functions`, `error`.

pub(crate) mod column;
pub(crate) mod csv;
mod json;
mod text;

use std::ops::Range;
use std::sync::Arc;

use chronicle_engine::{Entity, Map, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

use column::Column;
pub use json::value_from_json;

/// The result of one statement.
///
/// A node or relationship in `rows` holds only its identity. Use [`Rows::labels`] and
/// [`Rows::properties`] to get the labels and properties that it had when the query ran.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rows {
    pub columns: Vec<String>,
    /// Each row has one value for each name in `columns`, in the same order.
    pub rows: Vec<Vec<Value>>,
    pub stats: Stats,
    pub warnings: Vec<Warning>,
    /// The plan as text, last step first. It is set only for `EXPLAIN` and `PROFILE`.
    pub plan: Option<String>,
    #[doc(hidden)]
    pub effect: Effect,
    pub(crate) described: FxHashMap<Entity, Details>,
    /// If this is set, it receives the values in place of `rows`.
    pub(crate) by_column: Option<Vec<Column>>,
}

/// Says what a statement is able to change. For `EXPLAIN`, it is that of the explained statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    #[default]
    Reads,
    Writes,
    /// It creates or drops an index, a constraint or a stored query.
    Defines {
        is_constraint: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub labels: Vec<Arc<str>>,
    pub properties: Arc<Map>,
}

impl Rows {
    /// Returns the labels of a node in this result, or the single type of a relationship. The slice
    /// is empty for any other value.
    pub fn labels(&self, value: &Value) -> &[Arc<str>] {
        self.details(value).map_or(&[], |details| &details.labels)
    }

    /// Returns the properties of a node or relationship in this result, or the entries of a map.
    /// Returns `None` for any other value.
    pub fn properties<'r>(&'r self, value: &'r Value) -> Option<&'r Map> {
        self.details(value).map(|details| &*details.properties).or(value.as_map())
    }

    /// Takes the values out of the result, column by column.
    #[doc(hidden)]
    pub fn take_columns(&mut self) -> Vec<Column> {
        let empty = || vec![Column::default(); self.columns.len()];
        let mut columns = self.by_column.take().unwrap_or_else(empty);
        for row in std::mem::take(&mut self.rows) {
            columns.iter_mut().zip(&row).for_each(|(column, value)| _ = column.push(value));
        }
        columns
    }

    fn details(&self, value: &Value) -> Option<&Details> {
        match value {
            Value::Node(node) => self.described.get(&(*node).into()),
            Value::Edge(edge) => self.described.get(&(*edge).into()),
            _ => None,
        }
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Counts the changes that a statement made. Counts of zero are left out when it is serialised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    #[serde(skip_serializing_if = "is_zero")]
    pub nodes_created: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub nodes_deleted: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub relationships_created: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub relationships_deleted: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub properties_set: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub labels_added: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub labels_removed: u64,
    /// This count and `indexes_removed` include the constraints that have an index.
    #[serde(skip_serializing_if = "is_zero")]
    pub indexes_added: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub indexes_removed: u64,
    /// This count and `constraints_removed` are of the constraints that have no index.
    #[serde(skip_serializing_if = "is_zero")]
    pub constraints_added: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub constraints_removed: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub queries_stored: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub queries_dropped: u64,
    /// This counts only the batches of `CALL { } IN TRANSACTIONS`.
    #[serde(skip_serializing_if = "is_zero")]
    pub transactions_committed: u64,
}

impl Stats {
    /// Adds the changes that `other` made to nodes and relationships.
    pub(crate) fn add_writes(&mut self, other: Self) {
        self.nodes_created += other.nodes_created;
        self.nodes_deleted += other.nodes_deleted;
        self.relationships_created += other.relationships_created;
        self.relationships_deleted += other.relationships_deleted;
        self.properties_set += other.properties_set;
        self.labels_added += other.labels_added;
        self.labels_removed += other.labels_removed;
    }
}

/// Points out something in a query that is valid but probably a mistake, such as a label that no
/// node has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    pub message: String,
    /// The range of bytes in the query's text that the warning is about.
    pub span: Range<usize>,
    /// A suggested fix, such as the name that was probably meant.
    pub hint: Option<String>,
    #[doc(hidden)]
    pub category: Category,
}

/// Sorts warnings as Neo4j does, whose drivers can switch each category off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// The query names something that the graph lacks.
    Unrecognized,
    Performance,
    Generic,
}

impl Warning {
    /// Formats the warning for a person to read, as [`Error::render`](crate::Error::render) does
    /// for an error.
    pub fn render(&self, query: &str) -> String {
        crate::error::render(&self.message, query, Some(self.span.clone()), self.hint.as_deref())
    }
}

/// Writes the message and the hint on one line.
impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}
