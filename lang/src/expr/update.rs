//! The changes that a writing clause makes for each row.

use super::{Expr, Key, Slot};

#[derive(Clone)]
pub(crate) enum Update {
    /// `merging` refuses null properties, which `MERGE` could never find again.
    CreateNode {
        slot: Slot,
        labels: Vec<Key>,
        properties: Option<Expr>,
        merging: bool,
    },
    CreateEdge {
        slot: Slot,
        from: Slot,
        kind: Key,
        to: Slot,
        properties: Option<Expr>,
        merging: bool,
    },
    /// Names a path that was just created.
    Let(Slot, Expr),
    SetProperty {
        target: Expr,
        key: Expr,
        value: Expr,
    },
    SetProperties {
        target: Expr,
        value: Expr,
        keep_others: bool,
    },
    SetLabel {
        target: Expr,
        label: Key,
        present: bool,
    },
    Delete {
        target: Expr,
        detach: bool,
    },
}
