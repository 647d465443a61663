//! Reads a history without changing it.
//!
//! `lookup` finds entities by id or by a similar name. `scope` builds the graph as it would be if
//! only one part of the history had been recorded. `task_evidence` selects that part for a task,
//! and `sums` adds up its entities. `share` builds the graph that a profile sees. A scope is built
//! from a `source`, which is the whole history or a share.
//!
//! May use: `documents`, `fold`, `schema`, `error`.

pub(super) mod lookup;
pub(super) mod scope;
pub(super) mod share;
mod source;
mod sums;
mod task_evidence;
