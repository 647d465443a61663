//! The operations that write a whole new file: erasing, backing up and restoring.

use std::path::Path;

use crate::storage::replace::{Replacement, database_path, retire};
use crate::{Error, Result, Snapshot, Store, WriteTx};

impl Snapshot {
    /// Writes this snapshot's contents as a new store in `folder`, which must not hold a store.
    ///
    /// Writers are not held up. The copy builds each full-text index when it is first searched.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        let replacement = Replacement::begin(self.store.backend(), folder)?;
        if database_path(folder).exists() {
            return Err(Error::Io(format!("{} already holds a store", folder.display()).into()));
        }
        replacement.write_new_file(|table| table.fill_from(&self.tx.table))?;
        replacement.finish()
    }
}

impl Store {
    /// Works like [`Store::write`], but afterwards no file holds a trace of anything ever deleted.
    ///
    /// It copies the whole store and indexes all text again, so it needs the time and free space
    /// for that. Meanwhile other processes can read but must wait to write. Afterwards they switch
    /// to the new file.
    pub fn erase<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        match self.file().folder() {
            Some(folder) => {
                // Copying would give damaged bytes a valid checksum, so damage must be found first.
                self.snapshot().and_then(|_| self.file().verify_checksums())?;
                self.replace(folder, change, None)
            }
            None => self.write(change),
        }
    }

    /// Replaces everything in a store on disk with `source`, completely or not at all. Other
    /// processes may have the store open.
    pub fn restore(&self, source: &Snapshot) -> Result<()> {
        let in_memory = || Error::Io("this store is in memory".into());
        self.replace(self.file().folder().ok_or_else(in_memory)?, |_| Ok(()), Some(source))
    }

    /// Replaces the file with a copy of `source`. Without a source, it copies this store as
    /// `change` leaves it.
    fn replace<T, E: From<Error>>(
        &self,
        folder: &Path,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
        source: Option<&Snapshot>,
    ) -> Result<T, E> {
        // These locks keep other processes from refilling the erased indexes from the old file.
        let index_locks = self.indexes().lock()?;
        let replacement = Replacement::begin(self.backend(), folder)?;
        self.close();
        let mut write = WriteTx::new(self, self.begin_write_once()?);
        let value = change(&mut write)?;
        let switch = || {
            write.changes.force_merge();
            let mut tx = write.snapshot.tx;
            tx.flush(&write.changes)?;
            replacement
                .write_new_file(|table| table.fill_from(&source.map_or(&tx, |it| &it.tx).table))?;
            let retired = self.indexes().erase(&index_locks).and_then(|()| retire(tx.table));
            self.close();
            // A commit that reports an error may still have reached the disk.
            retired.map_or_else(
                |error| replacement.recover().and(Err(error)),
                |()| replacement.finish(),
            )
        };
        switch().inspect_err(|_| self.close())?;
        drop((replacement, index_locks));
        // If this fails, the next search builds the indexes.
        let _ = self.indexes().rebuild(self);
        Ok(value)
    }
}
