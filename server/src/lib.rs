//! This crate is the `chronicle` program. It reads the history and serves it to people, programs
//! and agents.
//!
//! ```text
//! doors ─► ops ─► app ─► models
//!           └───► setup
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | `embedding` | Opens a history or a plain database for the Python package in `python/`. |
//! | `doors` | Translates the command line, the REPL, MCP, HTTP and Bolt into calls. |
//! | `ops` | Declares each operation once, for every door. |
//! | `app` | Does the work of each operation. It reads through the stored queries in `queries/`. |
//! | `models` | Calls language models, and runs the local one. No other code makes a network request. |
//! | `setup` | Configures MCP clients and the start at login. |
//!
//! A context pack is ranked in Cypher, not in Rust: see `queries/context/context_choice.cypher`.
//!
//! Most runs answer one question and exit, so nothing is set up before a command needs it.
//!
//! This library is a part of the `chronicle` program and has no stable interface.

#![doc(hidden)]
// `println!` panics when the reader has gone, and `terminal::print` does not.
#![deny(clippy::print_stdout)]

mod app;
mod caller;
mod doors;
pub mod embedding;
mod json_file;
mod models;
mod ops;
mod process;
mod setup;
mod terminal;

pub use doors::cli::run;
