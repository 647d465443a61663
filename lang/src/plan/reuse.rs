//! Marks the subqueries whose rows can be kept, and the steps that several threads can share.

use super::dataflow::Variable;
use super::{Op, Plan, Rewrites, Source, Step};
use crate::budget::with_stack;
use crate::expr::Expr;

pub(super) struct Marker {
    pub rewrites: Rewrites,
    /// For each subplan that has been marked, this says whether it only reads the graph.
    pub only_read: Vec<bool>,
}

impl Marker {
    /// Marks a plan and those within it, and returns whether it does nothing but read the graph.
    /// The subplans that it refers to must be marked already.
    pub fn mark(&self, plan: &mut Plan) -> bool {
        let only_read: Vec<bool> =
            plan.steps.iter_mut().map(|step| with_stack(|| self.mark_step(step))).collect();
        if self.rewrites.parallel
            && matches!(plan.steps.first(), Some(Step { op: Op::Nodes(..), .. }))
        {
            let is_shared = |(step, only_reads): &(&Step, &bool)| {
                **only_reads && (step.fills(0).is_some() || matches!(step.op, Op::Project(_)))
            };
            plan.parallel_steps = plan.steps.iter().zip(&only_read).take_while(is_shared).count();
        }
        let only_reads = !only_read.contains(&false);
        if only_reads
            && self.rewrites.run_once
            && let Some(read) = plan.outer_variables()
        {
            let property = |(out, slot, key): &Variable| {
                Some(Expr::Property(Box::new(Expr::variable(*out, *slot)), (*key)?.clone()))
            };
            let properties = read.iter().map(property).collect::<Option<Vec<_>>>();
            let variables = read.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
            let captures = variables.map(|same| Expr::variable(same[0].0, same[0].1)).collect();
            (plan.captures, plan.properties) = (Some(captures), properties.unwrap_or_default());
        }
        only_reads
    }

    fn mark_step(&self, step: &mut Step) -> bool {
        let (plans, mut only_reads) = match &mut step.op {
            Op::Apply(Source::Subquery(plan), _) => (vec![plan], true),
            Op::Union(plans) => (plans.iter_mut().collect(), true),
            Op::Apply(Source::Batched(plan, _), _) | Op::Use(_, _, plan) => (vec![plan], false),
            Op::Apply(..) => (vec![], false),
            _ => (vec![], !step.writes),
        };
        plans.into_iter().for_each(|plan| only_reads &= self.mark(plan));
        only_reads && self.subplans_only_read(step)
    }

    /// A step that has been gathered into another is not marked, and is only looked at.
    fn subplans_only_read(&self, step: &Step) -> bool {
        let mut only_read = true;
        for (expr, _) in step.exprs() {
            expr.walk(&mut |expr, _| {
                if let Expr::Subquery { plan, .. } = expr {
                    only_read &= self.only_read.get(plan.0) == Some(&true);
                }
            });
        }
        let gathered = step.gathered().into_iter();
        let mut within = gathered
            .flat_map(|step| step.plans().into_iter().flat_map(|plan| &plan.steps).chain([step]));
        only_read && within.all(|step| self.subplans_only_read(step))
    }
}
