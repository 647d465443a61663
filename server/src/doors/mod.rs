//! Holds the interfaces to Chronicle, which this crate calls doors. A door translates its protocol
//! into a call of an operation, and translates the reply back. It contains no product logic.
//!
//! `cli`, `mcp` and `http` all read the table in `ops`. `query` runs the user's own Cypher for
//! `chronicle query`, and `repl` puts a prompt in front of it. `bolt` runs the Cypher of Neo4j's
//! drivers.
//!
//! May use: `ops`, `app`, `models`, `setup`, `process`, `caller`, `terminal`.

mod bolt;
pub mod cli;
mod http;
mod mcp;
pub mod query;
mod repl;
