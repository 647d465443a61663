//! The numbered list of nodes whose text changed since a full-text index last caught up.

use crate::storage::bytes::Reader;
use crate::storage::header::Counter;
use crate::storage::table::Keyspace;
use crate::{Index, NodeId, Result, Snapshot, WriteTx};

fn key(index: &Index, entry: u64) -> Vec<u8> {
    Keyspace::Outbox.key(&[&index.id.to_be_bytes(), &entry.to_be_bytes()])
}

/// The entry up to which the outbox has been emptied. An index behind this must be rebuilt.
pub(super) fn start(graph: &Snapshot, index: &Index) -> u64 {
    graph.data.header.get(Counter::OutboxStart(index.id))
}

pub(super) fn end(graph: &Snapshot, index: &Index) -> u64 {
    graph.data.header.get(Counter::OutboxEnd(index.id))
}

pub(crate) fn push(tx: &mut WriteTx, index: &Index, node: NodeId) -> Result<()> {
    let entry = tx.state.data.header.add(Counter::OutboxEnd(index.id), 1) + 1;
    tx.state.table.put(&key(index, entry), &node.0.to_be_bytes())
}

/// The distinct nodes noted after `entry`, in order of id.
pub(super) fn after(graph: &Snapshot, index: &Index, entry: u64) -> Result<Vec<NodeId>> {
    let mut nodes = Vec::new();
    graph.table.scan(
        &key(index, entry.saturating_add(1)),
        &key(index, u64::MAX),
        false,
        |_, node| {
            nodes.push(NodeId(u64::from_be_bytes(Reader(node).array()?)));
            Ok(true)
        },
    )?;
    nodes.sort_unstable();
    nodes.dedup();
    Ok(nodes)
}

/// Removes the entries up to `entry`, which the index now holds.
pub(super) fn trim(tx: &mut WriteTx, index: &Index, entry: u64) -> Result<()> {
    let entry = entry.max(start(tx, index)).min(end(tx, index));
    tx.state.data.header.set(Counter::OutboxStart(index.id), entry);
    tx.state.table.clear(&key(index, 0), &key(index, entry + 1))
}

/// Removes all trace of a dropped index's outbox.
pub(crate) fn discard(tx: &mut WriteTx, index: &Index) -> Result<()> {
    tx.state.data.header.set(Counter::OutboxStart(index.id), 0);
    tx.state.data.header.set(Counter::OutboxEnd(index.id), 0);
    tx.state.table.clear(&key(index, 0), &key(index, u64::MAX))
}
