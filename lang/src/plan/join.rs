//! Chooses the order in which a pattern is matched.
//!
//! From each possible starting node, the planner builds a plan by always taking the cheapest next
//! move. It then keeps the plan with the lowest total cost. Every condition is checked as soon as
//! its slots are filled.

use chronicle_engine::{Direction as Side, Graph};
use chronicle_grammar::ast::{ComparisonOp, Direction, Quantifier};

use super::access::Restrictions;
use super::{Access, Hop, Op, Rewrites, Step, Walk};
use crate::Result;
use crate::expr::{Condition, Expr, Key, LabelTest, Slot};
use crate::logical::{Pattern, PatternEdge};

/// For a pattern with more nodes than this, only the cheapest starting node is tried.
const MAX_STARTS: usize = 8;
/// The cost of one seek, in units of one row.
const SEEK_COST: f64 = 10.0;
/// The cost of skipping an edge that leads to a node with the wrong label.
const SKIP_COST: f64 = 0.2;
/// A lookup by key is estimated to give at most this many rows.
const FEW_ROWS: f64 = 5.0;

pub(super) fn plan_pattern(
    pattern: &Pattern,
    graph: &dyn Graph,
    rewrites: Rewrites,
) -> Result<Vec<Step>> {
    let search = OrderSearch::new(pattern, graph, rewrites)?;
    let mut best = search.plan_from(None)?;
    if rewrites.join_order && !pattern.edges.is_empty() && pattern.nodes.len() <= MAX_STARTS {
        for (start, node) in pattern.nodes.iter().enumerate() {
            if node.slot >= pattern.first_new {
                let other = search.plan_from(Some(start))?;
                best = if other.cost < best.cost { other } else { best };
            }
        }
    }
    Ok(best.steps)
}

struct OrderSearch<'p> {
    pattern: &'p Pattern,
    graph: &'p dyn Graph,
    rewrites: Rewrites,
    /// For each condition, this lists the slots that must be filled before it can be checked.
    needs: Vec<Vec<Slot>>,
    nodes: Vec<NodeEstimate<'p>>,
}

/// Holds what the planner knows about one node of the pattern.
struct NodeEstimate<'p> {
    /// The conditions that read this node.
    conditions: Vec<&'p Expr>,
    /// The rarest of the node's labels. `count` is the number of nodes that have it, or of all
    /// nodes if there is no label.
    label: Option<&'p Key>,
    count: f64,
}

/// A plan that is still being built.
struct PartialPlan {
    steps: Vec<Step>,
    first_new: Slot,
    /// Whether each slot is filled, starting with slot `first_new`.
    filled: Vec<bool>,
    crossed: Vec<bool>,
    checked: Vec<bool>,
    /// Caches the cheapest step that finds each node, with its estimated rows. An entry is cleared
    /// when a slot that the node's conditions read is filled.
    starts: Vec<Option<(Step, f64)>>,
    rows: f64,
    cost: f64,
}

impl PartialPlan {
    fn has(&self, slot: Slot) -> bool {
        slot.checked_sub(self.first_new).is_none_or(|at| self.filled[at])
    }
}

#[derive(Clone, Copy)]
enum Move {
    Start(usize),
    /// Crosses the edge with this index. The flag is true to start from its right end.
    Cross(usize, bool),
}

/// Holds a move, its cost and the number of rows that it gives, both per input row.
type CostedMove = (Move, f64, f64);

