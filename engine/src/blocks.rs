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

/// `ends[i]` is where record `i` ends in `data`. An absent record is empty.
#[derive(Default)]
struct Block {
    ends: [u32; PER_BLOCK as usize],
    data: Vec<u8>,
    dirty: bool,
}

impl Block {
    fn decode(bytes: &[u8]) -> Result<Self> {
        let (mut reader, mut block, mut end) = (Reader(bytes), Self::default(), 0u32);
        for slot in &mut block.ends {
            end = end.saturating_add(reader.uint()? as u32);
            *slot = end;
        }
        if end as usize != reader.0.len() {
            return Err(Error::damaged("a block of records has the wrong length"));
        }
        block.data = reader.0.to_vec();
        Ok(block)
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.data.len() + 64);
        (0..PER_BLOCK).for_each(|id| put_uint(&mut out, self.span(id).len() as u64));
        out.extend_from_slice(&self.data);
        out
    }

    #[inline]
    fn span(&self, id: u64) -> std::ops::Range<usize> {
        let slot = (id % PER_BLOCK) as usize;
        let start = slot.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[slot] as usize
    }
}

struct Cache {
    space: Space,
    blocks: FxHashMap<u64, Box<Block>>,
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
                let block = block.unwrap_or_default();
                self.loaded += block.data.len() + size_of::<Block>();
                entry.insert(Box::new(block))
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
        read(&block.data[block.span(id)])
    }

    /// The bytes of all the records in the block that `id` falls in.
    pub fn size_around(&mut self, kv: &Kv, id: u64) -> Result<usize> {
        Ok(self.cache.get_mut().load(kv, id / PER_BLOCK)?.data.len())
    }

    /// Replaces a record; no bytes remove it.
    pub fn write(&mut self, kv: &mut Kv, id: u64, record: &[u8]) -> Result<()> {
        let cache = self.cache.get_mut();
        let block = cache.load(kv, id / PER_BLOCK)?;
        let span = block.span(id);
        let growth = (record.len() as u32).wrapping_sub(span.len() as u32);
        let slot = (id % PER_BLOCK) as usize;
        block.ends[slot..].iter_mut().for_each(|end| *end = end.wrapping_add(growth));
        let added = record.len().saturating_sub(span.len());
        self.dirty_bytes += added;
        if !std::mem::replace(&mut block.dirty, true) {
            self.dirty.push(id / PER_BLOCK);
            self.dirty_bytes += block.data.len() + size_of::<Block>();
        }
        block.data.splice(span, record.iter().copied());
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
            block.data.shrink_to_fit();
            match cache.space {
                _ if block.data.is_empty() => kv.remove(&key)?,
                Space::LongValues => kv.put(&key, &compress(&block.encode())?)?,
                _ => kv.put(&key, &block.encode())?,
            }
        }
        Ok(())
    }
}
