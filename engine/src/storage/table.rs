//! The one redb table that holds everything. A single type serves both read and write transactions.

use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use redb::{CursorError, Database, ReadableDatabase, ReadableTable, TableDefinition};

use super::locks::FileLock;
use super::panics::{CatchOnDrop, catch_redb_panic};
use crate::{Error, Result};

type Bytes = &'static [u8];
type RedbTable<'t> = redb::Table<'t, Bytes, Bytes>;

const TABLE: TableDefinition<Bytes, Bytes> = TableDefinition::new("graph");

/// The first byte of a key says what it holds. `docs/format.md` describes each.
#[derive(Clone, Copy)]
pub(crate) enum Keyspace {
    Header = 0,
    Catalog = 1,
    Outbox = 2,
    Log = 3,
    Labels = 4,
    Nodes = 5,
    Edges = 6,
    Outgoing = 7,
    Incoming = 8,
    Index = 9,
    LongValues = 10,
    RefCounts = 11,
    Side = 12,
}

impl Keyspace {
    pub fn key(self, parts: &[&[u8]]) -> Vec<u8> {
        let mut key = Vec::with_capacity(32);
        key.push(self as u8);
        parts.iter().for_each(|part| key.extend_from_slice(part));
        key
    }
}

/// Returns the first key after all the keys that start with `prefix`. The prefix must begin with a
/// [`Keyspace`].
pub(crate) fn prefix_end(prefix: &[u8]) -> Vec<u8> {
    let mut end = prefix.to_vec();
    while end.pop_if(|byte| *byte == u8::MAX).is_some() {}
    if let Some(last) = end.last_mut() {
        *last += 1;
    }
    end
}

fn read_only() -> Error {
    Error::Io("a snapshot cannot be written to".into())
}

/// Returns a cursor at the start of `from..to`, or at its end.
fn cursor<'t>(
    table: &'t impl ReadableTable<Bytes, Bytes>,
    (from, to): (&[u8], &[u8]),
    at_end: bool,
) -> Result<redb::Cursor<'t, Bytes, Bytes>> {
    catch_redb_panic(|| match at_end {
        true => Ok(table.upper_bound(Bound::Excluded(to))?),
        false => Ok(table.lower_bound(Bound::Included(from))?),
    })
}

/// The fields are dropped in order, so the transaction ends before the next writer's turn begins.
pub(crate) struct Turn {
    transaction: redb::WriteTransaction,
    _lock: Option<FileLock>,
}

self_cell::self_cell! {
    pub(crate) struct Writing {
        owner: Turn,
        #[not_covariant]
        dependent: RedbTable,
    }
}

/// A read transaction, which several snapshots may share.
pub(crate) struct Reading {
    table: redb::ReadOnlyTable<Bytes, Bytes>,
    /// This is the stamp of the commit that it shows, once a snapshot has read that.
    commit: OnceLock<u64>,
}

impl Reading {
    pub(super) fn begin(database: &impl ReadableDatabase) -> Result<Arc<Self>> {
        let table = catch_redb_panic(|| Ok(database.begin_read()?.open_table(TABLE)?))?;
        Ok(Arc::new(Self { table, commit: OnceLock::new() }))
    }
}

pub(crate) enum Table {
    Read(Arc<Reading>),
    Write(CatchOnDrop<Writing>),
}

impl Table {
    pub fn begin_read(database: &impl ReadableDatabase) -> Result<Self> {
        Reading::begin(database).map(Self::Read)
    }

    /// Starts a write transaction, after waiting for any other writer.
    pub fn begin_write(database: &Database) -> Result<Self> {
        Self::begin_write_holding(database, None)
    }

