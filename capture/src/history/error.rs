//! Defines the errors of operations on a history.

use std::path::PathBuf;

/// The reason why an operation failed. A failed operation has changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}{}", .0, advice(.0))]
    Store(chronicle_engine::Error),
    #[error(transparent)]
    Home(#[from] crate::Error),
    #[error("this history has schema version {0}, but this build reads up to {max}: upgrade Chronicle", max = super::version::VERSION)]
    NewerSchema(u32),
    #[error("{}: {message}", path.display())]
    Rules { path: PathBuf, message: String },
    #[error("there is no session {0}; `chronicle sessions` lists them")]
    NoSession(u64),
    #[error("there is no entity `{0}`; `chronicle graph find` gives ids")]
    NoEntity(String),
    #[error("`{id}` could be any of {}", candidates.join(", "))]
    Ambiguous { id: String, candidates: Vec<String> },
    #[error(
        "`{0}` is neither the number of an edit nor the id of a merged entity; `chronicle graph merges` lists both"
    )]
    NoEdit(String),
    #[error("something was forgotten while the model was answering, so its reply was dropped")]
    Outdated,
    /// The requested change is invalid, or the next build would undo it.
    #[error("{0}")]
    Refused(String),
    /// The caller's `check` stopped a long read, for this reason.
    #[error(transparent)]
    Interrupted(Box<dyn std::error::Error + Send + Sync>),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

fn advice(error: &chronicle_engine::Error) -> &'static str {
    match error {
        chronicle_engine::Error::Damaged(_) => {
            ". `chronicle restore FILE --force` puts a backup in its place"
        }
        _ => "",
    }
}

impl From<chronicle_engine::Error> for Error {
    fn from(error: chronicle_engine::Error) -> Error {
        Error::Store(error)
    }
}

impl From<Error> for crate::Error {
    fn from(error: Error) -> crate::Error {
        match error {
            Error::Store(chronicle_engine::Error::Damaged(_)) => {
                crate::Error::Damaged(error.to_string())
            }
            _ => crate::Error::Recording(error.to_string()),
        }
    }
}
