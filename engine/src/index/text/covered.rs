//! Reads what a full-text index covers from the graph.
//!
//! The other files speak only of nodes. In an index of edges, each of their node ids is an edge's id.

use crate::index::range;
use crate::index::source::NodeSource;
use crate::layout::transaction::Transaction;
use crate::{Entity, Index, NodeId, Result};

/// Returns the ids of all that the index covers, in order.
pub(super) fn all(tx: &Transaction, index: &Index) -> Result<Vec<NodeId>> {
    if index.is_on_edges() { range::listed_ids(tx, index) } else { tx.covered_by(index) }
}

/// Returns the node or the edge with this id, if the index covers it.
pub(super) fn find(tx: &Transaction, index: &Index, id: NodeId) -> Result<Option<Entity>> {
    if index.is_on_edges() {
        return Ok(range::listed_edge(tx, index, id.0)?.map(Entity::Edge));
    }
    Ok(index.covers(&tx.labels(id)?).then_some(id.into()))
}
