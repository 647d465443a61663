//! Turns each operator of a logical plan into steps.

use chronicle_engine::Graph;

use super::join::plan_pattern;
use super::rewrite::rewrite;
use super::{Aggregate, Aggregation, Merge, Op, Plan, QueryPlan, Rewrites, Sort, Source, Step};
use crate::Result;
use crate::budget::{Budget, with_stack};
use crate::expr::{Expr, Update};
use crate::logical::{
    self, AggregateCall, LogicalOp, LogicalPlan, LogicalQuery, Operator, Pattern,
};

/// Plans a statement for the graph's current counts and indexes. It reads no nodes or edges.
pub(crate) fn plan(
    query: LogicalQuery,
    graph: &dyn Graph,
    rewrites: Rewrites,
    budget: &Budget,
) -> Result<QueryPlan> {
    let planner = Planner { graph, rewrites, budget };
    Ok(QueryPlan {
        subplans: planner.plans(query.subplans)?,
        root: planner.plan(query.root)?,
        warnings: Vec::new(),
    })
}

struct Planner<'p> {
    graph: &'p dyn Graph,
    rewrites: Rewrites,
    budget: &'p Budget,
}

impl Planner<'_> {
    fn plans(&self, plans: Vec<LogicalPlan>) -> Result<Vec<Plan>> {
        plans.into_iter().map(|plan| self.plan(plan)).collect()
    }

    fn plan(&self, plan: LogicalPlan) -> Result<Plan> {
        let mut steps = Vec::with_capacity(plan.operators.len());
        with_stack(|| {
            let mut operators = join_creates(plan.operators).into_iter();
            operators.try_for_each(|operator| self.add_steps(operator, &mut steps))
        })?;
        rewrite(&mut steps, self.graph, self.rewrites);
        Ok(Plan { steps })
    }

    fn add_steps(&self, operator: Operator, steps: &mut Vec<Step>) -> Result<()> {
        let Operator { op, width, detail, span, writes } = operator;
        let mut filters = Vec::new();
        let op = match op {
            LogicalOp::Match(pattern) => {
                let found = self.pattern(*pattern)?;
                steps.extend(found.into_iter().map(|step| Step { span, ..step }));
                return Ok(());
            }
            LogicalOp::Filter(conditions) => {
                filters = conditions;
                Op::Filter
            }
            LogicalOp::Let(slots) => Op::Let(slots),
            LogicalOp::Project(exprs) => Op::Project(exprs),
            LogicalOp::Unwind(list, slot) => Op::Unwind(list, slot),
            LogicalOp::Aggregate { keys, aggregates } => {
                let aggregate = |AggregateCall { function, distinct, arguments }| Aggregate {
                    function,
                    distinct,
                    arguments,
                    depends_on: None,
                };
                let aggregates = aggregates.into_iter().map(aggregate).collect();
                Op::Aggregate(Box::new(Aggregation { keys, aggregates, keyed_by: None }))
            }
            LogicalOp::Distinct => Op::Distinct,
            LogicalOp::Sort(keys) => {
                Op::Sort(Box::new(Sort { keys, top: Vec::new(), presorted: false, distinct: None }))
            }
            LogicalOp::Skip(count) => Op::Skip(count),
            LogicalOp::Limit(count) => Op::Limit(count),
            LogicalOp::Apply(source, join) => Op::Apply(self.source(source)?, join),
            LogicalOp::Union(plans) => Op::Union(self.plans(plans)?),
            LogicalOp::Use(view, arguments, plan) => Op::Use(view, arguments, self.plan(plan)?),
            LogicalOp::Update(updates) => Op::Update(updates),
            LogicalOp::Merge(merge) => {
                let logical::Merge { find, create, on_match, on_create } = *merge;
                let (find, create) = (self.plan(find)?, self.plan(create)?);
                Op::Merge(Box::new(Merge { find, create, on_match, on_create }))
            }
        };
        steps.push(Step { op, width, filters, detail, span, writes });
        Ok(())
    }

    fn pattern(&self, pattern: Pattern) -> Result<Vec<Step>> {
        let mut steps = plan_pattern(&pattern, self.graph, self.rewrites)?;
        self.budget.check()?;
        if !pattern.imports.is_empty() {
            let copy = Op::Let(pattern.imports);
            steps.insert(0, Step::new(copy, pattern.first_new, "from the outer row"));
        }
        Ok(steps)
    }

    fn source(&self, source: logical::Source) -> Result<Source> {
        Ok(match source {
            logical::Source::Subquery(plan) => Source::Subquery(self.plan(plan)?),
            logical::Source::Csv(file) => Source::Csv(file),
            logical::Source::Batched(plan, batching) => Source::Batched(self.plan(plan)?, batching),
            logical::Source::Stored(query, arguments) => Source::Stored(query, arguments),
            logical::Source::Procedure(procedure, formals, arguments) => {
                Source::Procedure(procedure, formals, arguments)
            }
        })
    }
}

/// Merges consecutive `CREATE` clauses into one operator. Otherwise a script with many of them
/// would copy its growing row once for each clause.
fn join_creates(mut operators: Vec<Operator>) -> Vec<Operator> {
    let mut follows_create = operators.first().is_some_and(only_creates);
    operators.dedup_by(|next, last| {
        let is_create = only_creates(next);
        let joins = std::mem::replace(&mut follows_create, is_create) && is_create;
        if joins
            && let (LogicalOp::Update(all), LogicalOp::Update(more)) = (&mut last.op, &mut next.op)
        {
            all.append(more);
            last.width = next.width;
            last.span = last.span.zip(next.span).map(|(start, end)| start.to(end));
        }
        joins
    });
    operators
}

/// Returns whether an operator only creates, and has no subquery that could see what an earlier
/// clause created.
fn only_creates(operator: &Operator) -> bool {
    let LogicalOp::Update(updates) = &operator.op else { return false };
    updates.iter().all(|update| match update {
        Update::CreateNode { properties, .. } | Update::CreateEdge { properties, .. } => {
            let mut looks = false;
            properties
                .iter()
                .for_each(|map| map.walk(&mut |e, _| looks |= matches!(e, Expr::Subquery { .. })));
            !looks
        }
        Update::Let(..) => true,
        _ => false,
    })
}
