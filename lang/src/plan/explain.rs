//! A plan as text, last step first, for `EXPLAIN` and `PROFILE`.

use std::fmt::Write;

use super::{Access, Expr, Join, Op, Plan, Source, Step, Walk};

/// A stored query's steps are shown the first time it is called, and so are not shown twice.
pub(crate) fn explain(plan: &Plan, measure: &dyn Fn(&Step) -> String) -> String {
    let mut printer = Printer { out: String::new(), shown: Vec::new(), measure };
    printer.plan(plan, 0);
    printer.out
}

struct Printer<'p> {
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
            for inner in inner_plans(step) {
                if !self.shown.iter().any(|shown| std::ptr::eq(*shown, inner)) {
                    self.shown.push(inner);
                    crate::budget::with_stack(|| self.plan(inner, depth + 1));
                }
            }
        }
    }
}

fn inner_plans(step: &Step) -> Vec<&Plan> {
    let mut plans = step.op.plans();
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
                plans.push(plan);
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
        Op::Aggregate(_) => "Aggregate",
        Op::CountNodes(_) => "CountNodes",
        Op::CountEdges(_) => "CountRelationships",
        Op::Distinct => "Distinct",
        Op::Sort(sort) if sort.top.is_empty() => "Sort",
        Op::Sort(_) => "Top",
        Op::Skip(_) => "Skip",
        Op::Limit(_) => "Limit",
        Op::Apply(_, Join::Optional) => "Optional",
        Op::Apply(Source::Subquery(_), _) => "Apply",
        Op::Apply(..) => "Call",
        Op::Union(_) => "Union",
        Op::Use(..) => "Use",
        Op::Update(_) => "Update",
        Op::Merge(_) => "Merge",
    }
}
