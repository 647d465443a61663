//! Gives each error the code that Neo4j has for it. A driver chooses its exception by the code, and
//! tries a transaction again only after a `TransientError`.

use chronicle_lang::{Error, ErrorKind, Reason};

use crate::ops::{self, Cause};

pub const INVALID: &str = "Neo.ClientError.Request.Invalid";
pub const INVALID_FORMAT: &str = "Neo.ClientError.Request.InvalidFormat";
pub const UNAUTHORIZED: &str = "Neo.ClientError.Security.Unauthorized";
pub const FORBIDDEN: &str = "Neo.ClientError.Security.Forbidden";
pub const ACCESS_MODE: &str = "Neo.ClientError.Statement.AccessMode";
pub const TYPE_ERROR: &str = "Neo.ClientError.Statement.TypeError";
pub const ARGUMENT_ERROR: &str = "Neo.ClientError.Statement.ArgumentError";
pub const NO_SUCH_DATABASE: &str = "Neo.ClientError.Database.DatabaseNotFound";
pub const TERMINATED: &str = "Neo.ClientError.Transaction.Terminated";
pub const TIMED_OUT: &str = "Neo.ClientError.Transaction.TransactionTimedOut";
pub const CLIENT_TIMED_OUT: &str =
    "Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration";
pub const OUT_OF_MEMORY: &str = "Neo.ClientError.General.TransactionOutOfMemoryError";
pub const ROWS_LOST: &str = "Neo.DatabaseError.Statement.ExecutionFailed";
pub const BUSY: &str = "Neo.TransientError.Transaction.LockAcquisitionTimeout";
pub const OUTDATED: &str = "Neo.TransientError.Transaction.Outdated";
pub const NO_ROOM: &str = "Neo.TransientError.Request.NoThreadsAvailable";
const UNKNOWN: &str = "Neo.DatabaseError.General.UnknownError";

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: &'static str,
    pub message: String,
}

impl Failure {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// Converts the error of a statement. The message marks its place in `text`.
    pub fn in_statement(error: &Error, text: &str) -> Self {
        let message = match error.reason() {
            // Clients look for these words, and then run the statement by itself.
            Some(Reason::InsideTransaction) => {
                "CALL { } IN TRANSACTIONS can only be executed in an implicit transaction".into()
            }
            _ => error.render(text),
        };
        Self::new(code(error), message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::in_statement(&error, "")
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let failure = ops::Failure::from(error);
        let code = match failure.cause {
            Cause::Conflict => BUSY,
            Cause::Forbidden | Cause::NotFound => FORBIDDEN,
            _ => UNKNOWN,
        };
        Self::new(code, failure.to_string())
    }
}

fn code(error: &Error) -> &'static str {
    if error.is_busy() {
        return BUSY;
    }
    if let Some(reason) = error.reason() {
        return match reason {
            Reason::TimeLimit => TIMED_OUT,
            Reason::MemoryLimit => OUT_OF_MEMORY,
            Reason::InsideTransaction => "Neo.DatabaseError.Transaction.TransactionStartFailed",
            Reason::Duplicate => "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists",
            Reason::NameTaken => "Neo.ClientError.Schema.IndexWithNameAlreadyExists",
            Reason::NoSuchIndex => "Neo.DatabaseError.Schema.IndexDropFailed",
            Reason::NoSuchConstraint => "Neo.DatabaseError.Schema.ConstraintDropFailed",
        };
    }
    match error.kind() {
        ErrorKind::SyntaxError => "Neo.ClientError.Statement.SyntaxError",
        ErrorKind::SemanticError => "Neo.ClientError.Statement.SemanticError",
        ErrorKind::ParameterMissing => "Neo.ClientError.Statement.ParameterMissing",
        ErrorKind::TypeError => TYPE_ERROR,
        ErrorKind::ArgumentError | ErrorKind::LimitExceeded => ARGUMENT_ERROR,
        ErrorKind::ArithmeticError => "Neo.ClientError.Statement.ArithmeticError",
        ErrorKind::EntityNotFound => "Neo.ClientError.Statement.EntityNotFound",
        ErrorKind::ProcedureError => "Neo.ClientError.Procedure.ProcedureNotFound",
        ErrorKind::ConstraintVerificationFailed | ErrorKind::ConstraintValidationFailed => {
            "Neo.ClientError.Schema.ConstraintValidationFailed"
        }
        ErrorKind::ReadOnly => FORBIDDEN,
        ErrorKind::Cancelled => TERMINATED,
        _ => UNKNOWN,
    }
}
