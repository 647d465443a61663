//! Finds the filters of a seek that the index has already checked.
//!
//! A seek may find extra nodes, because index keys order null, NaN and lists in ways that comparisons
//! do not. For strings and integers the two agree, so the node's record need not be read.

use std::ops::Bound;

use chronicle_engine::Value;
use chronicle_grammar::ast::ComparisonOp;

use super::Executor;
use crate::expr::Expr;
use crate::plan::{Access, Op, Probe, Step};

/// An integer up to this size is also a float, so it compares exactly with any number.
const MAX_EXACT: u64 = 1 << 53;

impl Executor<'_> {
    /// Returns how many of a step's first filters hold for every node that it finds for this row.
    pub(super) fn implied_filters(&self, step: &Step, row: &[Value]) -> usize {
        let Op::Nodes(slot, Access::Seek { index, equal, last, .. }) = &step.op else { return 0 };
        let is_implied = |condition: &Expr| {
            let Expr::Comparison(left, rest) = condition else { return None };
            let ([(op, right)], (of, key)) = (&rest[..], left.as_property()?) else { return None };
            let at = index.keys.iter().position(|it| Some(*it) == key.name && of == *slot)?;
            let value = self.exact_value(right, row)?;
            let probe = match (op, last) {
                (ComparisonOp::Equal, _) => equal.get(at)?,
                (_, Probe::Range(low, high)) if at == equal.len() => {
                    // NaN sorts after all other numbers, so only an upper bound rules it out.
                    if let (Value::Int(_), Bound::Unbounded) = (value, high) {
                        return None;
                    }
                    if let Bound::Included(high) | Bound::Excluded(high) = high {
                        self.exact_value(high, row)?;
                    }
                    match (op, low, high) {
                        (ComparisonOp::Greater, Bound::Excluded(bound), _)
                        | (ComparisonOp::GreaterOrEqual, Bound::Included(bound), _)
                        | (ComparisonOp::Less, _, Bound::Excluded(bound))
                        | (ComparisonOp::LessOrEqual, _, Bound::Included(bound)) => bound,
                        _ => return None,
                    }
                }
                _ => return None,
            };
            Some(self.exact_value(probe, row)? == value)
        };
        let filters = step.filters.iter().filter(|_| self.reads_store());
        filters.take_while(|filter| is_implied(&filter.expr) == Some(true)).count()
    }

    /// Returns the value of a constant, a parameter or a variable, if it is a string or an integer
    /// of moderate size.
    fn exact_value<'v>(&'v self, expr: &'v Expr, row: &'v [Value]) -> Option<&'v Value> {
        let value = match expr {
            Expr::Const(value) => value,
            Expr::Parameter(at) => &self.bindings.parameters[*at],
            Expr::Slot(slot) => row.get(*slot)?,
            _ => return None,
        };
        let is_small = value.as_int().is_some_and(|int| int.unsigned_abs() <= MAX_EXACT);
        (is_small || value.as_str().is_some()).then_some(value)
    }
}
