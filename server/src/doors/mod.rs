//! The ways in.

pub mod cli;
pub mod http;
pub mod mcp;
pub mod query;
pub mod repl;
