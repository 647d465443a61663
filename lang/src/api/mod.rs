//! Defines the interface that other programs embed, and takes each statement through the stages
//! from parsing to execution.
//!
//! `database`, `transaction` and `cursor` hold the public handles, and `worker` is the thread behind
//! the owned ones. `statement` parses, binds, plans and runs one statement, and caches its plan.
//! `parts` gathers its rows, `files` finds the files that it may read, and `commit` and `batches`
//! give it transactions. `schema` runs the statements that define indexes, constraints and stored
//! queries, which have no plan.
//! `warnings` points out names that the graph does not have, and `loading` writes a table.
//!
//! May use: `bulk`, `exec`, `plan`, `bind`, `rows`, `procedures`, `expr`, `host`, `budget`, `error`.

mod batches;
mod commit;
mod cursor;
mod database;
mod files;
mod loading;
mod parts;
mod schema;
mod statement;
#[cfg(test)]
mod tests;
mod transaction;
mod warnings;
mod worker;

pub use cursor::{Cursor, Row};
pub use database::Database;
pub use files::FileAccess;
pub use statement::Options;
pub use transaction::{OwnedTransaction, Transaction, TransactionOptions};
