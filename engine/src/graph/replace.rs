//! The operations that write a whole new file: backing up, restoring, and the copy that erases.

use std::path::Path;

use super::erase::DEBTS;
use crate::layout::decoded::Decoded;
use crate::storage::replace::{Replacement, database_path, retire};
use crate::storage::table::Table;
use crate::{Error, Result, Snapshot, Store, WriteTx};

impl Snapshot {
    /// Writes this snapshot's contents as a new store in `folder`, which must not hold a store. The
    /// copy holds no trace of a value that was deleted or overwritten.
    ///
    /// Writers are not held up. The copy builds each full-text index when it is first searched.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        let replacement = Replacement::begin(self.store.backend(), folder)?;
        if database_path(folder).exists() {
            return Err(Error::Io(format!("{} already holds a store", folder.display()).into()));
        }
        replacement.write_new_file(|table| self.fill(table))?;
        replacement.finish()
    }

    /// Fills the table of a store that has no index files, and so has nothing to erase.
    fn fill(&self, table: &mut Table) -> Result<()> {
        Decoded::copy(&self.tx.table, table, |header| {
            DEBTS.into_iter().for_each(|counter| header.set(counter, 0));
        })
    }
}

impl Store {
    /// Replaces everything in a store on disk with `source`, completely or not at all. Other
    /// processes may have the store open.
    pub fn restore(&self, source: &Snapshot) -> Result<()> {
        let folder = self.file().folder().ok_or(Error::Io("this store is in memory".into()))?;
        // These locks keep other processes from refilling the deleted indexes from the old file.
        let locks = self.indexes().lock()?;
        let fill = |_: &Table, new: &mut Table| {
            source.fill(new)?;
            self.indexes().delete(&locks)
        };
        self.replace(folder, |_| Ok::<_, Error>(()), fill)?;
        drop(locks);
        // If this fails, the next search builds the indexes.
        let _ = self.indexes().rebuild(self);
        Ok(())
    }

    /// Replaces the file with a new one. `fill` gets the old table as `change` leaves it, and the
    /// new table.
    pub(super) fn replace<T, E: From<Error>>(
        &self,
        folder: &Path,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
        fill: impl FnOnce(&Table, &mut Table) -> Result<()>,
    ) -> Result<T, E> {
        let replacement = Replacement::begin(self.backend(), folder)?;
        self.close();
        let mut write = WriteTx::new(self, self.begin_write_once()?);
        let value = change(&mut write)?;
        let switch = || {
            let mut tx = write.snapshot.tx;
            tx.flush(&write.changes)?;
            replacement.write_new_file(|table| fill(&tx.table, table))?;
            let retired = retire(tx.table);
            self.close();
            // A commit that reports an error may still have reached the disk.
            retired.map_or_else(
                |error| replacement.recover().and(Err(error)),
                |()| replacement.finish(),
            )
        };
        switch().inspect_err(|_| self.close())?;
        Ok(value)
    }
}
