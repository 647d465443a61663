//! Folds the relationships that close a cycle into the step that finds the cycle's last node. That
//! step then intersects lists of neighbours, instead of testing each neighbour on its own.

use chronicle_grammar::ast::{Direction, SubqueryKind};

use super::{Hop, Meet, Op, Role, Step, Walk};
use crate::expr::{Expr, Key, Slot};
use crate::logical::{LogicalOp, LogicalPlan};

/// A subquery that only asks for one relationship between two nodes of its outer row.
pub(super) struct Link {
    ends: [Slot; 2],
    direction: Direction,
    kinds: Vec<Key>,
}

impl Link {
    pub fn of(plan: &LogicalPlan) -> Option<Self> {
        let [only] = &plan.operators[..] else { return None };
        let LogicalOp::Match(pattern) = &only.op else { return None };
        let ([edge], [_, _]) = (&pattern.edges[..], &pattern.nodes[..]) else { return None };
        let outer = |end: usize| {
            pattern.imports.iter().find_map(|(slot, expr)| match expr {
                Expr::Outer(1, outer) if *slot == pattern.nodes[end].slot => Some(*outer),
                _ => None,
            })
        };
        let is_single =
            edge.length.is_none() && edge.shortest.is_none() && edge.traversal.is_none();
        let ends = [outer(edge.left)?, outer(edge.right)?];
        (is_single && edge.slot >= pattern.first_new && pattern.conditions.is_empty())
            .then(|| Self { ends, direction: edge.direction, kinds: edge.kinds.clone() })
    }
}

pub(super) fn reversed(direction: Direction) -> Direction {
    match direction {
        Direction::Right => Direction::Left,
        Direction::Left => Direction::Right,
        Direction::Either => Direction::Either,
    }
}

/// Returns the hop of a step that follows single relationships to a new node.
fn finding(op: &mut Op) -> Option<&mut Hop> {
    match op {
        Op::Expand(hop, Walk::All) if hop.length.is_none() && !hop.to_is_bound => Some(hop),
        _ => None,
    }
}

/// Returns a hop that leads to `node`, if exactly one of its ends is that node.
fn towards(mut hop: Hop, node: Slot) -> Option<Hop> {
    if hop.from == node {
        (hop.from, hop.to, hop.direction) = (hop.to, hop.from, reversed(hop.direction));
    }
    (hop.to == node && hop.from != node).then_some(hop)
}

/// Folds each step that connects a new node to a known one into the step that found it.
pub(super) fn close_cycles(steps: &mut Vec<Step>) {
    steps.dedup_by(|next, last| {
        let (Some(hop), Op::Expand(closing, Walk::All)) = (finding(&mut last.op), &next.op) else {
            return false;
        };
        let is_single = closing.to_is_bound && closing.length.is_none();
        let Some(closing) = towards(Hop::clone(closing), hop.to).filter(|_| is_single) else {
            return false;
        };
        hop.meets.push(Meet { hop: closing, role: Role::Matched });
        last.filters.append(&mut next.filters);
        last.detail = format!("{}, {}", last.detail, next.detail);
        last.estimate.cost += next.estimate.cost;
        last.estimate.rows *= next.estimate.rows;
        true
    });
}

/// Turns filters such as `NOT (a)-->(new)` into semi and anti joins. `links` has an entry for each
/// subplan of the statement.
pub(super) fn join_links(step: &mut Step, links: &[Option<Link>]) {
    let Some(hop) = finding(&mut step.op) else { return };
    step.filters.retain(|filter| {
        let (test, role) = match &filter.expr {
            Expr::Not(test) => (&**test, Role::Absent),
            test => (test, Role::Present),
        };
        let Expr::Subquery { kind: SubqueryKind::Exists, plan, .. } = test else { return true };
        let Some(Link { ends: [from, to], direction, kinds }) = &links[plan.0] else { return true };
        let link = Hop {
            from: *from,
            to: *to,
            to_is_bound: true,
            to_label: None,
            direction: *direction,
            kinds: kinds.clone(),
            apart_from: Vec::new(),
            meets: Vec::new(),
            ..hop.clone()
        };
        let Some(link) = towards(link, hop.to) else { return true };
        hop.meets.push(Meet { hop: link, role });
        step.detail = format!("{}, {}", step.detail, filter.text);
        false
    });
}
