//! One direction of adjacency: a sorted set of links, in chunks.
//!
//! A hub spans many chunks and many small nodes share one, so both scan at the speed of memory.
//! A chunk's key is an upper bound on its links: the first key at or after a link is its chunk.

pub(crate) mod chunk;
pub(crate) mod pending;

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::Result;
use crate::layout::adjacency::chunk::{Chunk, Link};
use crate::layout::adjacency::pending::Pending;
use crate::storage::bytes::Reader;
use crate::storage::table::{Kv, Space};

const CHUNK_LINKS: usize = 192;
/// The chunks that have been read are dropped past this many bytes.
const CACHE_BYTES: usize = 24 << 20;

fn key(space: Space, link: Link) -> Vec<u8> {
    let [owner, other, edge] = [link.owner, link.other, link.edge].map(u64::to_be_bytes);
    space.key(&[&owner, &link.kind.to_be_bytes(), &other, &edge])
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
#[derive(Default)]
struct Stretch {
    low: Link,
    high: Link,
    chunk: Chunk,
}

impl Stretch {
    /// One seek.
    fn read(kv: &Kv, space: Space, link: Link) -> Result<Self> {
        let mut found = Self { low: link, high: Link::MAX, chunk: Chunk::default() };
        kv.scan(&key(space, link), &[space as u8 + 1], false, |key, bytes| {
            (found.high, found.chunk) = (from_key(key)?, Chunk::decode(bytes)?);
            found.low = found.chunk.first().map_or(link, |first| first.min(link));
            Ok(false)
        })?;
        Ok(found)
    }

    #[inline]
    fn holds(&self, link: Link) -> bool {
        self.low <= link && link <= self.high
    }
}

#[derive(Default)]
struct Cache {
    stretches: Vec<Option<Stretch>>,
    /// Places in `stretches`.
    by_high: BTreeMap<Link, u32>,
    recent: usize,
    bytes: usize,
}

impl Cache {
    /// The stretch that `link` lies in.
    #[inline]
    fn find(&mut self, kv: &Kv, space: Space, link: Link) -> Result<&Stretch> {
        if !self.has(self.recent, link) {
            self.recent = self.fetch(kv, space, link)?;
        }
        Ok(self.stretches[self.recent].get_or_insert_default())
    }

    #[inline]
    fn has(&self, at: usize, link: Link) -> bool {
        matches!(self.stretches.get(at), Some(Some(stretch)) if stretch.holds(link))
    }

    fn fetch(&mut self, kv: &Kv, space: Space, link: Link) -> Result<usize> {
        let known = self.by_high.range(link..).next().map(|(_, at)| *at as usize);
        if let Some(at) = known.filter(|at| self.has(*at, link)) {
            return Ok(at);
        }
        if self.bytes > CACHE_BYTES {
            *self = Self::default();
        }
        let (stretch, at) = (Stretch::read(kv, space, link)?, self.stretches.len());
        self.forget(stretch.high);
        self.bytes += size_of::<Stretch>() + stretch.chunk.size();
        self.by_high.insert(stretch.high, at as u32);
        self.stretches.push(Some(stretch));
        Ok(at)
    }

    fn forget(&mut self, high: Link) {
        let stretch = self.by_high.remove(&high).and_then(|at| self.stretches[at as usize].take());
        self.bytes -= stretch.map_or(0, |stretch| stretch.chunk.size());
    }
}

pub(crate) struct PackedSet {
    space: Space,
    cache: RefCell<Cache>,
    pending: RefCell<Pending>,
}

impl PackedSet {
    pub fn new(space: Space) -> Self {
        Self { space, cache: RefCell::default(), pending: RefCell::default() }
    }

    /// Visits the links in `from..=to` in order, for as long as `visit` returns true.
    /// One seek for each chunk that has not been read before.
    #[inline]
    pub fn range(
        &self,
        kv: &Kv,
        from: Link,
        to: Link,
        mut visit: impl FnMut(Link) -> bool,
    ) -> Result<()> {
        if !self.pending.borrow_mut().has_any(from, to) {
            return self.stored(kv, from, to, &mut visit);
        }
        self.changed(kv, from, to, &mut visit)
    }

    /// The stored links, merged with the pending changes.
    fn changed(
        &self,
        kv: &Kv,
        from: Link,
        to: Link,
        visit: &mut dyn FnMut(Link) -> bool,
    ) -> Result<()> {
        let mut pending = self.pending.borrow_mut();
        let (mut pending, mut going) = (pending.sorted().range(from..=to).peekable(), true);
        self.stored(kv, from, to, &mut |stored| {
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
        kv: &Kv,
        mut from: Link,
        to: Link,
        visit: &mut impl FnMut(Link) -> bool,
    ) -> Result<()> {
        let mut cache = self.cache.borrow_mut();
        loop {
            let Stretch { high, chunk, .. } = cache.find(kv, self.space, from)?;
            if !chunk.visit(from, to, visit) || *high >= to || high.next() <= from {
                return Ok(());
            }
            from = high.next();
        }
    }

    pub fn note(&mut self, link: Link, present: bool) {
        self.pending.get_mut().push(link, present);
    }

    /// As [`Self::note`], but merges once too much is pending.
    pub fn set(&mut self, kv: &mut Kv, link: Link, present: bool) -> Result<()> {
        self.note(link, present);
        if self.pending.get_mut().is_full() { self.flush(kv) } else { Ok(()) }
    }

    /// Merges the pending changes in, rewriting each touched chunk once.
    pub fn flush(&mut self, kv: &mut Kv) -> Result<()> {
        let mut pending = self.pending.take().into_sorted().into_iter().peekable();
        let mut entries = Vec::new();
        while let Some((first, _)) = pending.peek() {
            let Stretch { high, chunk, .. } = Stretch::read(kv, self.space, *first)?;
            self.cache.get_mut().forget(high);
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
                kv.remove(&key(self.space, high))?;
                continue;
            }
            let pieces = links.len().div_ceil(CHUNK_LINKS);
            let mut pieces = links.chunks(links.len().div_ceil(pieces)).peekable();
            while let Some(piece) = pieces.next() {
                let bound = if pieces.peek().is_some() { piece[piece.len() - 1] } else { high };
                entries.push((key(self.space, bound), Chunk::encode(piece)));
            }
            // The chunks still to be read all lie after these.
            if entries.len() >= 1024 {
                kv.put_sorted(entries.drain(..))?;
            }
        }
        kv.put_sorted(entries)
    }
}
