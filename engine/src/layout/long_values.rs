//! Stores long values outside the records, so that a scan of numbers never reads text.
//!
//! Values are numbered in the order in which they arrive, so a block holds values from about the
//! same time. The exception is a text that mostly repeats a recent one. It joins that one's block,
//! where it compresses to little more than what is new in it.
//!
//! Equal values within one window of 32,768 numbers are stored once, with a reference count.
//! Looking no further back keeps the cost of a write from growing with the store.

use super::transaction::{Caches, Transaction};
use crate::layout::codec::{self, Cell, Stored};
use crate::layout::near_duplicates::Sketch;
use crate::layout::value_blocks::PER_BLOCK;
use crate::storage::bytes::{Reader, put_uint};
use crate::storage::cache::lock;
use crate::storage::header::Counter;
use crate::storage::table::Keyspace;
use crate::{Error, Result, Value};

/// A value whose encoding is longer than this is a long value.
const INLINE_BYTES: usize = 128;
/// A value that would take a block past this size starts the next block. Blocks are kept small
/// because reading one value decompresses its whole block.
const BLOCK_BYTES: usize = 20 << 10;
/// A block may grow to this size with texts that repeat its contents, because repeats are cheap to
/// decompress.
const SIMILAR_BLOCK_BYTES: usize = 320 << 10;
const DEDUP_WINDOW: u64 = 32_768;
const HASH_BYTES: usize = 16;

/// Returns the key under which a value's number and reference count are stored.
pub(crate) fn ref_count_key(number: u64, hash: &blake3::Hash) -> Vec<u8> {
    let window = (number / DEDUP_WINDOW) as u32;
    Keyspace::RefCounts.key(&[&window.to_be_bytes(), &hash.as_bytes()[..HASH_BYTES]])
}

fn missing() -> Error {
    Error::damaged("a long value is missing")
}

impl Transaction {
    /// Returns the form in which a record holds `value`, and stores it first if it is long. Each
    /// call must be paired with one call of [`Self::release`].
    pub(crate) fn store_value(&mut self, value: &Value, caches: &Caches) -> Result<Stored> {
        let mut plain = match value {
            Value::Int(int) => return Ok(Stored::Int(*int)),
            Value::Float(float) => return Ok(Stored::Float(float.to_bits())),
            _ => Vec::with_capacity(32),
        };
        codec::encode(value, &mut plain)?;
        if plain.len() <= INLINE_BYTES {
            return Ok(Stored::Other(plain.into()));
        }
        let next = self.data.header.get(Counter::NextLongValue);
        let hash = blake3::hash(&plain);
        let (number, ref_count) = match self.ref_count(&ref_count_key(next, &hash))? {
            Some(known) => known,
            None => {
                let number =
                    self.free_number(value.as_str().unwrap_or_default(), plain.len(), caches)?;
                self.data.long_values.write(&mut self.table, number, &plain)?;
                (number, 0)
            }
        };
        self.set_ref_count(&ref_count_key(number, &hash), number, ref_count + 1)?;
        Ok(Stored::Long(number))
    }

    /// Chooses the number of a new value of this many bytes. The number is in the current window,
    /// or is the first of the next.
    fn free_number(&mut self, text: &str, bytes: usize, caches: &Caches) -> Result<u64> {
        let (sketch, mut next) = (Sketch::of([text]), self.data.header.get(Counter::NextLongValue));
        // This is only a hint. Another process or a rolled-back transaction may have made it wrong.
        let similar = lock(&caches.recent_lines).find(&sketch).map(|block| block * PER_BLOCK);
        let mut number = None;
        if let Some(first) =
            similar.filter(|first| (next / DEDUP_WINDOW * DEDUP_WINDOW..next).contains(first))
            && self.data.long_values.block_size(&self.table, first)? + bytes <= SIMILAR_BLOCK_BYTES
        {
            number = self.data.long_values.free_slot(&self.table, first)?;
        }
        if number.is_none()
            && (self.data.long_values.block_size(&self.table, next)? + bytes > BLOCK_BYTES
                || self.data.long_values.would_waste_page(&self.table, next, bytes)?)
        {
            next = next.next_multiple_of(PER_BLOCK);
        }
        let number = number.unwrap_or(next);
        self.data.header.set(Counter::NextLongValue, next.max(number + 1));
        lock(&caches.recent_lines).note(&sketch, number / PER_BLOCK);
        Ok(number)
    }

    /// Decodes a cell. For a long value, this may cost a seek and a decompression.
    #[inline]
    pub(crate) fn load(&self, cell: Cell) -> Result<Value> {
        match cell {
            Cell::Int(int) => Ok(Value::Int(int)),
            Cell::Float(bits) => Ok(Value::Float(f64::from_bits(bits))),
            Cell::Long(number) => self.long_value(number, codec::decode),
            Cell::Other(bytes) => codec::decode(bytes),
        }
    }

    /// Whether `cell` refers to a long value that is identical to `value`.
    pub(crate) fn is_long_value_equal(&self, cell: Cell, value: &Value) -> Result<bool> {
        let (Cell::Long(number), mut plain) = (cell, Vec::new()) else { return Ok(false) };
        Ok(codec::encode(value, &mut plain).is_ok()
            && self.long_value(number, |kept| Ok(kept == plain))?)
    }

    /// Drops one reference to a stored value, and deletes a long value that has none left.
    pub(crate) fn release(&mut self, stored: &Stored) -> Result<()> {
        let Stored::Long(number) = *stored else { return Ok(()) };
        let key =
            self.long_value(number, |plain| Ok(ref_count_key(number, &blake3::hash(plain))))?;
        match self.ref_count(&key)?.ok_or_else(missing)? {
            (_, ref_count @ 2..) => self.set_ref_count(&key, number, ref_count - 1),
            _ => {
                self.table.remove(&key)?;
                self.data.long_values.write(&mut self.table, number, &[])
            }
        }
    }

    pub(crate) fn long_value<T>(
        &self,
        number: u64,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        self.data.long_values.read(&self.table, number, |plain| {
            if plain.is_empty() { Err(missing()) } else { read(plain) }
        })
    }

    /// Returns the number of the value that has this key, and how many properties hold it.
    pub(crate) fn ref_count(&self, key: &[u8]) -> Result<Option<(u64, u64)>> {
        self.table.get(key, |entry| {
            let mut reader = Reader(entry);
            Ok((reader.uint()?, reader.uint()?))
        })
    }

    fn set_ref_count(&mut self, key: &[u8], number: u64, ref_count: u64) -> Result<()> {
        let mut entry = Vec::new();
        [number, ref_count].into_iter().for_each(|number| put_uint(&mut entry, number));
        self.table.put(key, &entry)
    }
}
