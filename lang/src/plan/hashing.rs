//! Finds the equalities through which a node or relationship without an index can be joined by a
//! hash table.

use chronicle_grammar::ast::{ComparisonOp, LogicOp, PredicateOp};

use super::{Access, Lookup, Op, Relation};
use crate::expr::{Callee, Expr, Slot};

/// Returns a lookup for what is in `slot`, if the conditions compare something that depends only on
/// it with something that is known before. `is_known` says whether another slot is filled by then.
pub(super) fn lookup<'e>(
    slot: Slot,
    conditions: impl Iterator<Item = &'e Expr>,
    is_known: impl Fn(Slot) -> bool,
) -> Option<Lookup> {
    let is_probe = |expr: &Expr| expr.reads(0).into_iter().all(&is_known) && !expr.is_random();
    let fits = |key: &Expr, probe: &Expr| is_key(key, slot) && is_probe(probe);
    let equality = |condition: &'e Expr| {
        let Expr::Comparison(left, rest) = condition else { return None };
        let [(ComparisonOp::Equal, right)] = &rest[..] else { return None };
        [(&**left, right), (right, &**left)].into_iter().find(|(key, probe)| fits(key, probe))
    };
    let mut ways = vec![(Vec::new(), Relation::Equal)];
    for condition in conditions {
        ways[0].0.extend(equality(condition));
        match condition {
            Expr::Predicate(PredicateOp::In, pair) => {
                let [item, list] = &**pair;
                let orders =
                    [(item, list, Relation::KeyInProbe), (list, item, Relation::ProbeInKey)];
                let found = orders.into_iter().find(|(key, probe, _)| fits(key, probe));
                ways.extend(found.map(|(key, probe, relation)| (vec![(key, probe)], relation)));
            }
            Expr::Logic(LogicOp::Or, branches) => {
                let pairs: Option<Vec<_>> = branches.iter().map(equality).collect();
                ways.extend(pairs.map(|pairs| (pairs, Relation::AnyEqual)));
            }
            _ => {}
        }
    }
    ways.retain(|(pairs, _)| !pairs.is_empty());
    // A probe that differs from row to row narrows the search more than a constant does.
    let (pairs, relation) =
        ways.into_iter().min_by_key(|(pairs, _)| !pairs.iter().any(|it| varies(it.1)))?;
    let (keys, probes): (Vec<_>, _) =
        pairs.into_iter().map(|(k, p)| (k.clone(), p.clone())).unzip();
    Some(Lookup { slot, keys, probes, relation, others: Vec::new(), is_frequent: false })
}

/// Tells the lookup of a step, if it has one, of a filter that the step has been given.
pub(super) fn note_filter(op: &mut Op, filter: &Expr) {
    let access = match op {
        Op::Nodes(_, access) => access,
        Op::Edges(edges) => &mut edges.access,
        _ => return,
    };
    if let Access::Hashed(_, own) = access {
        let found = lookup(own.slot, std::iter::once(filter), |slot| slot != own.slot);
        if found.is_none_or(|found| found.relation != Relation::Equal) {
            own.others.push(filter.clone());
        }
    }
}

/// Returns whether an expression reads a variable, and so can differ from one row to the next.
pub(super) fn varies(expr: &Expr) -> bool {
    let mut varies = false;
    expr.walk(&mut |expr, depth| match *expr {
        Expr::Slot(_) => varies |= depth == 0,
        Expr::Outer(out, _) => varies |= out >= depth,
        _ => {}
    });
    varies
}

/// Returns whether the value of an expression depends on the labels and properties of what is in
/// `slot`, and on nothing else.
fn is_key(expr: &Expr, slot: Slot) -> bool {
    let (mut reads_it, mut reads_more) = (false, expr.is_random());
    expr.walk(&mut |part, depth| match part {
        Expr::Slot(own) if depth == 0 => {
            reads_it = true;
            reads_more |= *own != slot;
        }
        Expr::Outer(out, _) => reads_more |= *out >= depth,
        Expr::Parameter(_) | Expr::Subquery { .. } => reads_more = true,
        // `startNode(r).name` changes when another entity does.
        Expr::Call(Callee::Pure(function), ..) if !std::ptr::eq(part, expr) => {
            reads_more |= matches!(function.name, "startNode" | "endNode");
        }
        _ => {}
    });
    reads_it && !reads_more
}
