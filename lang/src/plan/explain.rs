//! Prints a plan for `EXPLAIN` and `PROFILE`, last step first.

use std::fmt::Write;

use super::{Access, Op, Plan, QueryPlan, Source, Step, Walk};
use crate::expr::{Expr, Join};

/// Returns the plan as text, with the result of `measure` after each step. A stored query's steps
/// are printed only under the first call of it that is shown.
pub(crate) fn explain(query: &QueryPlan, measure: &dyn Fn(&Step) -> String) -> String {
    let mut printer =
        Printer { subplans: &query.subplans, out: String::new(), shown: Vec::new(), measure };
    printer.plan(&query.root, 0);
    printer.out
}

struct Printer<'p> {
    subplans: &'p [Plan],
    out: String,
    shown: Vec<&'p Plan>,
    measure: &'p dyn Fn(&Step) -> String,
}

impl<'p> Printer<'p> {
    fn plan(&mut self, plan: &'p Plan, depth: usize) {
        for step in plan.steps.iter().rev() {
            let filters: Vec<&str> = step.filters.iter().map(|filter| &*filter.text).collect();
            let keyword =
                if filters.is_empty() || matches!(step.op, Op::Filter) { "" } else { "WHERE" };
            let line =
                format!("{} {} {keyword} {}", name(&step.op), step.detail, filters.join(" AND "));
            let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
            let _ = writeln!(self.out, "{}{line}{}", "  ".repeat(depth), (self.measure)(step));
            for inner in inner_plans(step, self.subplans) {
                if !self.shown.iter().any(|shown| std::ptr::eq(*shown, inner)) {
                    self.shown.push(inner);
                    crate::budget::with_stack(|| self.plan(inner, depth + 1));
                }
            }
        }
    }
}

fn inner_plans<'p>(step: &'p Step, subplans: &'p [Plan]) -> Vec<&'p Plan> {
    let mut plans = match &step.op {
        Op::Apply(Source::Subquery(plan) | Source::Batched(plan, _), _) | Op::Use(_, _, plan) => {
            vec![plan]
        }
        Op::Apply(Source::Stored(query, _), _) => vec![&subplans[query.body.0]],
        Op::Union(plans) => plans.iter().collect(),
        Op::Merge(merge) => vec![&merge.find, &merge.create],
        _ => vec![],
    };
    let mut exprs: Vec<&Expr> = step.filters.iter().map(|filter| &filter.expr).collect();
    match &step.op {
        Op::Project(all) => exprs.extend(all),
        Op::Let(all) => exprs.extend(all.iter().map(|(_, expr)| expr)),
        Op::Unwind(list, _) => exprs.push(list),
        _ => {}
    }
    for expr in exprs {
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
        Op::Nodes(_, Access::Scan(_) | Access::Ordered { .. }) => "Scan",
        Op::Nodes(_, Access::Ids(_) | Access::Seek { .. }) => "Seek",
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
