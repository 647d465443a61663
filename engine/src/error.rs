//! The errors that reading or writing a store can give.
//!
//! May use: `version`.

use std::path::PathBuf;

/// A failed read or write. A write that fails leaves the store as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot open the store in {}: {}", .0.0.display(), .0.1)]
    Open(Box<(PathBuf, String)>),
    #[error(
        "this store has format version {0}, but this build reads up to {max}: upgrade Chronicle",
        max = crate::FORMAT_VERSION
    )]
    NewerFormat(u64),
    /// The store handles this by migrating, so it never reaches a caller.
    #[doc(hidden)]
    #[error("this store has an earlier format")]
    OlderFormat,
    /// The store handles this by opening the new file, so it never reaches a caller.
    #[doc(hidden)]
    #[error("the store's file has been replaced")]
    Retired,
    #[error(
        "the disk that holds the store is full; nothing was lost: free some space and try again"
    )]
    DiskFull,
    #[error("the store is damaged: {0}")]
    Damaged(Box<str>),
    #[error("cannot read or write the store: {0}")]
    Io(Box<str>),
    #[error("the full-text index failed: {0}")]
    Text(Box<str>),
    /// The call gave up waiting for another process that holds the store.
    #[error("{0}")]
    Busy(Box<str>),
    /// Another thread or process is building the full-text index with this name.
    #[error("the full-text index `{0}` is being rebuilt: try again in a moment")]
    Rebuilding(Box<str>),
    /// No property can hold this value.
    #[error("{0}")]
    Unstorable(Box<str>),
    /// The write would break a constraint, or leave an edge without a node.
    #[error("{0}")]
    Constraint(Box<str>),
    /// An index has the same name as another, does not exist, or cannot answer a query.
    #[error("{0}")]
    Schema(Box<str>),
    #[error("node {0} does not exist")]
    NoSuchNode(u64),
    /// The store is encrypted, and its key is missing or wrong.
    #[error("cannot unlock the store: {0}")]
    Key(Box<str>),
}

/// Says why a key is missing or wrong. It travels inside an I/O error, and becomes [`Error::Key`].
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct KeyError(String);

impl KeyError {
    pub fn io(cause: impl Into<String>) -> std::io::Error {
        std::io::Error::other(Self(cause.into()))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Whether other work held the store or an index, so that the call may succeed later.
    #[doc(hidden)]
    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Busy(_) | Self::Rebuilding(_))
    }

    pub(crate) fn damaged(what: &str) -> Self {
        Self::Damaged(what.into())
    }
}

impl From<redb::Error> for Error {
    fn from(error: redb::Error) -> Self {
        match error {
            redb::Error::Corrupted(what) => Self::Damaged(what.into()),
            redb::Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
                Self::Damaged(cause.to_string().into())
            }
            redb::Error::Io(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
                Self::damaged("its file is cut short, and only a backup has the rest")
            }
            redb::Error::Io(cause) => cause.into(),
            other => Self::Io(other.to_string().into()),
        }
    }
}

macro_rules! through_redb {
    ($($source:ident),*) => {$(
        impl From<redb::$source> for Error {
            fn from(error: redb::$source) -> Self {
                redb::Error::from(error).into()
            }
        }
    )*};
}

through_redb!(StorageError, DatabaseError, TableError, TransactionError, CommitError);

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        if let Some(Self::Busy(why)) = error.get_ref().and_then(|cause| cause.downcast_ref()) {
            return Self::Busy(why.clone());
        }
        match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => Self::DiskFull,
            _ if error.get_ref().is_some_and(|cause| cause.is::<KeyError>()) => {
                Self::Key(error.to_string().into())
            }
            _ => Self::Io(error.to_string().into()),
        }
    }
}

impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::Text(error.to_string().into())
    }
}
