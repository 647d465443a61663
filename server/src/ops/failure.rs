//! Classifies an operation's failure into the few causes that the doors must tell apart.

use std::ops::Range;

use chronicle_capture::history;
use chronicle_lang::ErrorKind;

use crate::app::cypher::StatementError;
use crate::caller::Refusal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The arguments are wrong.
    Invalid,
    /// A query failed, or was stopped.
    Query(ErrorKind),
    NotFound,
    /// The client's profile does not permit the call.
    Forbidden,
    /// The request is fine, but cannot be met in the present state.
    Conflict,
    /// The store or the program is at fault.
    Internal,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    message: String,
    /// These bytes of the caller's query caused the failure.
    pub span: Option<Range<usize>>,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), span: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Cause::Invalid, message)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let cause = error.chain().find_map(cause).unwrap_or(Cause::Internal);
        let span = error.downcast_ref::<StatementError>().and_then(|it| it.error.span());
        Self { span, ..Self::new(cause, format!("{error:#}")) }
    }
}

fn cause(error: &(dyn std::error::Error + 'static)) -> Option<Cause> {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return Some(failure.cause);
    }
    if let Some(error) = error.downcast_ref::<chronicle_lang::Error>() {
        return Some(if error.is_busy() { Cause::Conflict } else { error.kind().into() });
    }
    if let Some(StatementError { error, .. }) = error.downcast_ref() {
        return cause(error);
    }
    if error.is::<crate::models::Error>() {
        return Some(Cause::Conflict);
    }
    if let Some(error) = error.downcast_ref::<chronicle_engine::Error>() {
        return error.is_busy().then_some(Cause::Conflict);
    }
    if let Some(history::Error::Store(error)) = error.downcast_ref() {
        return cause(error);
    }
    if let Some(history::Error::Home(error)) = error.downcast_ref() {
        return cause(error);
    }
    match error.downcast_ref() {
        Some(chronicle_capture::Error::Setting(_)) => return Some(Cause::Invalid),
        Some(chronicle_capture::Error::Recording(_)) => return Some(Cause::Conflict),
        _ => {}
    }
    Some(match error.downcast_ref::<Refusal>()? {
        Refusal::NotFound(_) => Cause::NotFound,
        Refusal::Invalid(_) => Cause::Invalid,
        Refusal::Conflict(_) => Cause::Conflict,
    })
}

impl From<ErrorKind> for Cause {
    fn from(kind: ErrorKind) -> Self {
        if kind == ErrorKind::StorageError { Self::Internal } else { Self::Query(kind) }
    }
}
