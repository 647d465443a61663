//! The one small record that every transaction reads first: version, counters and counts.

use std::collections::BTreeMap;

use crate::bytes::{Reader, put_uint};
use crate::{Error, FORMAT_VERSION, Name, Result};

/// What a number in the head counts.
#[derive(Clone, Copy)]
pub(crate) enum Counter {
    CatalogStamp,
    NextNode,
    NextEdge,
    Nodes(Option<Name>),
    Edges(Option<Name>),
    /// The last entry in a full-text index's outbox.
    OutboxEnd(u32),
    /// The entry up to which that outbox has been emptied.
    OutboxStart(u32),
    /// The keys in a property index.
    Indexed(u32),
    /// One if a property was ever stored under this name.
    IsKey(Name),
}

impl Counter {
    fn key(self) -> u64 {
        let (tag, subject) = match self {
            Self::CatalogStamp => (0, 0),
            Self::NextNode => (0, 1),
            Self::NextEdge => (0, 2),
            Self::Nodes(None) => (0, 3),
            Self::Edges(None) => (0, 4),
            Self::Nodes(Some(label)) => (1, label.0),
            Self::Edges(Some(kind)) => (2, kind.0),
            Self::OutboxEnd(index) => (3, index),
            Self::OutboxStart(index) => (4, index),
            Self::Indexed(index) => (5, index),
            Self::IsKey(key) => (6, key.0),
        };
        u64::from(subject) << 3 | tag
    }
}

/// A counter that is absent is zero.
#[derive(Default)]
pub(crate) struct Head(BTreeMap<u64, u64>);

impl Head {
    /// The head of a file that another has replaced: version zero.
    pub const RETIRED: [u8; 1] = [0];

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        match reader.uint()? {
            0 => return Err(Error::Retired),
            FORMAT_VERSION => {}
            version if version < FORMAT_VERSION => return Err(Error::OlderFormat),
            version => return Err(Error::NewerFormat(version)),
        }
        let pairs = std::iter::from_fn(|| {
            (!reader.is_empty()).then(|| Ok((reader.uint()?, reader.uint()?)))
        });
        pairs.collect::<Result<_>>().map(Self)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put_uint(&mut out, FORMAT_VERSION);
        for (key, value) in self.0.iter().filter(|(_, value)| **value != 0) {
            put_uint(&mut out, *key);
            put_uint(&mut out, *value);
        }
        out
    }

    pub fn get(&self, counter: Counter) -> u64 {
        self.0.get(&counter.key()).copied().unwrap_or(0)
    }

    pub fn set(&mut self, counter: Counter, value: u64) {
        self.0.insert(counter.key(), value);
    }

    /// Returns the value from before.
    pub fn add(&mut self, counter: Counter, change: i64) -> u64 {
        let value = self.0.entry(counter.key()).or_default();
        std::mem::replace(value, value.saturating_add_signed(change))
    }
}
