//! Operations that write a whole new file: erasing, backing up and restoring.

use std::path::Path;

use crate::storage::header::Head;
use crate::storage::replace::{self, Swap};
use crate::storage::table::{Kv, Space};
use crate::{Error, Result, Snapshot, Store, WriteTx, text};

impl Snapshot {
    /// Writes a new store with this snapshot's contents in `folder`, which must not have one.
    /// Writers go on meanwhile. Full-text indexes are built when they are first searched.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        let swap = Swap::begin(self.store.backend(), folder)?;
        if replace::path(folder).exists() {
            return Err(Error::Io(format!("{} already holds a store", folder.display()).into()));
        }
        swap.write_draft(|kv| kv.fill_from(&self.kv))?;
        swap.finish()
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
        let turn = self.text().take_turn(true)?;
        let swap = Swap::begin(self.backend(), folder)?;
        self.close();
        let mut tx = self.begin_once()?;
        let value = change(&mut tx)?;
        let switch = || {
            tx.entry.give_up();
            tx.flush()?;
            swap.write_draft(|kv| kv.fill_from(&source.unwrap_or(&tx).kv))?;
            let retired = turn.iter().try_for_each(|turn| self.text().keep_only(&[], turn));
            let retired = retired.and_then(|()| retire(tx.state.kv));
            self.close();
            // A commit that reports an error may still have reached the disk.
            retired.map_or_else(|error| swap.settle().and(Err(error)), |()| swap.finish())
        };
        switch().inspect_err(|_| self.close())?;
        drop((swap, turn));
        // If this fails, the next search builds the indexes.
        let _ = text::rebuild(self);
        Ok(value)
    }
}

fn retire(mut kv: Kv) -> Result<()> {
    kv.put(&[Space::Head as u8], &Head::RETIRED)?;
    kv.commit()
}
