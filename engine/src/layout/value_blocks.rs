//! Stores long values by number, in blocks of 32 under one key. A block is compressed as a whole,
//! so what its values have in common is stored about once.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use zstd::bulk::{Compressor, Decompressor};

use crate::storage::bytes::{Reader, put_uint};
use crate::storage::pool::{Member, Pool};
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Result};

pub(crate) const PER_BLOCK: u64 = 32;
/// Changed blocks are written to the table once they take this many bytes.
const DIRTY_BYTES: usize = 8 << 20;
/// No zstd frame expands by more than this factor, so a longer stated length means damage.
const MAX_RATIO: usize = 1 << 16;
/// A block that has this many values ends early if the next would need a page of twice the size.
/// The rest of its values could fill at most four fifths of that page.
const MIN_VALUES_TO_END: u64 = 20;
/// redb rounds an entry up to a power of two, and two entries of this size share a page.
const HALF_PAGE_BYTES: usize = 2048;
/// This allows for a block's key, redb's bytes beside it, and the error of an estimate.
const ENTRY_BYTES: usize = 48;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

fn compress(plain: &[u8]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    put_uint(&mut out, plain.len() as u64);
    out.extend(COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(plain))?);
    Ok(out)
}

fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut reader = Reader(bytes);
    let length = (reader.uint()? as usize).min(bytes.len().saturating_mul(MAX_RATIO));
    let plain = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(reader.0, length));
    plain.map_err(|_| Error::damaged("a long value does not decompress"))
}

/// In memory, a block begins with the offset of each value and the offset of the end.
const BOUNDS_BYTES: usize = 4 * (PER_BLOCK as usize + 1);

/// A decompressed block. A number that has no value has zero bytes.
#[derive(Clone)]
pub(crate) struct Block {
    bytes: Arc<Vec<u8>>,
    dirty: bool,
    /// This is the compressed size for each byte of values, once it has been measured.
    ratio: Option<f32>,
}

impl Block {
    fn new(lengths: [u32; PER_BLOCK as usize], values: &[u8]) -> Result<Self> {
        let (mut bytes, mut bound) = (Vec::with_capacity(BOUNDS_BYTES + values.len()), 0u32);
        for length in [BOUNDS_BYTES as u32].into_iter().chain(lengths) {
            bound = bound.saturating_add(length);
            bytes.extend(bound.to_ne_bytes());
        }
        bytes.extend_from_slice(values);
        if bound as usize != bytes.len() {
            return Err(Error::damaged("a block of long values has the wrong length"));
        }
        Ok(Self { bytes: bytes.into(), dirty: false, ratio: None })
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let (mut reader, mut lengths) = (Reader(bytes), [0; PER_BLOCK as usize]);
        for length in &mut lengths {
            *length = reader.uint()? as u32;
        }
        Self::new(lengths, reader.0)
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.bytes.len());
        (0..PER_BLOCK).for_each(|id| put_uint(&mut out, self.span(id).len() as u64));
        out.extend_from_slice(self.values());
        out
    }

    fn values(&self) -> &[u8] {
        &self.bytes[BOUNDS_BYTES..]
    }

    #[inline]
    fn span(&self, id: u64) -> std::ops::Range<usize> {
        let (bounds, slot) = (self.bytes[..BOUNDS_BYTES].as_chunks().0, (id % PER_BLOCK) as usize);
        u32::from_ne_bytes(bounds[slot]) as usize..u32::from_ne_bytes(bounds[slot + 1]) as usize
    }

    fn replace(&mut self, id: u64, value: &[u8]) {
        let span = self.span(id);
        let growth = (value.len() as u32).wrapping_sub(span.len() as u32);
        let bytes = Arc::make_mut(&mut self.bytes);
        let bounds = bytes[..BOUNDS_BYTES].as_chunks_mut().0;
        for bound in &mut bounds[(id % PER_BLOCK) as usize + 1..] {
            *bound = u32::from_ne_bytes(*bound).wrapping_add(growth).to_ne_bytes();
        }
        bytes.splice(span, value.iter().copied());
    }
}

fn key(number: u64) -> Vec<u8> {
    Keyspace::LongValues.key(&[&number.to_be_bytes()])
}

#[derive(Default)]
struct Cache {
    blocks: FxHashMap<u64, Block>,
    pool: Member<u64, Block>,
}

