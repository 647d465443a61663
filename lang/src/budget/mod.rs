//! Enforces a query's limits on time, memory and depth, and handles its cancellation. Every stage
//! reports its work to the statement's [`Budget`].
//!
//! Measuring every value would cost more than creating it, so the executor only adds up the bytes
//! that it allocates. Each time that sum grows by a sixteenth of the limit, the steps that hold
//! values measure them. A procedure or function reports through a [`Meter`] instead.
//! `pulse` lets the embedding program act at each check of the limits.
//!
//! May use: `error`.

mod memory;
mod meter;
mod pulse;
mod stack;

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chronicle_engine::{Edge, Value};

pub(crate) use memory::{Reservation, SizeCounter};
pub(crate) use meter::Meter;
pub use pulse::on_pulse;
pub(crate) use pulse::receive;
pub(crate) use stack::with_stack;

use crate::{Error, ErrorKind, Reason, Result};

/// Lists and maps may be nested at most this deep.
const MAX_VALUE_DEPTH: usize = 256;
pub(crate) const VALUE_BYTES: usize = size_of::<Value>();
/// The clock is read once per this many units of work. One unit is about the work for one row.
const WORK_PER_CHECK: usize = 1024;
/// A value of at least this size is recognised by its address, so that it is not measured twice.
const LARGE_BYTES: usize = 2048;
const REMEMBERED_SHAPES: usize = 8;

/// Holds the nesting depth of a value, and its size in bytes if none of its parts were shared.
type Shape = (usize, usize);

pub(crate) struct Budget {
    deadline: Cell<Option<(Instant, Duration)>>,
    cancel: Option<Arc<AtomicBool>>,
    limit: usize,
    /// What a query that runs out of time should do about it, if its plan suggests anything.
    pub advice: Option<Arc<str>>,
    /// The work since the clock was last read.
    work: Cell<usize>,
    earlier_work: Cell<usize>,
    allocated: Cell<usize>,
    held: Cell<usize>,
    shapes: RefCell<Vec<(Value, Shape)>>,
}

impl Budget {
    pub fn new(time: Option<Duration>, memory: usize, cancel: Option<Arc<AtomicBool>>) -> Self {
        let deadline = time.and_then(|time| Some((Instant::now().checked_add(time)?, time)));
        Self {
            deadline: Cell::new(deadline),
            cancel,
            limit: memory,
            work: Cell::new(0),
            earlier_work: Cell::new(0),
            advice: None,
            allocated: Cell::new(0),
            held: Cell::new(0),
            shapes: RefCell::default(),
        }
    }

    /// Records work, and checks the deadline when that is due. Every loop whose length depends on
    /// the input must call this.
    #[inline]
    pub fn tick(&self, work: usize) -> Result<()> {
        self.work.set(self.work.get() + work);
        if self.work.get() < WORK_PER_CHECK { Ok(()) } else { self.check() }
    }

    /// Records the work of comparing or hashing these values.
    #[inline]
    pub fn touch(&self, values: &[Value]) -> Result<()> {
        values.iter().try_for_each(|value| match value {
            Value::List(_) | Value::Map(_) => self.tick(self.shape(value)?.1 / 256),
            Value::Str(text) => self.tick(text.len() / 256),
            _ => Ok(()),
        })
    }

    /// Records one pass over these values, without their nested lists and maps. A function costs that
    /// much even if its result is small.
    #[inline]
    pub fn pass_over(&self, values: &[Value]) -> Result<()> {
        self.tick(values.iter().map(own_bytes).sum::<usize>() / 256)
    }

