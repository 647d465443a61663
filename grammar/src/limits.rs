//! Defines the limits on the size and depth of a statement.
//!
//! May use: nothing else in this crate.

/// A statement may have at most this many bytes.
pub const MAX_LENGTH: usize = 16 << 20;

/// A statement may have at most this many words, literals and symbols. Each takes a few hundred
/// bytes of memory during parsing.
pub const MAX_TOKENS: usize = 2_000_000;

/// At most this many brackets may be open at once.
pub const MAX_NESTING: usize = 200;

/// A syntax tree may have at most this many levels. A chain of one operator counts as one level.
pub const MAX_HEIGHT: usize = 500;
