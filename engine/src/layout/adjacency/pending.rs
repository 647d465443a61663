//! Holds the changes to links that are not merged yet. They are sorted only when something reads
//! them.

use std::collections::BTreeMap;

use crate::layout::adjacency::chunk::Link;

/// Changes wait in memory until there are this many, or until a commit merges them.
const MAX_CHANGES: usize = 2_000_000;
/// A sorted change takes more memory, so it counts as this many changes.
const SORTED_WEIGHT: usize = 4;

/// Each link is paired with true to add it, or false to remove it. The last change to a link wins.
#[derive(Default)]
pub(crate) struct PendingLinks {
    sorted: BTreeMap<Link, bool>,
    unsorted: Vec<(Link, bool)>,
}

impl PendingLinks {
    #[inline]
    pub fn has_any(&mut self, from: Link, to: Link) -> bool {
        let is_empty = self.sorted.is_empty() && self.unsorted.is_empty();
        !is_empty && self.sorted().range(from..).next().is_some_and(|(link, _)| *link <= to)
    }

    pub fn is_full(&self) -> bool {
        self.sorted.len() * SORTED_WEIGHT + self.unsorted.len() >= MAX_CHANGES
    }

    pub fn push(&mut self, link: Link, present: bool) {
        self.unsorted.push((link, present));
    }

    pub fn sorted(&mut self) -> &BTreeMap<Link, bool> {
        if !self.unsorted.is_empty() {
            self.sorted.extend(std::mem::take(&mut self.unsorted));
        }
        &self.sorted
    }

    /// Returns the last change to each link, in order of link.
    pub fn into_sorted(self) -> Vec<(Link, bool)> {
        let mut all = self.unsorted;
        all.splice(..0, self.sorted);
        all.sort_by_key(|(link, _)| *link);
        all.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            earlier.1 = if is_same { later.1 } else { earlier.1 };
            is_same
        });
        all
    }
}
