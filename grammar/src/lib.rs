//! Cypher text to a syntax tree with spans.
//!
//! `cypher.pest` is the grammar and `build` turns its output into an [`ast`]. When the grammar
//! refuses a text, `diagnose` says why. This crate opens no store and checks no meaning.
//!
//! No text makes it panic, overflow the stack or backtrack exponentially: past [`MAX_LENGTH`],
//! [`MAX_TOKENS`], [`MAX_NESTING`] or [`MAX_HEIGHT`] it returns an error.
//!
//! ```
//! let error = chronicle_grammar::parse("MATCH (n) RETRUN n").unwrap_err();
//! assert_eq!(error.hint.as_deref(), Some("did you mean `RETURN`?"));
//! ```
//!
//! This crate is a part of `chronicle-lang`, and has no stable interface.

#![doc(hidden)]

pub mod ast;
mod build;
mod cursor;
mod diagnose;
mod error;
mod habits;
mod parser;
mod script;
#[cfg(test)]
mod tests;
mod tokens;

pub use error::SyntaxError;
pub use parser::{keywords, parse, parse_expression, parse_signature};
pub use script::{is_complete, split_statements};
pub use tokens::{Token, TokenKind, tokenize};

/// The most bytes that a statement may have.
pub const MAX_LENGTH: usize = 16 << 20;

/// The most words, literals and symbols that a statement may have. Each costs some hundred bytes
/// while it is parsed.
pub const MAX_TOKENS: usize = 2_000_000;

/// The most brackets that may be open at once.
pub const MAX_NESTING: usize = 200;

/// The most levels that a syntax tree may have. A run of one operator is one level.
pub const MAX_HEIGHT: usize = 500;
