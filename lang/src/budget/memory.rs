//! Measures the memory that values use, and reserves part of the query's limit for them.

use chronicle_engine::Value;
use rustc_hash::FxHashSet;

use super::{Budget, LARGE_BYTES, VALUE_BYTES, address, own_bytes};
use crate::Result;

/// Adds up the sizes of values. A large value that is shared counts only once.
#[derive(Default)]
pub(crate) struct SizeCounter {
    pub bytes: usize,
    seen: FxHashSet<usize>,
}

impl SizeCounter {
    pub fn add<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        for value in values {
            let own = own_bytes(value);
            self.bytes += VALUE_BYTES;
            if own > 0 && (own < LARGE_BYTES || self.seen.insert(address(value))) {
                self.bytes += own;
                self.add(value.as_list().unwrap_or_default());
                value.as_map().into_iter().for_each(|map| self.add(map.values()));
            }
        }
    }
}

/// The part of the memory limit that one owner of values is using. Dropping it releases that part.
pub(crate) struct Reservation<'b> {
    budget: &'b Budget,
    measured_at: usize,
    share: usize,
}

impl<'b> Reservation<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Self { budget, measured_at: budget.allocated(), share: 0 }
    }

    /// Reserves `bytes` immediately.
    pub(super) fn of(budget: &'b Budget, bytes: usize) -> Result<Self> {
        let reservation = Self { budget, measured_at: budget.allocated(), share: bytes };
        budget.keep(bytes).map(|()| reservation)
    }

    /// Records that the owner has allocated room for `values` more values. If the query has
    /// allocated over a sixteenth of its limit since the last measurement, this calls `measure` to
    /// count all that the owner holds.
    #[inline]
    pub fn grew(&mut self, values: usize, measure: impl FnOnce(&mut SizeCounter)) -> Result<()> {
        let budget = self.budget;
        budget.allocated.set(budget.allocated().wrapping_add(values * VALUE_BYTES));
        if budget.allocated().wrapping_sub(self.measured_at) <= budget.limit / 16 {
            return Ok(());
        }
        let mut size = SizeCounter::default();
        measure(&mut size);
        self.measured_at = budget.allocated();
        budget.held.set(budget.held.get() - std::mem::replace(&mut self.share, size.bytes));
        budget.keep(size.bytes)?;
        budget.check()
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.held.set(self.budget.held.get() - self.share);
    }
}
