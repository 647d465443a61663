//! Defines the syntax tree, which is plain owned data with byte spans into the query's text.
//!
//! The tree records what was written. The binder checks its meaning, including the order of
//! clauses, the scopes of variables and the types. Operator chains are flat and the height is
//! capped at [`MAX_HEIGHT`](crate::MAX_HEIGHT), so cloning, comparing or dropping a tree cannot
//! overflow the stack.
//!
//! May use: nothing else in this crate.

mod definition;
mod expression;
mod pattern;
mod statement;
mod types;

pub use definition::*;
pub use expression::*;
pub use pattern::*;
pub use statement::*;
pub use types::Type;

/// A range of bytes in the query's text.
///
/// All spans compare as equal, so that `==` on trees compares only their structure. That is how
/// `ORDER BY a.x` finds the `a.x` of its `RETURN`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// Returns the span from the start of this one to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end
    }
}

impl PartialEq for Span {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A variable, label, type, key or dotted function name, without its backticks.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}
