//! Defines a path pattern that is matched as one unit, between two nodes of a larger pattern.

use super::Slot;

/// A quantified path pattern, or a whole path pattern under a selector such as `SHORTEST 2`.
pub(crate) struct Traversal {
    /// The slots that must be filled before it can be matched.
    pub reads: Vec<Slot>,
    /// The slots that it fills, besides its two ends and its list of relationships.
    pub fills: Vec<Slot>,
}
