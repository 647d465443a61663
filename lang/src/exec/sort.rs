//! `ORDER BY`, keeping only the rows that a `LIMIT` can want.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use chronicle_engine::Value;

use super::budget::Gauge;
use super::{Batch, Cx, Flow, Halt, Out};
use crate::plan::Sort;
use crate::{Error, Result};

/// The keys, then the row.
type Entry = Box<[Value]>;

pub(super) struct Sorter<'c> {
    cx: &'c Cx<'c>,
    sort: &'c Sort,
    wanted: usize,
    entries: Vec<Entry>,
    /// The first `wanted` entries are in order, and nothing after the last of them can matter.
    is_trimmed: bool,
    gauge: Gauge<'c>,
}

fn compare(sort: &Sort, a: &[Value], b: &[Value]) -> Ordering {
    let orders = sort.keys.iter().zip(a.iter().zip(b));
    let mut orders =
        orders.map(|((_, descending), (a, b))| if *descending { b.cmp(a) } else { a.cmp(b) });
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl<'c> Sorter<'c> {
    pub fn new(cx: &'c Cx<'c>, sort: &'c Sort) -> Result<Self> {
        let mut wanted = if sort.top.is_empty() { usize::MAX } else { 0 };
        for count in &sort.top {
            wanted = wanted.saturating_add(cx.row_count(count)?);
        }
        Ok(Self { cx, sort, wanted, entries: Vec::new(), is_trimmed: false, gauge: cx.gauge() })
    }

    pub fn add(&mut self, batch: &mut Batch) -> Flow {
        if self.wanted == 0 {
            return Err(Halt::Enough);
        }
        let mut entry = Vec::new();
        'rows: for at in 0..batch.len() {
            entry.clear();
            // Later keys are not read for a row that has lost on the first.
            for (key, _) in &self.sort.keys {
                entry.push(self.cx.eval(key, batch.row(at))?);
                self.cx.run.budget.touch(&entry[entry.len() - 1..])?;
                if self.is_trimmed
                    && compare(self.sort, &entry, &self.entries[self.wanted - 1]).is_gt()
                {
                    if self.sort.presorted && entry.len() == 1 {
                        return Err(Halt::Enough);
                    }
                    continue 'rows;
                }
            }
            entry.extend(batch.row_mut(at).iter_mut().map(std::mem::take));
            let width = entry.len();
            self.entries.push(entry.drain(..).collect());
            self.gauge.grew(width + 1, |scale| {
                scale.bytes += self.entries.len() * 48;
                scale.add(self.entries.iter().flatten());
            })?;
            let full = if self.is_trimmed { self.wanted.saturating_mul(2) } else { self.wanted };
            if self.entries.len() >= full {
                self.trim()?;
                self.is_trimmed = true;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, out: &mut Out) -> Flow {
        self.trim()?;
        for mut entry in std::mem::take(&mut self.entries) {
            out.take(&mut entry[self.sort.keys.len()..]);
            out.emit()?;
        }
        out.flush()
    }

    fn trim(&mut self) -> Result<()> {
        let (sort, budget) = (self.sort, &self.cx.run.budget);
        // A sort cannot be told to stop, so running out of time unwinds out of it.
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
