//! Stores the labels and properties of all nodes, or of all edges.
//!
//! Records are stored in blocks of 64 ids, and the blocks that have been read are cached. A changed
//! record stays pending in memory until a commit merges it into its block. A read looks among the
//! pending records first.
//!
//! May use: `codec`.

pub(crate) mod block;
pub(crate) mod record;

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::hint::black_box;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::layout::codec::{self, Cell, Stored};
use crate::layout::records::block::{Block, Field, NewCell, ROWS};
use crate::layout::records::record::{Record, read_labels};
use crate::storage::bytes::{Reader, put_slice, put_uint};
use crate::storage::pool::{Member, Pool};
use crate::storage::table::{Keyspace, Table};

/// Changes wait in memory until they have this many cells, or until a commit merges them.
const PENDING_CELLS: usize = 400_000;

/// Reading ahead works on groups of this many consecutive blocks.
const GROUP: u64 = 16;
/// One seek costs about as much as reading this many consecutive bytes.
const SEEK_BYTES: usize = 8 << 10;

/// A read of many records asks the memory for this many of them at a time.
const WARMED_RECORDS: usize = 64;

/// A record's cells in order of field. A record with no cells is not stored.
type Row = Box<[(Field, Stored)]>;

struct Cache {
    keyspace: Keyspace,
    blocks: FxHashMap<u64, Block>,
    /// For each group, this counts the blocks that were read with a seek of their own.
    seeks: FxHashMap<u64, usize>,
    pool: Member<u64, Block>,
}

impl Cache {
    fn key(&self, number: u64) -> Vec<u8> {
        self.keyspace.key(&[&number.to_be_bytes()])
    }

    /// Loads a block for a reader. Once the seeks in the block's group have cost as much as reading
    /// the whole group would, this reads ahead through the rest of the group.
    ///
    /// A merge must use [`Self::load`] instead, because during a merge the table is behind the
    /// cache.
    #[inline(never)]
    fn fetch(&mut self, table: &Table, number: u64) -> Result<&Block> {
        if self.take_shared(number) {
            return Ok(&self.blocks[&number]);
        }
        let group_bytes = self.read(table, number)?.size() * GROUP as usize;
        let seeks = self.seeks.entry(number / GROUP).or_default();
        *seeks += 1;
        if *seeks > 1 && *seeks * SEEK_BYTES >= group_bytes {
            let (first, mut left) = (number - number % GROUP, *seeks * SEEK_BYTES);
            table.scan(&self.key(first), &self.key(first + GROUP), false, |key, stored| {
                let number = key.last_chunk().map(|number| u64::from_be_bytes(*number));
                if let Some(Entry::Vacant(entry)) = number.map(|number| self.blocks.entry(number)) {
                    let (number, shared) = (*entry.key(), shared(&mut self.pool, *entry.key()));
                    let is_new = shared.is_none();
                    let block = entry.insert(shared.map_or_else(|| Block::new(stored), Ok)?);
                    if is_new {
                        self.pool.add(number, block, block.size());
                    }
                    left = left.saturating_sub(block.size());
                }
                Ok(left > 0)
            })?;
        }
        Ok(&self.blocks[&number])
    }

    /// Brings one field of some records into the processor's cache. Reading a cell takes three loads
    /// that each wait for the one before. Here the loads of different blocks overlap.
    #[inline]
    fn warm(&self, ids: impl Iterator<Item = u64>, field: Field) {
        let (mut blocks, mut count, mut last) = ([None; WARMED_RECORDS], 0, u64::MAX);
        for id in ids {
            if std::mem::replace(&mut last, id / ROWS) != id / ROWS {
                blocks[count] = self.blocks.get(&(id / ROWS)).map(|block| (block, id % ROWS));
                count += 1;
            }
        }
        let blocks = || blocks[..count].iter().flatten();
        black_box(blocks().fold(0, |bits, (block, _)| bits ^ block.touch()));
        let cells = blocks().filter_map(|(block, row)| Some(block.find(field)?.touch(*row)));
        black_box(cells.fold(0, |bits, byte| bits ^ byte));
    }

    /// Makes room for a block, and returns true if another transaction has already read it.
    fn take_shared(&mut self, number: u64) -> bool {
        if self.pool.must_drop_entries() {
            self.blocks.clear();
            self.seeks.clear();
        }
        shared(&mut self.pool, number).map(|block| self.blocks.insert(number, block)).is_some()
    }

