//! Opens the store's redb file when a transaction needs it, and closes it on request.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use redb::{Database, DatabaseError, ReadOnlyDatabase};

use super::backend::{Backend, Checksums};
use super::cache::lock;
use super::header::Header;
use super::last_read::LastRead;
use super::locks::{self, FileLock};
use super::panics::{CatchOnDrop, catch_redb_panic};
use super::replace::{Replacement, database_path, old_path};
use super::table::{Keyspace, Table};
use crate::{Error, Result};

/// One process's access to the redb database of a store.
pub(crate) struct StoreFile {
    backend: Backend,
    /// This is `None` for a store in memory, which is never closed.
    folder: Option<PathBuf>,
    handle: Mutex<Option<Handle>>,
    /// Each transaction holds a clone of this. The flag is true if a transaction has begun since
    /// [`Self::close_if_idle`] last looked.
    in_use: Arc<AtomicBool>,
}

/// Opening for writing waits for any other process's write transaction. So a process opens the
/// file read-only, and opens it again for writing at its first write.
#[derive(Clone)]
enum Handle {
    Reading(Arc<(LastRead, ReadOnlyDatabase)>),
    Writing(Arc<Writable>),
}

struct Writable {
    /// A store in memory has no locks to save.
    last_read: Option<LastRead>,
    database: CatchOnDrop<Database>,
    writer_lock: Option<PathBuf>,
    /// Closing the database writes to its file. This field is dropped after that, so that the lock
    /// names this process if it is stopped meanwhile.
    while_closing: Option<FileLock>,
}

impl Writable {
    fn new(last_read: Option<LastRead>, database: Database, folder: Option<&Path>) -> Arc<Self> {
        let writer_lock = folder.map(|folder| folder.join(locks::WRITER));
        let database = CatchOnDrop::new(database);
        Arc::new(Self { last_read, database, writer_lock, while_closing: None })
    }
}

impl Drop for Writable {
    fn drop(&mut self) {
        let file = self.writer_lock.as_deref().and_then(|path| locks::open(path).ok());
        self.while_closing = file.and_then(|file| FileLock::try_take(file).ok()?);
    }
}

/// Keeps the file open for one transaction, even if another thread closes the store.
pub(crate) struct FileGuard {
    /// redb ends the read transactions of a handle that is dropped. A write transaction keeps the
    /// file open by itself, so it needs no handle here.
    handle: Option<Handle>,
    _in_use: Arc<AtomicBool>,
}

fn write_first_header(table: &mut Table) -> Result<()> {
    table.put(&[Keyspace::Header as u8], &Header::default().encode())
}

fn has_text_indexes(folder: &Path) -> bool {
    let mut entries = std::fs::read_dir(folder.join("text")).into_iter().flatten().flatten();
    entries.any(|entry| entry.path().join("meta.json").exists())
}

fn missing() -> Error {
    Error::damaged("its file `graph.redb` is missing")
}

impl StoreFile {
    /// Creates the folder and an empty store in it, unless there is a store already. The file is
    /// not opened until the first transaction.
    pub fn in_folder(backend: Backend, folder: PathBuf) -> Result<Self> {
        if !database_path(&folder).exists() {
            let replacement = Replacement::begin(&backend, &folder)?;
            // Another process may have created the store while this one waited for the lock.
            if !database_path(&folder).exists() {
                // The text indexes are written after the file, so they prove that there was one.
                if has_text_indexes(&folder) {
                    return Err(missing());
                }
                replacement.write_new_file(write_first_header)?;
                replacement.finish()?;
            }
        }
        Ok(Self { backend, folder: Some(folder), handle: Mutex::default(), in_use: Arc::default() })
    }

    pub fn in_memory() -> Result<Self> {
        let backend = Backend::plain();
        let database = backend.create_database_in_memory()?;
        let mut table = Table::begin_write(&database)?;
        write_first_header(&mut table)?;
        table.commit()?;
        let handle = Mutex::new(Some(Handle::Writing(Writable::new(None, database, None))));
        Ok(Self { backend, folder: None, handle, in_use: Arc::default() })
    }

    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn begin_read(&self) -> Result<(Table, FileGuard)> {
        let mut guard = self.guard();
        let table = match guard.handle.insert(self.reader()?) {
            Handle::Reading(readable) => readable.0.begin(&readable.1)?,
            Handle::Writing(writable) => match &writable.last_read {
                Some(last_read) => last_read.begin(&*writable.database)?,
                None => Table::begin_read(&*writable.database)?,
            },
        };
        Ok((table, guard))
    }

