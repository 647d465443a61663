//! Records by id, 32 to a key, so that neighbours in time share one seek.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::bytes::{Reader, put_uint};
use crate::kv::{Kv, Space};
use crate::{Error, Result};

const PER_BLOCK: u64 = 32;
/// Clean blocks are dropped, and dirty ones written, past this many bytes of each.
const CACHE_BYTES: usize = 48 << 20;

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

#[derive(Default)]
struct Cache {
    blocks: FxHashMap<u64, Box<Block>>,
    /// Read since clean blocks were last dropped.
    loaded: usize,
}

/// One transaction's window on the node records or the edge records.
pub(crate) struct Blocks {
    space: Space,
    cache: RefCell<Cache>,
    dirty_bytes: usize,
}

impl Blocks {
    pub fn new(space: Space) -> Self {
        Self { space, cache: RefCell::default(), dirty_bytes: 0 }
    }

    /// One seek, unless this transaction has met the block.
    #[inline]
    pub fn read<T>(&self, kv: &Kv, id: u64, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let mut cache = self.cache.borrow_mut();
        let block = match cache.blocks.get(&(id / PER_BLOCK)) {
            Some(block) => block,
            None => &*load(&mut cache, self.space, kv, id / PER_BLOCK)?,
        };
        read(&block.data[block.span(id)])
    }

    /// Replaces a record; no bytes remove it.
    pub fn write(&mut self, kv: &mut Kv, id: u64, record: &[u8]) -> Result<()> {
        let block = load(self.cache.get_mut(), self.space, kv, id / PER_BLOCK)?;
        let span = block.span(id);
        let growth = (record.len() as u32).wrapping_sub(span.len() as u32);
        let slot = (id % PER_BLOCK) as usize;
        block.ends[slot..].iter_mut().for_each(|end| *end = end.wrapping_add(growth));
        self.dirty_bytes += record.len().saturating_sub(span.len());
        if !std::mem::replace(&mut block.dirty, true) {
            self.dirty_bytes += block.data.len() + size_of::<Block>();
        }
        block.data.splice(span, record.iter().copied());
        if self.dirty_bytes > CACHE_BYTES { self.flush(kv) } else { Ok(()) }
    }

    pub fn flush(&mut self, kv: &mut Kv) -> Result<()> {
        let mut dirty: Vec<_> = self.cache.get_mut().blocks.extract_if(|_, b| b.dirty).collect();
        dirty.sort_unstable_by_key(|(number, _)| *number);
        self.dirty_bytes = 0;
        for (number, block) in dirty {
            let key = self.space.key(&[&number.to_be_bytes()]);
            if block.data.is_empty() { kv.remove(&key)? } else { kv.put(&key, &block.encode())? }
        }
        Ok(())
    }
}

fn load<'c>(
    cache: &'c mut Cache,
    space: Space,
    kv: &Kv,
    number: u64,
) -> Result<&'c mut Box<Block>> {
    if cache.loaded > CACHE_BYTES {
        cache.blocks.retain(|_, block| block.dirty);
        cache.loaded = 0;
    }
    Ok(match cache.blocks.entry(number) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => {
            let key = space.key(&[&number.to_be_bytes()]);
            let block = kv.get(&key, Block::decode)?.unwrap_or_default();
            cache.loaded += block.data.len() + size_of::<Block>();
            entry.insert(Box::new(block))
        }
    })
}
