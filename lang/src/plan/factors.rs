//! Arranges the parts of a pattern as factors, and decides what each can remember.

use chronicle_grammar::ast::ComparisonOp;

use super::estimate::SEEK_COST;
use super::parts::{Part, take_parts};
use super::{Access, Factor, Factors, Memo, Op, Plan, Role, Source, Step, Walk};
use crate::expr::{Expr, Join, Slot};

/// Passing a row on costs this many times more than counting it.
const ROW_COST: f64 = 8.0;

/// A factor, with what is known of it while the factors around it are built.
pub(super) struct Tree {
    pub factor: Factor,
    /// The place of its last step, and one of the slots that its first step fills.
    pub at: usize,
    pub slot: Slot,
    pub width: usize,
    pub reads: Vec<Slot>,
}

/// Arranges parts, which are given last first, as factors that can be counted apart.
pub(super) fn forest(parts: Vec<(usize, Part)>) -> Vec<Tree> {
    let mut trees: Vec<Tree> = Vec::new();
    for (at, part) in parts {
        let rest: Vec<Tree> = trees.extract_if(.., |tree| part.feeds(&tree.reads)).collect();
        let rest_reads: Vec<Slot> = rest.iter().flat_map(|tree| tree.reads.clone()).collect();
        let earlier = rest_reads.iter().filter(|slot| !part.fills.contains(slot));
        let mut reads: Vec<Slot> = earlier.chain(&part.reads).copied().collect();
        reads.sort_unstable();
        reads.dedup();
        let width = rest.iter().map(|tree| tree.width).fold(part.step.width, usize::max);
        let at = rest.iter().map(|tree| tree.at).fold(at, usize::max);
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
        // The planner has put the costly steps last, so a factor that ends earlier is counted first.
        let place = trees.partition_point(|tree| tree.at < at);
        trees.insert(place, Tree { factor, at, slot: part.fills[0], width, reads });
    }
    trees
}

/// Moves filters such as `new <> known` out of a hop's step. Returns whether only those, anti
/// joins and the rule that a match uses no relationship twice tie the factor to anything but the
/// hop's start.
fn take_inequalities(factor: &mut Factor, rest_reads: &[Slot]) -> bool {
    let Op::Expand(hop, Walk::All) = &factor.step.op else { return false };
    if hop.length.is_some() || hop.to_is_bound {
        return false;
    }
    let (to, own_edges) = (hop.to, factor.step.fills(0).unwrap_or_default());
    let unequal_to =
        |filter: &Expr| unequal_to(filter, to).filter(|slot| !own_edges.contains(slot));
    factor.differs_from.extend(factor.step.filters.iter().filter_map(|it| unequal_to(&it.expr)));
    let is_local = |slot: &Slot| [hop.from, hop.to, hop.edge].contains(slot);
    let mut others = factor.step.filters.iter().filter(|it| unequal_to(&it.expr).is_none());
    let is_subtractable = hop.meets.iter().all(|meet| meet.role == Role::Absent)
        && others.all(|filter| filter.expr.reads(0).iter().all(is_local))
        && rest_reads.iter().all(is_local);
    for filter in factor.step.filters.extract_if(.., |it| unequal_to(&it.expr).is_some()) {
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

fn optional_factors(step: &Step) -> Option<Factors> {
    let Op::Apply(Source::Subquery(plan), Join::Optional) = &step.op else { return None };
    let mut factors = factors_of(plan).filter(|_| step.filters.is_empty())?;
    // What a factor remembers would go out of date if it read the outer row directly.
    let matching = plan.steps.iter().skip(usize::from(!factors.imports.is_empty()));
    if matching.flat_map(Step::variables).flatten().any(|(out, ..)| out == 1) {
        factors.factors.iter_mut().for_each(forget);
    }
    Some(factors)
}

/// Returns the steps of a subquery as factors, if they can all be counted.
pub(super) fn factors_of(plan: &Plan) -> Option<Factors> {
    let mut steps = plan.steps.clone();
    let (mut parts, width) = (take_parts(&mut steps), plan.steps.last()?.width);
    let imports = match parts.first().map(|part| &part.step) {
        Some(Step { op: Op::Let(imports), filters, .. }) if filters.is_empty() => imports.clone(),
        _ => Vec::new(),
    };
    parts.drain(..usize::from(!imports.is_empty()));
    if !steps.is_empty() || !parts.iter().all(Part::can_be_counted) {
        return None;
    }
    let trees = forest(parts.into_iter().enumerate().rev().collect());
    let forgetful = |mut tree: Tree| {
        // Whatever runs these remembers the count by the same node.
        if imports.len() == 1 && matches!(tree.factor.memo, Memo::By(_)) {
            tree.factor.memo = Memo::Nothing;
        }
        tree.factor
    };
    let factors = trees.into_iter().map(forgetful).collect();
    Some(Factors { width, imports, factors })
}

fn forget(factor: &mut Factor) {
    factor.memo = Memo::Nothing;
    let optional = factor.optional.iter_mut().flat_map(|optional| &mut optional.factors);
    factor.rest.iter_mut().chain(optional).for_each(forget);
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
            cost + rows * ROW_COST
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
