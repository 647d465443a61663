//! Avoids listing the combinations of a pattern's parts when only an aggregate reads them.
//!
//! A part whose variables nothing reads is counted, and its count becomes a weight of the row.
//! Parts that share no new variable are counted apart and multiplied. If the aggregates ignore
//! duplicates, parts that they do read are paired off instead of combined.

use chronicle_engine::Value;
use chronicle_grammar::ast::ComparisonOp;
use rustc_hash::FxHashSet;

use super::estimate::SEEK_COST;
use super::{
    Access, Aggregate, Branch, Counting, Factor, Memo, Op, OptionalFactors, Role, Source, Step,
    Walk,
};
use crate::expr::{Expr, Join, Slot};
use crate::functions::AggregateFunction;

/// At most this many steps before an aggregate are rewritten, because factors are run recursively.
const MAX_STEPS: usize = 48;

/// A step that extends each row on its own, with the earlier slots that it reads.
struct Part {
    step: Step,
    reads: Vec<Slot>,
    fills: Vec<Slot>,
}

impl Part {
    fn feeds(&self, slots: &[Slot]) -> bool {
        self.fills.iter().any(|slot| slots.contains(slot))
    }

    fn can_be_counted(&self) -> bool {
        let is_join = matches!(self.step.op, Op::Apply(_, Join::Each | Join::Optional));
        let is_match = matches!(self.step.op, Op::Nodes(..) | Op::Edges(_) | Op::Expand(..));
        (is_join || is_match) && !self.fills.is_empty()
    }
}

/// Removes the parts from the end of a list of steps.
fn take_parts(steps: &mut Vec<Step>) -> Vec<Part> {
    let mut parts = Vec::new();
    while let [earlier @ .., step] = &steps[..]
        && parts.len() < MAX_STEPS
        && let Some(fills) = step.fills(earlier.last().map_or(0, |before| before.width))
        && let Some(variables) = step.variables()
    {
        let own = variables.into_iter().filter(|(out, slot)| *out == 0 && !fills.contains(slot));
        let reads = own.map(|(_, slot)| slot).collect();
        parts.extend(steps.pop().map(|step| Part { step, reads, fills }));
    }
    parts.reverse();
    parts
}

pub(super) fn ignores_duplicates(aggregate: &Aggregate) -> bool {
    let is_extreme = matches!(aggregate.function, AggregateFunction::Min | AggregateFunction::Max);
    aggregate.distinct || is_extreme
}

/// Rewrites the steps before the last one, if that is an aggregation or a `DISTINCT`.
pub(super) fn multiply(steps: &mut Vec<Step>, counts: bool, zips: bool) {
    let Some(mut last) = steps.pop_if(|last| matches!(last.op, Op::Aggregate(_) | Op::Distinct))
    else {
        return;
    };
    let is_plain = |step: &mut Step| {
        matches!(step.op, Op::Project(_)) && step.filters.is_empty() && step.variables().is_some()
    };
    let mut project = steps.pop_if(is_plain);
    let mut parts = take_parts(steps);
    let columns = match &mut project {
        Some(Step { op: Op::Project(columns), .. }) => Some(columns),
        _ => None,
    };
    match (&mut last.op, columns) {
        (Op::Aggregate(groups), mut columns) => {
            let through = |columns: Option<&Vec<Expr>>, expr: &Expr| match columns {
                Some(columns) => {
                    expr.reads(0).into_iter().flat_map(|at| columns[at].reads(0)).collect()
                }
                None => expr.reads(0),
            };
            let exprs = groups.aggregates.iter().flat_map(|it| &it.arguments).chain(&groups.keys);
            let is_random = exprs.into_iter().any(Expr::is_random);
            let is_test = groups.aggregates.iter().all(ignores_duplicates);
            if counts && !is_random && groups.aggregates.iter().all(takes_weights) {
                for aggregate in &mut groups.aggregates {
                    count_rows(aggregate, columns.as_deref(), &parts);
                }
                let exprs =
                    || groups.aggregates.iter().flat_map(|it| &it.arguments).chain(&groups.keys);
                let needed = exprs().flat_map(|expr| through(columns.as_deref(), expr)).collect();
                let read: FxHashSet<Slot> = exprs().flat_map(|expr| expr.reads(0)).collect();
                let mut weights = count_unread(&mut parts, needed, is_test, steps.is_empty());
                if let Some(columns) = &mut columns {
                    for (_, unread) in
                        columns.iter_mut().enumerate().filter(|it| !read.contains(&it.0))
                    {
                        *unread = Expr::Const(Value::Null);
                    }
                    for weight in &mut weights {
                        columns.push(Expr::Slot(std::mem::replace(weight, columns.len())));
                    }
                }
                groups.weights = weights;
            }
            if zips && !is_random && is_test {
                let reads = |exprs: &[Expr]| -> Vec<Slot> {
                    exprs.iter().flat_map(|expr| through(columns.as_deref(), expr)).collect()
                };
                let arguments: Vec<_> =
                    groups.aggregates.iter().map(|it| reads(&it.arguments)).collect();
                zip(&mut parts, &reads(&groups.keys), &arguments);
            }
        }
        (Op::Distinct, Some(columns)) if counts => {
            let needed = columns.iter().flat_map(|column| column.reads(0)).collect();
            count_unread(&mut parts, needed, true, steps.is_empty());
        }
        _ => {}
    }
    if let Some(Step { op: Op::Project(columns), width, .. }) = &mut project {
        *width = columns.len();
    }
    steps.extend(parts.into_iter().map(|part| part.step).chain(project).chain([last]));
}

