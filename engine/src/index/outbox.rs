//! The outbox of a deferred index: a numbered list of the nodes that have changed since the index
//! last caught up. It is stored in the table, so it commits together with the change.

use crate::layout::transaction::Transaction;
use crate::storage::bytes::Reader;
use crate::storage::header::Counter;
use crate::storage::table::Keyspace;
use crate::{Index, NodeId, Result};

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

pub(super) fn push(tx: &mut Transaction, index: &Index, node: NodeId) -> Result<()> {
    let entry = tx.data.header.add(Counter::OutboxEnd(index.id), 1) + 1;
    tx.table.put(&key(index, entry), &node.0.to_be_bytes())
}

/// Returns the distinct nodes in the entries after `entry`, in order of id.
pub(super) fn after(tx: &Transaction, index: &Index, entry: u64) -> Result<Vec<NodeId>> {
    read(tx, index, entry, end(tx, index)).map(distinct)
}

/// Works like [`after`], but stops at the entry `last`. Returns `None` if some entries are gone.
pub(super) fn between(
    tx: &Transaction,
    index: &Index,
    entry: u64,
    last: u64,
) -> Result<Option<Vec<NodeId>>> {
    let nodes = read(tx, index, entry, last)?;
    Ok((nodes.len() as u64 == last - entry).then(|| distinct(nodes)))
}

fn read(tx: &Transaction, index: &Index, after: u64, last: u64) -> Result<Vec<NodeId>> {
    let [from, to] = [after, last].map(|entry| key(index, entry.saturating_add(1)));
    let mut nodes = Vec::new();
    tx.table.scan(&from, &to, false, |_, node| {
        nodes.push(NodeId(u64::from_be_bytes(Reader(node).array()?)));
        Ok(true)
    })?;
    Ok(nodes)
}

fn distinct(mut nodes: Vec<NodeId>) -> Vec<NodeId> {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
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
