//! Estimates how many rows reach each step, and how many edges a pattern's relationship matches.

use chronicle_engine::{Direction as Side, Graph, Value};
use chronicle_grammar::ast::{ComparisonOp, Direction};

use super::{Op, Source, Step};
use crate::Result;
use crate::expr::{Callee, Expr, Join, Key};

/// The cost of one seek, in units of one row.
pub(super) const SEEK_COST: f64 = 10.0;
/// A list, file or procedure of unknown length is taken to give this many rows.
const MANY_ROWS: f64 = 1000.0;

/// The number of rows at some point of a statement, over all the runs of its plan.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    /// This part follows from the store's counts and the statement's constants.
    pub counted: f64,
    /// Whether the rows have also been multiplied by something of unknown length.
    pub may_be_many: bool,
}

impl Rows {
    pub const ONE: Self = Self { counted: 1.0, may_be_many: false };

    /// Returns the number of rows to plan for where a wrong guess costs little.
    pub fn cautious(self) -> f64 {
        if self.may_be_many { self.counted.max(MANY_ROWS) } else { self.counted }
    }

    pub fn max(self, other: Self) -> Self {
        let counted = self.counted.max(other.counted);
        Self { counted, may_be_many: self.may_be_many || other.may_be_many }
    }

    fn times(self, factor: Option<f64>) -> Self {
        match factor {
            Some(factor) => Self { counted: (self.counted * factor).clamp(1.0, 1e30), ..self },
            None => Self { may_be_many: true, ..self },
        }
    }

    /// Returns the rows that leave a step. `runs` is how often the step's plan is run.
    pub fn after(self, step: &Step, runs: Self) -> Self {
        match &step.op {
            Op::Unwind(list, _) => self.times(length(list)),
            Op::Aggregate(groups) if groups.keys.is_empty() => runs,
            Op::Limit(Expr::Const(Value::Int(limit))) => {
                let most = runs.times(Some(*limit as f64));
                if most.counted < self.cautious() { most } else { self }
            }
            Op::Apply(_, Join::Unit) => self,
            Op::Apply(Source::Subquery(plan), _) => {
                self.max(plan.steps.iter().fold(self, |rows, step| rows.after(step, self)))
            }
            Op::Apply(..) | Op::Union(_) | Op::Use(..) => self.times(None),
            _ => self.times(Some(step.estimate.rows)),
        }
    }
}

/// Returns the length of a list, if its expression shows it.
pub(super) fn length(list: &Expr) -> Option<f64> {
    match list {
        Expr::List(items) => Some(items.len() as f64),
        Expr::Const(list) => Some(list.as_list()?.len() as f64),
        Expr::Call(Callee::Pure(function), bounds, _) if function.name == "range" => {
            let [Expr::Const(first), Expr::Const(last)] = &bounds[..] else { return None };
            Some(last.as_float()? - first.as_float()? + 1.0)
        }
        _ => None,
    }
}

/// Estimates the fraction of rows that satisfy a condition.
pub(super) fn selectivity(condition: &Expr) -> f64 {
    match condition {
        Expr::Comparison(_, rest) if matches!(rest[..], [(ComparisonOp::Equal, _)]) => 0.02,
        _ => 0.5,
    }
}

/// Returns how many edges of these types the nodes with `label` have in this direction.
pub(super) fn edge_count(
    graph: &dyn Graph,
    kinds: &[Key],
    label: Option<&Key>,
    direction: Direction,
) -> Result<f64> {
    let named = kinds.iter().filter_map(|kind| kind.name).map(Some);
    let mut count = 0;
    for kind in named.chain(kinds.is_empty().then_some(None)) {
        for side in sides(direction) {
            count += match label.and_then(|label| label.name) {
                Some(label) => graph.end_count(label, *side, kind)?,
                None => graph.edge_count(kind)?,
            };
        }
    }
    Ok(count.max(1) as f64)
}

/// Returns the sides of a node on which it has the edges that leave it in this direction.
pub(super) fn sides(direction: Direction) -> &'static [Side] {
    match direction {
        Direction::Right => &[Side::Out],
        Direction::Left => &[Side::In],
        Direction::Either => &[Side::Out, Side::In],
    }
}
