//! Defines the changes that a writing clause makes for each row.

use super::{Expr, Key, Slot};

/// A label or type to write.
#[derive(Clone)]
pub(crate) enum Label {
    Fixed(Key),
    /// The expression gives a name or a list of names.
    Dynamic(Expr),
}

#[derive(Clone)]
pub(crate) enum Update {
    /// Creates a node. If `merging` is true, a null or NaN property is an error, because `MERGE`
    /// could never match that node again.
    CreateNode {
        slot: Slot,
        labels: Vec<Key>,
        properties: Option<Expr>,
        merging: bool,
    },
    CreateEdge {
        slot: Slot,
        from: Slot,
        kind: Label,
        to: Slot,
        properties: Option<Expr>,
        merging: bool,
    },
    /// Fills a slot, either with a path that was just created or with a node from an outer row.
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
        label: Label,
        present: bool,
    },
    Delete {
        target: Expr,
        detach: bool,
    },
}
