//! Prepares the patterns of `MATCH` clauses for planning. It gives a pattern the conditions that
//! follow it or are implied by it, and joins consecutive patterns into one.

use chronicle_grammar::ast::{ComparisonOp, LogicOp, PredicateOp};

use crate::expr::{Condition, Expr, Key, Slot};
use crate::logical::Pattern;

/// Consecutive patterns are joined only while they have at most this many nodes.
const MAX_JOINED_NODES: usize = 16;

/// A pattern, which may have been made from several clauses.
pub(super) struct Joined {
    pub pattern: Pattern,
    /// The first slot of each `MATCH`. Two of them may use the same relationship.
    pub starts: Vec<Slot>,
    /// Each condition waits until the slots below this one are filled.
    pub waits_for: Vec<Slot>,
}

/// Returns the `WHERE` of a `WITH` as a pattern, so that it can join the `MATCH` before it.
pub(super) fn of_conditions(conditions: &[Condition], width: usize) -> Pattern {
    Pattern { first_new: width, width, conditions: conditions.to_vec(), ..Pattern::default() }
}

/// Returns whether an expression is cheap, and needs no guard against an error.
fn is_harmless(expr: &Expr) -> bool {
    let mut is_harmless = true;
    expr.walk(&mut |part, _| {
        is_harmless &= match part {
            Expr::Const(_) | Expr::Parameter(_) | Expr::Slot(_) | Expr::Outer(..) => true,
            Expr::Property(..) | Expr::HasLabels(..) | Expr::List(_) | Expr::Comparison(..) => true,
            Expr::Logic(..) | Expr::Not(_) | Expr::IsNull(_) | Expr::IsType(..) => true,
            Expr::Predicate(op, _) => *op != PredicateOp::Matches,
            _ => false,
        };
    });
    is_harmless
}

fn is_plain(pattern: &Pattern) -> bool {
    pattern.edges.iter().all(|edge| edge.shortest.is_none() && edge.traversal.is_none())
}

/// Adds `n.key IN [x, y]` for each `OR` whose branches all compare `n.key` with a value.
pub(super) fn add_implied(pattern: &mut Pattern) {
    let mut implied = Vec::new();
    for condition in &pattern.conditions {
        let Expr::Logic(LogicOp::Or, branches) = &condition.expr else { continue };
        let branches: Vec<_> =
            branches.iter().map(|it| equalities(it, pattern.first_new)).collect();
        for (slot, key, _) in branches.first().into_iter().flatten() {
            let values = branches.iter().map(|branch| {
                branch.iter().find(|it| (it.0, it.1) == (*slot, *key)).map(|it| it.2.clone())
            });
            if let Some(values) = values.collect() {
                let property = Expr::Property(Box::new(Expr::Slot(*slot)), (*key).clone());
                let name = pattern.nodes.iter().find(|node| node.slot == *slot);
                implied.push(Condition {
                    expr: Expr::Predicate(
                        PredicateOp::In,
                        Box::new([property, Expr::List(values)]),
                    ),
                    text: format!("{}.{} IN [...]", name.map_or("", |node| &node.name), key.text),
                });
            }
        }
    }
    pattern.conditions.append(&mut implied);
}

/// Returns the parts of a conjunction that say `new.key = value`, where the value is known before
/// the pattern is matched.
fn equalities(branch: &Expr, first_new: Slot) -> Vec<(Slot, &Key, &Expr)> {
    let parts = match branch {
        Expr::Logic(LogicOp::And, parts) => &parts[..],
        other => std::slice::from_ref(other),
    };
    let pairs = parts.iter().flat_map(|part| match part {
        Expr::Comparison(left, rest) if let [(ComparisonOp::Equal, right)] = &rest[..] => {
            vec![(&**left, right), (right, &**left)]
        }
        _ => vec![],
    });
    let usable = pairs.filter_map(|(property, value)| {
        let (slot, key) = property.as_property().filter(|(slot, _)| *slot >= first_new)?;
        let is_known = value.reads(0).into_iter().all(|slot| slot < first_new);
        (is_known && !value.is_random()).then_some((slot, key, value))
    });
    let mut usable: Vec<_> = usable.collect();
    // Any other part of the branch may be a guard.
    if usable.len() < parts.len() {
        usable.retain(|(.., value)| is_harmless(value));
    }
    usable
}

/// Returns whether `next` can be planned as one pattern with the patterns directly before it.
pub(super) fn can_join(before: &[Pattern], next: &Pattern) -> bool {
    let is_movable = |pattern: &Pattern| {
        is_plain(pattern)
            && pattern.hints.is_empty()
            && !pattern.conditions.iter().any(|condition| condition.expr.is_random())
            && pattern.edges.iter().all(|edge| edge.each_edge.is_empty())
    };
    let nodes: usize = before.iter().chain([next]).map(|pattern| pattern.nodes.len()).sum();
    before.last().is_some_and(|last| is_movable(last) && last.width == next.first_new)
        && is_movable(next)
        && next.imports.is_empty()
        && next.edges.iter().all(|edge| edge.slot >= next.first_new)
        && nodes <= MAX_JOINED_NODES
}

/// Makes one pattern of several that [`can_join`] has accepted.
pub(super) fn join(patterns: Vec<Pattern>) -> Joined {
    let matching = patterns.iter().filter(|pattern| !pattern.nodes.is_empty());
    let starts = matching.map(|pattern| pattern.first_new).collect();
    // An earlier clause may guard a later condition, or spare it most rows.
    let waits = patterns.iter().flat_map(|pattern| {
        pattern
            .conditions
            .iter()
            .map(|it| if is_harmless(&it.expr) { 0 } else { pattern.first_new })
    });
    let waits_for = waits.collect();
    let joined = patterns.into_iter().reduce(|mut all, next| {
        let mut places = Vec::new();
        for node in next.nodes {
            let known = all.nodes.iter().position(|other| other.slot == node.slot);
            places.push(known.unwrap_or(all.nodes.len()));
            all.nodes.extend(known.is_none().then_some(node));
        }
        for mut edge in next.edges {
            (edge.left, edge.right) = (places[edge.left], places[edge.right]);
            all.edges.push(edge);
        }
        all.paths.extend(next.paths);
        all.conditions.extend(next.conditions);
        Pattern { width: next.width, ..all }
    });
    Joined { pattern: joined.unwrap_or_default(), starts, waits_for }
}
