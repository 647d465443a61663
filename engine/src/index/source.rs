//! What the indexes need from the graph. The `graph` module provides it through these traits.

use crate::layout::transaction::Transaction;
use crate::{Index, Name, NodeId, Result, Value};

/// Gives a deferred index transactions of its own, because it catches up outside any write.
pub(crate) trait Transactions: Sync {
    /// Starts a read transaction on the latest commit.
    fn begin_read(&self) -> Result<Transaction>;

    /// Runs `change` in a write transaction and commits it. `change` must not touch a record or a
    /// link, and no catch-up follows the commit.
    fn write_bookkeeping(&self, change: &dyn Fn(&mut Transaction) -> Result<()>) -> Result<()>;

    /// Brings an index up to date for a search that cannot use it, or has that done. If
    /// `must_finish` is true, the work is not left to another thread.
    fn repair(&self, index: &Index, must_finish: bool) -> Repair;
}

pub(crate) enum Repair {
    /// Another thread or process is writing to the indexes.
    Running,
    /// The index is up to date, or it cannot be written.
    Ended,
}

/// The nodes from which an index is built: those of a transaction, or those that a view shows.
pub(crate) trait NodeSource {
    /// Appends all the nodes that have a label.
    fn nodes_with(&self, label: Name, into: &mut Vec<NodeId>) -> Result<()>;

    fn node_property(&self, node: NodeId, key: Name) -> Result<Value>;

    /// Returns the nodes that have any of an index's labels, in order of id.
    fn covered_by(&self, index: &Index) -> Result<Vec<NodeId>> {
        let mut nodes = Vec::new();
        for label in &index.labels {
            self.nodes_with(*label, &mut nodes)?;
        }
        nodes.sort();
        nodes.dedup();
        Ok(nodes)
    }
}

impl NodeSource for Transaction {
    fn nodes_with(&self, label: Name, into: &mut Vec<NodeId>) -> Result<()> {
        self.scan(Some(label), NodeId(0), usize::MAX, into)
    }

    fn node_property(&self, node: NodeId, key: Name) -> Result<Value> {
        self.property(node.into(), key)
    }
}
