//! Records by id, 32 to a key, so that neighbours in time share one seek. Blocks of long values
//! are compressed whole, so that what neighbours have in common is stored about once.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use zstd::bulk::{Compressor, Decompressor};

use crate::bytes::{Reader, put_uint};
use crate::kv::{Kv, Space};
use crate::{Error, Result};

pub(crate) const PER_BLOCK: u64 = 32;
/// No zstd frame expands further than this, so a longer stated length is damage.
const MAX_RATIO: usize = 1 << 16;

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

/// In memory a block starts with where each record starts, and where the last one ends.
const BOUNDS_BYTES: usize = 4 * (PER_BLOCK as usize + 1);

/// One allocation, so that reading a record touches little memory. An absent record is empty.
struct Block {
    bytes: Vec<u8>,
    dirty: bool,
}

impl Block {
    fn new(lengths: [u32; PER_BLOCK as usize], records: &[u8]) -> Result<Self> {
        let (mut bytes, mut bound) = (Vec::with_capacity(BOUNDS_BYTES + records.len()), 0u32);
        for length in [BOUNDS_BYTES as u32].into_iter().chain(lengths) {
            bound = bound.saturating_add(length);
            bytes.extend(bound.to_ne_bytes());
        }
        bytes.extend_from_slice(records);
        if bound as usize != bytes.len() {
            return Err(Error::damaged("a block of records has the wrong length"));
        }
        Ok(Self { bytes, dirty: false })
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
        out.extend_from_slice(self.records());
        out
    }

    fn records(&self) -> &[u8] {
        &self.bytes[BOUNDS_BYTES..]
    }

    #[inline]
    fn span(&self, id: u64) -> std::ops::Range<usize> {
        let (bounds, slot) = (self.bytes[..BOUNDS_BYTES].as_chunks().0, (id % PER_BLOCK) as usize);
        u32::from_ne_bytes(bounds[slot]) as usize..u32::from_ne_bytes(bounds[slot + 1]) as usize
    }

    fn replace(&mut self, id: u64, record: &[u8]) {
        let span = self.span(id);
        let growth = (record.len() as u32).wrapping_sub(span.len() as u32);
        let bounds = self.bytes[..BOUNDS_BYTES].as_chunks_mut().0;
        for bound in &mut bounds[(id % PER_BLOCK) as usize + 1..] {
            *bound = u32::from_ne_bytes(*bound).wrapping_add(growth).to_ne_bytes();
        }
        self.bytes.splice(span, record.iter().copied());
    }
}

struct Cache {
    space: Space,
    blocks: FxHashMap<u64, Block>,
    /// Read or written since clean blocks were last dropped.
    loaded: usize,
    /// Clean blocks are dropped, and dirty ones written, past this many bytes of each.
    room: usize,
}

impl Cache {
    fn key(&self, number: u64) -> Vec<u8> {
        self.space.key(&[&number.to_be_bytes()])
    }

    fn load(&mut self, kv: &Kv, number: u64) -> Result<&mut Block> {
        if self.loaded > self.room {
            self.blocks.retain(|_, block| block.dirty);
            self.loaded = 0;
        }
        let space = self.space;
        Ok(match self.blocks.entry(number) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let block = kv.get(&space.key(&[&number.to_be_bytes()]), |bytes| match space {
                    Space::LongValues => Block::decode(&decompress(bytes)?),
                    _ => Block::decode(bytes),
                })?;
                let block = block.map_or_else(|| Block::new([0; _], &[]), Ok)?;
                self.loaded += block.bytes.len();
                entry.insert(block)
            }
        })
    }
}

/// A window on the records of nodes, of edges, or of long values.
pub(crate) struct Blocks {
    cache: RefCell<Cache>,
    dirty: Vec<u64>,
    dirty_bytes: usize,
}

impl Blocks {
    pub fn new(space: Space, room: usize) -> Self {
        let cache = RefCell::new(Cache { space, blocks: FxHashMap::default(), loaded: 0, room });
        Self { cache, dirty: Vec::new(), dirty_bytes: 0 }
    }

    /// One seek, unless the block has been read before.
    #[inline]
    pub fn read<T>(&self, kv: &Kv, id: u64, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let mut cache = self.cache.borrow_mut();
        let block = match cache.blocks.get(&(id / PER_BLOCK)) {
            Some(block) => block,
            None => &*cache.load(kv, id / PER_BLOCK)?,
        };
        read(&block.bytes[block.span(id)])
    }

    /// Brings those of these records that are in memory into the processor's cache. The loads do
    /// not depend on one another, so they wait for memory together instead of in turn.
    pub fn prefetch(&self, ids: &[u64]) {
        const AT_ONCE: usize = 32;
        let cache = self.cache.borrow();
        for ids in ids.chunks(AT_ONCE) {
            let mut records: [&[u8]; AT_ONCE] = [&[]; AT_ONCE];
            let mut blocks = [None; AT_ONCE];
            for (block, id) in blocks.iter_mut().zip(ids) {
                *block = cache.blocks.get(&(id / PER_BLOCK));
            }
            for ((record, block), id) in records.iter_mut().zip(blocks).zip(ids) {
                *record = block.map_or(&[], |block| &block.bytes[block.span(*id).start..]);
            }
            let touch = |sum: u8, record: &&[u8]| {
                sum ^ record.first().unwrap_or(&0) ^ record.get(48).unwrap_or(&0)
            };
            std::hint::black_box(records.iter().fold(0, touch));
        }
    }

    /// The bytes of all the records in the block that `id` falls in.
    pub fn size_around(&mut self, kv: &Kv, id: u64) -> Result<usize> {
        Ok(self.cache.get_mut().load(kv, id / PER_BLOCK)?.records().len())
    }

    /// Replaces a record; no bytes remove it.
    pub fn write(&mut self, kv: &mut Kv, id: u64, record: &[u8]) -> Result<()> {
        let cache = self.cache.get_mut();
        let block = cache.load(kv, id / PER_BLOCK)?;
        let added = record.len().saturating_sub(block.span(id).len());
        self.dirty_bytes += added;
        if !std::mem::replace(&mut block.dirty, true) {
            self.dirty.push(id / PER_BLOCK);
            self.dirty_bytes += block.bytes.len();
        }
        block.replace(id, record);
        cache.loaded += added;
        if self.dirty_bytes > cache.room { self.flush(kv) } else { Ok(()) }
    }

    pub fn flush(&mut self, kv: &mut Kv) -> Result<()> {
        let cache = self.cache.get_mut();
        self.dirty.sort_unstable();
        self.dirty_bytes = 0;
        for number in self.dirty.drain(..) {
            let key = cache.key(number);
            let Some(block) = cache.blocks.get_mut(&number) else { continue };
            block.dirty = false;
            block.bytes.shrink_to_fit();
            match cache.space {
                _ if block.records().is_empty() => kv.remove(&key)?,
                Space::LongValues => kv.put(&key, &compress(&block.encode())?)?,
                _ => kv.put(&key, &block.encode())?,
            }
        }
        Ok(())
    }
}