impl<'p> OrderSearch<'p> {
    fn new(pattern: &'p Pattern, graph: &'p dyn Graph, rewrites: Rewrites) -> Result<Self> {
        let everything = || (pattern.first_new..pattern.width).collect();
        let needs: Vec<Vec<Slot>> = (pattern.conditions.iter())
            .map(|c| if c.expr.is_random() { everything() } else { c.expr.reads(0) })
            .collect();
        let mut nodes = Vec::new();
        for node in &pattern.nodes {
            let reading =
                pattern.conditions.iter().zip(&needs).filter(|(_, n)| n.contains(&node.slot));
            let conditions: Vec<&Expr> = reading.map(|(condition, _)| &condition.expr).collect();
            let restrictions =
                Restrictions::gather(node.slot, conditions.iter().copied(), |_| false);
            let (label, count) = restrictions.population(graph)?;
            nodes.push(NodeEstimate { conditions, label, count: count.max(1.0) });
        }
        Ok(Self { pattern, graph, rewrites, needs, nodes })
    }

    fn plan_from(&self, start: Option<usize>) -> Result<PartialPlan> {
        let pattern = self.pattern;
        let mut plan = PartialPlan {
            steps: Vec::new(),
            first_new: pattern.first_new,
            filled: vec![false; pattern.width - pattern.first_new],
            crossed: vec![false; pattern.edges.len()],
            checked: vec![false; pattern.conditions.len()],
            starts: vec![None; pattern.nodes.len()],
            rows: 1.0,
            cost: 0.0,
        };
        self.add_ready(&mut plan);
        if let Some(start) = start {
            let first = self.cost_start(&mut plan, start)?;
            self.take(&mut plan, first);
        }
        while let Some(next) = self.cheapest(&mut plan)? {
            self.take(&mut plan, next);
        }
        debug_assert!(!plan.crossed.contains(&false), "the binder refuses a circular pattern");
        Ok(plan)
    }

    fn cheapest(&self, plan: &mut PartialPlan) -> Result<Option<CostedMove>> {
        let mut moves = Vec::new();
        for at in (0..self.pattern.edges.len()).filter(|at| !plan.crossed[*at]) {
            for reversed in [false, true] {
                moves.extend(self.cost_crossing(plan, at, reversed)?);
            }
        }
        let can_cross = !moves.is_empty();
        for (at, node) in self.pattern.nodes.iter().enumerate() {
            // A variable-length or untyped edge cannot be looked up by its two ends. Checking it
            // costs as much as following it to this node, so a separate start would save nothing.
            let leads_here = |(chosen, ..): &CostedMove| {
                let Move::Cross(edge, _) = chosen else { return false };
                let edge = &self.pattern.edges[*edge];
                (edge.left == at || edge.right == at)
                    && (edge.length.is_some() || edge.kinds.is_empty())
            };
            if !plan.has(node.slot) && !moves.iter().any(leads_here) {
                // A second start multiplies the number of rows, which its own cost does not show.
                // It is allowed only if it gives few rows or no edge can be crossed.
                let start = self.cost_start(plan, at)?;
                moves.extend((!can_cross || start.2 <= FEW_ROWS).then_some(start));
            }
        }
        let weight =
            |(_, cost, rows): &CostedMove| if self.rewrites.join_order { cost + rows } else { 0.0 };
        Ok(moves.into_iter().min_by(|a, b| weight(a).total_cmp(&weight(b))))
    }

    fn cost_start(&self, plan: &mut PartialPlan, at: usize) -> Result<CostedMove> {
        if plan.starts[at].is_none() {
            let node = &self.pattern.nodes[at];
            let restrictions =
                Restrictions::gather(node.slot, self.nodes[at].conditions.iter().copied(), |s| {
                    plan.has(s)
                });
            let (access, rows, detail) = restrictions.best(self.graph, self.rewrites.index_seek)?;
            let op = Op::Nodes(node.slot, access);
            let step = Step::new(op, self.pattern.width, format!("{}{detail}", node.name));
            plan.starts[at] = Some((step, rows));
        }
        let rows = plan.starts[at].as_ref().map_or(0.0, |(_, rows)| *rows);
        Ok((Move::Start(at), SEEK_COST + rows, rows))
    }

