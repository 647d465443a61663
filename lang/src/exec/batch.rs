//! Defines batches of rows, and how one step passes them to the next.

use chronicle_engine::Value;

use super::Executor;
use crate::budget::{Budget, Reservation, SizeCounter, VALUE_BYTES};
use crate::expr::Condition;
use crate::plan::Step;
use crate::{Error, Result};

pub(super) const MAX_ROWS: usize = 1024;
/// A batch is also passed on once this many bytes have been allocated while filling it.
pub(super) const MAX_BYTES: usize = 1 << 20;

/// The reason why a step stopped producing rows early.
pub(crate) enum Halt {
    /// The consumer needs no more rows.
    Enough,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(crate) type Flow = Result<(), Halt>;

/// A callback that consumes batches. It may move the values out of them.
pub(crate) type Sink<'s> = &'s mut dyn FnMut(&mut Batch) -> Flow;

/// A callback for each way in which a row has been filled.
pub(super) type Visit<'v> = &'v mut dyn FnMut(&mut Vec<Value>) -> Flow;

/// Converts a flow into a result, in which [`Halt::Enough`] counts as success.
pub(crate) fn into_result(flow: Flow) -> Result<()> {
    if let Err(Halt::Failed(error)) = flow { Err(error) } else { Ok(()) }
}

/// Returns true only if dropping the value does nothing. Most values in a batch are such, and this
/// test is far cheaper than the call that drops one.
#[inline(always)]
fn is_plain(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Int(_) | Value::Float(_) | Value::Node(_) | Value::Edge(_))
}

/// Assigns to a slot of a row. The value is made only after the old one is dropped, which lets the
/// compiler build it in place. Copying a value that was just built stalls the processor.
#[inline(always)]
pub(super) fn put(slot: &mut Value, value: impl Into<Value>) {
    if !is_plain(slot) {
        *slot = Value::Null;
    }
    std::mem::forget(std::mem::replace(slot, value.into()));
}

#[inline]
fn clear(values: &mut Vec<Value>) {
    values.iter_mut().filter(|value| !is_plain(value)).for_each(|value| *value = Value::Null);
    values.drain(..).for_each(std::mem::forget);
}

/// Holds rows of equal width, one after another in a single vector.
#[derive(Default)]
pub(crate) struct Batch {
    width: usize,
    len: usize,
    values: Vec<Value>,
}

impl Batch {
    /// Returns a batch with the one empty row that every plan starts from.
    pub fn unit() -> Self {
        Self { len: 1, ..Self::default() }
    }

    pub fn of_nulls(len: usize, width: usize) -> Self {
        Self {
            width,
            len,
            values: std::iter::repeat_with(|| Value::Null).take(len * width).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Value]> {
        (0..self.len).map(|at| self.row(at))
    }

    #[inline]
    pub fn row(&self, at: usize) -> &[Value] {
        &self.values[at * self.width..][..self.width]
    }

    #[inline]
    pub fn row_mut(&mut self, at: usize) -> &mut [Value] {
        &mut self.values[at * self.width..][..self.width]
    }

    /// Returns the value in one slot of each row.
    #[inline]
    pub fn column(&self, slot: usize) -> impl Iterator<Item = &Value> {
        self.values.chunks_exact(self.width.max(1)).map(move |row| &row[slot])
    }

    #[inline]
    pub fn column_mut(&mut self, slot: usize) -> impl Iterator<Item = &mut Value> {
        self.values.chunks_exact_mut(self.width.max(1)).map(move |row| &mut row[slot])
    }

    pub fn push(&mut self, row: &[Value]) {
        self.width = row.len();
        self.values.extend_from_slice(row);
        self.len += 1;
    }

    /// Makes this a batch of one row.
    pub fn reset_to(&mut self, row: &[Value]) {
        self.clear();
        self.push(row);
    }

    pub fn clear(&mut self) {
        clear(&mut self.values);
        self.len = 0;
    }
}

/// Holds any number of rows, and counts them against the memory limit.
pub(super) struct RowBuffer<'b> {
    pub rows: Batch,
    reservation: Reservation<'b>,
}

