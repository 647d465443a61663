//! Reads a history without changing it.
//!
//! `lookup` finds entities by id or by a similar name. `scope` builds the graph that one part of the
//! history would give by itself, and `task_evidence` picks that part when the scope is a task.

pub(super) mod lookup;
pub(super) mod scope;
mod task_evidence;
