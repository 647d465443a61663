//! Defines the kinds of caller, and the error that reports a caller's mistake.
//!
//! May use: nothing else in this crate.

/// Says who is calling an operation. This decides which limits apply and how far the caller is
/// trusted.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// The caller is a person at the command line, who has all the rights of their own account.
    User,
    /// The caller is a program that uses REST.
    Program,
    /// The caller is a language model that uses an MCP tool.
    Agent,
}

/// Reports a mistake that the caller made, as opposed to a failure in Chronicle.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    /// The request is well formed, but cannot be met in the present state.
    #[error("{0}")]
    Conflict(String),
}
