//! Turns each operator of a logical plan into steps.

use std::cell::RefCell;
use std::ops::Range;

use chronicle_engine::Graph;
use chronicle_grammar::ast::{Span, SubqueryKind};

use super::estimate::Rows;
use super::intersect::{Link, close_cycles, join_links};
use super::join::plan_pattern;
use super::reuse::Marker;
use super::rewrite::{rewrite, rewrite_input};
use super::warn::Findings;
use super::{
    Aggregate, Aggregation, Merge, Op, Plan, QueryPlan, Rewrites, Sort, Source, Step, clauses,
    factors,
};
use crate::Result;
use crate::budget::{Budget, with_stack};
use crate::expr::{Expr, Update};
use crate::logical::{
    self, AggregateCall, LogicalOp, LogicalPlan, LogicalQuery, Operator, Pattern,
};

/// Plans a statement for the graph's current counts and indexes. It reads no nodes or edges, and
/// only a few keys of an index.
pub(crate) fn plan(
    query: LogicalQuery,
    graph: &dyn Graph,
    rewrites: Rewrites,
    budget: &Budget,
) -> Result<QueryPlan> {
    let links = query.subplans.iter().map(Link::of).collect();
    let unused = Call { runs: Rows::ONE, is_counted: false, is_written_here: false, span: None };
    let calls = RefCell::new(vec![unused; query.subplans.len()]);
    let mut planner = Planner { graph, rewrites, budget, links, calls, is_written_here: true };
    let mut root = planner.plan(query.root, Rows::ONE)?;
    // A subplan comes before all the plans that refer to it, so going backwards, its calls are known.
    let mut subplans = Vec::new();
    for (id, logical) in query.subplans.into_iter().enumerate().rev() {
        let call = planner.calls.borrow()[id];
        planner.is_written_here = call.is_written_here;
        let mut plan = planner.plan(logical, call.runs)?;
        if call.is_counted && rewrites.multiply {
            plan.counted = factors::factors_of(&plan).map(Box::new);
        }
        subplans.push(plan);
    }
    subplans.reverse();
    let mut marker = Marker { rewrites, only_read: Vec::new() };
    for plan in &mut subplans {
        let only_reads = marker.mark(plan);
        marker.only_read.push(only_reads);
    }
    marker.mark(&mut root);
    let mut findings = Findings::default();
    findings.add_plan(&root, None);
    for (plan, call) in subplans.iter().zip(planner.calls.take()).filter(|it| it.1.is_written_here)
    {
        findings.add_plan(plan, call.span);
    }
    Ok(QueryPlan { root, subplans, advice: findings.advice(), warnings: findings.warnings })
}

struct Planner<'p> {
    graph: &'p dyn Graph,
    rewrites: Rewrites,
    budget: &'p Budget,
    /// These two have an entry for each subplan.
    links: Vec<Option<Link>>,
    calls: RefCell<Vec<Call>>,
    /// Whether the plan in hand is in the statement's own text, and not in a stored query.
    is_written_here: bool,
}

/// Says how a subplan is used.
#[derive(Clone, Copy)]
struct Call {
    runs: Rows,
    is_counted: bool,
    is_written_here: bool,
    span: Option<Span>,
}

/// A plan whose steps are still being added.
struct Draft {
    steps: Vec<Step>,
    /// How often the plan is run, and how many rows its last step gives over all those runs.
    runs: Rows,
    rows: Rows,
    latest: Option<Alternatives>,
}

/// The other orders in which a pattern could be matched, which may suit an aggregate better.
struct Alternatives {
    steps: Range<usize>,
    rows: f64,
    others: Vec<Vec<Step>>,
}

