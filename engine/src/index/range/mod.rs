//! Range and unique indexes, which find nodes by the values of their properties.
//!
//! Such an index is a sorted set of keys in the table, one for each node. A write updates the keys
//! in its own transaction, so the index is never behind. [`seek`] builds keys and reads ranges.
//!
//! May use: `source`.

pub(crate) mod seek;

use seek::{Seek, index_key, split_key};

use super::source::NodeSource;
use crate::layout::records::record::Record;
use crate::layout::transaction::Transaction;
use crate::storage::header::Counter;
use crate::storage::table::prefix_end;
use crate::{Catalog, Error, Index, Name, NodeId, Result, Value};

/// Returns all the keys that an index should hold, in order.
pub(crate) fn sorted_keys(source: &impl NodeSource, index: &Index) -> Result<Vec<Vec<u8>>> {
    let mut keys = Vec::new();
    for node in source.covered_by(index)? {
        keys.extend(index_key(index, node, |key| source.node_property(node, key))?);
    }
    keys.sort_unstable();
    Ok(keys)
}

/// Writes the keys of a new index. A unique index fails if two nodes have the same values.
pub(super) fn fill(tx: &mut Transaction, index: &Index) -> Result<()> {
    let keys = sorted_keys(tx, index)?;
    for pair in keys.windows(2).filter(|_| index.kind.is_unique()) {
        let ((values, holder), (next, _)) = (split_key(&pair[0])?, split_key(&pair[1])?);
        if values == next {
            return Err(duplicate_error(&tx.catalog, index, holder));
        }
    }
    tx.data.header.set(Counter::Indexed(index.id), keys.len() as u64);
    tx.table.put_sorted(keys.iter().map(|key| (key, [])))
}

/// Replaces a node's key. `old` and `new` are `None` if the node lacks the index's labels.
pub(super) fn update(
    tx: &mut Transaction,
    index: &Index,
    node: NodeId,
    old: Option<&Record>,
    new: Option<&Record>,
) -> Result<()> {
    if let Some(key) = key_of(tx, index, node, old)? {
        tx.data.header.add(Counter::Indexed(index.id), -1);
        tx.table.remove(&key)?;
    }
    let Some(key) = key_of(tx, index, node, new)? else { return Ok(()) };
    if index.kind.is_unique() {
        let values = split_key(&key)?.0;
        tx.table.scan(values, &prefix_end(values), false, |taken, _| {
            Err(duplicate_error(&tx.catalog, index, split_key(taken)?.1))
        })?;
    }
    tx.data.header.add(Counter::Indexed(index.id), 1);
    tx.table.put(&key, &[])
}

/// Removes all the keys of an index.
pub(super) fn clear(tx: &mut Transaction, index: &Index) -> Result<()> {
    let all = Seek::equal(index, &[]);
    tx.data.header.set(Counter::Indexed(index.id), 0);
    tx.table.clear(&all.from, &all.to)
}

/// Verifies that the stored keys, and their count, are exactly what the nodes call for.
pub(super) fn check(tx: &Transaction, index: &Index) -> Result<()> {
    let (all, mut expected) = (Seek::equal(index, &[]), sorted_keys(tx, index)?.into_iter());
    let mut is_right = tx.data.header.get(Counter::Indexed(index.id)) == expected.len() as u64;
    tx.table.scan(&all.from, &all.to, false, |key, _| {
        is_right &= expected.next().as_deref() == Some(key);
        Ok(is_right)
    })?;
    if is_right && expected.next().is_none() {
        Ok(())
    } else {
        Err(Error::damaged(&format!("index `{}` is wrong", index.name)))
    }
}

fn key_of(
    tx: &Transaction,
    index: &Index,
    node: NodeId,
    record: Option<&Record>,
) -> Result<Option<Vec<u8>>> {
    let Some(record) = record else { return Ok(None) };
    index_key(index, node, |key| record.get(key).map_or(Ok(Value::Null), |cell| tx.load(cell)))
}

fn duplicate_error(catalog: &Catalog, index: &Index, holder: NodeId) -> Error {
    let texts = |names: &[Name]| {
        names.iter().map(|name| catalog.text(*name)).collect::<Vec<_>>().join(", ")
    };
    let (labels, keys) = (texts(&index.labels), texts(&index.keys));
    let message = format!(
        "node {} is already a `{labels}` with the same `{keys}`, which `{}` keeps unique",
        holder.0, index.name
    );
    Error::Constraint(message.into())
}
