//! Avoids listing the combinations of a pattern's parts when only an aggregate reads them.
//!
//! A part whose variables nothing reads is counted, and its count becomes a weight of the row.
//! Parts that share no new variable are counted apart and multiplied. If the aggregates ignore
//! duplicates, parts that they do read are paired off instead of combined.

use chronicle_engine::Value;
use rustc_hash::FxHashSet;

use super::factors::forest;
use super::parts::{Part, take_parts};
use super::zip::zip;
use super::{Aggregate, Counting, Memo, Op, Step, Walk};
use crate::expr::{Expr, Slot};
use crate::functions::AggregateFunction;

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
    let (mut kept, mut unread) = (Vec::new(), Vec::<(usize, Part)>::new());
    for (at, part) in parts.drain(..).enumerate().rev() {
        if part.can_be_counted() && !part.feeds(&needed) {
            unread.push((at, part));
        } else {
            // No step moves past this one, because either of them may spare the other most rows.
            needed.extend(unread.iter().flat_map(|(_, later)| &later.reads).chain(&part.reads));
            kept.push((at, part));
        }
    }
    let mut weights = Vec::new();
    for tree in forest(unread) {
        let mut factor = tree.factor;
        let at = tree.at;
        // A scan never gives the same node twice.
        if kept
            .iter()
            .all(|(other, it)| *other == 0 || *other > at || matches!(it.step.op, Op::Count(_)))
            && scanned.is_some_and(|slot| factor.memo == Memo::By(slot))
        {
            factor.memo = Memo::Nothing;
        }
        let before = kept.iter().filter(|(other, _)| *other <= at);
        let width = before.map(|(_, part)| part.step.width).fold(tree.width, usize::max);
        let (span, counting) = (factor.step.span, Counting { factor, weight: tree.slot, is_test });
        let step = Step { span, ..Step::new(Op::Count(Box::new(counting)), width, "") };
        weights.extend((!is_test).then_some(tree.slot));
        kept.push((at, Part { step, reads: tree.reads, fills: vec![tree.slot] }));
    }
    kept.sort_by_key(|(at, _)| *at);
    parts.extend(kept.into_iter().map(|(_, part)| part));
    weights
}
