//! Pairs off the independent parts of a pattern, where the aggregates ignore duplicates.

use rustc_hash::FxHashSet;

use super::estimate::Rows;
use super::parts::Part;
use super::{Branch, Op, Step};
use crate::expr::Slot;

/// Replaces the last parts with branches that are paired off, if no key reads them and no aggregate
/// reads two of them.
pub(super) fn zip(parts: &mut Vec<Part>, keys: &[Slot], arguments: &[Vec<Slot>]) -> Option<()> {
    let first = parts.iter().rposition(|part| part.feeds(keys)).map_or(0, |at| at + 1);
    let (cut, branch_of) = (first..parts.len()).find_map(|cut| {
        let tail = &parts[cut..];
        let mut branch_of: Vec<usize> = (0..tail.len()).collect();
        let together = tail.iter().map(|part| [&part.reads[..], &part.fills].concat());
        for slots in together.chain(arguments.iter().cloned()) {
            let feeding = (0..tail.len()).filter(|at| tail[*at].feeds(&slots));
            let joined: Vec<usize> = feeding.map(|at| branch_of[at]).collect();
            for branch in branch_of.iter_mut().filter(|branch| joined.contains(branch)) {
                *branch = joined[0];
            }
        }
        let is_wide = |at: &usize| tail[*at].can_be_counted();
        let wide: FxHashSet<usize> =
            (0..tail.len()).filter(is_wide).map(|at| branch_of[at]).collect();
        let has_filter = tail.iter().any(|part| part.fills.is_empty());
        (wide.len() > 1 && !has_filter).then_some((cut, branch_of))
    })?;
    let (span, width) = parts.last().map(|last| (last.step.span, last.step.width))?;
    let mut branches = indexmap::IndexMap::<usize, Branch>::new();
    for (part, branch) in parts.drain(cut..).zip(branch_of) {
        let branch = branches.entry(branch).or_insert(Branch { steps: vec![], fills: vec![] });
        branch.steps.push(part.step);
        branch.fills.extend(part.fills);
    }
    // The longest branch goes last, where its rows need not be kept.
    let rows = |it: &Branch| {
        it.steps.iter().fold(Rows::ONE, |rows, step| rows.after(step, Rows::ONE)).counted
    };
    branches.sort_by(|_, a, _, b| rows(a).total_cmp(&rows(b)));
    let step = Step { span, ..Step::new(Op::Zip(branches.into_values().collect()), width, "") };
    parts.push(Part { step, reads: Vec::new(), fills: Vec::new() });
    Some(())
}
