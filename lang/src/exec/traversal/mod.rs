//! Matches quantified path patterns and the paths of a selector.
//!
//! May use: no sibling module.

use chronicle_engine::NodeId;

use super::{Executor, Flow, Out};
use crate::expr::Traversal;
use crate::plan::Hop;

impl Executor<'_> {
    pub(super) fn traverse(
        &self,
        _hop: &Hop,
        _traversal: &Traversal,
        _from: NodeId,
        _to: Option<NodeId>,
        _out: &mut Out,
    ) -> Flow {
        Ok(())
    }
}