impl<'b> RowBuffer<'b> {
    pub fn new(budget: &'b Budget, rows: Batch) -> Self {
        Self { rows, reservation: Reservation::new(budget) }
    }

    pub fn push(&mut self, row: &[Value]) -> Result<()> {
        self.rows.push(row);
        self.reservation.grew(row.len(), |size| size.add(&self.rows.values))
    }

    pub fn extend(&mut self, batch: &Batch) -> Flow {
        Ok(batch.rows().try_for_each(|row| self.push(row))?)
    }
}

/// Collects the output of a step. The step fills in `row` and then calls [`Out::emit`].
///
/// The first batches are small, so that `LIMIT 1` and `EXISTS` cost one row and not a thousand.
pub(super) struct Out<'o> {
    pub row: Vec<Value>,
    executor: &'o Executor<'o>,
    step: &'o Step,
    filters: &'o [Condition],
    batch: Batch,
    room: usize,
    max_room: usize,
    flushed_at: usize,
    next: Sink<'o>,
}

impl<'o> Out<'o> {
    pub fn new(executor: &'o Executor<'o>, step: &'o Step, rows_in: usize, next: Sink<'o>) -> Self {
        let (room, flushed_at) = (rows_in.clamp(1, MAX_ROWS), executor.run.budget.allocated());
        Self {
            row: Vec::with_capacity(step.width),
            executor,
            step,
            filters: &step.filters,
            batch: Batch::default(),
            room,
            max_room: MAX_ROWS,
            flushed_at,
            next,
        }
    }

    /// Gives every batch this many rows, if a number is given.
    #[inline]
    pub fn set_batch_rows(&mut self, rows: Option<usize>) {
        if let Some(rows) = rows {
            (self.room, self.max_room) = (rows, rows);
        }
    }

    /// Moves an input row into `row`, with room for the slots that the step fills.
    #[inline]
    pub fn take(&mut self, input: &mut [Value]) {
        clear(&mut self.row);
        self.row.extend(input.iter_mut().map(std::mem::take));
        self.row.resize_with(self.step.width, Value::default);
    }

    #[inline]
    pub fn emit(&mut self) -> Flow {
        if self.passes()? { self.send() } else { Ok(()) }
    }

    /// Works like [`Self::emit`], but may move the values out of `row`.
    #[inline]
    pub fn emit_last(&mut self) -> Flow {
        if !self.passes()? {
            return Ok(());
        }
        self.begin_row(self.row.len());
        self.batch.values.append(&mut self.row);
        self.end_row()
    }

