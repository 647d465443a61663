//! What a `MATCH` asks for, with no order to it: the binder's output and the planner's input.

use chronicle_grammar::ast::{Direction, Length, Shortest};

use super::{Condition, Expr, Key, Slot};

#[derive(Default)]
pub(crate) struct Pattern {
    /// Slots below this are filled before the pattern is matched.
    pub first_new: Slot,
    pub width: usize,
    pub nodes: Vec<PatternNode>,
    pub edges: Vec<PatternEdge>,
    pub paths: Vec<NamedPath>,
    /// Labels, inline properties and each part of the `WHERE`.
    pub conditions: Vec<Condition>,
}

pub(crate) struct PatternNode {
    pub slot: Slot,
    /// Empty if anonymous.
    pub name: String,
}

pub(crate) struct PatternEdge {
    pub slot: Slot,
    /// Places in [`Pattern::nodes`].
    pub left: usize,
    pub right: usize,
    pub direction: Direction,
    pub kinds: Vec<Key>,
    pub length: Option<Length>,
    pub each_edge: Vec<Expr>,
    pub shortest: Option<(Shortest, Option<Slot>)>,
    pub is_read: bool,
    /// What stands between the brackets.
    pub text: String,
}

pub(crate) struct NamedPath {
    pub slot: Slot,
    pub name: String,
    pub expr: Expr,
}
