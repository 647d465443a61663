//! Pairs off the rows of independent branches, for aggregates that ignore duplicates.

use chronicle_engine::Value;

use super::batch::RowBuffer;
use super::{Batch, Executor, Flow, Out};
use crate::plan::Branch;

impl Executor<'_> {
    /// Emits as many rows as the longest branch has, so that each row of each branch is in one. Only
    /// the rows of the last branch are not kept in memory.
    pub(super) fn zip(&self, branches: &[Branch], out: &mut Out) -> Flow {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut input = Batch::default();
        let mut kept = Vec::with_capacity(others.len());
        for branch in others {
            let mut found = RowBuffer::new(&self.run.budget, Batch::default());
            input.reset_to(&out.row);
            self.run_steps(&branch.steps, &mut input, &mut |batch| found.extend(batch))?;
            if found.rows.len() == 0 {
                return Ok(());
            }
            kept.push(found);
        }
        let (longest, mut at) = (kept.iter().map(|found| found.rows.len()).max().unwrap_or(0), 0);
        let mut emit = |at: usize, out: &mut Out| {
            for (branch, found) in others.iter().zip(&mut kept).filter(|it| at < it.1.rows.len()) {
                fill(branch, found.rows.row_mut(at), out);
            }
            out.emit()
        };
        input.reset_to(&out.row);
        self.run_steps(&last.steps, &mut input, &mut |batch| {
            (0..batch.len()).try_for_each(|row| {
                fill(last, batch.row_mut(row), out);
                at += 1;
                emit(at - 1, out)
            })
        })?;
        if at == 0 { Ok(()) } else { (at..longest).try_for_each(|at| emit(at, out)) }
    }
}

fn fill(branch: &Branch, row: &mut [Value], out: &mut Out) {
    branch.fills.iter().for_each(|slot| out.row[*slot] = std::mem::take(&mut row[*slot]));
}
