//! Long values, which are kept out of the records so that scanning numbers never reads text.
//!
//! They are numbered as they come, so a block holds neighbours in time, except that a text joins
//! the block of one that it mostly repeats, where it compresses to what is new in it. A value that
//! comes again within one era of numbers is stored once. Looking no further back keeps a write's
//! cost from growing with the store.

pub(crate) mod blocks;

use super::transaction::{Caches, Transaction};
use crate::layout::codec;
use crate::layout::long_values::blocks::PER_BLOCK;
use crate::layout::near_duplicates::Sketch;
use crate::layout::records::record::{Cell, Stored};
use crate::storage::bytes::{Reader, put_uint};
use crate::storage::cache::lock;
use crate::storage::header::Counter;
use crate::storage::table::Keyspace;
use crate::{Error, Result, Value};

/// Encoded values longer than this are stored apart.
const INLINE_BYTES: usize = 128;
/// A value that would take a block past this starts the next. Reading one decompresses its block.
const BLOCK_BYTES: usize = 20 << 10;
/// Up to this size a block takes texts that repeat what it has. Repeats decompress at little cost.
const SIMILAR_BLOCK_BYTES: usize = 320 << 10;
const DEDUP_WINDOW: u64 = 32_768;
const HASH_BYTES: usize = 16;

/// Where the number and the uses of a value are kept.
pub(crate) fn ref_count_key(number: u64, hash: &blake3::Hash) -> Vec<u8> {
    let window = (number / DEDUP_WINDOW) as u32;
    Keyspace::RefCounts.key(&[&window.to_be_bytes(), &hash.as_bytes()[..HASH_BYTES]])
}

fn missing() -> Error {
    Error::damaged("a long value is missing")
}

impl Transaction {
    /// What stands for `value` in a record. Pair each call with one [`Self::release`].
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

    /// A number for a new value of this many bytes, in the present era or first in the next.
    fn free_number(&mut self, text: &str, bytes: usize, caches: &Caches) -> Result<u64> {
        let (sketch, mut next) = (Sketch::of([text]), self.data.header.get(Counter::NextLongValue));
        // Another process or a rolled-back transaction may have made this hint wrong.
        let similar = lock(&caches.recent_lines).find(&sketch).map(|block| block * PER_BLOCK);
        let mut number = None;
        if let Some(first) =
            similar.filter(|first| (next / DEDUP_WINDOW * DEDUP_WINDOW..next).contains(first))
            && self.data.long_values.block_size(&self.table, first)? + bytes <= SIMILAR_BLOCK_BYTES
        {
            number = self.data.long_values.free_slot(&self.table, first)?;
        }
        if number.is_none()
            && self.data.long_values.block_size(&self.table, next)? + bytes > BLOCK_BYTES
        {
            next = next.next_multiple_of(PER_BLOCK);
        }
        let number = number.unwrap_or(next);
        self.data.header.set(Counter::NextLongValue, next.max(number + 1));
        lock(&caches.recent_lines).note(&sketch, number / PER_BLOCK);
        Ok(number)
    }

    /// For a long value this may cost a seek and a decompression.
    #[inline]
    pub(crate) fn load(&self, cell: Cell) -> Result<Value> {
        match cell {
            Cell::Int(int) => Ok(Value::Int(int)),
            Cell::Float(bits) => Ok(Value::Float(f64::from_bits(bits))),
            Cell::Long(number) => self.long_value(number, codec::decode),
            Cell::Other(bytes) => codec::decode(bytes),
        }
    }

    /// Whether `cell` is a long value that is just `value`.
    pub(crate) fn is_long_value_equal(&self, cell: Cell, value: &Value) -> Result<bool> {
        let (Cell::Long(number), mut plain) = (cell, Vec::new()) else { return Ok(false) };
        Ok(codec::encode(value, &mut plain).is_ok()
            && self.long_value(number, |kept| Ok(kept == plain))?)
    }

    /// Gives up one use of a stored value.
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

    /// A value's number, and how many properties hold it.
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
