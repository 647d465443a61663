//! Defines what a built-in procedure that writes can do to the graph.

use chronicle_engine::vector::VectorOptions;
use chronicle_engine::{Edge, Entity, Map, NodeId, Snapshot, Value};

use crate::Result;

/// Changes the graph as the writing clauses do, so each change is counted, charged to the memory
/// limit, checked against the constraints and shown to the hooks.
///
/// As after `$` in a pattern, `labels` is a string or a list of strings.
pub(crate) trait Editor {
    /// Returns the graph with all the changes so far.
    fn graph(&self) -> &Snapshot;

    fn create_node(&mut self, labels: &Value, properties: Map) -> Result<NodeId>;

    fn create_edge(&mut self, ends: [NodeId; 2], kind: &Value, properties: Map) -> Result<Edge>;

    /// Finds what `MERGE` would find, through an index or a hash table. It fails if a property is
    /// null or NaN.
    fn find_nodes(&mut self, labels: &Value, properties: &Map) -> Result<Vec<NodeId>>;

    /// Works like [`Self::find_nodes`] for the edges from one node to another.
    fn find_edges(
        &mut self,
        ends: [NodeId; 2],
        kind: &Value,
        properties: &Map,
    ) -> Result<Vec<Edge>>;

    /// Sets these properties and keeps the others. A null removes its property.
    fn set_properties(&mut self, of: Entity, properties: Map) -> Result<()>;

    /// Adds labels, or else removes them.
    fn set_labels(&mut self, node: NodeId, labels: &Value, present: bool) -> Result<()>;

    fn create_vector_index(
        &mut self,
        name: &str,
        label_and_key: [&str; 2],
        options: VectorOptions,
    ) -> Result<()>;
}
