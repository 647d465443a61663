//! The limits on the size and depth of a statement.
//!
//! May use: nothing else in this crate.

/// The most bytes that a statement may have.
pub const MAX_LENGTH: usize = 16 << 20;

/// The most words, literals and symbols that a statement may have. Each costs some hundred bytes
/// while it is parsed.
pub const MAX_TOKENS: usize = 2_000_000;

/// The most brackets that may be open at once.
pub const MAX_NESTING: usize = 200;

/// The most levels that a syntax tree may have. A run of one operator is one level.
pub const MAX_HEIGHT: usize = 500;