    fn load(&mut self, table: &Table, number: u64) -> Result<&mut Block> {
        self.take_shared(number);
        self.read(table, number)
    }

    fn read(&mut self, table: &Table, number: u64) -> Result<&mut Block> {
        let key = self.key(number);
        Ok(match self.blocks.entry(number) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let block = table.get(&key, Block::new)?.map_or_else(|| Block::new(&[]), Ok)?;
                self.pool.add(number, &block, block.size());
                entry.insert(block)
            }
        })
    }
}

#[inline]
fn cell_of(row: &Row, field: Field) -> Option<Cell<'_>> {
    let at = row.binary_search_by_key(&field, |(field, _)| *field);
    at.ok().map(|at| row[at].1.cell())
}

fn shared(pool: &mut Member<u64, Block>, number: u64) -> Option<Block> {
    pool.find(&number, |found, block| (*found == number).then(|| block.size()))
}

pub(crate) struct Records {
    cache: RefCell<Cache>,
    pending: FxHashMap<u64, Row>,
    pending_cells: usize,
    /// This is true if blocks were rewritten before the commit, to save memory.
    has_merged_early: bool,
}

impl Records {
    pub fn new(keyspace: Keyspace) -> Self {
        let (blocks, seeks, pool) = Default::default();
        let cache = RefCell::new(Cache { keyspace, blocks, seeks, pool });
        Self { cache, pending: FxHashMap::default(), pending_cells: 0, has_merged_early: false }
    }

    pub fn join(&mut self, pool: &Pool<u64, Block>, version: Option<u64>) {
        self.cache.get_mut().pool.join(pool, version);
    }

    /// Passes one cell of a record to `read`. It costs one seek unless the block is cached.
    #[inline(always)]
    pub fn cell<T>(
        &self,
        table: &Table,
        id: u64,
        field: Field,
        read: impl FnOnce(Option<Cell>) -> Result<T>,
    ) -> Result<T> {
        let mut cache = self.cache.borrow_mut();
        let cell = if let Some(row) = self.pending.get(&id) {
            cell_of(row, field)
        } else {
            let block = match cache.blocks.get(&(id / ROWS)) {
                Some(block) => block,
                None => cache.fetch(table, id / ROWS)?,
            };
            block.get(id % ROWS, field)?
        };
        read(cell)
    }

    /// Passes one cell of each of several records to `read`. It finds the column only once for
    /// consecutive records of one block.
    #[inline]
    pub fn cells<T>(
        &self,
        table: &Table,
        (records, id): (&[T], impl Fn(&T) -> u64),
        field: Field,
        mut read: impl FnMut(Option<Cell>),
    ) -> Result<()> {
        let mut cache = self.cache.borrow_mut();
        for piece in records.chunks(WARMED_RECORDS) {
            cache.warm(piece.iter().map(&id), field);
            for run in piece.chunk_by(|a, b| id(a) / ROWS == id(b) / ROWS) {
                let number = id(&run[0]) / ROWS;
                let column = match cache.blocks.get(&number) {
                    Some(block) => block.find(field),
                    None => cache.fetch(table, number)?.find(field),
                };
                for id in run.iter().map(&id) {
                    read(match (self.pending.get(&id), column) {
                        (Some(row), _) => cell_of(row, field),
                        (None, Some(column)) => column.get(id % ROWS)?,
                        (None, None) => None,
                    });
                }
            }
        }
        Ok(())
    }

    /// Visits a record's cells in order of field.
    pub fn visit(&self, table: &Table, id: u64, mut visit: impl FnMut(Field, Cell)) -> Result<()> {
        if let Some(row) = self.pending.get(&id) {
            row.iter().for_each(|(field, stored)| visit(*field, stored.cell()));
            return Ok(());
        }
        let mut cache = self.cache.borrow_mut();
        match cache.blocks.get(&(id / ROWS)) {
            Some(block) => block.visit(id % ROWS, visit),
            None => cache.fetch(table, id / ROWS)?.visit(id % ROWS, visit),
        }
    }

    /// Returns a whole record, which is empty if none is stored.
    pub fn record(&self, table: &Table, id: u64) -> Result<Record> {
        let (mut record, mut outcome) = (Record::default(), Ok(()));
        self.visit(table, id, |field, cell| match field.key() {
            Some(key) => record.properties.push((key, Stored::of(cell))),
            None => outcome = read_labels(Some(cell), |label| record.labels.push(label)),
        })?;
        outcome.map(|()| record)
    }