/// Rewrites the steps of a `COUNT { }`, and returns the slots that hold each row's weights.
pub(super) fn count_only(steps: &mut Vec<Step>) -> Vec<Slot> {
    let mut parts = take_parts(steps);
    let weights = count_unread(&mut parts, Vec::new(), false, steps.is_empty());
    steps.extend(parts.into_iter().map(|part| part.step));
    weights
}

fn takes_weights(aggregate: &Aggregate) -> bool {
    use AggregateFunction::{Avg, Count, Sum};
    ignores_duplicates(aggregate) || matches!(aggregate.function, Count | Sum | Avg)
}

/// Turns `count(n)` into `count(*)` if a pattern has just matched `n`, which is then never null.
fn count_rows(aggregate: &mut Aggregate, columns: Option<&Vec<Expr>>, parts: &[Part]) {
    let slot = aggregate.arguments.first().and_then(Expr::as_slot);
    let slot = slot.and_then(|slot| columns.map_or(Some(slot), |columns| columns[slot].as_slot()));
    let matches = |part: &Part| {
        matches!(part.step.op, Op::Nodes(..) | Op::Edges(_) | Op::Expand(_, Walk::All))
            && part.feeds(slot.as_slice())
    };
    let counts_all = aggregate.function == AggregateFunction::Count && !aggregate.distinct;
    if counts_all && parts.iter().any(matches) {
        aggregate.arguments.clear();
    }
}

/// Replaces the parts that do not contribute to the `needed` slots with steps that count them, and
/// returns the slots of the weights. `begins_plan` says that no step comes before the parts.
fn count_unread(
    parts: &mut Vec<Part>,
    mut needed: Vec<Slot>,
    is_test: bool,
    begins_plan: bool,
) -> Vec<Slot> {
    // The first scan stays a step of its own, so that threads can share its nodes.
    let scanned = match parts.first().map(|part| &part.step.op) {
        Some(Op::Nodes(slot, _)) if begins_plan => Some(*slot),
        _ => None,
    };
    needed.extend(scanned);
    let (mut kept, mut unread) = (Vec::new(), Vec::new());
    for (at, part) in parts.drain(..).enumerate().rev() {
        if part.can_be_counted() && !part.feeds(&needed) {
            unread.push((at, part));
        } else {
            needed.extend(&part.reads);
            kept.push((at, part));
        }
    }
    let mut weights = Vec::new();
    for tree in forest(unread) {
        let mut factor = tree.factor;
        let sources = || kept.iter().filter(|(_, part)| part.feeds(&tree.reads));
        let at = sources().map(|(at, _)| *at).fold(tree.at, usize::max);
        // A scan never gives the same node twice.
        if kept.iter().all(|(other, _)| *other == 0 || *other > at)
            && scanned.is_some_and(|slot| factor.memo == Memo::By(slot))
        {
            factor.memo = Memo::Nothing;
        }
        let before = kept.iter().filter(|(other, _)| *other <= at);
        let width = before.map(|(_, part)| part.step.width).fold(tree.width, usize::max);
        let (span, counting) = (factor.step.span, Counting { factor, weight: tree.slot, is_test });
        let step = Step { span, ..Step::new(Op::Count(Box::new(counting)), width, "") };
        weights.extend((!is_test).then_some(tree.slot));
        parts.push(Part { step, reads: tree.reads, fills: vec![tree.slot] });
        kept.extend(parts.pop().map(|part| (at, part)));
    }
    // The sort is stable, so a count stays after the step whose place it shares.
    kept.sort_by_key(|(at, _)| *at);
    parts.extend(kept.into_iter().map(|(_, part)| part));
    weights
}

