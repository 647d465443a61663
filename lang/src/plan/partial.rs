//! Adds the steps for the moves that `join` chooses, and checks each condition as soon as it can.

use chronicle_grammar::ast::Direction;

use super::estimate::selectivity;
use super::hashing::note_filter;
use super::intersect::reversed as opposite;
use super::join::OrderSearch;
use super::rewrite::prune_search;
use super::start::Start;
use super::{Access, Estimate, Hop, Op, Step, Walk};
use crate::expr::{Expr, LabelTest, Slot};
use crate::logical::PatternEdge;

/// A plan that is still being built.
pub(super) struct PartialPlan {
    pub steps: Vec<Step>,
    pub first_new: Slot,
    /// Whether each slot is filled, starting with slot `first_new`.
    pub filled: Vec<bool>,
    pub crossed: Vec<bool>,
    pub checked: Vec<bool>,
    /// Caches the cheapest step that finds each node. An entry is cleared when a slot that the
    /// node's conditions read is filled.
    pub starts: Vec<Option<Start>>,
    pub rows: f64,
    pub cost: f64,
}

impl PartialPlan {
    pub(super) fn has(&self, slot: Slot) -> bool {
        slot.checked_sub(self.first_new).is_none_or(|at| self.filled[at])
    }
}

pub(super) enum Move {
    Start(usize),
    /// Finds the edge in this slot by its properties.
    Find(Slot, Box<Step>),
    /// Crosses the edge with this index. The flag is true to start from its right end.
    Cross(usize, bool),
}

/// Holds a move, its cost and the number of rows that it gives, both per input row.
pub(super) type CostedMove = (Move, f64, f64);

