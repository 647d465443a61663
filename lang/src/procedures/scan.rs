//! Visits the nodes of a graph within the query's budget.

use chronicle_engine::{Graph, Name, NodeId};

use crate::Result;
use crate::budget::Meter;

const BATCH: usize = 1024;

/// Calls `each` with the nodes that have a label, or with all nodes, in order of id.
pub fn each_node(
    graph: &dyn Graph,
    label: Option<Name>,
    meter: &Meter,
    mut each: impl FnMut(NodeId) -> Result<()>,
) -> Result<()> {
    let (mut from, mut batch) = (NodeId(0), Vec::new());
    loop {
        graph.scan(label, from, BATCH, &mut batch)?;
        meter.tick(1 + batch.len())?;
        let Some(last) = batch.last() else { return Ok(()) };
        from = NodeId(last.0 + 1);
        batch.drain(..).try_for_each(&mut each)?;
    }
}
