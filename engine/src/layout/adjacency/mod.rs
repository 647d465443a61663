//! Stores the edges of every node in one direction, as a sorted set of links that is cut into
//! chunks.
//!
//! A node with many edges spans many chunks, and many nodes with few edges share one chunk, so both
//! kinds are fast to scan. A chunk's key is an upper bound on its links. The chunk that holds a
//! link is therefore the one with the first key at or after that link.
//!
//! May use: no sibling module.

mod cache;
pub(crate) mod chunk;
pub(crate) mod pending;

use std::cell::RefCell;

use crate::Result;
pub(crate) use crate::layout::adjacency::cache::CachedChunk;
use crate::layout::adjacency::cache::{Cache, key};
use crate::layout::adjacency::chunk::{Chunk, Link};
use crate::layout::adjacency::pending::PendingLinks;
use crate::storage::pool::Pool;
use crate::storage::table::{Keyspace, Table};

const CHUNK_LINKS: usize = 192;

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
    #[inline(always)]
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

    /// Brings the cached links of the first few owners into the processor's cache, and returns how
    /// many owners that were.
    pub fn warm(&self, owners: impl Iterator<Item = u64>) -> usize {
        self.cache.borrow().warm(owners)
    }

    /// Counts the links in `from..=to`. Unless some have changed, it reads no link.
    pub fn count(&self, table: &Table, from: Link, to: Link) -> Result<usize> {
        let mut count = 0;
        if self.pending.borrow_mut().has_any(from, to) {
            self.changed(table, from, to, &mut |_| {
                count += 1;
                true
            })?;
        } else {
            self.chunks(table, from, to, |chunk, from| {
                count += chunk.count(from, to);
                true
            })?;
        }
        Ok(count)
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

    #[inline(always)]
    fn stored(
        &self,
        table: &Table,
        from: Link,
        to: Link,
        visit: &mut impl FnMut(Link) -> bool,
    ) -> Result<()> {
        self.chunks(
            table,
            from,
            to,
            #[inline(always)]
            |chunk, from| chunk.visit(from, to, visit),
        )
    }

    /// Visits the chunks that hold `from..=to`, each with the first link that is left, for as long as
    /// `visit` returns true.
    #[inline(always)]
    fn chunks(
        &self,
        table: &Table,
        mut from: Link,
        to: Link,
        mut visit: impl FnMut(&Chunk, Link) -> bool,
    ) -> Result<()> {
        let mut cache = self.cache.borrow_mut();
        loop {
            let CachedChunk { high, chunk, .. } = cache.find(table, self.keyspace, from)?;
            if !visit(chunk, from) || *high >= to || high.next() <= from {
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
