//! This crate is an embedded graph database that speaks openCypher. Start with [`Database`].
//!
//! ```
//! use chronicle_lang::{Database, Map, Value};
//!
//! # fn main() -> chronicle_lang::Result<()> {
//! let db = Database::in_memory()?;
//! db.query("CREATE (:file {name: 'a.rs'})-[:then]->(:file {name: 'b.rs'})", &Map::new())?;
//!
//! let parameters = Map::from([("name".into(), "a.rs".into())]);
//! let found = db.query("MATCH (:file {name: $name})-[:then]->(g) RETURN g.name", &parameters)?;
//! assert_eq!(found.rows, [[Value::from("b.rs")]]);
//! # Ok(())
//! # }
//! ```
//!
//! This crate knows nothing of screens. Every [`Database`] has general procedures for text, graphs
//! and times, and the program that embeds it can add procedures, functions, stored queries and
//! views.
//!
//! # The path of that query
//!
//! 1. `api` looks for the text in its cache of plans. It finds none, so `chronicle_grammar` parses
//!    the text into a syntax tree.
//! 2. `bind` gives `g` and the unnamed node and relationship a slot each, and checks that the query
//!    has a meaning. It reads no counts and no indexes.
//! 3. The result is a logical plan (see `logical`) with two operators. The first matches a
//!    pattern of two nodes, one relationship and two conditions, in no particular order. The second
//!    projects `g.name`.
//! 4. `plan` turns the operators into steps. It uses the store's counts to pick the cheaper end of
//!    the pattern to start from, and an index if there is one. Each further optimisation is a named
//!    rewrite that can be switched off. `api` caches the result.
//! 5. `exec` pushes batches of rows through the steps, on one snapshot and within the query's
//!    `budget` of time and memory. It never sees the logical plan.
//! 6. `api` collects the batches into [`Rows`], or hands them to a [`Cursor`] as they come.
//!
//! `EXPLAIN` shows the steps, last first:
//!
//! ```text
//! Project g.name
//! Expand ()-[:then]->(g)
//! Scan :file WHERE .name = $name
//! ```
//!
//! # The other modules
//!
//! | Module | Job |
//! |---|---|
//! | `expr` | Defines the expressions and updates that both kinds of plan hold. |
//! | `functions` | Computes Cypher's operators and functions on values. |
//! | `temporal` | Builds, parses and subtracts Cypher's dates, times and durations. |
//! | `host` | Says what a procedure is, and which procedure, function or view a name means. |
//! | `procedures` | Implements the built-in procedures for the catalog, text, graphs and times. |
//! | [`bulk`] | Loads CSV files and tables without a query. |
//! | `rows`, `error` | Define what a statement returns, and read and write rows as text. |
//!
//! Imports between these modules run one way, and the front page of each says which it may use.

mod api;
mod bind;
mod budget;
pub mod bulk;
mod error;
mod exec;
mod expr;
mod functions;
mod host;
mod logical;
mod plan;
mod procedures;
mod rows;
mod temporal;
#[cfg(test)]
mod tests;

pub use api::{
    Cursor, Database, FileAccess, Options, OwnedTransaction, Row, Transaction, TransactionOptions,
};
#[doc(hidden)]
pub use budget::on_pulse;
pub use chronicle_engine::{Edge, Key, Map, NodeId, Path, Temporal, Value};
#[doc(hidden)]
pub use error::Reason;
pub use error::{Error, ErrorKind, Result};
pub use host::Context;
#[doc(hidden)]
pub use host::Watcher;
#[doc(hidden)]
pub use procedures::{arguments, quoting, time};
#[doc(hidden)]
pub use rows::column::{Cells, Column};
#[doc(hidden)]
pub use rows::{Category, Effect};
pub use rows::{Rows, Stats, Warning, value_from_json};
#[doc(hidden)]
pub use temporal::from_counts;
