//! The one way in and out of the files that a store owns.
//!
//! The redb file, the tantivy indexes and whole files such as screenshots are all opened here. No
//! other code knows how their contents are kept on disk. Code that only lists, renames, deletes or
//! copies those files unchanged does not need the backend.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use redb::backends::{FileBackend, InMemoryBackend};
use redb::{ConcurrencyMode, Database, DatabaseError, ReadOnlyDatabase};
use tantivy::directory::{Directory, MmapDirectory};

/// The size of redb's page cache. Its default is 1 GiB, and every process has its own cache.
const CACHE_BYTES: usize = 12 << 20;

/// Reads and writes the files of one store. It is cheap to clone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Backend {}

/// Says whether opening a redb file verifies the checksum of every page that holds data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Checksums {
    Skip,
    Verify,
}

/// An exclusive lock between processes. Dropping it releases the lock.
pub(crate) struct FileLock {
    _file: File,
}

impl Backend {
    /// Returns the backend that keeps bytes on disk exactly as they are given.
    pub fn plain() -> Self {
        Self {}
    }

    /// Reads a whole file.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    /// Creates or replaces a whole file, and creates any missing folders above it.
    ///
    /// The contents are synced and then put in place in one step, so no reader sees half of them.
    /// Only the file's owner can read it.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        // A temporary file is created with permissions for its owner only.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }

    /// Creates an empty redb file, in place of any file that is there.
    pub(crate) fn create_database(&self, path: &Path) -> Result<Database, DatabaseError> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        builder(Checksums::Skip).create_with_backend(self.pages(file))
    }

    /// Creates an empty redb database that has no file.
    pub(crate) fn create_database_in_memory(&self) -> Result<Database, DatabaseError> {
        Database::builder().set_cache_size(CACHE_BYTES).create_with_backend(InMemoryBackend::new())
    }

    /// Opens an existing redb file for writing, and repairs it if its last writer crashed. This
    /// waits for any write transaction of another process.
    pub(crate) fn open_database(
        &self,
        path: &Path,
        checksums: Checksums,
    ) -> Result<Database, DatabaseError> {
        let file = File::options().read(true).write(true).open(path)?;
        // redb would turn an empty file into a new database, which would hide the loss of the data.
        if file.metadata()?.len() == 0 {
            return Err(io::Error::new(ErrorKind::InvalidData, "its file is empty").into());
        }
        builder(checksums).create_with_backend(self.pages(file))
    }

    /// Opens an existing redb file for reading. If the file needs repair, this fails with
    /// [`DatabaseError::RepairAborted`].
    pub(crate) fn open_database_read_only(
        &self,
        path: &Path,
        checksums: Checksums,
    ) -> Result<ReadOnlyDatabase, DatabaseError> {
        builder(checksums).open_read_only_with_backend(self.pages(File::open(path)?))
    }

    /// Returns the object through which redb reads and writes the pages of an open file.
    fn pages(&self, file: File) -> impl redb::StorageBackend {
        FileBackend::new(file)
    }

    /// Returns the object through which tantivy reads and writes the index in an existing folder.
    pub(crate) fn text_directory(&self, folder: &Path) -> tantivy::Result<Box<dyn Directory>> {
        Ok(Box::new(MmapDirectory::open(folder)?))
    }

    /// Locks the empty file at `path`, creating it if necessary. This waits for any other holder.
    pub(crate) fn lock(&self, path: &Path) -> io::Result<FileLock> {
        let file = File::create(path)?;
        file.lock()?;
        Ok(FileLock { _file: file })
    }

    /// Works like [`Self::lock`], but returns `None` instead of waiting.
    pub(crate) fn try_lock(&self, path: &Path) -> io::Result<Option<FileLock>> {
        let file = File::create(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(FileLock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Makes the creation or renaming of a folder's files durable. Windows cannot open a folder as
    /// a file, and it journals renames, so this does nothing there.
    pub(crate) fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    }
}

fn builder(checksums: Checksums) -> redb::Builder {
    let mut builder = Database::builder();
    builder
        .set_concurrency_mode(ConcurrencyMode::MultiWriter)
        .set_cache_size(CACHE_BYTES)
        .set_check_integrity_on_open(checksums == Checksums::Verify);
    builder
}
