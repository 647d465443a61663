//! A chunk: sorted links in columns of fixed width, which are searched and read without decoding.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use crate::storage::bytes::{Reader, padded, put_uint};
use crate::{Error, Result};

/// An edge as one of its two nodes lists it. It holds that node, the edge's type, the other node
/// and the edge's id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub owner: u64,
    pub kind: u32,
    pub other: u64,
    pub edge: u64,
}

impl Link {
    pub const MAX: Self = Self { owner: u64::MAX, kind: u32::MAX, other: u64::MAX, edge: u64::MAX };

    /// Returns the same edge as its other node lists it.
    pub fn reversed(self) -> Self {
        Self { owner: self.other, other: self.owner, ..self }
    }

    /// Returns the next link in sort order. No stored link has the greatest edge id, so one exists.
    pub fn next(self) -> Self {
        Self { edge: self.edge.saturating_add(1), ..self }
    }
}

/// A column stores each number as its distance from the least one. Every distance takes as many
/// bytes as the greatest one needs.
#[derive(Clone, Copy, Default)]
struct Column {
    least: u64,
    mask: u64,
    start: u32,
    width: u32,
}

impl Column {
    fn write(out: &mut Vec<u8>, numbers: impl Iterator<Item = u64> + Clone) {
        let least = numbers.clone().min().unwrap_or(0);
        let span = numbers.clone().max().unwrap_or(0) - least;
        let width = (u64::BITS - span.leading_zeros()).div_ceil(8) as usize;
        put_uint(out, least);
        out.push(width as u8);
        for number in numbers {
            out.extend((number - least).to_le_bytes());
            out.truncate(out.len() - (8 - width));
        }
    }

    #[inline(always)]
    fn get(self, bytes: &[u8], at: usize) -> u64 {
        let start = self.start as usize + at * self.width as usize;
        let word = bytes.get(start..start + 8).and_then(<[u8]>::first_chunk).unwrap_or(&[0; 8]);
        self.least.wrapping_add(u64::from_le_bytes(*word) & self.mask)
    }

    /// Reads the column of `count` numbers that `reader` is at, in a chunk of `length` bytes.
    fn read(reader: &mut Reader, count: usize, length: usize) -> Result<Self> {
        let (least, width) = (reader.uint()?, u32::from(reader.byte()?));
        let start = (length - reader.0.len()) as u32;
        if width > 8 || reader.0.split_off(..count * width as usize).is_none() {
            return Err(malformed());
        }
        Ok(Self { least, mask: u64::MAX.unbounded_shr(64 - 8 * width), start, width })
    }
}

fn malformed() -> Error {
    Error::damaged("a chunk of links is malformed")
}

/// A chunk divides its links into runs. A run is the links that have the same owner and type.
#[derive(Clone, Default)]
pub(crate) struct Chunk {
    /// The stored bytes are followed by eight zeros, so that any number can be loaded as a whole
    /// word.
    bytes: Arc<[u8]>,
    runs: usize,
    links: usize,
    owners: Column,
    kinds: Column,
    /// For each run, this holds the place after its last link.
    ends: Column,
    others: Column,
    edges: Column,
    /// The last search started at this run. The runs after it are tried first, because nodes are often
    /// asked for in order.
    last_run: Cell<usize>,
}

