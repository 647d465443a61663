//! An embedded graph database that speaks openCypher.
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
//! This crate knows nothing of screens. A host adds what it needs through [`Database`]:
//! procedures, functions, stored queries and views.
//!
//! # The path of that query
//!
//! 1. `statement` finds no plan for the text in its cache, so `chronicle_grammar` parses it.
//! 2. `bind` gives `g` and the unnamed node and edge a slot each, and refuses what has no meaning.
//! 3. `plan` picks the cheaper end of the pattern to start from, and an index if there is one. Each
//!    further optimisation is a named rewrite that can be switched off.
//! 4. `exec` pushes batches of rows through the steps, on one snapshot and within a budget.
//!
//! `EXPLAIN` shows the steps, last first:
//!
//! ```text
//! Project g.name
//! Expand ()-[:then]->(g)
//! Scan :file WHERE .name = $name
//! ```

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

pub use api::{Database, Options, Transaction};
pub use chronicle_engine::{Edge, Map, NodeId, Path, Temporal, Value};
pub use error::{Error, ErrorKind, Result};
pub use host::Context;
#[doc(hidden)]
pub use procedures::{arguments, quoting, time};
pub use rows::{Rows, Stats, Warning, value_from_json};
