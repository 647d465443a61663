//! Defines what a plan knows about the stored queries and procedures that it calls.

use std::sync::Arc;

pub(crate) use chronicle_grammar::ast::OnError;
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

/// The file of a `LOAD CSV`. Each of its rows has three values: the record, the number of its line
/// and the path of the file.
#[derive(Clone)]
pub(crate) struct CsvSource {
    pub address: Expr,
    pub has_headers: bool,
    pub delimiter: Option<char>,
}

/// The settings of `CALL { } IN TRANSACTIONS`.
#[derive(Clone)]
pub(crate) struct Batching {
    /// The number of input rows in each transaction. It reads no variable.
    pub rows: Expr,
    pub on_error: OnError,
    /// Whether the last slot of each output row receives the status of its transaction.
    pub reports_status: bool,
}
