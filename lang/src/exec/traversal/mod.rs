//! Matches quantified path patterns and the paths of a selector.
//!
//! `route` reads the pattern as an automaton, and lists the moves from one of its states. Without a
//! selector, `trails` follows those moves depth first. With one, `product` searches breadth first
//! over pairs of a node and a state, and `selection` reads the shortest trails back from what that
//! found, after `bridges` has ruled out dead ends. `row` fills in the variables of a match.
//!
//! May use: `batch`.

mod bridges;
mod product;
mod route;
mod row;
mod selection;
mod trails;

use chronicle_engine::{NodeId, Value};
use route::Route;

use super::{Executor, Flow, Out};
use crate::expr::Traversal;
use crate::plan::Hop;
use crate::{Error, ErrorKind};

impl Executor<'_> {
    pub(super) fn traverse(
        &self,
        hop: &Hop,
        traversal: &Traversal,
        from: NodeId,
        to: Option<NodeId>,
        out: &mut Out,
    ) -> Flow {
        let mut repeats = traversal.parts.iter().map(|part| part.repeats);
        if repeats.any(|repeats| repeats.max.is_some_and(|max| max < repeats.min)) {
            return Ok(());
        }
        let route = Route::new(self, hop, traversal, from, to);
        let Some(selector) = &traversal.selector else { return trails::emit_all(&route, out) };
        match self.eval(&selector.count, &out.row)? {
            Value::Int(count @ 1..) => selection::emit(&route, count as u64, selector.groups, out),
            _ => {
                let message = "the number of paths to select must be a positive integer";
                Err(Error::new(ErrorKind::ArgumentError, message).into())
            }
        }
    }
}
