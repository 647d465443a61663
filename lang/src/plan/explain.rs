//! Prints a plan for `EXPLAIN` and `PROFILE`, last step first.

use std::fmt::Write;

use super::{Access, Factor, Op, Plan, QueryPlan, Source, Step, Walk};
use crate::budget::with_stack;
use crate::expr::{Expr, Join};

/// Returns the plan as text, with the result of `measure` after each step. A stored query's steps
/// are printed only under the first call of it that is shown.
pub(crate) fn explain(query: &QueryPlan, measure: &dyn Fn(&Step) -> String) -> String {
    let mut printer =
        Printer { subplans: &query.subplans, out: String::new(), shown: Vec::new(), measure };
    printer.steps(&query.root.steps, 0);
    printer.out
}

struct Printer<'p> {
    subplans: &'p [Plan],
    out: String,
    shown: Vec<&'p Plan>,
    measure: &'p dyn Fn(&Step) -> String,
}

impl<'p> Printer<'p> {
    fn steps(&mut self, steps: &'p [Step], depth: usize) {
        steps.iter().rev().for_each(|step| with_stack(|| self.step(step, depth, true)));
    }

    /// A step that is only counted passes no rows on, so there is nothing to measure.
    fn step(&mut self, step: &'p Step, depth: usize, is_measured: bool) {
        let filters: Vec<&str> = step.filters.iter().map(|filter| &*filter.text).collect();
        let keyword =
            if filters.is_empty() || matches!(step.op, Op::Filter) { "" } else { "WHERE" };
        let line =
            format!("{} {} {keyword} {}", name(&step.op), step.detail, filters.join(" AND "));
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        let measured = if is_measured { (self.measure)(step) } else { String::new() };
        let _ = writeln!(self.out, "{}{line}{measured}", "  ".repeat(depth));
        match &step.op {
            Op::Count(counting) => self.factor(&counting.factor, depth + 1),
            Op::Zip(branches) => branches.iter().for_each(|it| self.steps(&it.steps, depth + 1)),
            _ => {}
        }
        for inner in inner_plans(step, self.subplans) {
            if !self.shown.iter().any(|shown| std::ptr::eq(*shown, inner)) {
                self.shown.push(inner);
                match &inner.counted {
                    Some(counted) => {
                        counted.factors.iter().for_each(|it| self.factor(it, depth + 1))
                    }
                    None => self.steps(&inner.steps, depth + 1),
                }
            }
        }
    }

    fn factor(&mut self, factor: &'p Factor, depth: usize) {
        self.step(&factor.step, depth, false);
        factor.rest.iter().for_each(|factor| self.factor(factor, depth + 1));
    }
}

fn inner_plans<'p>(step: &'p Step, subplans: &'p [Plan]) -> Vec<&'p Plan> {
    let mut plans = step.plans();
    if let Op::Apply(Source::Stored(query, _), _) = &step.op {
        plans.push(&subplans[query.body.0]);
    }
    for (expr, _) in step.exprs() {
        expr.walk(&mut |expr, _| {
            if let Expr::Subquery { plan, .. } = expr {
                plans.push(&subplans[plan.0]);
            }
        });
    }
    plans
}

fn name(op: &Op) -> &'static str {
    match op {
        Op::Filter => "Filter",
        Op::Let(_) => "Let",
        Op::Project(_) => "Project",
        Op::Unwind(..) => "Unwind",
        Op::Nodes(_, Access::Scan(_) | Access::Ends(..) | Access::Ordered { .. }) => "Scan",
        Op::Nodes(_, Access::Ids(_) | Access::Seek { .. } | Access::AnyOf(_)) => "Seek",
        Op::Nodes(_, Access::Hashed(..)) => "HashJoin",
        Op::Edges(edges) if matches!(edges.access, Access::Hashed(..)) => "HashJoin",
        Op::Edges(_) => "Seek",
        Op::Count(counting) if counting.is_test => "Exists",
        Op::Count(_) => "Multiply",
        Op::Zip(_) => "Zip",
        Op::Expand(hop, Walk::All) if !hop.meets.is_empty() => "Intersect",
        Op::Expand(hop, Walk::All) if hop.to_is_bound => "Connect",
        Op::Expand(_, Walk::All) => "Expand",
        Op::Expand(_, Walk::Reach) => "Reach",
        Op::Expand(_, Walk::Known { .. }) => "Follow",
        Op::Expand(_, Walk::Shortest { .. }) => "ShortestPath",
        Op::Expand(_, Walk::Traverse(_)) => "Traverse",
        Op::Aggregate(_) => "Aggregate",
        Op::CountNodes(_) => "CountNodes",
        Op::CountEdges(_) => "CountRelationships",
        Op::Distinct => "Distinct",
        Op::Sort(sort) if sort.top.is_empty() => "Sort",
        Op::Sort(_) => "Top",
        Op::Skip(_) => "Skip",
        Op::Limit(_) => "Limit",
        Op::Apply(Source::Csv(_), _) => "LoadCsv",
        Op::Apply(Source::Batched(..), _) => "InTransactions",
        Op::Apply(_, Join::Optional) => "Optional",
        Op::Apply(Source::Subquery(_), _) => "Apply",
        Op::Apply(..) => "Call",
        Op::Union(_) => "Union",
        Op::Use(..) => "Use",
        Op::Update(_) => "Update",
        Op::Merge(_) => "Merge",
    }
}
