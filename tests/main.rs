//! The real binary, end to end.

mod bulk;
mod history;
mod query;
mod recording;
mod repl;
mod support;
