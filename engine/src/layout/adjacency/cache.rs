//! Reads chunks from the table, and finds the one for a link among those that have been read.

use std::collections::BTreeMap;
use std::hint::black_box;

use crate::Result;
use crate::layout::adjacency::chunk::{Chunk, Link};
use crate::storage::bytes::Reader;
use crate::storage::pool::Member;
use crate::storage::table::{Keyspace, Table};

const OWNERS_PER_HINT: u64 = 4;
const HINTS_PER_CHUNK: usize = 16;
/// While chunks are asked for in order, each seek reads more of them, up to this many.
const MAX_CHUNKS_PER_SEEK: usize = 8;
/// A read of many nodes asks the memory for the chunks of this many at a time.
const WARMED_OWNERS: usize = 32;

pub(super) fn key(keyspace: Keyspace, link: Link) -> Vec<u8> {
    let [owner, other, edge] = [link.owner, link.other, link.edge].map(u64::to_be_bytes);
    keyspace.key(&[&owner, &link.kind.to_be_bytes(), &other, &edge])
}

fn from_key(key: &[u8]) -> Result<Link> {
    let mut reader = Reader(key);
    reader.byte()?;
    Ok(Link {
        owner: u64::from_be_bytes(reader.array()?),
        kind: u32::from_be_bytes(reader.array()?),
        other: u64::from_be_bytes(reader.array()?),
        edge: u64::from_be_bytes(reader.array()?),
    })
}

/// A chunk that is known to hold every stored link in `low..=high`.
#[derive(Clone, Default)]
pub(crate) struct CachedChunk {
    low: Link,
    pub(super) high: Link,
    pub(super) chunk: Chunk,
    /// This is a guess at the place of the following chunk in the cache.
    next: u32,
}

impl CachedChunk {
    /// Reads the chunk that `link` belongs in, with one seek.
    pub(super) fn read(table: &Table, keyspace: Keyspace, link: Link) -> Result<Self> {
        let mut found = Self { low: link, high: Link::MAX, ..Self::default() };
        Self::read_from(table, keyspace, link, |chunk| {
            found = chunk;
            false
        })?;
        Ok(found)
    }

    /// Visits the stored chunks from the one that `link` belongs in, while `visit` returns true.
    fn read_from(
        table: &Table,
        keyspace: Keyspace,
        mut link: Link,
        mut visit: impl FnMut(Self) -> bool,
    ) -> Result<()> {
        table.scan(&key(keyspace, link), &[keyspace as u8 + 1], false, |key, bytes| {
            let (high, chunk) = (from_key(key)?, Chunk::decode(bytes)?);
            let low = chunk.first().map_or(link, |first| first.min(link));
            link = high.next();
            Ok(visit(Self { low, high, chunk, next: 0 }))
        })
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.chunk.size()
    }

    #[inline(always)]
    fn holds(&self, link: Link) -> bool {
        self.low <= link && link <= self.high
    }
}

#[derive(Default)]
pub(super) struct Cache {
    chunks: Vec<Option<CachedChunk>>,
    /// This maps each chunk's upper bound to its place in `chunks`.
    by_high: BTreeMap<Link, u32>,
    recent: usize,
    /// For a few consecutive owners, this has the place of a chunk with links of theirs. Trying that
    /// chunk and the next is several times faster than searching `by_high`.
    hints: Vec<u32>,
    /// This counts the seeks in a row that were for the chunk after the recent one.
    streak: usize,
    pub pool: Member<Link, CachedChunk>,
}

impl Cache {
    /// Returns the chunk that `link` belongs in.
    #[inline(always)]
    pub fn find(&mut self, table: &Table, keyspace: Keyspace, link: Link) -> Result<&CachedChunk> {
        if !self.has(self.recent, link) {
            self.recent = self.place(table, keyspace, link)?;
        }
        Ok(self.chunks[self.recent].get_or_insert_default())
    }

    /// Loads the hints, then the chunks and then the links of the first few owners. The loads of
    /// different owners overlap, which they cannot while each list is read in turn.
    pub fn warm(&self, owners: impl Iterator<Item = u64>) -> usize {
        let (mut places, mut count) = ([(0, 0); WARMED_OWNERS], 0);
        for (place, owner) in places.iter_mut().zip(owners) {
            (*place, count) = ((self.hint(owner), owner), count + 1);
        }
        let chunks = || {
            let each = places[..count].chunk_by(|a, b| a.0 == b.0).map(|same| same[0]);
            each.filter_map(|(at, owner)| Some((self.get(at)?, owner)))
        };
        black_box(chunks().fold(0, |bits, (it, _)| bits ^ it.low.owner ^ it.high.edge));
        black_box(chunks().fold(0, |bits, (CachedChunk { low, high, chunk, .. }, owner)| {
            let span = high.owner.wrapping_sub(low.owner) as u32 as f32 + 1.0;
            bits ^ chunk.touch((owner.wrapping_sub(low.owner) as u32 as f32 / span).min(1.0))
        }));
        count
    }

