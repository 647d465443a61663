//! The keys of range and unique indexes, and a cursor over a range of those keys.

use std::ops::Bound;

use crate::storage::bytes::{Reader, put_uint};
use crate::storage::table::{Keyspace, prefix_end};
use crate::{Edge, Entity, Error, Index, Name, NodeId, Result, Value};

fn prefix(index: &Index, values: &[Value]) -> Vec<u8> {
    let mut key = Keyspace::Index.key(&[&index.id.to_be_bytes()]);
    values.iter().for_each(|value| value.write_key(&mut key));
    key
}

/// Builds the key of a node or an edge from the index's id, the values and its own id. Returns
/// `None` if it lacks one of the values.
pub(crate) fn index_key(
    index: &Index,
    id: u64,
    mut property: impl FnMut(Name) -> Result<Value>,
) -> Result<Option<Vec<u8>>> {
    let mut key = prefix(index, &[]);
    for name in &index.keys {
        match property(*name)? {
            Value::Null => return Ok(None),
            value => value.write_key(&mut key),
        }
    }
    key.extend(id.to_be_bytes());
    Ok(Some(key))
}

/// Builds the key under which a full-text index lists an edge.
pub(super) fn listing_key(index: &Index, id: u64) -> Vec<u8> {
    Keyspace::Index.key(&[&index.id.to_be_bytes(), &id.to_be_bytes()])
}

/// Returns what is stored under a key: nothing for a node, and an edge's type and ends.
pub(super) fn entry_value(of: Entity) -> Vec<u8> {
    let mut value = Vec::new();
    if let Entity::Edge(Edge { kind, from, to, .. }) = of {
        [kind.0.into(), from.0, to.0].into_iter().for_each(|number| put_uint(&mut value, number));
    }
    value
}

pub(crate) fn edge_of(key: &[u8], value: &[u8]) -> Result<Edge> {
    let (id, mut value) = (split_key(key)?.1.0, Reader(value));
    let kind = Name(value.uint()? as u32);
    Ok(Edge { id, kind, from: NodeId(value.uint()?), to: NodeId(value.uint()?) })
}

/// Splits an index key into the part that equal values share, and the node.
pub(crate) fn split_key(key: &[u8]) -> Result<(&[u8], NodeId)> {
    let (values, node) = key.split_last_chunk().ok_or_else(|| Error::damaged("a key is short"))?;
    Ok((values, NodeId(u64::from_be_bytes(*node))))
}

/// The part of a range or unique index that is still to be read.
#[derive(Clone, Debug)]
pub struct Seek {
    pub(crate) index: u32,
    pub(crate) from: Vec<u8>,
    pub(crate) to: Vec<u8>,
    pub(crate) descending: bool,
}

impl Seek {
    /// Selects the nodes whose first properties in the index have these values. With no values, it
    /// selects the whole index.
    pub fn equal(index: &Index, values: &[Value]) -> Self {
        let from = prefix(index, values);
        Self { index: index.id, to: prefix_end(&from), from, descending: false }
    }

    /// Narrows [`Seek::equal`] by bounds on the index's next property. A bound admits only values
    /// of its own type.
    pub fn range(index: &Index, equal: &[Value], low: Bound<&Value>, high: Bound<&Value>) -> Self {
        let mut seek = Self::equal(index, equal);
        if matches!((low, high), (Bound::Unbounded, Bound::Unbounded)) {
            return seek;
        }
        let base = seek.from.clone();
        for (bound, is_low) in [(low, true), (high, false)] {
            let (Bound::Included(value) | Bound::Excluded(value)) = bound else { continue };
            let mut key = base.clone();
            value.write_key(&mut key);
            let of_type = key[..=base.len()].to_vec();
            if matches!(bound, Bound::Excluded(_)) == is_low {
                key = prefix_end(&key);
            }
            let (from, to) = if is_low { (key, prefix_end(&of_type)) } else { (of_type, key) };
            seek.from = seek.from.max(from);
            seek.to = seek.to.min(to);
        }
        seek
    }

    /// Narrows [`Seek::equal`] to the nodes whose next property is a string that starts with
    /// `text`.
    pub fn starting_with(index: &Index, equal: &[Value], text: &str) -> Self {
        let mut from = prefix(index, equal);
        Value::from(text).write_key(&mut from);
        from.pop();
        Self { index: index.id, to: prefix_end(&from), from, descending: false }
    }

    /// Reads from the highest key down.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Moves the cursor past the key `last`, or to the end if `last` is `None`.
    pub(crate) fn advance(&mut self, last: Option<Vec<u8>>) {
        match last {
            None => self.to.clear(),
            Some(key) if self.descending => self.to = key,
            Some(key) => self.from = prefix_end(&key),
        }
    }
}
