//! The error that a statement returns. It points at the text of the query and offers a way forward.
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

/// What went wrong, by the openCypher TCK's name where it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    SyntaxError,
    SemanticError,
    ParameterMissing,
    TypeError,
    ArgumentError,
    ArithmeticError,
    EntityNotFound,
    ProcedureError,
    ConstraintVerificationFailed,
    ConstraintValidationFailed,
    /// A write where only reads are allowed.
    ReadOnly,
    /// The query passed its limit of time, memory or nesting.
    LimitExceeded,
    Cancelled,
    StorageError,
}

/// Why a query failed. The graph is unchanged.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Range<usize>>,
    hint: Option<String>,
    names_its_query: bool,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, message, span: None, hint: None, names_its_query: false }))
    }

    /// Adds a suggested fix.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The bytes of the query's text that are at fault.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
    }

    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The message, then the line of `query` at fault with the place marked, and the hint.
    pub fn render(&self, query: &str) -> String {
        render(&self.0.message, query, self.span(), self.hint())
    }

    /// Says where, unless something more exact already has.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span.range());
        self
    }

    /// Suggests the candidate that `wrong` is most likely a slip for, if any is close.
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

    /// For an error within a stored query, whose text is not the caller's.
    pub(crate) fn in_query(mut self, name: &str, line: Option<usize>) -> Self {
        self.0.span = None;
        let is_everyones = matches!(self.0.kind, ErrorKind::Cancelled | ErrorKind::LimitExceeded);
        if !std::mem::replace(&mut self.0.names_its_query, true) && !is_everyones {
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
        Self::new(kind, error.to_string())
    }
}
