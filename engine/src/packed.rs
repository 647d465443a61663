//! A sorted set of links, delta-coded in chunks. It holds adjacency and label membership.
//!
//! A hub spans many chunks and many small nodes share one, so both scan at the speed of decoding.
//! A chunk's key is an upper bound on its links: the first key at or after a link is its chunk.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::Result;
use crate::bytes::{Reader, put_int, put_slice, put_uint};
use crate::kv::{Kv, Space};

const CHUNK_LINKS: usize = 192;
/// Changes wait in memory, sorted, until there are this many or the transaction commits.
const PENDING_LINKS: usize = 500_000;

/// For adjacency: a node, an edge type, the neighbour and the edge's id.
/// For labels: the label, zero, a node and zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub owner: u64,
    pub kind: u32,
    pub other: u64,
    pub edge: u64,
}

impl Link {
    pub const MAX: Self = Self { owner: u64::MAX, kind: u32::MAX, other: u64::MAX, edge: u64::MAX };

    fn key(&self, space: Space) -> Vec<u8> {
        let [owner, other, edge] = [self.owner, self.other, self.edge].map(u64::to_be_bytes);
        space.key(&[&owner, &self.kind.to_be_bytes(), &other, &edge])
    }

    fn from_key(key: &[u8]) -> Result<Self> {
        let mut reader = Reader(key);
        reader.byte()?;
        Ok(Self {
            owner: u64::from_be_bytes(reader.array()?),
            kind: u32::from_be_bytes(reader.array()?),
            other: u64::from_be_bytes(reader.array()?),
            edge: u64::from_be_bytes(reader.array()?),
        })
    }
}

/// Each run of one owner and kind carries its length in bytes, so that a reader can skip it.
fn encode(links: &[Link]) -> Vec<u8> {
    let (mut out, mut run, mut owner) = (Vec::new(), Vec::new(), 0);
    for group in links.chunk_by(|a, b| (a.owner, a.kind) == (b.owner, b.kind)) {
        let mut last = Link::default();
        for link in group {
            put_uint(&mut run, link.other - last.other);
            put_int(&mut run, link.edge.wrapping_sub(last.edge) as i64);
            last = *link;
        }
        put_uint(&mut out, last.owner - owner);
        put_uint(&mut out, last.kind.into());
        put_slice(&mut out, &run);
        run.clear();
        owner = last.owner;
    }
    out
}

/// Visits a chunk's links in `from..=to`. False once `visit` or the range says to stop.
#[inline]
fn decode(
    chunk: &[u8],
    from: Link,
    to: Link,
    visit: &mut impl FnMut(Link) -> bool,
) -> Result<bool> {
    let (mut groups, mut owner) = (Reader(chunk), 0u64);
    while !groups.is_empty() {
        owner = owner.wrapping_add(groups.uint()?);
        let (kind, mut run) = (groups.uint()? as u32, Reader(groups.slice()?));
        if (owner, kind) < (from.owner, from.kind) {
            continue;
        }
        let mut link = Link { owner, kind, other: 0, edge: 0 };
        while !run.is_empty() {
            link.other = link.other.wrapping_add(run.uint()?);
            link.edge = link.edge.wrapping_add_signed(run.int()?);
            if link > to || (link >= from && !visit(link)) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// The chunk read last, known to hold every stored link in `from..=to`.
#[derive(Default)]
struct Recent {
    range: Option<(Link, Link)>,
    chunk: Vec<u8>,
}

pub(crate) struct PackedSet {
    space: Space,
    recent: RefCell<Recent>,
    /// True for a link to add, false for one to remove.
    pending: BTreeMap<Link, bool>,
}

impl PackedSet {
    pub fn new(space: Space) -> Self {
        Self { space, recent: RefCell::default(), pending: BTreeMap::new() }
    }

    /// Visits the links in `from..=to` in order, for as long as `visit` returns true.
    /// One seek, or none when the range lies in the chunk read last.
    pub fn range(
        &self,
        kv: &Kv,
        from: Link,
        to: Link,
        mut visit: impl FnMut(Link) -> bool,
    ) -> Result<()> {
        let mut pending = self.pending.range(from..=to).peekable();
        if pending.peek().is_none() {
            return self.stored(kv, from, to, &mut visit);
        }
        let mut going = true;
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

    fn stored(
        &self,
        kv: &Kv,
        from: Link,
        to: Link,
        visit: &mut impl FnMut(Link) -> bool,
    ) -> Result<()> {
        let mut recent = self.recent.borrow_mut();
        if recent.range.is_some_and(|(low, high)| low <= from && to <= high) {
            return decode(&recent.chunk, from, to, visit).map(drop);
        }
        let mut low = from;
        kv.scan(&from.key(self.space), &self.end(), false, |key, chunk| {
            let high = Link::from_key(key)?;
            let more = decode(chunk, from, to, visit)? && high < to;
            if more {
                low = Link { edge: high.edge.saturating_add(1), ..high };
            } else {
                recent.range = Some((low, high));
                chunk.clone_into(&mut recent.chunk);
            }
            Ok(more)
        })
    }

    pub fn set(&mut self, kv: &mut Kv, link: Link, present: bool) -> Result<()> {
        self.pending.insert(link, present);
        if self.pending.len() >= PENDING_LINKS { self.flush(kv) } else { Ok(()) }
    }

    /// Merges the pending changes in, rewriting each touched chunk once.
    pub fn flush(&mut self, kv: &mut Kv) -> Result<()> {
        self.recent.get_mut().range = None;
        let mut pending = std::mem::take(&mut self.pending).into_iter().peekable();
        while let Some((first, _)) = pending.peek() {
            let (mut high, mut stored) = (Link::MAX, Vec::new());
            kv.scan(&first.key(self.space), &self.end(), false, |key, chunk| {
                high = Link::from_key(key)?;
                decode(chunk, Link::default(), Link::MAX, &mut |link| {
                    stored.push(link);
                    true
                })?;
                Ok(false)
            })?;
            let (mut stored, mut links) = (stored.into_iter().peekable(), Vec::new());
            while let Some((link, add)) = pending.next_if(|(link, _)| *link <= high) {
                links.extend(std::iter::from_fn(|| stored.next_if(|old| *old < link)));
                stored.next_if_eq(&link);
                links.extend(add.then_some(link));
            }
            links.extend(stored);
            self.replace_chunk(kv, high, &links)?;
        }
        Ok(())
    }

    fn replace_chunk(&self, kv: &mut Kv, high: Link, links: &[Link]) -> Result<()> {
        if links.is_empty() {
            return kv.remove(&high.key(self.space));
        }
        let pieces = links.len().div_ceil(CHUNK_LINKS);
        let mut pieces = links.chunks(links.len().div_ceil(pieces)).peekable();
        while let Some(piece) = pieces.next() {
            let bound = if pieces.peek().is_some() { piece[piece.len() - 1] } else { high };
            kv.put(&bound.key(self.space), &encode(piece))?;
        }
        Ok(())
    }

    fn end(&self) -> [u8; 1] {
        [self.space as u8 + 1]
    }
}