impl Chunk {
    pub fn encode(links: &[Link]) -> Vec<u8> {
        let mut ends = Vec::new();
        for run in links.chunk_by(|a, b| (a.owner, a.kind) == (b.owner, b.kind)) {
            ends.push(ends.last().unwrap_or(&0) + run.len());
        }
        let mut out = Vec::with_capacity(links.len() * 8 + 64);
        put_uint(&mut out, ends.len() as u64);
        put_uint(&mut out, links.len() as u64);
        Column::write(&mut out, ends.iter().map(|end| links[end - 1].owner));
        Column::write(&mut out, ends.iter().map(|end| links[end - 1].kind.into()));
        Column::write(&mut out, ends.iter().map(|end| *end as u64));
        Column::write(&mut out, links.iter().map(|link| link.other));
        Column::write(&mut out, links.iter().map(|link| link.edge));
        out
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        let mut count = || u16::try_from(reader.uint()?).map_err(|_| malformed());
        let (runs, links) = (usize::from(count()?), usize::from(count()?));
        let mut column = |count| Column::read(&mut reader, count, bytes.len());
        Ok(Self {
            runs,
            links,
            owners: column(runs)?,
            kinds: column(runs)?,
            ends: column(runs)?,
            others: column(links)?,
            edges: column(links)?,
            last_run: Cell::new(0),
            bytes: padded(bytes),
        })
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn first(&self) -> Option<Link> {
        let mut first = None;
        self.visit(Link::default(), Link::MAX, &mut |link| first.replace(link).is_some());
        first
    }

    /// Visits the links in `from..=to`. It stops and returns false as soon as `visit` does.
    #[inline(always)]
    pub fn visit(&self, from: Link, to: Link, visit: &mut impl FnMut(Link) -> bool) -> bool {
        let (bytes, others, edges) = (&self.bytes[..], self.others, self.edges);
        self.runs(
            from,
            to,
            #[inline(always)]
            |owner, kind, places| {
                for at in places {
                    let (other, edge) = (others.get(bytes, at), edges.get(bytes, at));
                    if !visit(Link { owner, kind, other, edge }) {
                        return false;
                    }
                }
                true
            },
        )
    }

    /// Loads the runs, and the links that lie this share of the way through the chunk.
    #[inline]
    pub fn touch(&self, share: f32) -> u64 {
        let at = (self.links as f32 * share) as usize;
        let runs = self.get(self.owners, 0) ^ self.get(self.ends, 0);
        runs ^ self.get(self.others, at) ^ self.get(self.edges, at)
    }

    /// Counts the links in `from..=to`, without reading them.
    pub fn count(&self, from: Link, to: Link) -> usize {
        let mut count = 0;
        self.runs(from, to, |_, _, places| {
            count += places.len();
            true
        });
        count
    }

    /// Visits the parts of runs that lie in `from..=to`, each with its owner and type. It stops and
    /// returns false as soon as `visit` does.
    #[inline(always)]
    fn runs(
        &self,
        from: Link,
        to: Link,
        mut visit: impl FnMut(u64, u32, Range<usize>) -> bool,
    ) -> bool {
        let run_key = |run| (self.get(self.owners, run), self.get(self.kinds, run) as u32);
        let link_key = |at| (self.get(self.others, at), self.get(self.edges, at));
        let end_of = |run| (self.get(self.ends, run) as usize).min(self.links);
        let is_before = |run| run_key(run) < (from.owner, from.kind);
        let has_earlier_owner = |run| self.get(self.owners, run) < from.owner;
        let last = self.last_run.get();
        let is_near = last < self.runs
            && is_before(last)
            && self.get(self.owners, last).saturating_add(1) >= from.owner;
        let mut first =
            if is_near { last } else { partition_point(0, self.runs, has_earlier_owner) };
        while first < self.runs && is_before(first) {
            first += 1;
        }
        self.last_run.set(first);
        for run in first..self.runs {
            let (owner, kind) = run_key(run);
            if (owner, kind) > (to.owner, to.kind) {
                break;
            }
            let (mut start, mut end) = (run.checked_sub(1).map_or(0, end_of), end_of(run));
            if (Link { owner, kind, other: 0, edge: 0 }) < from {
                start = partition_point(start, end, |at| link_key(at) < (from.other, from.edge));
            }
            if (Link { owner, kind, ..Link::MAX }) > to {
                // Two nodes seldom have more than one edge of a type.
                let is_within = |at| link_key(at) <= (to.other, to.edge);
                let is_short = start + 1 < end && !is_within(start + 1);
                end = partition_point(start, if is_short { start + 1 } else { end }, is_within);
            }
            if !visit(owner, kind, start..end) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn get(&self, column: Column, at: usize) -> u64 {
        column.get(&self.bytes, at)
    }
}

/// Returns the first place in `low..high` at which `holds` is false. It must be false at every
/// later place too.
#[inline]
fn partition_point(mut low: usize, mut high: usize, holds: impl Fn(usize) -> bool) -> usize {
    while high.saturating_sub(low) > 1 {
        // The loop runs equally often whatever it finds, so the processor need not guess.
        let half = (high - low) / 2;
        let skipped = std::hint::select_unpredictable(holds(low + half - 1), half, 0);
        (low, high) = (low + skipped, high + skipped - half);
    }
    low + usize::from(low < high && holds(low))
}