    /// Starts a write transaction, after waiting for any other writer.
    pub fn begin_write(&self) -> Result<(Table, FileGuard)> {
        // redb's own lock neither names its holder nor lets a waiter give up, so this comes first.
        let turn = self.folder().map(|folder| self.backend.lock(&folder.join(locks::WRITER)));
        let (turn, guard) = (turn.transpose()?, self.guard());
        let writable = self.writer()?;
        writable.last_read.iter().for_each(LastRead::release);
        Ok((Table::begin_write_holding(&writable.database, turn)?, guard))
    }

    /// Closes the file. The next transaction opens it again.
    pub fn close(&self) {
        let handle = lock(&self.handle).take_if(|_| self.folder.is_some());
        drop(handle);
    }

    /// Closes the file and returns true, unless a transaction is open or one has begun since the
    /// last call.
    pub fn close_if_idle(&self) -> bool {
        let mut handle = lock(&self.handle);
        let is_idle =
            Arc::strong_count(&self.in_use) == 1 && !self.in_use.swap(false, Ordering::SeqCst);
        let closed = handle.take_if(|_| is_idle && self.folder.is_some());
        drop(handle);
        drop(closed);
        is_idle
    }

    pub fn is_open(&self) -> bool {
        lock(&self.handle).is_some()
    }

    #[cfg(test)]
    pub fn keeps_a_read(&self) -> bool {
        match &*lock(&self.handle) {
            Some(Handle::Reading(readable)) => readable.0.is_kept(),
            Some(Handle::Writing(writable)) => writable.last_read.iter().any(LastRead::is_kept),
            None => false,
        }
    }

    /// Verifies the checksum of every page that holds data. Ordinary reads do not verify them.
    pub fn verify_checksums(&self) -> Result<()> {
        let Some(path) = self.folder().map(database_path) else { return Ok(()) };
        catch_redb_panic(|| match self.backend.open_database_read_only(&path, Checksums::Verify) {
            // The last writer has just crashed. Repairing the file verifies it too.
            Err(DatabaseError::RepairAborted) => {
                Ok(self.backend.open_database(&path, Checksums::Verify).map(drop)?)
            }
            other => Ok(other.map(drop)?),
        })
    }

    fn guard(&self) -> FileGuard {
        let in_use = Arc::clone(&self.in_use);
        in_use.store(true, Ordering::SeqCst);
        FileGuard { handle: None, _in_use: in_use }
    }

    fn reader(&self) -> Result<Handle> {
        if let Some(handle) = lock(&self.handle).clone() {
            return Ok(handle);
        }
        let path = self.existing_path()?;
        match catch_redb_panic(|| Ok(self.backend.open_database_read_only(&path, Checksums::Skip)))?
        {
            Ok(database) => {
                let handle = Handle::Reading(Arc::new(database));
                Ok(lock(&self.handle).get_or_insert(handle).clone())
            }
            // Every writer has crashed, and only a writer can repair the file.
            Err(DatabaseError::RepairAborted) => self.writer().map(Handle::Writing),
            Err(error) => Err(error.into()),
        }
    }

    fn writer(&self) -> Result<Arc<Writable>> {
        if let Some(Handle::Writing(database)) = &*lock(&self.handle) {
            return Ok(Arc::clone(database));
        }
        let path = self.existing_path()?;
        // Opening may wait. The mutex is not held meanwhile, so this process can go on reading.
        let (last_read, database) =
            catch_redb_panic(|| Ok(self.backend.open_database(&path, Checksums::Skip)?))?;
        let database = Writable::new(Some(last_read), database, self.folder());
        let replaced = lock(&self.handle).replace(Handle::Writing(Arc::clone(&database)));
        drop(replaced);
        Ok(database)
    }

    fn existing_path(&self) -> Result<PathBuf> {
        let folder = self.folder().unwrap_or(Path::new(""));
        let path = database_path(folder);
        if path.try_exists()? {
            Ok(path)
        } else if old_path(folder).exists() || path.exists() {
            // Another process is replacing the file, or has just done so.
            Err(Error::Retired)
        } else {
            Err(missing())
        }
    }
}