    /// Replaces a record. An empty record removes it.
    pub fn write(&mut self, table: &mut Table, id: u64, record: Record) -> Result<()> {
        let labels = Some(&record.labels).filter(|labels| !labels.is_empty());
        let labels = labels.map(|labels| (Field::LABELS, Stored::labels(labels)));
        let properties = record.properties.into_iter().map(|(key, cell)| (Field::of(key), cell));
        self.note(id, labels.into_iter().chain(properties).collect());
        if self.pending_cells > PENDING_CELLS {
            self.flush(table)?;
            self.has_merged_early = true;
        }
        Ok(())
    }

    fn note(&mut self, id: u64, row: Row) {
        self.pending_cells += 1 + row.len();
        self.pending_cells -= self.pending.insert(id, row).map_or(0, |old| 1 + old.len());
    }

    /// Encodes these records for the log. Returns `None` if some were merged early.
    pub fn encode_pending(&self, ids: &FxHashSet<u64>, out: &mut Vec<u8>) -> Option<()> {
        if self.has_merged_early {
            return None;
        }
        let mut value = Vec::new();
        put_uint(out, ids.len() as u64);
        for id in ids {
            let row = self.pending.get(id)?;
            [*id, row.len() as u64].into_iter().for_each(|number| put_uint(out, number));
            for (field, stored) in row {
                value.clear();
                codec::put_cell(stored.cell(), &mut value);
                put_uint(out, field.0.into());
                put_slice(out, &value);
            }
        }
        Some(())
    }

    pub fn decode_pending(&mut self, reader: &mut Reader) -> Result<()> {
        for _ in 0..reader.uint()? {
            let (id, cells) = (reader.uint()?, reader.uint()? as usize);
            let mut row = Vec::with_capacity(cells.min(reader.0.len()));
            for _ in 0..cells {
                row.push((Field(reader.uint()? as u32), Stored::of(codec::cell(reader.slice()?)?)));
            }
            self.note(id, row.into());
        }
        Ok(())
    }

    /// Merges the pending changes into the table, and rewrites each affected block once.
    pub fn flush(&mut self, table: &mut Table) -> Result<()> {
        let (rows, mut entries) = (self.take_pending(), Vec::new());
        for rows in rows.chunk_by(same_block) {
            match self.rewrite(table, rows)? {
                (key, bytes) if bytes.is_empty() => table.remove(&key)?,
                entry => entries.push(entry),
            }
            if entries.len() >= 256 {
                table.put_sorted(entries.drain(..))?;
            }
        }
        table.put_sorted(entries)
    }

    /// Works like [`Self::flush`], but returns the keys and bytes of the rewritten blocks instead
    /// of storing them. A block that has lost all its records has no bytes.
    pub fn rewritten_blocks(&mut self, table: &Table) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.take_pending().chunk_by(same_block).map(|rows| self.rewrite(table, rows)).collect()
    }

    fn take_pending(&mut self) -> Vec<(u64, Row)> {
        let mut rows: Vec<(u64, Row)> = std::mem::take(&mut self.pending).into_iter().collect();
        (self.pending_cells, self.has_merged_early) = (0, false);
        rows.sort_unstable_by_key(|(id, _)| *id);
        rows
    }

    /// Puts records into the cached block that they all belong to, and returns its key and bytes.
    fn rewrite(&mut self, table: &Table, rows: &[(u64, Row)]) -> Result<(Vec<u8>, Vec<u8>)> {
        let (cache, number) = (self.cache.get_mut(), rows[0].0 / ROWS);
        let mut cells = Vec::with_capacity(rows.iter().map(|(_, row)| row.len()).sum());
        let mut replaced = 0;
        for (id, changed) in rows {
            let row = (id % ROWS) as u8;
            replaced |= 1 << row;
            let changed = changed.iter();
            cells.extend(changed.map(|(field, new)| NewCell {
                field: *field,
                row,
                cell: new.cell(),
            }));
        }
        cells.sort_by_key(|placed| placed.field);
        let block = cache.load(table, number)?;
        let bytes = block.rewritten(replaced, &cells)?;
        let new = Block::new(&bytes)?;
        let (size, old) = (new.size(), std::mem::replace(block, new));
        cache.pool.resize(old.size(), size);
        Ok((cache.key(number), bytes))
    }
}

fn same_block((a, _): &(u64, Row), (b, _): &(u64, Row)) -> bool {
    a / ROWS == b / ROWS
}