    /// Returns the filters that the rows must still pass.
    pub fn filters(&self) -> &'o [Condition] {
        self.filters
    }

    /// Leaves out this many of the step's first filters, which the next rows are known to pass.
    pub fn pass_unchecked(&mut self, count: usize) {
        self.filters = &self.step.filters[count..];
    }

    /// Emits `row` once for each item, after `fill` has put the item into it. The items are known to
    /// pass this many of the first filters.
    #[inline]
    pub fn emit_each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        passed: usize,
        fill: impl Fn(&mut [Value], T),
    ) -> Flow {
        let filters = &self.filters[passed..];
        if filters.is_empty() {
            let row = std::mem::take(&mut self.row);
            let flow = self.send_each(&row, items, fill);
            self.row = row;
            return flow;
        }
        for item in items {
            fill(&mut self.row, item);
            self.executor.run.budget.tick(1)?;
            if self.executor.all_hold(filters.iter().map(|filter| &filter.expr), &self.row)? {
                self.send()?;
            }
        }
        Ok(())
    }

    /// Emits a copy of `input` for each item, which `fill` puts into it. It applies no filter.
    #[inline]
    pub fn send_each<T>(
        &mut self,
        input: &[Value],
        items: impl IntoIterator<Item = T>,
        fill: impl Fn(&mut [Value], T),
    ) -> Flow {
        let width = self.step.width;
        let input = input.get(..width).unwrap_or(input);
        for item in items {
            self.executor.run.budget.tick(1)?;
            self.begin_row(width);
            let (start, values) = (self.batch.values.len(), &mut self.batch.values);
            values.extend((0..width).map(|_| Value::Null));
            let row = &mut values[start..];
            for (slot, value) in row.iter_mut().zip(input) {
                match value {
                    Value::Null => {}
                    Value::Node(node) => put(slot, *node),
                    Value::Edge(edge) => put(slot, *edge),
                    other => put(slot, other.clone()),
                }
            }
            fill(row, item);
            self.end_row()?;
        }
        Ok(())
    }

    /// Lends `row` to `fill`, with a callback that emits it.
    pub fn with_row(&mut self, fill: impl FnOnce(&mut Vec<Value>, Visit) -> Flow) -> Flow {
        let mut row = std::mem::take(&mut self.row);
        let flow = fill(&mut row, &mut |row| {
            std::mem::swap(&mut self.row, row);
            let flow = self.emit();
            std::mem::swap(&mut self.row, row);
            flow
        });
        self.row = row;
        flow
    }

    /// Returns whether `row` passes the step's filters.
    #[inline]
    pub fn passes(&self) -> Result<bool> {
        self.executor.run.budget.tick(1)?;
        self.executor.all_hold(self.filters.iter().map(|filter| &filter.expr), &self.row)
    }

    /// Emits `row` without applying the step's filters.
    #[inline]
    pub fn send(&mut self) -> Flow {
        self.begin_row(self.row.len());
        self.batch.values.extend_from_slice(&self.row);
        self.end_row()
    }

    #[inline(always)]
    fn begin_row(&mut self, width: usize) {
        self.batch.width = width;
        if self.batch.values.capacity() - self.batch.values.len() < width {
            self.grow();
        }
    }

    /// Makes room for a few rows at first, and then for many, so that little is copied.
    #[inline(never)]
    fn grow(&mut self) {
        let Batch { width, len, values } = &mut self.batch;
        let rows = self.room.saturating_sub(*len).clamp(1, (*len * 15).max(16));
        values.reserve((rows * *width).min(MAX_BYTES / VALUE_BYTES));
    }

    #[inline(always)]
    fn end_row(&mut self) -> Flow {
        self.batch.len += 1;
        let made = self.executor.run.budget.allocated().wrapping_sub(self.flushed_at);
        let is_heavy = made + size_of_val(&self.batch.values[..]) > MAX_BYTES;
        if self.batch.len >= self.room || is_heavy { self.flush() } else { Ok(()) }
    }

    /// Estimates the memory that this step holds while the next steps run.
    fn bytes(&self) -> usize {
        let mut made = self.executor.run.budget.allocated().wrapping_sub(self.flushed_at);
        if made > self.executor.run.budget.negligible() {
            // Much of what was allocated may already be freed, so the batch itself is measured.
            let mut size = SizeCounter::default();
            size.add(&self.batch.values);
            made = made.min(size.bytes);
        }
        made + size_of_val(&self.batch.values[..]) + size_of_val(&self.row[..])
    }

    pub fn flush(&mut self) -> Flow {
        if self.batch.len == 0 {
            return Ok(());
        }
        if let Some(profile) = &self.executor.run.profile {
            profile.count(self.step, self.batch.len);
        }
        let held = self.executor.run.budget.hold(self.bytes())?;
        let flow = (self.next)(&mut self.batch);
        drop(held);
        self.batch.clear();
        self.room = (self.room * 4).min(self.max_room);
        self.flushed_at = self.executor.run.budget.allocated();
        flow
    }
}
