//! Long values, which are kept out of the records so that scanning numbers never reads text.
//!
//! They are numbered as they come, so a block holds neighbours in time. A value that comes again
//! within one era of numbers is stored once. Looking no further back keeps a write's cost from
//! growing with the store.

use crate::blocks::PER_BLOCK;
use crate::bytes::{Reader, put_uint};
use crate::codec;
use crate::head::Counter;
use crate::kv::Space;
use crate::record::{Cell, Stored};
use crate::{Error, Result, Snapshot, Value};

/// Encoded values longer than this are stored apart.
const INLINE_BYTES: usize = 128;
/// A value that would take a block past this starts the next. Reading one decompresses its block.
const BLOCK_BYTES: usize = 20 << 10;
/// Up to this size a block takes at least [`FEW`] values, so that long ones too share their text.
const LARGE_BLOCK_BYTES: usize = 128 << 10;
const FEW: u64 = 4;
const PER_ERA: u64 = 32_768;
const HASH_BYTES: usize = 16;

/// Where the number and the uses of a value are kept.
pub(crate) fn uses_key(number: u64, plain: &[u8]) -> Vec<u8> {
    let era = (number / PER_ERA) as u32;
    Space::Uses.key(&[&era.to_be_bytes(), &blake3::hash(plain).as_bytes()[..HASH_BYTES]])
}

fn missing() -> Error {
    Error::damaged("a long value is missing")
}

impl Snapshot {
    /// What stands for `value` in a record. Pair each call with one [`Self::release`].
    pub(crate) fn keep(&mut self, value: &Value) -> Result<Stored> {
        let mut plain = match value {
            Value::Int(int) => return Ok(Stored::Int(*int)),
            Value::Float(float) => return Ok(Stored::Float(float.to_bits())),
            _ => Vec::with_capacity(32),
        };
        codec::encode(value, &mut plain)?;
        if plain.len() <= INLINE_BYTES {
            return Ok(Stored::Other(plain.into()));
        }
        let mut next = self.data.head.get(Counter::NextLongValue);
        let room = if next % PER_BLOCK < FEW { LARGE_BLOCK_BYTES } else { BLOCK_BYTES };
        if self.data.long_values.size_around(&self.kv, next)? + plain.len() > room {
            next = next.next_multiple_of(PER_BLOCK);
        }
        let key = uses_key(next, &plain);
        let (number, uses) = self.uses(&key)?.unwrap_or((next, 0));
        if uses == 0 {
            self.data.head.set(Counter::NextLongValue, next + 1);
            self.data.long_values.write(&mut self.kv, number, &plain)?;
        }
        self.set_uses(&key, number, uses + 1)?;
        Ok(Stored::Long(number))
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
    pub(crate) fn is_kept_as(&self, cell: Cell, value: &Value) -> Result<bool> {
        let (Cell::Long(number), mut plain) = (cell, Vec::new()) else { return Ok(false) };
        Ok(codec::encode(value, &mut plain).is_ok()
            && self.long_value(number, |kept| Ok(kept == plain))?)
    }

    /// Gives up one use of a stored value.
    pub(crate) fn release(&mut self, stored: &Stored) -> Result<()> {
        let Stored::Long(number) = *stored else { return Ok(()) };
        let key = self.long_value(number, |plain| Ok(uses_key(number, plain)))?;
        match self.uses(&key)?.ok_or_else(missing)? {
            (_, uses @ 2..) => self.set_uses(&key, number, uses - 1),
            _ => {
                self.kv.remove(&key)?;
                self.data.long_values.write(&mut self.kv, number, &[])
            }
        }
    }

    pub(crate) fn long_value<T>(
        &self,
        number: u64,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        self.data.long_values.read(&self.kv, number, |plain| {
            if plain.is_empty() { Err(missing()) } else { read(plain) }
        })
    }

    /// A value's number, and how many properties hold it.
    pub(crate) fn uses(&self, key: &[u8]) -> Result<Option<(u64, u64)>> {
        self.kv.get(key, |entry| {
            let mut reader = Reader(entry);
            Ok((reader.uint()?, reader.uint()?))
        })
    }

    fn set_uses(&mut self, key: &[u8], number: u64, uses: u64) -> Result<()> {
        let mut entry = Vec::new();
        [number, uses].into_iter().for_each(|number| put_uint(&mut entry, number));
        self.kv.put(key, &entry)
    }
}
