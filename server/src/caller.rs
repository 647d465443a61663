//! Who is calling, and the error that tells a caller of a mistake.
//!
//! May use: nothing else in this crate.

/// Who is calling an operation. It decides the limits that apply and how far the caller is trusted.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// A person at the command line, who has all the rights of their own account.
    User,
    /// A program that calls REST.
    Program,
    /// A language model that calls an MCP tool.
    Agent,
}

/// A mistake that the caller made, as opposed to a failure in Chronicle.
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
