//! Reads a history without changing it.

pub(super) mod lookup;
pub(super) mod scope;
mod task_evidence;
