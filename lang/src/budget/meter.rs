//! Lets a procedure or function count its work and memory against the limits of the calling query.

use std::cell::Cell;

use chronicle_engine::Value;

use super::{Budget, SizeCounter};
use crate::Result;

/// Reading or copying this many bytes counts as one unit of work.
const BYTES_PER_UNIT: usize = 256;
/// One result row counts as this many units of work.
const ROW_WORK: usize = 16;

/// Counts the work and memory of one call against the query's budget. Dropping it releases all the
/// memory that it has charged.
///
/// Every method that reports work or memory fails once the query is cancelled or out of time. The
/// clock is read only about once in a thousand units of work.
pub(crate) struct Meter<'b> {
    budget: &'b Budget,
    charged: Cell<usize>,
}

impl<'b> Meter<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Self { budget, charged: Cell::new(0) }
    }

    /// Runs `work` with no limits, for a caller that is not a query.
    pub fn unlimited<T>(work: impl FnOnce(&Meter) -> T) -> T {
        work(&Meter::new(&Budget::new(None, usize::MAX, None)))
    }

    /// Returns a second meter on the same budget, for memory that is freed before the call ends.
    pub fn temporary(&self) -> Self {
        Self::new(self.budget)
    }

    /// Reports work. One unit is about one iteration of a simple loop.
    #[inline]
    pub fn tick(&self, work: usize) -> Result<()> {
        self.budget.tick(work)
    }

    /// Checks the deadline and cancellation immediately. Call it before or after a step that may be
    /// slow and cannot be interrupted.
    pub fn check(&self) -> Result<()> {
        self.budget.check()
    }

    /// Reports one pass over this many bytes.
    #[inline]
    pub fn scan(&self, bytes: usize) -> Result<()> {
        self.tick(1 + bytes / BYTES_PER_UNIT)
    }

    /// Reports the work of comparing or hashing these values.
    pub fn touch(&self, values: &[Value]) -> Result<()> {
        self.budget.touch(values)
    }

    /// Counts memory against the limit until this meter is dropped, and reports the work of
    /// filling it.
    pub fn charge(&self, bytes: usize) -> Result<()> {
        self.require_room(bytes)?;
        self.budget.held.set(self.budget.held.get() + bytes);
        self.charged.set(self.charged.get() + bytes);
        Ok(())
    }

    /// Checks that `bytes` fit in the limit and reports the work of filling them. Unlike
    /// [`Self::charge`], it leaves nothing counted, so use it for a buffer that is freed straight
    /// away.
    pub fn require_room(&self, bytes: usize) -> Result<()> {
        if bytes > self.budget.available() {
            return Err(self.budget.exhausted());
        }
        self.scan(bytes)
    }

    /// Collects items that own no heap memory, and charges for the size of each.
    pub fn collect<T>(&self, items: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        items.into_iter().map(|item| self.charge(size_of::<T>()).and(item)).collect()
    }

    /// Builds a list, and charges for each item including its contents.
    pub fn list(&self, items: impl IntoIterator<Item = Result<Value>>) -> Result<Value> {
        let mut size = SizeCounter::default();
        let charged = |item: Result<Value>| {
            let item = item?;
            size.add([&item]);
            self.charge(std::mem::take(&mut size.bytes)).map(|()| item)
        };
        items.into_iter().map(charged).collect()
    }

    /// Collects the rows of a procedure, and charges for each row including its contents.
    pub fn rows(&self, rows: impl IntoIterator<Item = Vec<Value>>) -> Result<Vec<Vec<Value>>> {
        self.try_rows(rows.into_iter().map(Ok))
    }

    /// Works like [`Self::rows`], but stops at the first row that is an error.
    pub fn try_rows(
        &self,
        rows: impl IntoIterator<Item = Result<Vec<Value>>>,
    ) -> Result<Vec<Vec<Value>>> {
        let mut size = SizeCounter::default();
        let charged = |row: Result<Vec<Value>>| {
            let row = row?;
            size.add(&row);
            self.tick(ROW_WORK)?;
            self.charge(size_of::<Vec<Value>>() + std::mem::take(&mut size.bytes)).map(|()| row)
        };
        rows.into_iter().map(charged).collect()
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.budget.held.set(self.budget.held.get() - self.charged.get());
    }
}
