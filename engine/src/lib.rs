//! An embedded property graph on redb, with tantivy full text.
//!
//! This crate knows nothing of screens or of Cypher. It keeps these promises:
//!
//! - A [`Snapshot`] never changes.
//! - A [`WriteTx`] either commits completely and durably, or leaves no trace.
//! - Any number of threads and processes may share a [`Store`].
//! - Opening a store loads nothing that grows with it.
//! - Full-text indexes are derived from the graph, so deleting their files loses nothing.
//!
//! ```
//! use chronicle_engine::{Direction, Graph, Result, Store};
//!
//! # fn main() -> Result<()> {
//! let store = Store::in_memory()?;
//! let file = store.write(|tx| -> Result<_> {
//!     let (label, name, then) = (tx.name("file"), tx.name("name"), tx.name("then"));
//!     let first = tx.create_node(&[label], &[(name, "a.rs".into())])?;
//!     let second = tx.create_node(&[label], &[(name, "b.rs".into())])?;
//!     Ok(tx.create_edge(first, then, second, &[])?.from)
//! })?;
//!
//! let (graph, mut edges) = (store.snapshot()?, Vec::new());
//! graph.expand(file, Direction::Out, None, &mut edges)?;
//! assert_eq!(graph.get(edges[0].to.into(), "name")?, "b.rs".into());
//! # Ok(())
//! # }
//! ```
//!
//! The source is in five layers, and each uses only those after it: `graph` (the public
//! transactions), `index`, `layout` (the graph as keys and values), `storage` (files and commits)
//! and `value`.

#[doc(hidden)]
pub mod encoding;
mod error;
mod graph;
mod index;
mod layout;
mod storage;
#[cfg(test)]
mod tests;
mod threads;
mod value;
mod version;

#[doc(hidden)]
pub use error::KeyError;
pub use error::{Error, Result};
pub use graph::read::Graph;
#[doc(hidden)]
pub use graph::read::sealed::Sealed;
pub use graph::snapshot::Snapshot;
pub use graph::store::Store;
#[doc(hidden)]
pub use graph::subgraph::{IndexKeys, Subgraph};
pub use graph::view::{View, Viewed};
pub use graph::write::{Change, WriteTx};
pub use index::Keep;
pub use index::range::seek::Seek;
pub use index::text;
#[doc(hidden)]
pub use index::vector;
#[doc(hidden)]
pub use layout::catalog::StandIn;
pub use layout::catalog::{Catalog, Index, IndexKind};
#[doc(hidden)]
pub use layout::constraints::{Constraint, PropertyType, Requirement, Scalar};
#[doc(hidden)]
pub use storage::backend::Backend;
#[doc(hidden)]
pub use storage::encryption::Encryption;
pub use storage::encryption::key::Key;
#[doc(hidden)]
pub use storage::encryption::stream::{DecryptingReader, EncryptingWriter};
#[doc(hidden)]
pub use storage::locks;
#[doc(hidden)]
pub use value::Entities;
#[doc(hidden)]
pub use value::number::Number;
pub use value::point::{Crs, Point};
pub use value::temporal::{Duration, Temporal};
#[doc(hidden)]
pub use value::temporal::{civil_from_days, days_from_civil};
pub use value::{Direction, Edge, Entity, Map, Name, NodeId, Path, Value};
pub use version::FORMAT_VERSION;