    /// Works like [`Self::begin_write`], and keeps `lock` until the transaction ends.
    pub fn begin_write_holding(database: &Database, lock: Option<FileLock>) -> Result<Self> {
        catch_redb_panic(|| {
            let turn = Turn { transaction: database.begin_write()?, _lock: lock };
            let writing = Writing::try_new(turn, |turn| turn.transaction.open_table(TABLE))?;
            Ok(Self::Write(CatchOnDrop::new(writing)))
        })
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Read(_))
    }

    /// Returns where a read transaction keeps the stamp of its commit.
    pub fn known_commit(&self) -> Option<&OnceLock<u64>> {
        if let Self::Read(read) = self { Some(&read.commit) } else { None }
    }

    /// Looks up a key with one seek. `read` borrows the value from redb's page cache.
    pub fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
        let finish = |found: Option<redb::AccessGuard<'_, Bytes>>| {
            found.map(|found| read(catch_redb_panic(|| Ok(found.value()))?)).transpose()
        };
        match self {
            Self::Read(read) => finish(catch_redb_panic(|| Ok(read.table.get(key)?))?),
            Self::Write(cell) => {
                cell.with_dependent(|_, table| finish(catch_redb_panic(|| Ok(table.get(key)?))?))
            }
        }
    }

    /// Visits the keys in `from..to` for as long as `visit` returns true.
    pub fn scan(
        &self,
        from: &[u8],
        to: &[u8],
        reverse: bool,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<bool>,
    ) -> Result<()> {
        if from >= to {
            return Ok(());
        }
        // `visit` runs between the guarded calls, so that a panic in it is not taken for damage.
        let mut walk = |mut cursor: redb::Cursor<'_, Bytes, Bytes>| {
            let mut next = || Ok(if reverse { cursor.prev() } else { cursor.next() }?);
            while let Some((key, value)) = &catch_redb_panic(&mut next)? {
                let (key, value) = catch_redb_panic(|| Ok((key.value(), value.value())))?;
                let is_within = if reverse { key >= from } else { key < to };
                if !(is_within && visit(key, value)?) {
                    break;
                }
            }
            Ok(())
        };
        match self {
            Self::Read(read) => walk(cursor(&read.table, (from, to), reverse)?),
            Self::Write(cell) => {
                cell.with_dependent(|_, table| walk(cursor(table, (from, to), reverse)?))
            }
        }
    }

    pub fn put(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.change(|table| table.insert(key, value).map(drop))
    }

    /// Puts entries whose keys are in ascending order. A run of new keys is inserted through a
    /// cursor, which fills each page. Inserting them one at a time would leave the pages half
    /// empty.
    pub fn put_sorted<K: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Result<()> {
        /// Keys are inserted one at a time until this many in a row were not in the table yet. The
        /// next keys are then likely to be new too, so they are inserted through a cursor.
        const RUN: usize = 4;
        // `change` reports any panic as a damaged store. The entries are collected before it is
        // called, so that a panic in the caller's iterator is not reported in that way.
        let entries = Vec::from_iter(entries);
        let (mut entries, mut new) = (entries.into_iter().peekable(), 0);
        self.change(|table| {
            while let Some((key, value)) = entries.next() {
                new = table.insert(key.as_ref(), value.as_ref())?.map_or(new + 1, |_| 0);
                if new < RUN {
                    continue;
                }
                let mut cursor = table.lower_bound_mut(Bound::Excluded(key.as_ref()))?;
                while let Some((key, value)) = entries.peek() {
                    match cursor.insert_before(key.as_ref(), value.as_ref()) {
                        Ok(()) => _ = entries.next(),
                        Err(CursorError::Storage(error)) => return Err(error),
                        // A stored key comes before this one, so the run has ended.
                        Err(_) => break,
                    }
                }
                cursor.close()?;
                new = 0;
            }
            Ok(())
        })
    }

    pub fn remove(&mut self, key: &[u8]) -> Result<()> {
        self.change(|table| table.remove(key).map(drop))
    }

    /// Removes the keys in `from..to`.
    pub fn clear(&mut self, from: &[u8], to: &[u8]) -> Result<()> {
        self.change(|table| table.retain_in(from..to, |_, _| false))
    }

    /// Copies the entries of `source` whose keys `keep` accepts into this table, which must be
    /// empty. They are inserted through one cursor, which fills each page.
    pub fn fill_from(&mut self, source: &Self, keep: impl Fn(&[u8]) -> bool) -> Result<()> {
        let Self::Write(cell) = self else { return Err(read_only()) };
        cell.with_dependent_mut(|_, table| {
            let cursor =
                catch_redb_panic(|| Ok(table.lower_bound_mut(Bound::<&[u8]>::Unbounded)?))?;
            let mut cursor = CatchOnDrop::new(cursor);
            source.scan(&[], &[u8::MAX], false, |key, value| {
                let is_kept = keep(key);
                catch_redb_panic(|| match is_kept.then(|| cursor.insert_before(key, value)) {
                    None | Some(Ok(())) => Ok(true),
                    Some(Err(CursorError::Storage(error))) => Err(error.into()),
                    Some(Err(_)) => Err(Error::damaged("its keys are out of order")),
                })
            })?;
            catch_redb_panic(|| Ok(cursor.into_inner().close()?))
        })
    }

    pub fn commit(self) -> Result<()> {
        match self {
            Self::Read(_) => Ok(()),
            Self::Write(cell) => {
                catch_redb_panic(|| Ok(cell.into_inner().into_owner().transaction.commit()?))
            }
        }
    }

    /// Runs `change` on the table of a write transaction. It must do nothing but call redb.
    fn change(&mut self, change: impl FnOnce(&mut RedbTable<'_>) -> redb::Result) -> Result<()> {
        match self {
            Self::Read(_) => Err(read_only()),
            Self::Write(cell) => {
                catch_redb_panic(|| Ok(cell.with_dependent_mut(|_, table| change(table))?))
            }
        }
    }
}
