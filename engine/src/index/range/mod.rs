//! Range and unique indexes, which find nodes or edges by the values of their properties.
//!
//! Such an index is a sorted set of keys in the table, one for each node or edge. A write updates
//! the keys in its own transaction, so the index is never behind. [`seek`] builds keys and reads
//! ranges.
//!
//! A full-text index of edges has keys here too, which hold no values. tantivy knows only an edge's
//! id, and these keys give its type and its ends.
//!
//! May use: `source`.

pub(crate) mod seek;

use seek::{Seek, edge_of, entry_value, index_key, split_key};

use super::source::NodeSource;
use crate::layout::records::record::Record;
use crate::layout::transaction::Transaction;
use crate::storage::header::Counter;
use crate::storage::table::prefix_end;
use crate::{Catalog, Edge, Entity, Error, Index, IndexKind, Name, NodeId, Result, Value};

/// A key of an index, and the value that is stored under it.
type Entry = (Vec<u8>, Vec<u8>);

/// Whether an index has keys in the table.
pub(super) fn has_keys(index: &Index) -> bool {
    match index.kind {
        IndexKind::Range | IndexKind::Unique => true,
        IndexKind::FullText => index.is_on_edges(),
        IndexKind::Vector => false,
    }
}

/// Returns all the keys that an index of nodes should hold, in order.
pub(crate) fn sorted_keys(source: &impl NodeSource, index: &Index) -> Result<Vec<Vec<u8>>> {
    let mut keys = Vec::new();
    for node in source.covered_by(index)? {
        keys.extend(index_key(index, node.0, |key| source.node_property(node, key))?);
    }
    keys.sort_unstable();
    Ok(keys)
}

/// Returns all that an index should hold, in order.
fn sorted_entries(tx: &Transaction, index: &Index) -> Result<Vec<Entry>> {
    if !index.is_on_edges() {
        return Ok(sorted_keys(tx, index)?.into_iter().map(|key| (key, Vec::new())).collect());
    }
    let mut entries = Vec::new();
    for of in tx.edges_of_types(&index.labels)?.into_iter().map(Entity::Edge) {
        entries.extend(key_of(tx, index, of, Some(&tx.record(of)?))?.zip(Some(entry_value(of))));
    }
    entries.sort_unstable();
    Ok(entries)
}

/// Writes the keys of a new index. A unique index fails if two of them have the same values.
pub(super) fn fill(tx: &mut Transaction, index: &Index) -> Result<()> {
    let entries = sorted_entries(tx, index)?;
    for pair in entries.windows(2).filter(|_| index.kind.is_unique()) {
        let ((values, holder), (next, _)) = (split_key(&pair[0].0)?, split_key(&pair[1].0)?);
        if values == next {
            return Err(duplicate_error(&tx.catalog, index, holder.0));
        }
    }
    tx.data.header.set(Counter::Indexed(index.id), entries.len() as u64);
    tx.table.put_sorted(entries.iter().map(|(key, value)| (key, value)))
}

/// Replaces the key of a node or an edge. `old` and `new` are `None` if the index does not cover it.
pub(super) fn update(
    tx: &mut Transaction,
    index: &Index,
    of: Entity,
    old: Option<&Record>,
    new: Option<&Record>,
) -> Result<()> {
    if let Some(key) = key_of(tx, index, of, old)? {
        tx.data.header.add(Counter::Indexed(index.id), -1);
        tx.table.remove(&key)?;
    }
    let Some(key) = key_of(tx, index, of, new)? else { return Ok(()) };
    if index.kind.is_unique() {
        let values = split_key(&key)?.0;
        match (holders(tx, values)?.first(), &mut tx.repeats) {
            (None, _) => {}
            (Some(_), Some(repeats)) => _ = repeats.insert((index.name.clone(), values.into())),
            (Some(holder), None) => return Err(duplicate_error(&tx.catalog, index, *holder)),
        }
    }
    tx.data.header.add(Counter::Indexed(index.id), 1);
    tx.table.put(&key, &entry_value(of))
}