impl Cache {
    fn load(&mut self, table: &Table, number: u64) -> Result<&mut Block> {
        if !self.blocks.contains_key(&number) && self.pool.must_drop_entries() {
            self.blocks.retain(|_, block| block.dirty);
        }
        let entry = match self.blocks.entry(number) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let size = |found: &u64, block: &Block| (*found == number).then(|| block.bytes.len());
        if let Some(shared) = self.pool.find(&number, size) {
            return Ok(entry.insert(shared));
        }
        let block = table.get(&key(number), |bytes| Block::decode(&decompress(bytes)?))?;
        let block = block.map_or_else(|| Block::new([0; _], &[]), Ok)?;
        self.pool.add(number, &block, block.bytes.len());
        Ok(entry.insert(block))
    }
}

/// The blocks of long values that a transaction has read or changed.
#[derive(Default)]
pub(crate) struct Blocks {
    cache: RefCell<Cache>,
    dirty: Vec<u64>,
    dirty_bytes: usize,
}

impl Blocks {
    pub fn join(&mut self, pool: &Pool<u64, Block>, version: Option<u64>) {
        self.cache.get_mut().pool.join(pool, version);
    }

    /// Passes a value to `read`. It costs one seek unless the block is cached.
    pub fn read<T>(
        &self,
        table: &Table,
        id: u64,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let mut cache = self.cache.borrow_mut();
        let block = cache.load(table, id / PER_BLOCK)?;
        read(&block.bytes[block.span(id)])
    }

    /// Returns the total size of the values in the block that `id` belongs to.
    pub fn block_size(&mut self, table: &Table, id: u64) -> Result<usize> {
        Ok(self.cache.get_mut().load(table, id / PER_BLOCK)?.values().len())
    }

    /// Whether a value of this many bytes should start a new block instead of taking the number `id`,
    /// so that the block does not leave much of its page empty.
    pub fn would_waste_page(&mut self, table: &Table, id: u64, bytes: usize) -> Result<bool> {
        let block = self.cache.get_mut().load(table, id / PER_BLOCK)?;
        let size = block.values().len();
        if id % PER_BLOCK < MIN_VALUES_TO_END || size < HALF_PAGE_BYTES {
            return Ok(false);
        }
        let ratio = match block.ratio {
            Some(ratio) => ratio,
            None => *block.ratio.insert(compress(&block.encode())?.len() as f32 / size as f32),
        };
        let room = |size: usize| {
            ((size as f32 * ratio) as usize + ENTRY_BYTES).next_power_of_two().max(HALF_PAGE_BYTES)
        };
        Ok(room(size + bytes) > room(size))
    }

    /// Returns the number after the last value in the block that `id` belongs to, or `None` if the
    /// block is full.
    pub fn free_slot(&mut self, table: &Table, id: u64) -> Result<Option<u64>> {
        let block = self.cache.get_mut().load(table, id / PER_BLOCK)?;
        let vacant = (0..PER_BLOCK).rev().take_while(|slot| block.span(*slot).is_empty());
        Ok(vacant.last().map(|slot| id - id % PER_BLOCK + slot))
    }

    /// Replaces a value. An empty `value` removes it.
    pub fn write(&mut self, table: &mut Table, id: u64, value: &[u8]) -> Result<()> {
        let cache = self.cache.get_mut();
        let block = cache.load(table, id / PER_BLOCK)?;
        let added = value.len().saturating_sub(block.span(id).len());
        self.dirty_bytes += added;
        if !std::mem::replace(&mut block.dirty, true) {
            self.dirty.push(id / PER_BLOCK);
            self.dirty_bytes += block.bytes.len();
        }
        block.replace(id, value);
        cache.pool.resize(0, added);
        if self.dirty_bytes > DIRTY_BYTES { self.flush(table) } else { Ok(()) }
    }

    pub fn flush(&mut self, table: &mut Table) -> Result<()> {
        let (cache, mut entries) = (self.cache.get_mut(), Vec::new());
        self.dirty.sort_unstable();
        self.dirty_bytes = 0;
        for number in self.dirty.drain(..) {
            let Some(block) = cache.blocks.get_mut(&number) else { continue };
            block.dirty = false;
            Arc::make_mut(&mut block.bytes).shrink_to_fit();
            match block.values().is_empty() {
                true => table.remove(&key(number))?,
                false => entries.push((key(number), compress(&block.encode())?)),
            }
        }
        table.put_sorted(entries)
    }
}
