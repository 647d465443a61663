//! The outbox of a deferred index: a numbered list of the nodes or edges that have changed since the index
//! last caught up. It is stored in the table, so it commits together with the change.

use crate::layout::transaction::Transaction;
use crate::storage::bytes::Reader;
use crate::storage::header::Counter;
use crate::storage::table::Keyspace;
use crate::{Edge, Entity, Index, Name, NodeId, Result};

/// This many entries stay in the table after the index has caught up on them. They tell an older
/// snapshot in which nodes the index differs from it.
const KEPT_ENTRIES: u64 = 4096;

fn key(index: &Index, entry: u64) -> Vec<u8> {
    Keyspace::Outbox.key(&[&index.id.to_be_bytes(), &entry.to_be_bytes()])
}

/// Returns the last entry that has been trimmed. An index that is behind this must be rebuilt.
pub(super) fn start(tx: &Transaction, index: &Index) -> u64 {
    tx.data.header.get(Counter::OutboxStart(index.id))
}

pub(super) fn end(tx: &Transaction, index: &Index) -> u64 {
    tx.data.header.get(Counter::OutboxEnd(index.id))
}

pub(super) fn len(tx: &Transaction, index: &Index) -> u64 {
    end(tx, index).saturating_sub(start(tx, index))
}

pub(super) fn push(tx: &mut Transaction, index: &Index, of: Entity) -> Result<()> {
    let key = key(index, tx.data.header.add(Counter::OutboxEnd(index.id), 1) + 1);
    match of {
        Entity::Node(node) => tx.table.put(&key, &node.0.to_be_bytes()),
        Entity::Edge(Edge { id, from, to, .. }) => {
            tx.table.put(&key, [id, from.0, to.0].map(u64::to_be_bytes).as_flattened())
        }
    }
}

/// Returns the distinct nodes in the entries after `entry`, in order of id.
pub(super) fn after(tx: &Transaction, index: &Index, entry: u64) -> Result<Vec<NodeId>> {
    read(tx, index, (entry, end(tx, index)), node).map(distinct)
}

/// Works like [`after`], but stops at the entry `last`. Returns `None` if some entries are gone.
pub(super) fn between(
    tx: &Transaction,
    index: &Index,
    entry: u64,
    last: u64,
) -> Result<Option<Vec<NodeId>>> {
    let nodes = read(tx, index, (entry, last), node)?;
    Ok((nodes.len() as u64 == last - entry).then(|| distinct(nodes)))
}

/// Works like [`after`] for an index that may cover edges.
pub(super) fn entities_after(tx: &Transaction, index: &Index, entry: u64) -> Result<Vec<Entity>> {
    read(tx, index, (entry, end(tx, index)), |value| entity(index, value)).map(distinct)
}

/// Works like [`between`] for an index that may cover edges.
pub(super) fn entities_between(
    tx: &Transaction,
    index: &Index,
    entry: u64,
    last: u64,
) -> Result<Option<Vec<Entity>>> {
    let entities = read(tx, index, (entry, last), |value| entity(index, value))?;
    Ok((entities.len() as u64 == last - entry).then(|| distinct(entities)))
}

fn node(value: &mut Reader) -> Result<NodeId> {
    Ok(NodeId(u64::from_be_bytes(value.array()?)))
}

fn entity(index: &Index, value: &mut Reader) -> Result<Entity> {
    let first = node(value)?;
    if !index.is_on_edges() {
        return Ok(first.into());
    }
    let kind = index.labels.first().copied().unwrap_or(Name(0));
    Ok(Edge { id: first.0, kind, from: node(value)?, to: node(value)? }.into())
}

fn read<T>(
    tx: &Transaction,
    index: &Index,
    (after, last): (u64, u64),
    decode: impl Fn(&mut Reader) -> Result<T>,
) -> Result<Vec<T>> {
    let [from, to] = [after, last].map(|entry| key(index, entry.saturating_add(1)));
    let mut found = Vec::new();
    tx.table.scan(&from, &to, false, |_, value| {
        found.push(decode(&mut Reader(value))?);
        Ok(true)
    })?;
    Ok(found)
}

fn distinct<T: Ord>(mut found: Vec<T>) -> Vec<T> {
    found.sort_unstable();
    found.dedup();
    found
}

/// Records that the index covers the entries up to and including `entry`, and removes the older ones.
pub(super) fn trim(tx: &mut Transaction, index: &Index, entry: u64) -> Result<()> {
    let entry = entry.max(start(tx, index)).min(end(tx, index));
    tx.data.header.set(Counter::OutboxStart(index.id), entry);
    tx.table.clear(&key(index, 0), &key(index, entry.saturating_sub(KEPT_ENTRIES) + 1))
}

/// Removes the entries and the counters of an index that is being dropped.
pub(super) fn discard(tx: &mut Transaction, index: &Index) -> Result<()> {
    tx.data.header.set(Counter::OutboxStart(index.id), 0);
    tx.data.header.set(Counter::OutboxEnd(index.id), 0);
    tx.table.clear(&key(index, 0), &key(index, u64::MAX))
}
