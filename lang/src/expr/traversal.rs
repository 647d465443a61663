//! Defines a path pattern that is matched as one unit, between two nodes of a larger pattern.

use chronicle_grammar::ast::{Direction, Length};

use super::{Expr, Key, Slot};

/// A quantified path pattern, or a whole path pattern under a selector such as `SHORTEST 2`.
///
/// Its conditions run on the row of the `MATCH`, except for those of a [`Part`], which run on a
/// nested row.
#[derive(Default)]
pub(crate) struct Traversal {
    /// The slots that must be filled before it can be matched.
    pub reads: Vec<Slot>,
    /// The slots that it fills, besides its two ends and its list of relationships.
    pub fills: Vec<Slot>,
    /// The parts from left to right. There is at least one.
    pub parts: Vec<Part>,
    /// The nodes between the parts.
    pub junctions: Vec<Single>,
    pub selector: Option<Selector>,
    /// The slots that receive the whole path.
    pub paths: Vec<Slot>,
    /// The conditions that can be checked only on a whole path, before it is selected.
    pub on_path: Vec<Expr>,
    /// Copies of the `MATCH`'s conditions on the left end and on the right end, so that no path is
    /// sought to a node that would be rejected.
    pub on_ends: [Vec<Expr>; 2],
}

impl Traversal {
    /// Returns the bounds on the number of relationships in a match.
    pub fn length(&self) -> Length {
        self.parts.iter().fold(Length { min: 0, max: Some(0) }, |total, part| {
            let add = |sum: u64, repeats: u64| {
                sum.saturating_add(repeats.saturating_mul(part.legs.len() as u64))
            };
            let max = total.max.zip(part.repeats.max).map(|(sum, repeats)| add(sum, repeats));
            Length { min: add(total.min, part.repeats.min), max }
        })
    }
}

/// Keeps the `count` shortest paths between each pair of ends, or all the paths of the `count`
/// shortest lengths if `groups` is true.
pub(crate) struct Selector {
    pub count: Expr,
    pub groups: bool,
}

/// A node or relationship that occurs once in a path, with the conditions to check when a search
/// reaches it.
pub(crate) struct Single {
    pub slot: Slot,
    pub conditions: Vec<Expr>,
}

/// A chain of relationships that is repeated.
///
/// The row of one repetition holds its relationships and then its nodes, each from left to right.
/// Its slots are called cells.
pub(crate) struct Part {
    pub legs: Vec<Leg>,
    pub repeats: Length,
    pub checks: Vec<Check>,
    /// The conditions on each repetition that also read other parts, and so wait for a whole path.
    pub late_checks: Vec<Expr>,
    /// Each entry is a cell, and the slot that receives the list of its values.
    pub lists: Vec<(Slot, Slot)>,
    /// This is set if the part is one relationship without a quantifier. Its conditions may read
    /// the junctions on both sides.
    pub single: Option<Single>,
}

impl Part {
    /// Returns where a cell stands in the chain. The first node is 0, the first relationship is 1,
    /// and so on.
    pub fn place(&self, cell: Slot) -> usize {
        cell.checked_sub(self.legs.len()).map_or(2 * cell + 1, |node| 2 * node)
    }
}

/// One relationship of a part.
pub(crate) struct Leg {
    pub direction: Direction,
    pub kinds: Vec<Key>,
}

/// A condition on one repetition of a part.
pub(crate) struct Check {
    pub expr: Expr,
    /// The cell that the expression knows as slot 0.
    pub offset: Slot,
    /// The first and the last [place](Part::place) that it reads.
    pub places: (usize, usize),
}