/// A factor, with what is known of it while the factors around it are built.
struct Tree {
    factor: Factor,
    /// The place of its first step, and one of the slots that this step fills.
    at: usize,
    slot: Slot,
    width: usize,
    reads: Vec<Slot>,
}

/// Arranges parts, which are given last first, as factors that can be counted apart.
fn forest(parts: Vec<(usize, Part)>) -> Vec<Tree> {
    let mut trees: Vec<Tree> = Vec::new();
    for (at, part) in parts {
        let rest: Vec<Tree> = trees.extract_if(.., |tree| part.feeds(&tree.reads)).collect();
        let rest_reads: Vec<Slot> = rest.iter().flat_map(|tree| tree.reads.clone()).collect();
        let earlier = rest_reads.iter().filter(|slot| !part.fills.contains(slot));
        let mut reads: Vec<Slot> = earlier.chain(&part.reads).copied().collect();
        reads.sort_unstable();
        reads.dedup();
        let width = rest.iter().map(|tree| tree.width).fold(part.step.width, usize::max);
        let mut factor = Factor {
            optional: optional_factors(&part.step).filter(|_| rest.is_empty()).map(Box::new),
            step: part.step,
            rest: rest.into_iter().map(|tree| tree.factor).collect(),
            differs_from: Vec::new(),
            memo: Memo::Nothing,
        };
        let is_subtractable = take_inequalities(&mut factor, &rest_reads);
        factor.memo = match reads[..] {
            [] => Memo::Constant,
            [only] => Memo::By(only),
            _ if is_subtractable => Memo::Total,
            _ => Memo::Nothing,
        };
        trees.insert(0, Tree { factor, at, slot: part.fills[0], width, reads });
    }
    trees
}

/// Moves filters such as `new <> known` out of a hop's step. Returns whether only those, anti
/// joins and the rule that a match uses no relationship twice tie the factor to anything but the hop's start.
fn take_inequalities(factor: &mut Factor, rest_reads: &[Slot]) -> bool {
    let Op::Expand(hop, Walk::All) = &factor.step.op else { return false };
    if hop.length.is_some() || hop.to_is_bound {
        return false;
    }
    for filter in &factor.step.filters {
        factor.differs_from.extend(unequal_to(&filter.expr, hop.to));
    }
    let is_local = |slot: &Slot| [hop.from, hop.to, hop.edge].contains(slot);
    let mut others = factor.step.filters.iter().filter(|it| unequal_to(&it.expr, hop.to).is_none());
    let is_subtractable = hop.meets.iter().all(|meet| meet.role == Role::Absent)
        && others.all(|filter| filter.expr.reads(0).iter().all(is_local))
        && rest_reads.iter().all(is_local);
    let to = hop.to;
    for filter in factor.step.filters.extract_if(.., |it| unequal_to(&it.expr, to).is_some()) {
        factor.step.detail += &format!(", {}", filter.text);
    }
    is_subtractable
}

/// Returns the other variable of a condition that says `node <> other`.
fn unequal_to(condition: &Expr, node: Slot) -> Option<Slot> {
    let (comparison, wanted) = match condition {
        Expr::Not(inner) => (&**inner, ComparisonOp::Equal),
        other => (other, ComparisonOp::NotEqual),
    };
    let Expr::Comparison(left, rest) = comparison else { return None };
    let [(op, right)] = &rest[..] else { return None };
    let (left, right) = (left.as_slot()?, right.as_slot()?);
    (*op == wanted && (left == node) != (right == node)).then_some(left ^ right ^ node)
}

