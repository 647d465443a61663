//! Reads a history without changing it.
//!
//! `lookup` finds entities by id or by a similar name. `scope` builds the graph as it would be if
//! only one part of the history had been recorded, and `task_evidence` selects that part for a
//! task.
//!
//! May use: `documents`, `fold`, `schema`, `error`.

pub(super) mod lookup;
pub(super) mod scope;
mod task_evidence;
