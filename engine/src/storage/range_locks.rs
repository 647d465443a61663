//! Keeps redb from waiting for ever for its own locks on ranges of the store's file.
//!
//! A writer locks the file's header for a moment when it opens the file and when it commits. If it is
//! stopped just then, even readers have to wait, and they give up as [writers](super::locks) do.

use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use redb::{BackendError, StorageBackend};

use super::locks;

type Outcome<T> = Result<T, BackendError>;

/// Passes every call on to `pages`, but waits for a lock by polling. Clones share the open file.
#[derive(Clone, Debug)]
pub(super) struct PollingLocks {
    pages: Arc<dyn StorageBackend>,
    writer_lock: PathBuf,
    /// After a failure, redb refuses everything until the file is opened again.
    has_failed: Arc<AtomicBool>,
}

impl PollingLocks {
    pub fn new(pages: impl StorageBackend, file: &Path) -> Self {
        let writer_lock = file.with_file_name(locks::WRITER);
        Self { pages: Arc::new(pages), writer_lock, has_failed: Arc::default() }
    }

    /// Returns the first bytes of the file without taking a lock, or `None` if they cannot be read
    /// or one of redb's reads or writes has failed.
    pub fn peek<const N: usize>(&self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.pages.read(0, &mut bytes).ok()?;
        (!self.has_failed.load(Ordering::SeqCst)).then_some(bytes)
    }

    fn noting_failure<T>(&self, outcome: Outcome<T>) -> Outcome<T> {
        outcome.inspect_err(|_| self.has_failed.store(true, Ordering::SeqCst))
    }

    fn poll(&self, attempt: impl Fn() -> Outcome<bool>) -> Outcome<()> {
        let attempt = || match attempt() {
            Ok(is_taken) => Ok(is_taken),
            Err(BackendError::Io(cause)) => Err(cause),
            Err(BackendError::Unsupported) => Err(ErrorKind::Unsupported.into()),
            Err(other) => Err(io::Error::other(other.to_string())),
        };
        locks::poll(&self.writer_lock, attempt).map_err(BackendError::Io)
    }
}

impl StorageBackend for PollingLocks {
    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.poll(|| self.pages.try_lock_range(start, end))
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.poll(|| self.pages.try_lock_shared_range(start, end))
    }

    fn len(&self) -> Outcome<u64> {
        self.noting_failure(self.pages.len())
    }

    fn set_len(&self, len: u64) -> Outcome<()> {
        self.noting_failure(self.pages.set_len(len))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        self.noting_failure(self.pages.read(offset, out))
    }

    fn write(&self, offset: u64, data: &[u8]) -> Outcome<()> {
        self.noting_failure(self.pages.write(offset, data))
    }

    fn sync_data(&self) -> Outcome<()> {
        self.noting_failure(self.pages.sync_data())
    }

    fn close(&self) -> Outcome<()> {
        self.pages.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.pages.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.pages.try_lock_shared_range(start, end)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.pages.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.pages.query_lock_range(start, end)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::time::UNIX_EPOCH;

    use super::*;
    use crate::storage::backend::Pages;
    use crate::{Backend, Error, Result, Store};

    #[test]
    fn a_reader_gives_up_on_a_writer_that_was_stopped_while_it_held_the_header() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let store = Store::open(folder.path())?;
        let mut note = locks::open(&folder.path().join(locks::WRITER))?;
        note.write_all(b"1 chronicle import\n")?;
        note.set_modified(UNIX_EPOCH)?;
        let path = folder.path().join("graph.redb");
        let pages =
            Backend::plain().open_pages(&path, std::fs::File::options().read(true).write(true))?;
        let Pages::Plain(stopped) = pages else { unreachable!() };
        stopped.lock_range(Bound::Included(0), Bound::Excluded(1)).unwrap();
        assert!(matches!(store.snapshot(), Err(Error::Busy(why)) if why.contains("process 1 ")));
        drop(stopped);
        store.snapshot().map(drop)
    }
}
