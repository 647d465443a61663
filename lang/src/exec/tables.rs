//! Keeps the hash tables that stand in for missing indexes.

use chronicle_engine::Entity;

#[derive(Default)]
pub(crate) struct Tables;

impl Tables {
    /// Notes that a node or relationship was created, or that its labels or properties changed.
    pub fn note_change(&self, _of: Entity) {}

    /// Forgets all that has been read. Call it when the statement moves to another transaction, or
    /// when one is rolled back.
    pub fn clear(&self) {}
}
