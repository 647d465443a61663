//! Parses Cypher text into a syntax tree with spans.
//!
//! `cypher.pest` is the grammar, and `rules` is the parser that pest generates from it. `parser`
//! runs that, and `build` turns its output into an [`ast`]. When the grammar refuses a text,
//! `diagnose` says why. `tokens` and `script` work on any text, finished or not. This crate opens
//! no store and checks no meaning.
//!
//! No text makes the parser panic, overflow the stack or backtrack exponentially. It returns an
//! error for a text that exceeds [`MAX_LENGTH`], [`MAX_TOKENS`], [`MAX_NESTING`] or [`MAX_HEIGHT`].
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
mod diagnose;
mod error;
mod limits;
mod parser;
mod rules;
mod script;
#[cfg(test)]
mod tests;
mod tokens;

pub use error::SyntaxError;
pub use limits::{MAX_HEIGHT, MAX_LENGTH, MAX_NESTING, MAX_TOKENS};
pub use parser::{parse, parse_expression, parse_signature};
pub use rules::keywords;
pub use script::{is_complete, split_statements};
pub use tokens::{Token, TokenKind, tokenize};