    fn cost_crossing(
        &self,
        plan: &PartialPlan,
        at: usize,
        reversed: bool,
    ) -> Result<Option<CostedMove>> {
        let edge = &self.pattern.edges[at];
        let (near, far) = if reversed { (edge.right, edge.left) } else { (edge.left, edge.right) };
        let [has_near, has_far] = [near, far].map(|end| plan.has(self.pattern.nodes[end].slot));
        let costed = |cost, rows| Ok(Some((Move::Cross(at, reversed), cost, rows)));
        let reads = edge.each_edge.iter().flat_map(|each| each.reads(1));
        let traversed = edge.traversal.iter().flat_map(|traversal| traversal.reads.iter().copied());
        if !reads.chain(traversed).all(|slot| plan.has(slot)) {
            return Ok(None);
        } else if plan.has(edge.slot) {
            // An empty list of edges does not identify its end nodes, so one of them must be known
            // first.
            let has_no_known_end =
                edge.length.is_some_and(|length| length.min == 0) && !has_near && !has_far;
            return if reversed || has_no_known_end { Ok(None) } else { costed(1.0, 1.0) };
        } else if edge.shortest.is_some() {
            // A shortest path is matched last, so that its search sees every condition on the path.
            let others = self.pattern.edges.iter().zip(&plan.crossed);
            let is_last = others.into_iter().all(|(edge, done)| *done || edge.shortest.is_some())
                && self.pattern.nodes.iter().all(|node| plan.has(node.slot));
            return if is_last && !reversed { costed(SEEK_COST, 1.0) } else { Ok(None) };
        } else if !has_near {
            return Ok(None);
        }
        let (near, far) = (&self.nodes[near], &self.nodes[far]);
        let leaving = self.edge_count(edge, near.label, reversed)?;
        // The estimate assumes at most one edge for each pair of nodes, because parallel edges are
        // rare.
        let arriving = self.edge_count(edge, far.label, !reversed)?.min(near.count * far.count);
        let degree = leaving.min(arriving) / near.count;
        let hops = edge.length.map_or(1, |length| length.max.unwrap_or(4).clamp(1, 4));
        let paths = if hops == 1 { degree } else { degree.max(1.5).powi(hops as i32) };
        match (has_far, edge.length) {
            (false, _) => costed(SEEK_COST + paths + SKIP_COST * leaving / near.count, paths),
            (true, None) if !edge.kinds.is_empty() => costed(SEEK_COST + degree.ln_1p(), 0.3),
            (true, _) => costed(SEEK_COST + paths, 0.3),
        }
    }

    /// Returns how many edges of these types and this direction the nodes with `label` have. Those
    /// nodes are at the left end of `edge`, or at its right end if `reversed` is true.
    fn edge_count(&self, edge: &PatternEdge, label: Option<&Key>, reversed: bool) -> Result<f64> {
        let sides: &[Side] = match seen_from(edge, reversed) {
            Direction::Right => &[Side::Out],
            Direction::Left => &[Side::In],
            Direction::Either => &[Side::Out, Side::In],
        };
        let named = edge.kinds.iter().filter_map(|kind| kind.name).map(Some);
        let mut count = 0;
        for kind in named.chain(edge.kinds.is_empty().then_some(None)) {
            for side in sides {
                count += match label.and_then(|label| label.name) {
                    Some(label) => self.graph.end_count(label, *side, kind)?,
                    None => self.graph.edge_count(kind)?,
                };
            }
        }
        Ok(count.max(1) as f64)
    }