    /// Fails if the query was cancelled or is out of time.
    #[cold]
    pub fn check(&self) -> Result<()> {
        self.earlier_work.set(self.earlier_work.get().saturating_add(self.work.take()));
        pulse::pulse();
        if self.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Error::new(ErrorKind::Cancelled, "the query was cancelled"));
        }
        match self.deadline.get() {
            Some((deadline, time)) if Instant::now() >= deadline => {
                let message = format!("the query ran past its time limit of {time:?}");
                let advice = self.advice.as_deref().unwrap_or("narrow it");
                Err(Error::new(ErrorKind::LimitExceeded, message)
                    .because(Reason::TimeLimit)
                    .with_hint(format!("{advice}, or raise the limit")))
            }
            _ => Ok(()),
        }
    }

    /// Runs `work` with the clock stopped, as when a query waits for its rows to be taken.
    pub fn pause<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        let later = |(end, time): (Instant, _)| Some((end.checked_add(start.elapsed())?, time));
        self.deadline.set(self.deadline.get().and_then(later));
        result
    }

    /// Returns all the work so far.
    pub fn total_work(&self) -> usize {
        self.earlier_work.get().saturating_add(self.work.get())
    }

    pub fn allocated(&self) -> usize {
        self.allocated.get()
    }

    /// Returns a number of bytes so small, relative to the limit, that overcounting it is better
    /// than paying to measure it.
    pub fn negligible(&self) -> usize {
        (self.limit / 256).max(64 << 10)
    }

    pub fn available(&self) -> usize {
        self.limit.saturating_sub(self.held.get())
    }

    /// Records the allocation of a value that was just created or read, and returns the value.
    #[inline(always)]
    pub fn made(&self, value: Value) -> Result<Value> {
        if !matches!(value, Value::Int(_) | Value::Float(_)) {
            self.note(&value)?;
        }
        Ok(value)
    }

    /// Works like [`Self::made`] for a value that is already in its place.
    pub fn note(&self, value: &Value) -> Result<()> {
        let bytes = own_bytes(value);
        self.allocated.set(self.allocated.get().wrapping_add(bytes));
        self.tick(bytes / 256)
    }

    /// Records a new list or map. It fails if the value is too deep or too large to compare, print
    /// or drop safely.
    pub fn built(&self, value: Value) -> Result<Value> {
        if self.shape(&value)?.0 > MAX_VALUE_DEPTH {
            let message = format!("lists and maps can be nested at most {MAX_VALUE_DEPTH} deep");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        self.made(value)
    }

    /// Counts memory that is kept until the query ends.
    pub fn keep(&self, bytes: usize) -> Result<()> {
        self.held.set(self.held.get().saturating_add(bytes));
        if self.held.get() > self.limit { Err(self.exhausted()) } else { Ok(()) }
    }

    /// Gives back memory that [`Self::keep`] has counted.
    pub fn release(&self, bytes: usize) {
        self.held.set(self.held.get().saturating_sub(bytes));
    }

    /// Counts memory against the limit until the returned reservation is dropped.
    pub(crate) fn hold(&self, bytes: usize) -> Result<Reservation<'_>> {
        Reservation::of(self, bytes)
    }

    /// Returns the size of a value if none of its parts were shared, as when it is written out.
    pub fn full_size(&self, value: &Value) -> Result<usize> {
        Ok(self.shape(value)?.1 + VALUE_BYTES)
    }

    fn shape(&self, value: &Value) -> Result<Shape> {
        let own = own_bytes(value);
        if !matches!(value, Value::List(_) | Value::Map(_)) {
            return Ok((0, own));
        }
        let is_it = |(known, _): &&(Value, Shape)| address(known) == address(value);
        if own >= LARGE_BYTES
            && let Some((_, shape)) = self.shapes.borrow().iter().find(is_it)
        {
            return Ok(*shape);
        }
        self.tick(1 + own / 256)?;
        let (mut depth, mut size) = (0, own);
        for item in items(value) {
            let shape = self.shape(item)?;
            (depth, size) = (depth.max(shape.0), size + shape.1);
            if size > self.limit {
                return Err(self.exhausted());
            }
        }
        if own >= LARGE_BYTES && size < self.limit / (4 * REMEMBERED_SHAPES) {
            let mut shapes = self.shapes.borrow_mut();
            shapes.truncate(REMEMBERED_SHAPES - 1);
            shapes.insert(0, (value.clone(), (depth + 1, size)));
        }
        Ok((depth + 1, size))
    }

    fn exhausted(&self) -> Error {
        let (size, unit) = match self.limit >> 20 {
            0 => (self.limit >> 10, "KB"),
            megabytes => (megabytes, "MB"),
        };
        let message = format!("the query needs more than its memory limit of {size} {unit}");
        Error::new(ErrorKind::LimitExceeded, message)
            .because(Reason::MemoryLimit)
            .with_hint("add a LIMIT, collect or write less at once, or raise the limit")
    }
}

/// Returns whether an error comes from a limit or a cancellation, and not from a value.
pub(crate) fn is_limit(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::LimitExceeded | ErrorKind::Cancelled)
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_list().into_iter().flatten().chain(value.as_map().into_iter().flat_map(|m| m.values()))
}

/// Returns the heap bytes of the value itself, without the heap bytes of its items.
#[inline]
fn own_bytes(value: &Value) -> usize {
    match value {
        Value::Str(text) => 32 + text.len(),
        Value::List(list) => 32 + list.len() * VALUE_BYTES,
        // A B-tree node has room for eleven entries.
        Value::Map(map) => 64 + map.len().next_multiple_of(11) * (VALUE_BYTES + 24),
        Value::Path(path) => 80 + path.edges.len() * size_of::<Edge>(),
        Value::Temporal(_) => 64,
        _ => 0,
    }
}

pub(crate) fn address(value: &Value) -> usize {
    match value {
        Value::Str(text) => text.as_ptr().addr(),
        Value::List(list) => list.as_ptr().addr(),
        Value::Map(map) => Arc::as_ptr(map).addr(),
        Value::Path(path) => Arc::as_ptr(path).addr(),
        _ => 0,
    }
}
