//! Puts a new redb file in place of the old one, safely in any crash.
//!
//! redb leaves deleted values in freed pages, so erasing data means writing a new file. Other
//! processes may have the old file open, and they must not go on writing to it. A replacement
//! therefore takes three steps:
//!
//! 1. It writes the new file while it holds the folder's lock and the old file's write transaction.
//! 2. It commits a header that marks the old file as retired. This commit decides the outcome.
//! 3. It renames the new file over the old file.
//!
//! A process that finds the file marked as retired takes the lock and reopens it. If the replacing
//! process died before step 3, the one that takes the lock does that step first.
//!
//! Some of Windows' file systems refuse step 3 while another process has the old file open. The old
//! file is then renamed to `graph.old` first, and that name proves that the new file is complete.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use super::cache::lock;
use super::held_files::{self, patiently};
use super::panics::{CatchOnDrop, catch_redb_panic};
use crate::storage::backend::{Backend, Checksums};
use crate::storage::header::Header;
use crate::storage::locks::FileLock;
use crate::storage::table::{Keyspace, Table};
use crate::threads::together;
use crate::{Error, Result};

pub(crate) fn database_path(folder: &Path) -> PathBuf {
    folder.join("graph.redb")
}

/// Returns the name that a retired file has while the new file is on its way to its place.
pub(super) fn old_path(folder: &Path) -> PathBuf {
    folder.join("graph.old")
}

/// Marks the file as retired, and commits the write transaction that `table` belongs to.
pub(crate) fn retire(mut table: Table) -> Result<()> {
    table.put(&[Keyspace::Header as u8], &Header::RETIRED)?;
    table.commit()
}

/// Runs `write` while another thread keeps syncing the file, so that the disk works meanwhile and
/// the commit has little left to wait for.
fn syncing(backend: &Backend, path: &Path, write: impl FnOnce() -> Result<()>) -> Result<()> {
    const EVERY: Duration = Duration::from_millis(100);
    let (writing, ended) = mpsc::channel::<()>();
    let ended = Mutex::new(ended);
    let sync = || {
        while lock(&ended).recv_timeout(EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
            backend.sync_file(path)?;
        }
        Ok(())
    };
    let (synced, written) = together(sync, || {
        let _writing = writing;
        write()
    });
    written.and(synced)
}

/// Holds the lock on a store's folder. While this exists, no other process replaces the file.
pub(crate) struct Replacement<'f> {
    backend: &'f Backend,
    folder: &'f Path,
    _lock: FileLock,
}

impl<'f> Replacement<'f> {
    /// Takes the lock, after waiting for any other process's replacement. If a crash interrupted a
    /// replacement, this finishes or undoes it.
    pub fn begin(backend: &'f Backend, folder: &'f Path) -> Result<Self> {
        if folder.is_file() {
            return Err(Error::Io("that is a file, and a store is a folder".into()));
        }
        fs::create_dir_all(folder)?;
        let lock = backend.lock(&folder.join("swap.lock"))?;
        let replacement = Self { backend, folder, _lock: lock };
        held_files::empty_bin(folder);
        if old_path(folder).exists() {
            replacement.finish_beside_old_file()?;
        }
        if replacement.new_path().exists() && database_path(folder).exists() {
            replacement.recover()?;
        }
        Ok(replacement)
    }

    /// Puts the new file in place if the old file is retired, and deletes the new file otherwise.
    pub fn recover(&self) -> Result<()> {
        let path = database_path(self.folder);
        let (_, database) =
            catch_redb_panic(|| Ok(self.backend.open_database(&path, Checksums::Skip)?))?;
        let database = CatchOnDrop::new(database);
        // If the read fails, the new file must stay, because it may be the only intact copy.
        let is_retired = Table::begin_read(&*database)?
            .get(&[Keyspace::Header as u8], |header| Ok(header == Header::RETIRED))?;
        drop(database);
        if is_retired == Some(true) { self.finish() } else { Ok(fs::remove_file(self.new_path())?) }
    }

    /// Creates the new file and lets `fill` write its contents. On success the new file is complete
    /// and synced. On failure it is deleted.
    pub fn write_new_file(&self, fill: impl FnOnce(&mut Table) -> Result<()>) -> Result<()> {
        let write = || {
            let database = self.backend.create_database(&self.new_path())?;
            let mut table = Table::begin_write(&database)?;
            syncing(self.backend, &self.new_path(), || fill(&mut table))?;
            table.commit()?;
            database.close()?;
            Ok(self.backend.sync_folder(self.folder)?)
        };
        write().inspect_err(|_| _ = fs::remove_file(self.new_path()))
    }

    pub fn finish(&self) -> Result<()> {
        let path = database_path(self.folder);
        match fs::rename(self.new_path(), &path) {
            Err(error) if held_files::is_held(&error) && path.exists() => {
                patiently(|| fs::rename(&path, old_path(self.folder)))?;
                self.finish_beside_old_file()?;
            }
            Err(error) if held_files::is_held(&error) => {
                patiently(|| fs::rename(self.new_path(), &path))?;
            }
            outcome => outcome?,
        }
        Ok(self.backend.sync_folder(self.folder)?)
    }

    fn finish_beside_old_file(&self) -> Result<()> {
        let path = database_path(self.folder);
        if !path.try_exists()? {
            patiently(|| fs::rename(self.new_path(), &path))?;
        }
        Ok(held_files::remove_file(&old_path(self.folder), self.folder)?)
    }

    fn new_path(&self) -> PathBuf {
        self.folder.join("graph.new")
    }
}
