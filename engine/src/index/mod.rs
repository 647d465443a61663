//! Maintains and reads the indexes, which are all derived from the graph.
//!
//! An index is kept up to date in one of two ways:
//!
//! - A [`range`] index lives in the table, and each write updates it in the same transaction.
//! - A deferred index has files of its own. A write only adds the changed node to the index's
//!   [`outbox`], and the index catches up after the commit. A [`text`] index and a [`vector`]
//!   index are deferred, and [`folders`] is what their files have in common.
//!
//! [`life_cycle`] has every step in the life of an index, for all kinds. Start there to add a kind.
//! [`source`] says what an index needs from the graph above it.
//!
//! May use: `layout`, `storage`, `value`, `threads`, `error`.

mod folders;
pub(crate) mod life_cycle;
pub(crate) mod outbox;
pub(crate) mod range;
pub(crate) mod source;
pub mod text;
pub mod vector;

use crate::{NodeId, Result};

/// Decides whether a search may return a node.
pub type Keep<'a> = &'a dyn Fn(NodeId) -> Result<bool>;
