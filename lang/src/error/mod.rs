//! Defines the error that a statement returns. It points to a place in the query and may suggest a
//! fix.
//!
//! `excerpt` shows the place in the query, and `suggest` finds the name that was probably meant.
//! Warnings use both as well.
//!
//! May use: nothing else in this crate.

mod excerpt;
mod suggest;

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use chronicle_engine::Error as StoreError;
use chronicle_grammar::SyntaxError;
use chronicle_grammar::ast::Span;

pub(crate) use excerpt::render;
pub(crate) use suggest::did_you_mean;

/// The category of an [`Error`]. Where the openCypher TCK (its conformance suite) has a name for a
/// category, the variant has that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text does not parse, or has a mistake such as an unknown variable.
    SyntaxError,
    /// The statement is well formed but cannot be carried out, such as creating an index twice.
    SemanticError,
    /// The statement uses a parameter that was given no value.
    ParameterMissing,
    /// A value has the wrong type for an operation, or cannot be stored as a property.
    TypeError,
    /// An argument or an input file has an invalid value.
    ArgumentError,
    /// A calculation overflowed, or divided an integer or a duration by zero.
    ArithmeticError,
    /// The statement used a node or relationship that has been deleted.
    EntityNotFound,
    /// A procedure or stored query is unknown, or a procedure returned a row of the wrong width.
    ProcedureError,
    /// The statement deleted a node that still has relationships.
    ConstraintVerificationFailed,
    /// A write would violate a uniqueness constraint.
    ConstraintValidationFailed,
    /// The statement would write, but only reading is allowed.
    ReadOnly,
    /// The statement exceeded a limit on time, memory, size or nesting.
    LimitExceeded,
    /// The statement was stopped through [`Options::cancel`](crate::Options::cancel).
    Cancelled,
    /// The store could not be opened, read or written.
    StorageError,
}

/// Tells apart the errors of one kind that Neo4j gives different codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    TimeLimit,
    MemoryLimit,
    /// A `CALL { } IN TRANSACTIONS` was run inside a transaction.
    InsideTransaction,
    /// An index or a constraint that does the same exists already.
    Duplicate,
    /// Another index or constraint has the name.
    NameTaken,
    NoSuchIndex,
    NoSuchConstraint,
}

/// The reason why a statement failed. A failed statement commits no change to the graph, except
/// for the batches that a `CALL { } IN TRANSACTIONS` had committed.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Range<usize>>,
    hint: Option<String>,
    names_its_query: bool,
    is_busy: bool,
    reason: Option<Reason>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Creates an error with no span or hint, for a procedure, function, view or hook to return.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            span: None,
            hint: None,
            names_its_query: false,
            is_busy: false,
            reason: None,
        }))
    }

    /// Adds a suggested fix.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether other work held the store or an index, so that the statement may succeed later.
    #[doc(hidden)]
    pub fn is_busy(&self) -> bool {
        self.0.is_busy
    }

    #[doc(hidden)]
    pub fn reason(&self) -> Option<Reason> {
        self.0.reason
    }

    pub(crate) fn because(mut self, reason: Reason) -> Self {
        self.0.reason = Some(reason);
        self
    }

    /// Returns an error of the same kind and reason, with another message and no place or hint.
    pub(crate) fn reworded(&self, message: String) -> Self {
        let mut reworded = Self::new(self.0.kind, message);
        reworded.0.reason = self.0.reason;
        reworded
    }

    /// Returns the message without the hint. `Display` writes the same text.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Returns the range of bytes in the query's text that caused the error, if it is known.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
    }

    /// Returns the suggested fix, if there is one.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Formats the error for a person to read. The result shows the message, the line of `query`
    /// with the error's place marked, and the hint. Pass the text of the statement that failed.
    pub fn render(&self, query: &str) -> String {
        render(&self.0.message, query, self.span(), self.hint())
    }

    /// Sets the error's span, unless it already has one.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span.range());
        self
    }

    /// Adds a hint that names the candidate closest to the misspelt name `wrong`, if any is close
    /// enough.
    pub(crate) fn suggesting<'c>(
        self,
        wrong: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Self {
        match did_you_mean(wrong, candidates) {
            Some(hint) => self.with_hint(hint),
            None => self,
        }
    }

    /// Says how many transactions of a `CALL { } IN TRANSACTIONS` were committed before the error.
    pub(crate) fn after_commits(mut self, count: u64) -> Self {
        self.0.message += &format!(" (transactions committed: {count})");
        // Running the statement again would repeat them.
        self.0.is_busy &= count == 0;
        self
    }

    /// Marks an error as coming from a stored query. It drops the span, which does not refer to the
    /// caller's text. The message names the innermost stored query, unless the cause is a limit or
    /// a cancellation.
    pub(crate) fn in_query(mut self, name: &str, line: Option<usize>) -> Self {
        self.0.span = None;
        let is_statement_wide =
            matches!(self.0.kind, ErrorKind::Cancelled | ErrorKind::LimitExceeded);
        if !std::mem::replace(&mut self.0.names_its_query, true) && !is_statement_wide {
            let line = line.map_or(String::new(), |line| format!(", line {line}"));
            self.0.message += &format!(" (in stored query `{name}`{line})");
        }
        self
    }
}

impl Display for ErrorKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<SyntaxError> for Error {
    fn from(error: SyntaxError) -> Self {
        let kind = if error.limit { ErrorKind::LimitExceeded } else { ErrorKind::SyntaxError };
        let mut converted = Self::new(kind, error.message).at(error.span);
        converted.0.hint = error.hint;
        converted
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let kind = match error {
            StoreError::Unstorable(_) => ErrorKind::TypeError,
            StoreError::Constraint(_) => ErrorKind::ConstraintValidationFailed,
            StoreError::Schema(_) => ErrorKind::SemanticError,
            StoreError::NoSuchNode(_) => ErrorKind::EntityNotFound,
            _ => ErrorKind::StorageError,
        };
        let mut converted = Self::new(kind, error.to_string());
        converted.0.is_busy = error.is_busy();
        converted
    }
}
