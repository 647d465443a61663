//! An embedded property graph on redb, with tantivy full text.
//!
//! This crate knows nothing of screens or of Cypher. It keeps these promises:
//!
//! - A [`Snapshot`] never changes, and a [`WriteTx`] is durable and whole or leaves no trace.
//! - Any number of threads and processes may share a [`Store`].
//! - Opening a store loads nothing that grows with it.
//! - Full-text indexes are derived: deleting their files loses nothing.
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

mod backend;
mod blobs;
mod blocks;
mod bytes;
mod cache;
mod catalog;
mod check;
mod chunk;
mod codec;
mod columns;
#[doc(hidden)]
pub mod encoding;
mod error;
mod file;
mod graph;
mod head;
mod indexing;
mod kv;
mod log;
mod members;
mod migrate;
mod number;
mod order;
mod packed;
mod pending;
mod record;
mod records;
mod replace;
mod seek;
mod similar;
mod snapshot;
mod store;
mod temporal;
#[cfg(test)]
mod tests;
pub mod text;
mod value;
mod view;
mod write;

#[doc(hidden)]
pub use backend::Backend;
pub use catalog::{Catalog, Index, IndexKind};
pub use error::{Error, Result};
pub use graph::{Direction, Entity, Graph, Keep};
pub use migrate::FORMAT_VERSION;
#[doc(hidden)]
pub use number::Number;
pub use seek::Seek;
pub use snapshot::Snapshot;
pub use store::Store;
pub use temporal::{Duration, Temporal};
#[doc(hidden)]
pub use temporal::{civil_from_days, days_from_civil};
pub use value::{Edge, Map, Name, NodeId, Path, Value};
pub use view::{View, Viewed};
pub use write::{Change, WriteTx};
