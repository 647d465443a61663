//! Lets the host learn which nodes gave their content to a result.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use chronicle_engine::{Graph, NodeId};

type Callback = dyn Fn(&dyn Graph, NodeId) + Send + Sync;

/// Is told once of each node that a statement returns, or from which it reads a string or an
/// integer. A read that only filters or sorts rows does not count. The graph is the view in which
/// the node was read.
#[derive(Clone)]
pub struct Watcher(pub Arc<Callback>);

impl Debug for Watcher {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("Watcher")
    }
}
