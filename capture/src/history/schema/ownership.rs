//! Tells the nodes that Chronicle derives from those that a user's query has created.

use chronicle_engine::{Graph, Name, NodeId, Snapshot};
use rustc_hash::FxHashSet;

use super::Names;
use super::side_table::SideTable;
use crate::history::Result;

pub const USERS_NODES: SideTable<()> = SideTable::new("own");

pub fn is_users(graph: &Snapshot, node: NodeId) -> Result<bool> {
    Ok(USERS_NODES.get(graph, node.0.to_be_bytes())?.is_some())
}

/// Returns every node for which [`is_users`] is true.
pub fn users_nodes(graph: &Snapshot) -> Result<FxHashSet<NodeId>> {
    let keys = USERS_NODES.keys(graph, &[], None)?.into_iter();
    Ok(keys.filter_map(|key| Some(NodeId(u64::from_be_bytes(key.try_into().ok()?)))).collect())
}

/// Whether Chronicle created the node, as evidence, a session, an entity, a document, a passage or
/// an action.
pub fn is_derived(graph: &Snapshot, names: &Names, node: NodeId) -> Result<bool> {
    let is_ours = |label: &Name| names.is_derived_label(*label) || names.is_text_label(*label);
    Ok(graph.labels(node)?.iter().any(is_ours) && !is_users(graph, node)?)
}

/// Whether a node is one of Chronicle's documents, passages or actions.
pub fn is_text(graph: &Snapshot, names: &Names, node: NodeId) -> Result<bool> {
    let labels = graph.labels(node)?;
    Ok(graph.contains(node)?
        && !labels.iter().any(|label| names.is_derived_label(*label))
        && !is_users(graph, node)?)
}