    fn take(&self, plan: &mut PartialPlan, (chosen, cost, rows): CostedMove) {
        plan.cost += plan.rows * cost;
        plan.rows *= rows;
        match chosen {
            Move::Start(at) => {
                plan.steps.extend(plan.starts[at].take().map(|(step, _)| step));
                self.fill(plan, self.pattern.nodes[at].slot);
            }
            Move::Cross(at, reversed) => {
                let edge = &self.pattern.edges[at];
                plan.steps.push(self.crossing(plan, edge, reversed));
                plan.crossed[at] = true;
                let ends = [edge.left, edge.right].map(|end| self.pattern.nodes[end].slot);
                let path = edge.shortest.and_then(|shortest| shortest.path);
                ends.into_iter()
                    .chain([edge.slot])
                    .chain(path)
                    .chain(edge.traversal.iter().flat_map(|traversal| traversal.fills.clone()))
                    .for_each(|slot| self.fill(plan, slot));
            }
        }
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
            other.kinds.is_empty()
                || edge.kinds.is_empty()
                || other.kinds.iter().any(|kind| edge.kinds.contains(kind))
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
            is_read: edge.is_read || self.pattern.edges.len() > 1,
        };
        let walk = match edge.shortest {
            _ if plan.has(edge.slot) => Walk::Known { from_is_bound: plan.has(near.slot) },
            _ if let Some(traversal) = &edge.traversal => Walk::Traverse(traversal.clone()),
            Some(shortest) => Walk::Shortest { all: shortest.all, path: shortest.path },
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
    fn add_ready(&self, plan: &mut PartialPlan) {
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
            if !matches!(&step.op, Op::Nodes(_, access) if !matches!(access, Access::Scan(_))) {
                plan.rows *= selectivity(&condition.expr);
            }
            if self.rewrites.prune_search {
                prune_search(step, condition);
            }
            step.filters.push(condition.clone());
        }
    }
}

/// Returns the direction of an edge as seen from its left end, or from its right end if `reversed`
/// is true.
fn seen_from(edge: &PatternEdge, reversed: bool) -> Direction {
    match (edge.direction, reversed) {
        (Direction::Right, true) => Direction::Left,
        (Direction::Left, true) => Direction::Right,
        (same, _) => same,
    }
}

impl Op {
    /// Returns whether this operator already guarantees the condition, because the condition tests
    /// the label that it scans, seeks or expands to.
    fn implies(&self, condition: &Expr) -> bool {
        let Expr::HasLabels(of, LabelTest::Is(label)) = condition else { return false };
        let (slot, implied) = match self {
            Self::Nodes(slot, Access::Scan(scanned)) => (slot, scanned.as_ref() == Some(label)),
            Self::Nodes(slot, Access::Seek { index, .. }) => {
                (slot, label.name == Some(index.labels[0]))
            }
            Self::Expand(hop, _) => (&hop.to, hop.to_label.as_ref() == Some(label)),
            _ => return false,
        };
        implied && of.as_slot() == Some(*slot)
    }
}

/// Estimates the fraction of rows that satisfy a condition.
fn selectivity(condition: &Expr) -> f64 {
    match condition {
        Expr::Comparison(_, rest) if matches!(rest[..], [(ComparisonOp::Equal, _)]) => 0.02,
        _ => 0.5,
    }
}

/// Lets a shortest-path search apply an `all(...)` or `none(...)` over the path's nodes or
/// relationships at each step. Otherwise it would try longer and longer paths until one passed.
fn prune_search(step: &mut Step, condition: &Condition) {
    let (
        Op::Expand(hop, Walk::Shortest { path, .. }),
        Expr::Quantified { quantifier, list, filter },
    ) = (&mut step.op, &condition.expr)
    else {
        return;
    };
    let each = match quantifier {
        Quantifier::All => (**filter).clone(),
        Quantifier::None => Expr::Not(filter.clone()),
        Quantifier::Any | Quantifier::Single => return,
    };
    if each.is_random() || each.reads(1).iter().any(|s| *s == hop.edge || Some(*s) == *path) {
        return;
    }
    match list.as_function_of_slot() {
        Some(("nodes", of)) if Some(of) == *path => hop.each_node.push(each),
        Some(("relationships", of)) if Some(of) == *path => hop.each_edge.push(each),
        _ if list.as_slot() == Some(hop.edge) => hop.each_edge.push(each),
        _ => {}
    }
}
