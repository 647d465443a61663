//! What a plan knows about the stored queries and procedures that it calls.

use std::sync::Arc;

use chronicle_grammar::ast::Type;

use super::{Expr, SubplanId};

/// A stored query whose body has been bound. The body takes the arguments as its parameters.
pub(crate) struct StoredQuery {
    pub name: String,
    pub formals: Arc<[Formal]>,
    pub columns: Vec<String>,
    pub body: SubplanId,
    pub writes: bool,
}

/// A parameter of a stored query or a procedure.
pub(crate) struct Formal {
    pub name: String,
    pub declared: Type,
    /// Sees the arguments before it as parameters.
    pub default: Option<Expr>,
}

/// How the rows of a call or a subquery are joined to the row that it ran for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Join {
    Each,
    /// With nulls if the source gives nothing.
    Optional,
    /// The row goes on once and unchanged, whatever the source gives.
    Unit,
}
