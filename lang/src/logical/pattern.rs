//! Defines the pattern that a `MATCH` asks for. Its nodes, relationships and conditions have no
//! order yet.

use std::sync::Arc;

use chronicle_grammar::ast::{Direction, Length};
use rustc_hash::FxHashSet;

use crate::expr::{Condition, Expr, Key, Slot, Traversal};

#[derive(Default)]
pub(crate) struct Pattern {
    /// The variables of outer rows that the pattern names, and the slots that they are copied to.
    pub imports: Vec<(Slot, Expr)>,
    /// Slots below this are filled before the pattern is matched.
    pub first_new: Slot,
    pub width: usize,
    pub nodes: Vec<PatternNode>,
    pub edges: Vec<PatternEdge>,
    pub paths: Vec<NamedPath>,
    /// These come from the labels, the inline properties and each part of the `WHERE`.
    pub conditions: Vec<Condition>,
    pub hints: Vec<Hint>,
}

impl Pattern {
    /// Returns whether the pattern cannot be matched in any order. That happens when the conditions
    /// on a variable-length relationship read something that is known only after that relationship
    /// has been matched.
    pub fn is_circular(&self) -> bool {
        if self.edges.iter().all(|edge| edge.each_edge.is_empty() && edge.traversal.is_none()) {
            return false;
        }
        let mut known: FxHashSet<Slot> = self.nodes.iter().map(|node| node.slot).collect();
        let all_known = |slots: &[Slot], known: &FxHashSet<Slot>| {
            slots.iter().all(|slot| *slot < self.first_new || known.contains(slot))
        };
        let reads = |edge: &PatternEdge| {
            let traversed = edge.traversal.iter().flat_map(|it| it.reads.iter().copied());
            edge.each_edge.iter().flat_map(|e| e.reads(1)).chain(traversed).collect()
        };
        let mut waiting: Vec<(&PatternEdge, Vec<Slot>)> =
            self.edges.iter().map(|edge| (edge, reads(edge))).collect();
        let paths: Vec<_> = self.paths.iter().map(|path| (path.slot, path.expr.reads(0))).collect();
        while !waiting.is_empty() {
            for (slot, parts) in &paths {
                if all_known(parts, &known) {
                    known.insert(*slot);
                }
            }
            // A shortest path is searched for only when the rest of the pattern has been matched.
            let only_shortest = waiting.iter().all(|(edge, _)| edge.shortest.is_some());
            let before = waiting.len();
            waiting.retain(|(edge, reads)| {
                let is_ready =
                    (only_shortest || edge.shortest.is_none()) && all_known(reads, &known);
                if is_ready {
                    known.insert(edge.slot);
                    known.extend(edge.shortest.and_then(|shortest| shortest.path));
                    known.extend(edge.traversal.iter().flat_map(|it| &it.fills));
                }
                !is_ready
            });
            if waiting.len() == before {
                return true;
            }
        }
        false
    }
}

pub(crate) struct PatternNode {
    pub slot: Slot,
    /// The name of the variable, or an empty string if the node is anonymous.
    pub name: String,
}

pub(crate) struct PatternEdge {
    pub slot: Slot,
    /// `left` and `right` are indexes into [`Pattern::nodes`].
    pub left: usize,
    pub right: usize,
    pub direction: Direction,
    pub kinds: Vec<Key>,
    pub length: Option<Length>,
    pub each_edge: Vec<Expr>,
    pub shortest: Option<ShortestPath>,
    /// If this is set, it says what lies between the two ends, and the slot receives the list of
    /// all its relationships. `direction`, `kinds` and `length` then only bound what it can match.
    pub traversal: Option<Arc<Traversal>>,
    pub is_read: bool,
    /// The source text between the square brackets, for `EXPLAIN`.
    pub text: String,
}

impl PatternEdge {
    /// Returns one relationship of any type and direction, which nothing reads.
    pub fn new(slot: Slot, [left, right]: [usize; 2], text: String) -> Self {
        Self {
            slot,
            left,
            right,
            direction: Direction::Either,
            kinds: Vec::new(),
            length: None,
            each_edge: Vec::new(),
            shortest: None,
            traversal: None,
            is_read: false,
            text,
        }
    }
}

pub(crate) struct NamedPath {
    pub slot: Slot,
    pub name: String,
    pub expr: Expr,
}

/// Says which of the shortest paths along one relationship pattern are wanted.
#[derive(Clone, Copy)]
pub(crate) struct ShortestPath {
    pub all: bool,
    pub path: Option<Slot>,
    /// This is true for `shortestPath()`, which finds the shortest of the paths that pass the
    /// `WHERE`. A selector such as `ANY SHORTEST` chooses first, and may choose a cycle.
    pub filters_first: bool,
}

/// A `USING` hint about the node or relationship in a slot.
pub(crate) enum Hint {
    /// Start there, through the index on this label or type and these properties.
    Index(Slot, Key, Vec<Key>),
    /// Start there, and use no index.
    Scan(Slot),
}
