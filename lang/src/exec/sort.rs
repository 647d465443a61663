//! Sorts rows for `ORDER BY`. With a `LIMIT`, it keeps only the rows that can still be in the
//! result.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use chronicle_engine::{Number, Value};
use rustc_hash::FxHashSet;

use super::{Batch, Executor, Flow, Halt, Out};
use crate::budget::Reservation;
use crate::plan::Sort;
use crate::{Error, Result};

/// Holds the sort keys, followed by the row.
type Entry = Box<[Value]>;

pub(super) struct Sorter<'c> {
    executor: &'c Executor<'c>,
    sort: &'c Sort,
    wanted: usize,
    entries: Vec<Entry>,
    /// The rows that have been accepted so far. It is used only with [`Sort::distinct`].
    seen: FxHashSet<Box<[Value]>>,
    /// Whether the first `wanted` entries are sorted. If so, a row that sorts after the last of
    /// them cannot be in the result.
    is_trimmed: bool,
    reservation: Reservation<'c>,
}

fn compare(sort: &Sort, a: &[Value], b: &[Value]) -> Ordering {
    let orders = sort.keys.iter().zip(a.iter().zip(b));
    let mut orders =
        orders.map(|((_, descending), (a, b))| if *descending { b.cmp(a) } else { a.cmp(b) });
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl<'c> Sorter<'c> {
    pub fn new(executor: &'c Executor<'c>, sort: &'c Sort) -> Result<Self> {
        let mut wanted = if sort.top.is_empty() { usize::MAX } else { 0 };
        for count in &sort.top {
            wanted = wanted.saturating_add(executor.row_count(count)?);
        }
        Ok(Self {
            executor,
            sort,
            wanted,
            entries: Vec::new(),
            seen: FxHashSet::default(),
            is_trimmed: false,
            reservation: executor.reservation(),
        })
    }

    /// Returns whether the sorter will consume all its input.
    pub fn reads_all(&self) -> bool {
        !self.sort.presorted && self.wanted > 0
    }

    pub fn add(&mut self, batch: &mut Batch) -> Flow {
        if self.wanted == 0 {
            return Err(Halt::Enough);
        }
        let mut entry = Vec::new();
        if self.sort.presorted {
            let is_full = |sorter: &Self| sorter.sort.keys.len() == 1 && sorter.is_trimmed;
            for at in 0..batch.len() {
                if !self.offer(batch.row_mut(at), &mut entry)? || is_full(self) {
                    return Err(Halt::Enough);
                }
            }
            return Ok(());
        }
        // The rows with the best first keys are offered first, so that the others can be rejected
        // by comparing one float.
        let prefixes: Vec<f64> = match self.sort.top.is_empty() {
            true => vec![f64::NAN; batch.len()],
            false => {
                let key = &self.sort.keys[0].0;
                let keys = self.executor.numbers(key, key.as_property().map(|it| it.0), batch);
                keys.iter().map(|key| self.sort_prefix(*key)).collect()
            }
        };
        // A row that has already lost need not be ranked.
        let (mut known, bound) = (prefixes.clone(), self.bound());
        known
            .retain(|sort_prefix| *sort_prefix <= bound || bound.is_nan() && !sort_prefix.is_nan());
        let cut = match known.len() > self.wanted {
            true => *known.select_nth_unstable_by(self.wanted - 1, f64::total_cmp).1,
            false => f64::INFINITY,
        };
        for likely in [true, false] {
            let mut bound = self.bound();
            for (at, sort_prefix) in prefixes.iter().enumerate() {
                let (is_unlikely, has_lost) = (*sort_prefix > cut, *sort_prefix > bound);
                if is_unlikely != likely && !has_lost {
                    self.offer(batch.row_mut(at), &mut entry)?;
                    bound = self.bound();
                }
            }
            if likely && known.len() > self.wanted && self.entries.len() > self.wanted {
                self.trim()?;
            }
        }
        Ok(())
    }

    /// Converts a first sort key to a float that increases in the order of the result, or to NaN if
    /// it is not a number. Rounding can make two keys equal, but cannot reverse their order.
    #[inline]
    fn sort_prefix(&self, key: Number) -> f64 {
        key.as_float().map_or(f64::NAN, |key| if self.sort.keys[0].1 { -key } else { key })
    }

    /// Returns the greatest [`Self::sort_prefix`] that a row in the result can have, or NaN if that
    /// is not known.
    fn bound(&self) -> f64 {
        match self.is_trimmed {
            true => self.sort_prefix(Number::of(&self.entries[self.wanted - 1][0])),
            false => f64::NAN,
        }
    }

    /// Keeps a row if it can be in the result. Returns false if its first key alone ruled it out.
    fn offer(&mut self, row: &mut [Value], entry: &mut Vec<Value>) -> Result<bool> {
        entry.clear();
        // The remaining keys are not evaluated once an earlier key has ruled the row out.
        for (key, _) in &self.sort.keys {
            entry.push(self.executor.unwatched(|| self.executor.eval(key, row))?);
            self.executor.run.budget.touch(&entry[entry.len() - 1..])?;
            if self.is_trimmed && compare(self.sort, entry, &self.entries[self.wanted - 1]).is_gt()
            {
                return Ok(entry.len() > 1);
            }
        }
        if let Some(columns) = &self.sort.distinct {
            let mut projected = Vec::new();
            self.executor.eval_into(columns, row, &mut projected)?;
            self.executor.run.budget.touch(&projected)?;
            if !self.seen.insert(projected[..].into()) {
                return Ok(true);
            }
            entry.extend(projected);
        } else {
            entry.extend(row.iter_mut().map(std::mem::take));
        }
        let width = entry.len();
        self.entries.push(entry.drain(..).collect());
        self.reservation.grew(width + 1, |size| {
            size.bytes += (self.entries.len() + self.seen.len()) * 48;
            size.add(self.entries.iter().chain(&self.seen).flatten());
        })?;
        let full = if self.is_trimmed { self.wanted.saturating_mul(2) } else { self.wanted };
        if self.entries.len() >= full {
            self.trim()?;
            self.is_trimmed = true;
        }
        Ok(true)
    }

    pub fn finish(mut self, out: &mut Out) -> Flow {
        self.trim()?;
        for mut entry in std::mem::take(&mut self.entries) {
            out.take(&mut entry[self.sort.keys.len()..]);
            out.emit_last()?;
        }
        out.flush()
    }

    fn trim(&mut self) -> Result<()> {
        let (sort, budget) = (self.sort, &self.executor.run.budget);
        // `sort_by` cannot be interrupted, so the comparator unwinds out of it when the budget
        // reports an error.
        let sorted = catch_unwind(AssertUnwindSafe(|| {
            self.entries.sort_by(|a, b| {
                match budget.tick(1).and_then(|()| budget.touch(&a[..sort.keys.len()])) {
                    Ok(()) => compare(sort, a, b),
                    Err(error) => resume_unwind(Box::new(error)),
                }
            });
        }));
        self.entries.truncate(self.wanted);
        sorted.map_err(|cause| {
            *cause.downcast::<Error>().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}
