//! Pairs off the rows of independent branches, for aggregates that ignore duplicates.

use super::batch::RowBuffer;
use super::{Batch, Executor, Flow, Out};
use crate::plan::Branch;

impl Executor<'_> {
    /// Emits as many rows as the longest branch has, so that each row of each branch is in one.
    pub(super) fn zip(&self, branches: &[Branch], out: &mut Out) -> Flow {
        let mut found = Vec::with_capacity(branches.len());
        for branch in branches {
            let (mut input, mut rows) =
                (Batch::default(), RowBuffer::new(&self.run.budget, Batch::default()));
            input.push(&out.row);
            self.run_steps(&branch.steps, &mut input, &mut |batch| rows.extend(batch))?;
            if rows.rows.len() == 0 {
                return Ok(());
            }
            found.push(rows);
        }
        for at in 0..found.iter().map(|found| found.rows.len()).max().unwrap_or(0) {
            for (branch, found) in branches.iter().zip(&mut found).filter(|it| at < it.1.rows.len())
            {
                let row = found.rows.row_mut(at);
                branch
                    .fills
                    .iter()
                    .for_each(|slot| out.row[*slot] = std::mem::take(&mut row[*slot]));
            }
            out.emit()?;
        }
        Ok(())
    }
}
