//! The store as its users see it: nodes, edges and properties, read and written in transactions.
//!
//! - [`store`] opens a store and starts its transactions.
//! - [`read`] defines the read interface. A [`snapshot`] implements it for one commit, and a
//!   [`view`] implements it for part of another graph. Another crate can implement it for a
//!   [`subgraph`].
//! - [`write`](mod@write) changes the graph, and keeps its counts and indexes in step. [`vectors`]
//!   takes the vectors that a host supplies for an index. [`edge_indexes`] and [`constraints`]
//!   define those.
//! - [`replace`] copies and restores a store, [`erase`] removes the traces of deleted data from its
//!   files, and [`check`] verifies it.
//!
//! May use: `index`, `layout`, `storage`, `value`, `threads`, `error`.

pub(crate) mod check;
mod constraints;
mod edge_indexes;
pub(crate) mod erase;
pub(crate) mod read;
pub(crate) mod replace;
pub(crate) mod snapshot;
pub(crate) mod store;
pub(crate) mod subgraph;
mod vectors;
pub(crate) mod view;
pub(crate) mod write;
