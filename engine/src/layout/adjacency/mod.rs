//! Stores the edges of every node in one direction, as a sorted set of links that is cut into
//! chunks.
//!
//! A node with many edges spans many chunks, and many nodes with few edges share one chunk, so both
//! kinds are fast to scan. A chunk's key is an upper bound on its links. The chunk that holds a
//! link is therefore the one with the first key at or after that link.
//!
//! May use: no sibling module.

pub(crate) mod chunk;
pub(crate) mod pending;

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::Result;
use crate::layout::adjacency::chunk::{Chunk, Link};
use crate::layout::adjacency::pending::PendingLinks;
use crate::storage::bytes::Reader;
use crate::storage::pool::{Member, Pool};
use crate::storage::table::{Keyspace, Table};

const CHUNK_LINKS: usize = 192;
const OWNERS_PER_HINT: u64 = 4;
const HINTS_PER_CHUNK: usize = 16;

fn key(keyspace: Keyspace, link: Link) -> Vec<u8> {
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
    high: Link,
    chunk: Chunk,
}

impl CachedChunk {
    /// Reads the chunk that `link` belongs in, with one seek.
    fn read(table: &Table, keyspace: Keyspace, link: Link) -> Result<Self> {
        let mut found = Self { low: link, high: Link::MAX, chunk: Chunk::default() };
        table.scan(&key(keyspace, link), &[keyspace as u8 + 1], false, |key, bytes| {
            (found.high, found.chunk) = (from_key(key)?, Chunk::decode(bytes)?);
            found.low = found.chunk.first().map_or(link, |first| first.min(link));
            Ok(false)
        })?;
        Ok(found)
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.chunk.size()
    }

    #[inline]
    fn holds(&self, link: Link) -> bool {
        self.low <= link && link <= self.high
    }
}

#[derive(Default)]
struct Cache {
    chunks: Vec<Option<CachedChunk>>,
    /// This maps each chunk's upper bound to its place in `chunks`.
    by_high: BTreeMap<Link, u32>,
    recent: usize,
    /// For a few consecutive owners, this has the place of the chunk that was last found for one of
    /// them. Trying that first is several times faster than searching `by_high`.
    hints: Vec<u32>,
    pool: Member<Link, CachedChunk>,
}

impl Cache {
    /// Returns the chunk that `link` belongs in.
    #[inline]
    fn find(&mut self, table: &Table, keyspace: Keyspace, link: Link) -> Result<&CachedChunk> {
        if !self.has(self.recent, link) {
            let slot = (link.owner / OWNERS_PER_HINT) as usize & self.hints.len().wrapping_sub(1);
            self.recent = self.hints.get(slot).map_or(0, |at| *at as usize);
            if !self.has(self.recent, link) {
                self.recent = self.fetch(table, keyspace, link)?;
                self.hints.get_mut(slot).into_iter().for_each(|hint| *hint = self.recent as u32);
            }
        }
        Ok(self.chunks[self.recent].get_or_insert_default())
    }

    #[inline]
    fn has(&self, at: usize, link: Link) -> bool {
        matches!(self.chunks.get(at), Some(Some(cached)) if cached.holds(link))
    }

    fn fetch(&mut self, table: &Table, keyspace: Keyspace, link: Link) -> Result<usize> {
        let known = self.by_high.range(link..).next().map(|(_, at)| *at as usize);
        if let Some(at) = known.filter(|at| self.has(*at, link)) {
            return Ok(at);
        }
        if self.pool.must_drop_entries() {
            self.chunks.clear();
            self.by_high.clear();
        }
        let cached = match self.pool.find(&link, |_, it| it.holds(link).then(|| it.size())) {
            Some(shared) => shared,
            None => {
                let cached = CachedChunk::read(table, keyspace, link)?;
                self.pool.add(cached.high, &cached, cached.size());
                cached
            }
        };
        self.evict(cached.high);
        self.by_high.insert(cached.high, self.chunks.len() as u32);
        self.chunks.push(Some(cached));
        if self.hints.len() < self.chunks.len() * HINTS_PER_CHUNK {
            self.hints = vec![0; (self.chunks.len() * HINTS_PER_CHUNK).next_power_of_two()];
        }
        Ok(self.chunks.len() - 1)
    }

    fn evict(&mut self, high: Link) {
        if let Some(old) = self.by_high.remove(&high).and_then(|at| self.chunks[at as usize].take())
        {
            self.pool.resize(old.chunk.size(), 0);
        }
    }
}