fn optional_factors(step: &Step) -> Option<OptionalFactors> {
    let Op::Apply(Source::Subquery(plan), Join::Optional) = &step.op else { return None };
    let mut steps = plan.steps.clone();
    let (mut parts, width) = (take_parts(&mut steps), plan.steps.last()?.width);
    let imports = match parts.first().map(|part| &part.step) {
        Some(Step { op: Op::Let(imports), filters, .. }) if filters.is_empty() => imports.clone(),
        _ => Vec::new(),
    };
    parts.drain(..usize::from(!imports.is_empty()));
    if !steps.is_empty() || !step.filters.is_empty() || !parts.iter().all(Part::can_be_counted) {
        return None;
    }
    let trees = forest(parts.into_iter().enumerate().rev().collect());
    let forgetful = |mut tree: Tree| {
        // The factor around these remembers the count by the same node.
        if imports.len() == 1 && matches!(tree.factor.memo, Memo::By(_)) {
            tree.factor.memo = Memo::Nothing;
        }
        tree.factor
    };
    let factors = trees.into_iter().map(forgetful).collect();
    Some(OptionalFactors { width, imports, factors })
}

/// Replaces the last parts with branches that are paired off, if no key reads them and no aggregate
/// reads two of them.
fn zip(parts: &mut Vec<Part>, keys: &[Slot], arguments: &[Vec<Slot>]) -> Option<()> {
    let first = parts.iter().rposition(|part| part.feeds(keys)).map_or(0, |at| at + 1);
    let (cut, branch_of) = (first..parts.len()).find_map(|cut| {
        let tail = &parts[cut..];
        let mut branch_of: Vec<usize> = (0..tail.len()).collect();
        let together = tail.iter().map(|part| [&part.reads[..], &part.fills].concat());
        for slots in together.chain(arguments.iter().cloned()) {
            let feeding = (0..tail.len()).filter(|at| tail[*at].feeds(&slots));
            let joined: Vec<usize> = feeding.map(|at| branch_of[at]).collect();
            for branch in branch_of.iter_mut().filter(|branch| joined.contains(branch)) {
                *branch = joined[0];
            }
        }
        let is_wide = |at: &usize| tail[*at].can_be_counted();
        let wide: FxHashSet<usize> =
            (0..tail.len()).filter(is_wide).map(|at| branch_of[at]).collect();
        let has_filter = tail.iter().any(|part| part.fills.is_empty());
        (wide.len() > 1 && !has_filter).then_some((cut, branch_of))
    })?;
    let (span, width) = parts.last().map(|last| (last.step.span, last.step.width))?;
    let mut branches = indexmap::IndexMap::<usize, Branch>::new();
    for (part, branch) in parts.drain(cut..).zip(branch_of) {
        let branch = branches.entry(branch).or_insert(Branch { steps: vec![], fills: vec![] });
        branch.steps.push(part.step);
        branch.fills.extend(part.fills);
    }
    let step = Step { span, ..Step::new(Op::Zip(branches.into_values().collect()), width, "") };
    parts.push(Part { step, reads: Vec::new(), fills: Vec::new() });
    Some(())
}

/// Estimates the cost of running steps for this many rows.
pub(super) fn cost(steps: &[Step], mut rows: f64) -> f64 {
    let scanned = match steps.first().map(|step| &step.op) {
        Some(Op::Nodes(slot, Access::Scan(_))) => Some(*slot),
        _ => None,
    };
    let each = steps.iter().map(|step| match &step.op {
        Op::Count(counting) => factor_cost(&counting.factor, rows, scanned),
        _ => {
            let cost = rows * step.estimate.cost;
            rows *= step.estimate.rows;
            // Passing a row on costs more than counting it.
            cost + rows
        }
    });
    each.sum()
}

fn factor_cost(factor: &Factor, rows: f64, scanned: Option<Slot>) -> f64 {
    let mut estimate = factor.step.estimate;
    // The edges of consecutive nodes are next to each other, so a scan rarely has to seek them.
    if matches!(&factor.step.op, Op::Expand(hop, _) if Some(hop.from) == scanned) {
        estimate.cost -= (estimate.cost * 0.7).min(SEEK_COST * 0.7);
    }
    let (runs, each) = match factor.memo {
        Memo::Nothing => (rows, 0.0),
        Memo::Constant => (1.0, 0.0),
        Memo::By(_) => (rows.min(estimate.sources), 1.0),
        Memo::Total => (rows.min(estimate.sources), SEEK_COST / 2.0),
    };
    let rest = factor.rest.iter().map(|factor| factor_cost(factor, runs * estimate.rows, scanned));
    rows * each + runs * estimate.cost + rest.sum::<f64>()
}
