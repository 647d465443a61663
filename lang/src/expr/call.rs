//! Defines what a plan knows about the stored queries and procedures that it calls.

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
    /// The default value. Its expression sees the earlier arguments as its parameters.
    pub default: Option<Expr>,
}

/// Says how the rows of a call or a subquery are joined to the input row that it ran for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Join {
    /// The input row is emitted once for each row that the source gives.
    Each,
    /// Like `Each`, but if the source gives no rows, the input row is emitted once with nulls.
    Optional,
    /// The input row is emitted once and unchanged, whatever the source gives.
    Unit,
}
