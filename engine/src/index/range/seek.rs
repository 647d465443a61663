//! The keys of range and unique indexes, and a cursor over a range of those keys.

use std::ops::Bound;

use crate::storage::table::{Keyspace, prefix_end};
use crate::{Error, Index, Name, NodeId, Result, Value};

fn prefix(index: &Index, values: &[Value]) -> Vec<u8> {
    let mut key = Keyspace::Index.key(&[&index.id.to_be_bytes()]);
    values.iter().for_each(|value| value.write_key(&mut key));
    key
}

/// Builds a node's key from the index's id, the node's values and the node's id. Returns `None` if
/// the node lacks one of the values.
pub(crate) fn index_key(
    index: &Index,
    node: NodeId,
    mut property: impl FnMut(Name) -> Result<Value>,
) -> Result<Option<Vec<u8>>> {
    let mut key = prefix(index, &[]);
    for name in &index.keys {
        match property(*name)? {
            Value::Null => return Ok(None),
            value => value.write_key(&mut key),
        }
    }
    key.extend(node.0.to_be_bytes());
    Ok(Some(key))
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
