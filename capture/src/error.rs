//! Defines the errors of the home folder, its settings and the recorder.
//!
//! May use: nothing else in this crate.

use std::io;
use std::path::{Path, PathBuf};

/// A failure whose message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    /// A setting or an environment variable has an unusable value.
    #[error("{0}")]
    Setting(String),
    /// The screen cannot be captured, or a session cannot start or stop.
    #[error("{0}")]
    Recording(String),
    /// The store is damaged, so trying again will not help.
    #[error("{0}")]
    Damaged(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Returns a closure for `map_err` that records which action failed on which file.
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::File { action, path: path.to_owned(), cause }
    }
}
