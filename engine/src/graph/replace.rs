//! Operations that write a whole new file: erasing, backing up and restoring.

use std::path::Path;

use crate::storage::header::Header;
use crate::storage::replace::{self, Replacement};
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Result, Snapshot, Store, WriteTx, text};

impl Snapshot {
    /// Writes a new store with this snapshot's contents in `folder`, which must not have one.
    /// Writers go on meanwhile. Full-text indexes are built when they are first searched.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        let replacement = Replacement::begin(self.store.backend(), folder)?;
        if replace::path(folder).exists() {
            return Err(Error::Io(format!("{} already holds a store", folder.display()).into()));
        }
        replacement.write_draft(|table| table.fill_from(&self.table))?;
        replacement.finish()
    }
}

impl Store {
    /// As [`Store::write`], but afterwards no file holds a trace of anything ever deleted.
    ///
    /// It copies the whole store and indexes all text again, so it needs that much time and free
    /// space. Other processes read on meanwhile, wait to write, and then move to the new file.
    pub fn erase<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        match self.folder() {
            Some(folder) => {
                // A copy would give damaged bytes a good checksum.
                self.snapshot().and_then(|_| self.check_pages())?;
                self.replace(folder, change, None)
            }
            None => self.write(change),
        }
    }

    /// Replaces everything in a store on disk with `source`, whole or not at all. Other processes
    /// may have the store open.
    pub fn restore(&self, source: &Snapshot) -> Result<()> {
        let folder = self.folder().ok_or_else(|| Error::Io("this store is in memory".into()))?;
        self.replace(folder, |_| Ok(()), Some(source))
    }

    /// The new file holds `source`, or without one what `change` left.
    fn replace<T, E: From<Error>>(
        &self,
        folder: &Path,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
        source: Option<&Snapshot>,
    ) -> Result<T, E> {
        // No index may be fed from the old file once the old indexes are gone.
        let write_lock = self.text().write_lock(true)?;
        let replacement = Replacement::begin(self.backend(), folder)?;
        self.close();
        let mut tx = self.begin_once()?;
        let value = change(&mut tx)?;
        let switch = || {
            tx.changes.force_merge();
            tx.flush()?;
            replacement.write_draft(|table| table.fill_from(&source.unwrap_or(&tx).table))?;
            let retired =
                write_lock.iter().try_for_each(|write_lock| self.text().keep_only(&[], write_lock));
            let retired = retired.and_then(|()| retire(tx.state.table));
            self.close();
            // A commit that reports an error may still have reached the disk.
            retired.map_or_else(
                |error| replacement.recover().and(Err(error)),
                |()| replacement.finish(),
            )
        };
        switch().inspect_err(|_| self.close())?;
        drop((replacement, write_lock));
        // If this fails, the next search builds the indexes.
        let _ = text::rebuild(self);
        Ok(value)
    }
}

fn retire(mut table: Table) -> Result<()> {
    table.put(&[Keyspace::Header as u8], &Header::RETIRED)?;
    table.commit()
}
