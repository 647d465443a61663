//! What a statement returns: its rows, the counts of what it changed, and its warnings.
//!
//! `json` converts values to and from JSON, and `text` writes them as Cypher does.
//!
//! May use: `functions`, `error`.

mod json;
mod text;

use std::ops::Range;
use std::sync::Arc;

use chronicle_engine::{Entity, Map, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use json::value_from_json;

/// The result of one statement.
///
/// A node or relationship in `rows` is only its identity. [`Rows::labels`] and
/// [`Rows::properties`] give what it held when the query ran.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    pub stats: Stats,
    pub warnings: Vec<Warning>,
    /// The steps, last first, after `EXPLAIN` or `PROFILE`.
    pub plan: Option<String>,
    pub(crate) described: FxHashMap<Entity, Details>,
}

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub labels: Vec<Arc<str>>,
    pub properties: Arc<Map>,
}

impl Rows {
    /// A node's labels, or a relationship's one type. Empty for anything else.
    pub fn labels(&self, value: &Value) -> &[Arc<str>] {
        self.details(value).map_or(&[], |details| &details.labels)
    }

    /// The properties of a node or relationship in this result, or the entries of a map.
    pub fn properties<'r>(&'r self, value: &'r Value) -> Option<&'r Map> {
        self.details(value).map(|details| &*details.properties).or(value.as_map())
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

/// What a statement changed. Counts of zero are left out when it is serialised.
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
    /// Constraints count as indexes.
    #[serde(skip_serializing_if = "is_zero")]
    pub indexes_added: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub indexes_removed: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub queries_stored: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub queries_dropped: u64,
}

/// Something in a query that is allowed but likely a slip, such as a label that no node has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    pub message: String,
    /// Bytes of the query's text.
    pub span: Range<usize>,
    pub hint: Option<String>,
}

impl Warning {
    /// As [`Error::render`](crate::Error::render).
    pub fn render(&self, query: &str) -> String {
        crate::error::render(&self.message, query, Some(self.span.clone()), self.hint.as_deref())
    }
}

/// The message and the hint on one line.
impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}
