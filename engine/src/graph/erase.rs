//! Removes every trace of deleted data from a store's files.
//!
//! Deleted values stay in redb's freed pages and in tantivy's segments. An erasure therefore copies
//! the store's file, and rewrites the segments that have deleted documents. The header counts the
//! erasures that are owed, so that one which is cut short can be finished later.

use std::path::Path;

use crate::index::life_cycle::{Reached, WriteLocks};
use crate::index::source::Transactions;
use crate::layout::decoded::Decoded;
use crate::storage::header::{Counter, Header};
use crate::threads::together;
use crate::{Error, Result, Snapshot, Store, WriteTx};

/// The counters that an erasure settles.
pub(super) const DEBTS: [Counter; 2] = [Counter::ErasuresOwed, Counter::Leftovers];

fn debts(header: &Header) -> [u64; 2] {
    DEBTS.map(|counter| header.get(counter))
}

impl WriteTx {
    /// Asks for all that has been deleted so far to be erased by [`Store::finish_erasure`].
    #[doc(hidden)]
    pub fn request_erasure(&mut self) {
        self.snapshot.tx.data.header.add(Counter::ErasuresOwed, 1);
    }

    /// Notes that this write removes something which the user may later want no trace of.
    #[doc(hidden)]
    pub fn note_leftovers(&mut self) {
        self.snapshot.tx.data.header.add(Counter::Leftovers, 1);
    }
}

impl Snapshot {
    /// Whether [`Store::finish_erasure`] has anything to do.
    #[doc(hidden)]
    pub fn owes_erasure(&self) -> bool {
        self.tx.data.header.get(Counter::ErasuresOwed) > 0
    }

    /// Whether [`WriteTx::note_leftovers`] has been called since the last erasure.
    #[doc(hidden)]
    pub fn has_leftovers(&self) -> bool {
        self.tx.data.header.get(Counter::Leftovers) > 0
    }
}

impl Store {
    /// Works like [`Store::write`], but afterwards no file holds a trace of anything ever deleted.
    ///
    /// It copies the whole store, so it needs the time and free space for that. Meanwhile other
    /// processes can read but must wait to write. Afterwards they switch to the new file. If the
    /// process dies just after that, deleted text stays in the full-text indexes until the next call.
    pub fn erase<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(folder) = self.file().folder() else { return self.write(change) };
        let locks = self.indexes().lock()?;
        let (value, debts) = self.copy_file(folder, |tx| {
            let value = change(tx)?;
            tx.request_erasure();
            Ok::<_, E>((value, debts(&tx.tx.data.header)))
        })?;
        let reached = self.indexes().erase(self, &locks)?;
        // All is erased. If this fails, the only cost is that it is erased once more.
        let _ = self.settle(debts, &reached, locks);
        Ok(value)
    }

    /// Does what [`WriteTx::request_erasure`] asked for, in this process or in any other. It
    /// writes nothing if no erasure is owed.
    ///
    /// Unlike with [`Store::erase`], readers stop seeing the data before the slow part begins.
    #[doc(hidden)]
    pub fn finish_erasure(&self) -> Result<()> {
        let owed = || -> Result<_> {
            let graph = self.snapshot()?;
            Ok(graph.owes_erasure().then(|| debts(&graph.tx.data.header)))
        };
        let (Some(folder), Some(_)) = (self.file().folder(), owed()?) else { return Ok(()) };
        let locks = self.indexes().lock()?;
        // Another process may have done the work while this one waited for the lock.
        let Some(debts) = owed()? else { return Ok(()) };
        let (reached, copied) = self.caches().pools.making_room(|| {
            together(
                || self.indexes().erase(self, &locks),
                || self.copy_file(folder, |_| Ok::<_, Error>(())),
            )
        });
        let _ = self.settle(debts, &copied.and(reached)?, locks);
        Ok(())
    }

    /// Replaces the file with a copy of the store as `change` leaves it.
    fn copy_file<T, E: From<Error>>(
        &self,
        folder: &Path,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        // Copying would give damaged bytes a valid checksum, so damage must be found first.
        self.snapshot().and_then(|_| self.file().verify_checksums())?;
        self.replace(folder, change, |own, new| Decoded::copy(own, new, |_| {}))
    }

    /// Records that an erasure is finished. A counter that has grown since it began stays, because
    /// the erasure may have missed that deletion.
    fn settle(&self, debts: [u64; 2], reached: &Reached, _: WriteLocks) -> Result<()> {
        self.write_bookkeeping(&|tx| {
            for (counter, settled) in DEBTS.into_iter().zip(debts) {
                if tx.data.header.get(counter) == settled {
                    tx.data.header.set(counter, 0);
                }
            }
            reached.trim_outboxes(tx)
        })
    }
}
