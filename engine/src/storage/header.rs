//! The header: a small record that every transaction reads first. It holds the format version, the
//! commit's stamp and the counters.

use rustc_hash::FxHashMap;

use crate::storage::bytes::{Reader, put_uint};
use crate::{Direction, Error, FORMAT_VERSION, Name, Result};

/// Names one of the numbers in the header.
#[derive(Clone, Copy)]
pub(crate) enum Counter {
    CatalogStamp,
    NextNode,
    NextEdge,
    NextLongValue,
    LogEntries,
    LogBytes,
    /// This counts the commits that asked for an erasure which is not finished yet.
    ErasuresOwed,
    /// This counts the deliberate deletions since the last erasure that did not ask for one.
    Leftovers,
    Nodes(Option<Name>),
    Edges(Option<Name>),
    /// This is the last entry in the outbox of the index with this id.
    OutboxEnd(u32),
    /// This is the last entry of that outbox that the index is known to cover.
    OutboxStart(u32),
    /// This counts the keys in the range or unique index with this id.
    Indexed(u32),
    /// This counts the edges, of one type or of any, that leave or reach the nodes with a label.
    Ends(Name, Direction, Option<Name>),
}

/// The stored name of a counter: a tag, and two numbers that say what it counts.
type Key = (u8, u32, u32);

impl Counter {
    #[inline]
    fn key(self) -> Key {
        let or_all = |name: Option<Name>| name.map_or(0, |name| name.0.wrapping_add(1));
        match self {
            Self::CatalogStamp => (0, 0, 0),
            Self::NextNode => (0, 1, 0),
            Self::NextEdge => (0, 2, 0),
            Self::NextLongValue => (0, 3, 0),
            Self::LogEntries => (0, 4, 0),
            Self::LogBytes => (0, 5, 0),
            Self::ErasuresOwed => (0, 6, 0),
            Self::Leftovers => (0, 7, 0),
            Self::Nodes(label) => (1, or_all(label), 0),
            Self::Edges(kind) => (2, or_all(kind), 0),
            Self::OutboxEnd(index) => (3, index, 0),
            Self::OutboxStart(index) => (4, index, 0),
            Self::Indexed(index) => (5, index, 0),
            Self::Ends(label, Direction::Out, kind) => (6, label.0, or_all(kind)),
            Self::Ends(label, Direction::In, kind) => (7, label.0, or_all(kind)),
        }
    }
}

/// The decoded header. A counter that is absent is zero.
#[derive(Default)]
pub(crate) struct Header {
    /// This stamp is random, and each commit draws a new one.
    pub commit: u64,
    counters: FxHashMap<Key, u64>,
}

impl Header {
    /// A file that has been replaced gets this header, which reads as version zero.
    pub const RETIRED: [u8; 1] = [0];

    /// Checks the version. Returns the commit's stamp, and a reader for the counters.
    fn open(bytes: &[u8]) -> Result<(u64, Reader<'_>)> {
        let mut reader = Reader(bytes);
        match reader.uint()? {
            0 => Err(Error::Retired),
            FORMAT_VERSION => Ok((reader.uint()?, reader)),
            version if version < FORMAT_VERSION => Err(Error::OlderFormat),
            version => Err(Error::NewerFormat(version)),
        }
    }

    pub fn commit_of(bytes: &[u8]) -> Result<u64> {
        Ok(Self::open(bytes)?.0)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (commit, mut reader) = Self::open(bytes)?;
        let mut counters = FxHashMap::default();
        counters.reserve(bytes.len() / 5);
        while !reader.is_empty() {
            let key = (reader.byte()?, reader.uint()? as u32, reader.uint()? as u32);
            counters.insert(key, reader.uint()?);
        }
        Ok(Self { commit, counters })
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put_uint(&mut out, FORMAT_VERSION);
        put_uint(&mut out, self.commit);
        for (&(tag, first, second), value) in self.counters.iter().filter(|(_, n)| **n != 0) {
            out.push(tag);
            [first.into(), second.into(), *value].into_iter().for_each(|n| put_uint(&mut out, n));
        }
        out
    }

    /// Whether both headers have the same counts of nodes and edges.
    pub fn has_same_counts(&self, other: &Self) -> bool {
        let within = |a: &Self, b: &Self| {
            let mut counts =
                a.counters.iter().filter(|((tag, ..), _)| matches!(tag, 1 | 2 | 6 | 7));
            counts.all(|(key, count)| b.counters.get(key).unwrap_or(&0) == count)
        };
        within(self, other) && within(other, self)
    }

    /// Adds `change` to the counts of edges of one type at a node that has these labels.
    pub fn add_ends(&mut self, labels: &[Name], direction: Direction, kind: Name, change: i64) {
        for label in labels {
            self.add(Counter::Ends(*label, direction, None), change);
            self.add(Counter::Ends(*label, direction, Some(kind)), change);
        }
    }

    pub fn get(&self, counter: Counter) -> u64 {
        self.counters.get(&counter.key()).copied().unwrap_or(0)
    }

    pub fn set(&mut self, counter: Counter, value: u64) {
        self.counters.insert(counter.key(), value);
    }

    /// Adds to a counter, and returns its previous value.
    pub fn add(&mut self, counter: Counter, change: i64) -> u64 {
        let value = self.counters.entry(counter.key()).or_default();
        std::mem::replace(value, value.saturating_add_signed(change))
    }
}

/// Returns a random number. It is seeded by the operating system, so processes draw different ones.
pub(crate) fn random() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
}
