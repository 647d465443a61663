//! The store's file: making it, opening it, and putting another in its place.
//!
//! redb leaves deleted values in freed pages, so erasing means writing a new file. Other processes
//! have the old one open, and must not go on writing to it. The order that is safe in any crash:
//!
//! 1. Holding the folder's lock and the old file's write transaction, write the draft.
//! 2. Commit a mark to the old file that says it is retired. This is the moment of change.
//! 3. Rename the draft over it.
//!
//! Whoever meets the mark takes the lock and opens the file anew, first doing step 3 if need be.

use std::fs;
use std::path::{Path, PathBuf};

use super::panics::{CatchOnDrop, catch_redb_panic};
use crate::storage::backend::{Backend, Checksums, FileLock};
use crate::storage::header::Header;
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Result};

pub(crate) fn database_path(folder: &Path) -> PathBuf {
    folder.join("graph.redb")
}

/// Marks the file as retired, and commits the write transaction that `table` belongs to.
pub(crate) fn retire(mut table: Table) -> Result<()> {
    table.put(&[Keyspace::Header as u8], &Header::RETIRED)?;
    table.commit()
}

/// The folder's lock: while this lives, nobody else replaces the file.
pub(crate) struct Replacement<'f> {
    backend: &'f Backend,
    folder: &'f Path,
    _lock: FileLock,
}

impl<'f> Replacement<'f> {
    /// Waits for a peer's swap, and settles one that a crash cut short.
    pub fn begin(backend: &'f Backend, folder: &'f Path) -> Result<Self> {
        if folder.is_file() {
            return Err(Error::Io("that is a file, and a store is a folder".into()));
        }
        fs::create_dir_all(folder)?;
        let lock = backend.lock(&folder.join("swap.lock"))?;
        let replacement = Self { backend, folder, _lock: lock };
        if replacement.draft().exists() && database_path(folder).exists() {
            replacement.recover()?;
        }
        Ok(replacement)
    }

    /// Puts the draft in place if the old file is retired, and otherwise removes it.
    pub fn recover(&self) -> Result<()> {
        let path = database_path(self.folder);
        let database =
            catch_redb_panic(|| Ok(self.backend.open_database(&path, Checksums::Skip)?))?;
        let database = CatchOnDrop::new(database);
        // If the read fails, the draft must stay, because it may be the only intact copy.
        let is_retired = Table::begin_read(&*database)?
            .get(&[Keyspace::Header as u8], |header| Ok(header == Header::RETIRED))?;
        drop(database);
        if is_retired == Some(true) { self.finish() } else { Ok(fs::remove_file(self.draft())?) }
    }

    /// The draft is whole and synced once this returns, and gone if it fails.
    pub fn write_draft(&self, fill: impl FnOnce(&mut Table) -> Result<()>) -> Result<()> {
        let write = || {
            let database = self.backend.create_database(&self.draft())?;
            let mut table = Table::begin_write(&database)?;
            fill(&mut table)?;
            table.commit()?;
            database.close()?;
            Ok(self.backend.sync_folder(self.folder)?)
        };
        write().inspect_err(|_| _ = fs::remove_file(self.draft()))
    }

    pub fn finish(&self) -> Result<()> {
        fs::rename(self.draft(), database_path(self.folder))?;
        Ok(self.backend.sync_folder(self.folder)?)
    }

    fn draft(&self) -> PathBuf {
        self.folder.join("graph.new")
    }
}
