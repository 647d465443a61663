//! Visits the nodes of a graph within the query's budget.

use chronicle_engine::{Graph, Name, NodeId};

use crate::Result;
use crate::budget::Meter;

const BATCH: usize = 1024;

/// Calls `each` with the first `limit` nodes that have a label, or with any nodes, in order of id.
pub fn each_node(
    graph: &dyn Graph,
    label: Option<Name>,
    mut limit: usize,
    meter: &Meter,
    mut each: impl FnMut(NodeId) -> Result<()>,
) -> Result<()> {
    let (mut from, mut batch) = (NodeId(0), Vec::new());
    while limit > 0 {
        graph.scan(label, from, limit.min(BATCH), &mut batch)?;
        meter.tick(1 + batch.len())?;
        let Some(last) = batch.last() else { break };
        (from, limit) = (NodeId(last.0 + 1), limit.saturating_sub(batch.len()));
        batch.drain(..).try_for_each(&mut each)?;
    }
    Ok(())
}