pub(crate) struct Adjacency {
    keyspace: Keyspace,
    cache: RefCell<Cache>,
    pending: RefCell<PendingLinks>,
}

impl Adjacency {
    pub fn new(keyspace: Keyspace) -> Self {
        Self { keyspace, cache: RefCell::default(), pending: RefCell::default() }
    }

    pub fn join(&mut self, pool: &Pool<Link, CachedChunk>, version: Option<u64>) {
        self.cache.get_mut().pool.join(pool, version);
    }

    /// Visits the links in `from..=to` in order, for as long as `visit` returns true. It costs one
    /// seek for each chunk that is not cached.
    #[inline]
    pub fn range(
        &self,
        table: &Table,
        from: Link,
        to: Link,
        mut visit: impl FnMut(Link) -> bool,
    ) -> Result<()> {
        if !self.pending.borrow_mut().has_any(from, to) {
            return self.stored(table, from, to, &mut visit);
        }
        self.changed(table, from, to, &mut visit)
    }

    /// Visits the stored links with the pending changes applied to them.
    fn changed(
        &self,
        table: &Table,
        from: Link,
        to: Link,
        visit: &mut dyn FnMut(Link) -> bool,
    ) -> Result<()> {
        let mut pending = self.pending.borrow_mut();
        let (mut pending, mut going) = (pending.sorted().range(from..=to).peekable(), true);
        self.stored(table, from, to, &mut |stored| {
            let mut changed = false;
            while going && let Some((link, add)) = pending.next_if(|(link, _)| **link <= stored) {
                changed = *link == stored;
                going = !add || visit(*link);
            }
            going = going && (changed || visit(stored));
            going
        })?;
        while going && let Some((link, add)) = pending.next() {
            going = !add || visit(*link);
        }
        Ok(())
    }

    #[inline]
    fn stored(
        &self,
        table: &Table,
        mut from: Link,
        to: Link,
        visit: &mut impl FnMut(Link) -> bool,
    ) -> Result<()> {
        let mut cache = self.cache.borrow_mut();
        loop {
            let CachedChunk { high, chunk, .. } = cache.find(table, self.keyspace, from)?;
            if !chunk.visit(from, to, visit) || *high >= to || high.next() <= from {
                return Ok(());
            }
            from = high.next();
        }
    }

    pub fn note(&mut self, link: Link, present: bool) {
        self.pending.get_mut().push(link, present);
    }

    /// Works like [`Self::note`], but merges the changes once too many are pending.
    pub fn set(&mut self, table: &mut Table, link: Link, present: bool) -> Result<()> {
        self.note(link, present);
        if self.pending.get_mut().is_full() { self.flush(table) } else { Ok(()) }
    }

    /// Merges the pending changes into the table, and rewrites each affected chunk once.
    pub fn flush(&mut self, table: &mut Table) -> Result<()> {
        let mut pending = self.pending.take().into_sorted().into_iter().peekable();
        let mut entries = Vec::new();
        while let Some((first, _)) = pending.peek() {
            let CachedChunk { high, chunk, .. } = CachedChunk::read(table, self.keyspace, *first)?;
            self.cache.get_mut().evict(high);
            let mut stored = Vec::with_capacity(CHUNK_LINKS);
            chunk.visit(Link::default(), Link::MAX, &mut |link| {
                stored.push(link);
                true
            });
            let (mut stored, mut links) = (stored.into_iter().peekable(), Vec::new());
            while let Some((link, add)) = pending.next_if(|(link, _)| *link <= high) {
                links.extend(std::iter::from_fn(|| stored.next_if(|old| *old < link)));
                stored.next_if_eq(&link);
                links.extend(add.then_some(link));
            }
            links.extend(stored);
            if links.is_empty() {
                table.remove(&key(self.keyspace, high))?;
                continue;
            }
            let pieces = links.len().div_ceil(CHUNK_LINKS);
            let mut pieces = links.chunks(links.len().div_ceil(pieces)).peekable();
            while let Some(piece) = pieces.next() {
                let bound = if pieces.peek().is_some() { piece[piece.len() - 1] } else { high };
                entries.push((key(self.keyspace, bound), Chunk::encode(piece)));
            }
            // Writing these early is safe, because every chunk that is still to be read lies after
            // them.
            if entries.len() >= 1024 {
                table.put_sorted(entries.drain(..))?;
            }
        }
        table.put_sorted(entries)
    }
}