impl Planner<'_> {
    fn plan(&self, plan: LogicalPlan, runs: Rows) -> Result<Plan> {
        let mut draft = Draft { steps: Vec::new(), runs, rows: runs, latest: None };
        let (mut patterns, mut span) = (Vec::new(), None::<Span>);
        for mut operator in join_creates(plan.operators) {
            if let (LogicalOp::Filter(conditions), false) = (&operator.op, patterns.is_empty()) {
                let filter = clauses::of_conditions(conditions, operator.width);
                if self.rewrites.join_clauses && clauses::can_join(&patterns, &filter) {
                    operator.op = LogicalOp::Match(Box::new(filter));
                }
            }
            let joins = matches!(&operator.op, LogicalOp::Match(next)
                if self.rewrites.join_clauses && clauses::can_join(&patterns, next));
            if !joins {
                self.add_patterns(std::mem::take(&mut patterns), span.take(), &mut draft)?;
            }
            if let LogicalOp::Match(pattern) = operator.op {
                span =
                    span.zip(operator.span).map(|(first, last)| first.to(last)).or(operator.span);
                patterns.push(*pattern);
            } else {
                with_stack(|| self.add_operator(operator, &mut draft))?;
            }
        }
        self.add_patterns(patterns, span, &mut draft)?;
        rewrite(&mut draft.steps, self.graph, self.rewrites);
        Ok(Plan { steps: draft.steps, ..Plan::default() })
    }

    fn add_operator(&self, operator: Operator, draft: &mut Draft) -> Result<()> {
        let Operator { op, width, detail, span, writes } = operator;
        let (mut filters, rows) = (Vec::new(), draft.rows);
        let op = match op {
            LogicalOp::Match(pattern) => return self.add_patterns(vec![*pattern], span, draft),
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
                let groups = Aggregation { keys, aggregates, keyed_by: None, weights: Vec::new() };
                Op::Aggregate(Box::new(groups))
            }
            LogicalOp::Distinct => Op::Distinct,
            LogicalOp::Sort(keys) => {
                Op::Sort(Box::new(Sort { keys, top: Vec::new(), presorted: false, distinct: None }))
            }
            LogicalOp::Skip(count) => Op::Skip(count),
            LogicalOp::Limit(count) => Op::Limit(count),
            LogicalOp::Apply(source, join) => Op::Apply(self.source(source, rows)?, join),
            LogicalOp::Union(plans) => {
                Op::Union(plans.into_iter().map(|it| self.plan(it, rows)).collect::<Result<_>>()?)
            }
            LogicalOp::Use(view, arguments, plan) => {
                Op::Use(view, arguments, self.plan(plan, rows)?)
            }
            LogicalOp::Update(updates) => Op::Update(updates),
            LogicalOp::Merge(merge) => {
                let logical::Merge { find, create, on_match, on_create } = *merge;
                let (find, create) = (self.plan(find, rows)?, self.plan(create, rows)?);
                Op::Merge(Box::new(Merge { find, create, on_match, on_create }))
            }
        };
        let is_summary = matches!(op, Op::Aggregate(_) | Op::Distinct);
        self.add_step(Step { filters, span, writes, ..Step::new(op, width, detail) }, draft);
        if is_summary {
            self.summarise(draft);
        }
        Ok(())
    }

    fn add_step(&self, step: Step, draft: &mut Draft) {
        let after = draft.rows.after(&step, draft.runs);
        let (mut calls, rows) = (self.calls.borrow_mut(), draft.rows.max(after));
        for (expr, nested) in step.exprs() {
            expr.walk(&mut |expr, depth| {
                let Expr::Subquery { kind, plan, captures, .. } = expr else { return };
                let runs = match captures.is_empty() {
                    true => Rows::ONE,
                    false => Rows { may_be_many: rows.may_be_many || depth + nested > 0, ..rows },
                };
                let (is_counted, is_written_here) =
                    (*kind != SubqueryKind::Collect, self.is_written_here);
                calls[plan.0] = Call { runs, is_counted, is_written_here, span: step.span };
            });
        }
        if let Op::Apply(Source::Stored(query, _), _) = &step.op {
            calls[query.body.0].runs = calls[query.body.0].runs.max(draft.rows);
        }
        draft.rows = after;
        draft.steps.push(step);
    }

    /// Rewrites the steps before an aggregation or a `DISTINCT`. If parts of the latest pattern can
    /// be counted, another order of that pattern may then be the cheapest.
    fn summarise(&self, draft: &mut Draft) {
        let latest =
            draft.latest.take().filter(|it| self.rewrites.multiply && !it.others.is_empty());
        let Some(Alternatives { steps: place, rows, others }) = latest else {
            return rewrite_input(&mut draft.steps, self.rewrites);
        };
        let rewritten = |mut steps: Vec<Step>| {
            rewrite_input(&mut steps, self.rewrites);
            let counts = steps.iter().any(|step| matches!(step.op, Op::Count(_)));
            (factors::cost(steps.get(place.start..).unwrap_or(&[]), rows), counts, steps)
        };
        let mut best = rewritten(draft.steps.clone());
        for other in others {
            let mut steps = draft.steps.clone();
            steps.splice(place.clone(), other);
            let other = rewritten(steps);
            if other.1 && other.0 < best.0 * 0.9 {
                best = other;
            }
        }
        draft.steps = best.2;
    }

    fn add_patterns(
        &self,
        mut patterns: Vec<Pattern>,
        span: Option<Span>,
        draft: &mut Draft,
    ) -> Result<()> {
        if patterns.is_empty() {
            return Ok(());
        }
        if self.rewrites.or_to_list {
            patterns.iter_mut().for_each(clauses::add_implied);
        }
        let mut joined = clauses::join(patterns);
        let imports = std::mem::take(&mut joined.pattern.imports);
        if !imports.is_empty() {
            let copy = Step::new(Op::Let(imports), joined.pattern.first_new, "from the outer row");
            self.add_step(Step { span, ..copy }, draft);
        }
        let mut orders = plan_pattern(&joined, draft.rows, self.graph, self.rewrites)?;
        self.budget.check()?;
        for steps in &mut orders {
            if self.rewrites.intersect {
                close_cycles(steps);
            }
            for step in steps {
                step.span = span;
                if self.rewrites.semi_join {
                    join_links(step, &self.links);
                }
            }
        }
        let (start, rows) = (draft.steps.len(), draft.rows.counted);
        orders.remove(0).into_iter().for_each(|step| self.add_step(step, draft));
        draft.latest = Some(Alternatives { steps: start..draft.steps.len(), rows, others: orders });
        Ok(())
    }

    fn source(&self, source: logical::Source, rows: Rows) -> Result<Source> {
        Ok(match source {
            logical::Source::Subquery(plan) => Source::Subquery(self.plan(plan, rows)?),
            logical::Source::Csv(file) => Source::Csv(file),
            logical::Source::Batched(plan, batching) => {
                Source::Batched(self.plan(plan, rows)?, batching)
            }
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
