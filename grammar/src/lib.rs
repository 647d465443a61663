//! Cypher text to a syntax tree with spans.

pub mod ast;

/// The most levels that a syntax tree may have.
pub const MAX_HEIGHT: usize = 500;
