//! Defines the ways in which preparing, loading or running a model fails.
//!
//! May use: nothing else in this crate.

pub type Result<T> = std::result::Result<T, Error>;

/// The messages leave it to the caller to name the file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Damaged(&'static str),
    #[error("the model is not of a supported kind: {0}")]
    Unsupported(String),
}

impl Error {
    pub(crate) const MALFORMED: Error = Error::Damaged("its parts do not fit together");

    pub(crate) fn unsupported(cause: impl ToString) -> Error {
        Error::Unsupported(cause.to_string())
    }
}
