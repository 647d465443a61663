//! Finds the equalities through which a node or relationship without an index can be joined by a
//! hash table.

use chronicle_grammar::ast::{ComparisonOp, PredicateOp};

use super::{Access, Lookup, Op, Relation};
use crate::expr::{Expr, Slot};

/// Returns a lookup for what is in `slot`, if the conditions compare something that depends only on
/// it with something that is known before. `is_known` says whether another slot is filled by then.
pub(super) fn lookup<'e>(
    slot: Slot,
    conditions: impl Iterator<Item = &'e Expr>,
    is_known: impl Fn(Slot) -> bool,
) -> Option<Lookup> {
    let is_probe = |expr: &Expr| expr.reads(0).into_iter().all(&is_known) && !expr.is_random();
    let fits = |key: &Expr, probe: &Expr| is_key(key, slot) && is_probe(probe);
    let (mut equal, mut contained) = (Vec::new(), None::<(&Expr, &Expr, Relation)>);
    for condition in conditions {
        match condition {
            Expr::Comparison(left, rest) if let [(ComparisonOp::Equal, right)] = &rest[..] => {
                let orders = [(&**left, right), (right, &**left)];
                equal.extend(orders.into_iter().find(|(key, probe)| fits(key, probe)));
            }
            Expr::Predicate(PredicateOp::In, pair) => {
                let [item, list] = &**pair;
                let orders =
                    [(item, list, Relation::KeyInProbe), (list, item, Relation::ProbeInKey)];
                let found = orders.into_iter().find(|(key, probe, _)| fits(key, probe));
                contained = contained.filter(|(_, probe, _)| varies(probe)).or(found).or(contained);
            }
            _ => {}
        }
    }
    let prefers_list = |(_, probe, _): &(&Expr, &Expr, Relation)| {
        equal.is_empty() || (varies(probe) && !equal.iter().any(|(_, probe)| varies(probe)))
    };
    let (pairs, relation) = match contained.filter(prefers_list) {
        Some((key, probe, relation)) => (vec![(key, probe)], relation),
        None => (equal, Relation::Equal),
    };
    let (keys, probes): (Vec<_>, _) =
        pairs.into_iter().map(|(k, p)| (k.clone(), p.clone())).unzip();
    (!keys.is_empty()).then_some(Lookup {
        slot,
        keys,
        probes,
        relation,
        others: Vec::new(),
        is_frequent: false,
    })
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
    expr.walk(&mut |expr, depth| match expr {
        Expr::Slot(own) if depth == 0 => {
            reads_it = true;
            reads_more |= *own != slot;
        }
        Expr::Outer(out, _) => reads_more |= *out >= depth,
        Expr::Parameter(_) | Expr::Subquery { .. } => reads_more = true,
        // `startNode(r).name` changes when another entity does.
        Expr::Property(of, _) | Expr::HasLabels(of, _) => {
            reads_more |= !matches!(**of, Expr::Slot(_) | Expr::Property(..));
        }
        Expr::Call(_, arguments, _) => {
            reads_more |= arguments.iter().any(|argument| {
                argument.as_function_of_slot().is_some_and(|(name, _)| name.ends_with("Node"))
            });
        }
        _ => {}
    });
    reads_it && !reads_more
}