/// Returns the ids of up to two nodes or edges whose keys start with `values`.
pub(crate) fn holders(tx: &Transaction, values: &[u8]) -> Result<Vec<u64>> {
    let mut ids = Vec::new();
    tx.table.scan(values, &prefix_end(values), false, |key, _| {
        ids.push(split_key(key)?.1.0);
        Ok(ids.len() < 2)
    })?;
    Ok(ids)
}

/// Removes all the keys of an index.
pub(super) fn clear(tx: &mut Transaction, index: &Index) -> Result<()> {
    let all = Seek::equal(index, &[]);
    tx.data.header.set(Counter::Indexed(index.id), 0);
    tx.table.clear(&all.from, &all.to)
}

/// Verifies that the stored keys, and their count, are exactly what the graph calls for.
pub(super) fn check(tx: &Transaction, index: &Index) -> Result<()> {
    let (all, mut expected) = (Seek::equal(index, &[]), sorted_entries(tx, index)?.into_iter());
    let mut is_right = tx.data.header.get(Counter::Indexed(index.id)) == expected.len() as u64;
    tx.table.scan(&all.from, &all.to, false, |key, value| {
        is_right &= expected.next().is_some_and(|entry| entry.0 == key && entry.1 == value);
        Ok(is_right)
    })?;
    if is_right && expected.next().is_none() {
        Ok(())
    } else {
        Err(Error::damaged(&format!("index `{}` is wrong", index.name)))
    }
}

/// Estimates how many entries of an index have the same values, from the keys at its two ends. It
/// reads few keys, so the estimate is never over 256.
pub(crate) fn entries_per_value(tx: &Transaction, index: &Index) -> Result<f64> {
    const VALUES_AT_EACH_END: u32 = 8;
    const KEYS_AT_EACH_END: u32 = 256;
    let (all, mut total_keys, mut total_values) = (Seek::equal(index, &[]), 0, 0);
    for descending in [false, true] {
        let (mut keys, mut values, mut last) = (0, 0, Vec::new());
        tx.table.scan(&all.from, &all.to, descending, |key, _| {
            let own = split_key(key)?.0;
            if own != last {
                if values == VALUES_AT_EACH_END {
                    return Ok(false);
                }
                own.clone_into(&mut last);
                values += 1;
            }
            keys += 1;
            Ok(keys < KEYS_AT_EACH_END)
        })?;
        total_keys += keys;
        total_values += values;
    }
    Ok(f64::from(total_keys) / f64::from(total_values.max(1)))
}

/// Returns the edge with this id, if a full-text index of edges has it.
pub(super) fn listed_edge(tx: &Transaction, index: &Index, id: u64) -> Result<Option<Edge>> {
    let key = seek::listing_key(index, id);
    tx.table.get(&key, |value| edge_of(&key, value))
}

/// Returns the ids of all the edges that a full-text index has, in order.
pub(super) fn listed_ids(tx: &Transaction, index: &Index) -> Result<Vec<NodeId>> {
    let (all, mut ids) = (Seek::equal(index, &[]), Vec::new());
    tx.table.scan(&all.from, &all.to, false, |key, _| {
        ids.push(split_key(key)?.1);
        Ok(true)
    })?;
    Ok(ids)
}

fn key_of(
    tx: &Transaction,
    index: &Index,
    of: Entity,
    record: Option<&Record>,
) -> Result<Option<Vec<u8>>> {
    let Some(record) = record else { return Ok(None) };
    if !index.kind.can_seek() {
        let has_any = index.keys.iter().any(|key| record.get(*key).is_some());
        return Ok(has_any.then(|| seek::listing_key(index, of.id())));
    }
    index_key(index, of.id(), |key| record.get(key).map_or(Ok(Value::Null), |cell| tx.load(cell)))
}

fn duplicate_error(catalog: &Catalog, index: &Index, holder: u64) -> Error {
    let texts = |names: &[Name]| {
        names.iter().map(|name| catalog.text(*name)).collect::<Vec<_>>().join(", ")
    };
    let (labels, keys) = (texts(&index.labels), texts(&index.keys));
    let noun = if index.is_on_edges() { "relationship" } else { "node" };
    let message = format!(
        "{noun} {holder} is already a `{labels}` with the same `{keys}`, which `{}` keeps unique",
        index.name
    );
    Error::Constraint(message.into())
}