    #[inline(always)]
    fn get(&self, at: usize) -> Option<&CachedChunk> {
        self.chunks.get(at)?.as_ref()
    }

    #[inline(always)]
    fn has(&self, at: usize, link: Link) -> bool {
        matches!(self.get(at), Some(cached) if cached.holds(link))
    }

    #[inline(always)]
    fn slot(&self, owner: u64) -> usize {
        (owner / OWNERS_PER_HINT) as usize & self.hints.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn hint(&self, owner: u64) -> usize {
        self.hints.get(self.slot(owner)).map_or(0, |at| *at as usize)
    }

    /// Returns the place of the chunk that `link` belongs in, if that is not the recent one.
    #[inline(never)]
    fn place(&mut self, table: &Table, keyspace: Keyspace, link: Link) -> Result<usize> {
        let hinted = self.hint(link.owner);
        if self.has(hinted, link) {
            return Ok(hinted);
        }
        // One of these two may end just before the link.
        let slot_of = |link: Link| link.owner / OWNERS_PER_HINT;
        let before = [self.recent, hinted].into_iter().find_map(|at| {
            let it = self.get(at)?;
            let is_close = it.high < link && slot_of(link) - slot_of(it.high) <= 1;
            is_close.then_some((at, it.next as usize))
        });
        if let Some((_, next)) = before.filter(|(_, next)| self.has(*next, link)) {
            return Ok(next);
        }
        let known = self.by_high.range(link..).next().map(|(_, at)| *at as usize);
        let at = match known.filter(|at| self.has(*at, link)) {
            Some(at) => at,
            None => self.fetch(table, keyspace, link, before.is_some())?,
        };
        let slot = self.slot(link.owner);
        match before.and_then(|(before, _)| self.chunks.get_mut(before)?.as_mut()) {
            Some(before) => before.next = at as u32,
            None => self.hints[slot] = at as u32,
        }
        Ok(at)
    }

    /// Adds the chunk that `link` belongs in, and returns its place. If it `follows` one that was
    /// just used, the next few may be added too.
    fn fetch(
        &mut self,
        table: &Table,
        keyspace: Keyspace,
        link: Link,
        follows: bool,
    ) -> Result<usize> {
        if self.pool.must_drop_entries() {
            self.chunks.clear();
            self.by_high.clear();
        }
        if let Some(shared) = self.pool.find(&link, |_, it| it.holds(link).then(|| it.size())) {
            return Ok(self.insert(shared));
        }
        self.streak = if follows { self.streak + 1 } else { 0 };
        let (first, wanted) = (self.chunks.len(), self.streak.clamp(1, MAX_CHUNKS_PER_SEEK));
        let add = |cache: &mut Self, mut cached: CachedChunk| {
            cache.pool.add(cached.high, &cached, cached.size());
            cached.next = cache.chunks.len() as u32 + 1;
            cache.insert(cached)
        };
        CachedChunk::read_from(table, keyspace, link, |cached| {
            let is_known = self.chunks.len() > first && self.by_high.contains_key(&cached.high);
            !is_known && add(self, cached) + 1 < first + wanted
        })?;
        if self.chunks.len() == first {
            add(self, CachedChunk { low: link, high: Link::MAX, ..CachedChunk::default() });
        }
        Ok(first)
    }

    fn insert(&mut self, cached: CachedChunk) -> usize {
        let at = self.chunks.len();
        let replaced = self.by_high.insert(cached.high, at as u32);
        self.remove(replaced);
        self.chunks.push(Some(cached));
        let mut unhinted = at..=at;
        if self.hints.len() < self.chunks.len() * HINTS_PER_CHUNK {
            self.hints = vec![0; (self.chunks.len() * HINTS_PER_CHUNK).next_power_of_two()];
            unhinted = 0..=at;
        }
        unhinted.for_each(|at| self.add_hints(at));
        at
    }

    /// Points each hint whose first owner lies in a chunk at that chunk.
    fn add_hints(&mut self, at: usize) {
        let Some(&CachedChunk { low, high, .. }) = self.get(at) else { return };
        let slots = low.owner / OWNERS_PER_HINT + 1..=high.owner / OWNERS_PER_HINT;
        for slot in slots.take(HINTS_PER_CHUNK) {
            let slot = self.slot(slot * OWNERS_PER_HINT);
            self.hints[slot] = at as u32;
        }
    }

    pub fn evict(&mut self, high: Link) {
        let at = self.by_high.remove(&high);
        self.remove(at);
    }

    fn remove(&mut self, at: Option<u32>) {
        if let Some(old) = at.and_then(|at| self.chunks[at as usize].take()) {
            self.pool.resize(old.chunk.size(), 0);
        }
    }
}
