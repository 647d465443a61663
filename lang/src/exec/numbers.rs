//! Evaluates numeric expressions on a fast path, because most filters, sums and sort keys are
//! numeric. It builds no values and reports no errors. When it has no answer, the caller evaluates
//! the expression in the normal way.

use std::cmp::Ordering;

use chronicle_engine::{Number, Value};
use chronicle_grammar::ast::ComparisonOp;

use super::Executor;
use crate::expr::{Callee, Expr};
use crate::functions::operators;

/// Deeper expressions use the normal evaluator, which guards against stack overflow.
pub(super) const MAX_DEPTH: u8 = 8;

impl Executor<'_> {
    #[inline]
    pub(super) fn number(&self, expr: &Expr, row: &[Value]) -> Number {
        self.number_within(expr, row, MAX_DEPTH)
    }

    #[inline(always)]
    pub(super) fn number_within(&self, expr: &Expr, row: &[Value], depth: u8) -> Number {
        match expr {
            Expr::Property(of, key) => match (&**of, key.name) {
                (Expr::Slot(slot), Some(name)) => self.graph.number(&row[*slot], name),
                _ => Number::NONE,
            },
            Expr::Slot(slot) => Number::of(&row[*slot]),
            Expr::Const(value) => Number::of(value),
            Expr::Parameter(at) => Number::of(&self.bindings.parameters[*at]),
            Expr::Arithmetic(..) | Expr::Call(..) if depth > 0 => {
                self.calculate(expr, row, depth - 1)
            }
            _ => Number::NONE,
        }
    }

    fn calculate(&self, expr: &Expr, row: &[Value], depth: u8) -> Number {
        match expr {
            Expr::Arithmetic(first, rest, _) => {
                let mut result = self.number_within(first, row, depth);
                for (op, right) in rest {
                    if result.is_none() {
                        break;
                    }
                    result =
                        operators::on_numbers(*op, result, self.number_within(right, row, depth));
                }
                result
            }
            Expr::Call(Callee::Pure(function), arguments, _)
                if let (Some(function), [only]) = (function.of_float, &arguments[..]) =>
            {
                let argument = self.number_within(only, row, depth).as_float();
                argument.map_or(Number::NONE, |argument| function(argument).into())
            }
            _ => Number::NONE,
        }
    }

    /// Returns the result of a comparison, if both sides are numbers that can be compared exactly
    /// as floats or as integers.
    #[inline]
    pub(super) fn compare_numbers(
        &self,
        left: &Expr,
        op: ComparisonOp,
        right: &Expr,
        row: &[Value],
    ) -> Option<bool> {
        // The right side goes first because it is usually a constant. If it is not a number, the
        // left side need not be read.
        let b = self.number(right, row);
        b.as_float()?;
        compare(self.number(left, row), op, b)
    }
}

/// Returns the result of a comparison, unless a side is no number or rounding may have decided it.
#[inline(always)]
pub(super) fn compare(a: Number, op: ComparisonOp, b: Number) -> Option<bool> {
    let y = b.as_float()?;
    let order = match (a.as_int(), b.as_int()) {
        (Some(a), Some(b)) => a.cmp(&b),
        (None, None) => a.as_float()?.partial_cmp(&y)?,
        // Converting an integer to a float can make unequal numbers equal, but cannot reverse
        // their order.
        _ => a.as_float()?.partial_cmp(&y).filter(|order| order.is_ne())?,
    };
    Some(match op {
        ComparisonOp::Equal => order == Ordering::Equal,
        ComparisonOp::NotEqual => order != Ordering::Equal,
        ComparisonOp::Less => order == Ordering::Less,
        ComparisonOp::LessOrEqual => order != Ordering::Greater,
        ComparisonOp::Greater => order == Ordering::Greater,
        ComparisonOp::GreaterOrEqual => order != Ordering::Less,
    })
}