impl OrderSearch<'_> {
    pub(super) fn take(&self, plan: &mut PartialPlan, (chosen, cost, rows): CostedMove) {
        let mut sources = f64::INFINITY;
        match chosen {
            Move::Start(at) => {
                if let Some(Start { mut step, .. }) = plan.starts[at].take() {
                    if matches!(step.op, Op::Nodes(_, Access::Scan(_))) {
                        step.warning = self.repeated_scan(plan, at).map(Box::new);
                    }
                    plan.steps.push(step);
                }
                self.fill(plan, self.pattern.nodes[at].slot);
            }
            Move::Find(slot, step) => {
                plan.steps.push(*step);
                self.fill(plan, slot);
            }
            Move::Cross(at, reversed) => {
                let edge = &self.pattern.edges[at];
                plan.steps.push(self.crossing(plan, edge, reversed));
                plan.crossed[at] = true;
                sources = self.nodes[if reversed { edge.right } else { edge.left }].count;
                let ends = [edge.left, edge.right].map(|end| self.pattern.nodes[end].slot);
                let path = edge.shortest.and_then(|shortest| shortest.path);
                ends.into_iter()
                    .chain([edge.slot])
                    .chain(path)
                    .chain(edge.traversal.iter().flat_map(|traversal| traversal.fills.clone()))
                    .for_each(|slot| self.fill(plan, slot));
            }
        }
        if let Some(step) = plan.steps.last_mut() {
            step.estimate = Estimate { cost, rows, sources };
        }
        plan.cost += plan.rows * cost;
        plan.rows *= rows;
        self.add_ready(plan);
    }

    fn fill(&self, plan: &mut PartialPlan, slot: Slot) {
        if plan.has(slot) {
            return;
        }
        plan.filled[slot - plan.first_new] = true;
        for needs in self.needs.iter().filter(|needs| needs.len() > 1 && needs.contains(&slot)) {
            for (node, start) in self.pattern.nodes.iter().zip(&mut plan.starts) {
                start.take_if(|_| needs.contains(&node.slot));
            }
        }
    }

    fn crossing(&self, plan: &PartialPlan, edge: &PatternEdge, reversed: bool) -> Step {
        let (near, far) = if reversed { (edge.right, edge.left) } else { (edge.left, edge.right) };
        let far_label = self.nodes[far].label;
        let (near, far) = (&self.pattern.nodes[near], &self.pattern.nodes[far]);
        let direction = seen_from(edge, reversed);
        let to_is_bound = plan.has(far.slot) || far.slot == near.slot;
        let is_plain = edge.length.is_none() && !to_is_bound && !plan.has(edge.slot);
        let to_label = far_label.filter(|_| is_plain && self.rewrites.index_seek);
        let may_share = |other: &PatternEdge| {
            self.clause_of(other.slot) == self.clause_of(edge.slot)
                && (other.kinds.is_empty()
                    || edge.kinds.is_empty()
                    || other.kinds.iter().any(|kind| edge.kinds.contains(kind)))
        };
        let crossed = self.pattern.edges.iter().zip(&plan.crossed).filter(|(_, done)| **done);
        let hop = Hop {
            from: near.slot,
            to: far.slot,
            to_is_bound,
            to_label: to_label.cloned(),
            edge: edge.slot,
            direction,
            reversed,
            kinds: edge.kinds.clone(),
            length: edge.length,
            each_edge: edge.each_edge.clone(),
            each_node: Vec::new(),
            apart_from: crossed
                .filter(|(other, _)| may_share(other))
                .map(|(e, _)| e.slot)
                .collect(),
            is_read: edge.is_read
                || self.pattern.edges.iter().filter(|other| may_share(other)).count() > 1,
            meets: Vec::new(),
        };
        let walk = match edge.shortest {
            _ if plan.has(edge.slot) => Walk::Known { from_is_bound: plan.has(near.slot) },
            _ if let Some(traversal) = &edge.traversal => Walk::Traverse(traversal.clone()),
            Some(wanted) => Walk::Shortest { wanted, shares_search: self.rewrites.share_search },
            None => Walk::All,
        };
        let (left, right) = match direction {
            Direction::Right => ("-", "->"),
            Direction::Left => ("<-", "-"),
            Direction::Either => ("-", "-"),
        };
        let label = to_label.map_or(String::new(), |label| format!(":{}", label.text));
        let detail = format!("({}){left}[{}]{right}({}{label})", near.name, edge.text, far.name);
        Step::new(Op::Expand(Box::new(hop), walk), self.pattern.width, detail)
    }

    /// Adds the conditions and the named paths whose slots are now all filled.
    pub(super) fn add_ready(&self, plan: &mut PartialPlan) {
        self.check(plan);
        for path in &self.pattern.paths {
            if !plan.has(path.slot) && path.expr.reads(0).into_iter().all(|slot| plan.has(slot)) {
                let op = Op::Let(vec![(path.slot, path.expr.clone())]);
                plan.steps.push(Step::new(op, self.pattern.width, &path.name));
                self.fill(plan, path.slot);
                self.check(plan);
            }
        }
    }

    fn check(&self, plan: &mut PartialPlan) {
        for (at, condition) in self.pattern.conditions.iter().enumerate() {
            if plan.checked[at] || !self.needs[at].iter().all(|slot| plan.has(*slot)) {
                continue;
            }
            plan.checked[at] = true;
            if plan.steps.is_empty() {
                plan.steps.push(Step::new(Op::Filter, self.pattern.width, ""));
            }
            let Some(step) = plan.steps.last_mut() else { continue };
            if step.op.implies(&condition.expr) {
                continue;
            }
            if !step.op.is_lookup() {
                plan.rows *= selectivity(&condition.expr);
                step.estimate.rows *= selectivity(&condition.expr);
            }
            if self.rewrites.prune_search {
                prune_search(step, condition);
            }
            note_filter(&mut step.op, &condition.expr);
            step.filters.push(condition.clone());
        }
    }
}

/// Returns the direction of an edge as seen from its left end, or from its right end if `reversed`
/// is true.
pub(super) fn seen_from(edge: &PatternEdge, reversed: bool) -> Direction {
    if reversed { opposite(edge.direction) } else { edge.direction }
}

impl Op {
    /// Returns whether the operator's estimate of rows already allows for its conditions.
    fn is_lookup(&self) -> bool {
        match self {
            Self::Nodes(_, access) => !matches!(access, Access::Scan(_)),
            other => matches!(other, Self::Edges(_)),
        }
    }

    /// Returns whether this operator already guarantees the condition, because the condition tests
    /// the label that it scans, seeks or expands to.
    fn implies(&self, condition: &Expr) -> bool {
        let Expr::HasLabels(of, LabelTest::Is(label)) = condition else { return false };
        let (slot, implied) = match self {
            Self::Nodes(slot, Access::Scan(scanned) | Access::Hashed(scanned, _)) => {
                (slot, scanned.as_ref() == Some(label))
            }
            Self::Nodes(slot, Access::Seek { index, .. }) => {
                (slot, label.name == Some(index.labels[0]))
            }
            Self::Expand(hop, _) => (&hop.to, hop.to_label.as_ref() == Some(label)),
            _ => return false,
        };
        implied && of.as_slot() == Some(*slot)
    }
}
