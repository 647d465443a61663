pub(crate) mod life_cycle;
pub(crate) mod outbox;
pub(crate) mod range;
pub(crate) mod source;
pub mod text;

use crate::{NodeId, Result};

/// Decides whether a search may return a node.
pub type Keep<'a> = &'a dyn Fn(NodeId) -> Result<bool>;
