//! Defines the interface that other programs embed, and takes each statement through the stages
//! from parsing to execution.
//!
//! `database` holds the public handles. `statement` parses, binds, plans and runs one statement,
//! and caches its plan. `schema` runs the statements that define indexes, constraints and stored
//! queries, which have no plan, and `vector_options` reads the options of one of them.
//! `warnings` points out names that the graph does not have.
//!
//! May use: `exec`, `plan`, `bind`, `rows`, `procedures`, `host`, `budget`, `error`.

mod database;
mod schema;
mod statement;
mod vector_options;
mod warnings;

pub use database::{Database, Transaction};
pub use statement::Options;
