//! Takes apart the steps before an aggregate, so that they can be counted or paired off.

use super::{Op, Step};
use crate::expr::{Join, Slot};

/// At most this many steps before an aggregate are rewritten, because factors are run recursively.
const MAX_STEPS: usize = 48;

/// A step that extends each row on its own, with the earlier slots that it reads.
pub(super) struct Part {
    pub step: Step,
    pub reads: Vec<Slot>,
    pub fills: Vec<Slot>,
}

impl Part {
    pub(super) fn feeds(&self, slots: &[Slot]) -> bool {
        self.fills.iter().any(|slot| slots.contains(slot))
    }

    pub(super) fn can_be_counted(&self) -> bool {
        let is_join = matches!(self.step.op, Op::Apply(_, Join::Each | Join::Optional));
        let is_match = matches!(self.step.op, Op::Nodes(..) | Op::Edges(_) | Op::Expand(..));
        (is_join || is_match) && !self.fills.is_empty()
    }
}

/// Removes the parts from the end of a list of steps.
pub(super) fn take_parts(steps: &mut Vec<Step>) -> Vec<Part> {
    let mut parts = Vec::new();
    while let [earlier @ .., step] = &steps[..]
        && parts.len() < MAX_STEPS
        && let Some(fills) = step.fills(earlier.last().map_or(0, |before| before.width))
        && let Some(variables) = step.variables()
    {
        let own = variables.into_iter().filter(|(out, slot, _)| *out == 0 && !fills.contains(slot));
        let reads = own.map(|(_, slot, _)| slot).collect();
        parts.extend(steps.pop().map(|step| Part { step, reads, fills }));
    }
    parts.reverse();
    parts
}
