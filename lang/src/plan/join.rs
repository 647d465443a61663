//! Chooses the order in which a pattern is matched.
//!
//! From each possible start, the planner builds a plan by always taking the cheapest next move. It
//! then keeps the plan with the lowest total cost. Every condition is checked as soon as its slots
//! are filled.

use chronicle_engine::Graph;

use super::access::Restrictions;
use super::clauses::Joined;
use super::estimate::{Rows, SEEK_COST, edge_count};
use super::partial::{CostedMove, Move, PartialPlan, seen_from};
use super::start::Starts;
use super::{Rewrites, Step};
use crate::Result;
use crate::expr::{Key, Slot};
use crate::logical::{Hint, Pattern, PatternEdge};

/// For a pattern with more nodes than this, only the cheapest starting node is tried.
const MAX_STARTS: usize = 10;
/// The cost of skipping an edge that leads to a node with the wrong label.
const SKIP_COST: f64 = 0.2;
/// A lookup by key is estimated to give at most this many rows.
const FEW_ROWS: f64 = 5.0;

/// The share of pairs of nodes that are taken to be connected, when a pattern comes back to one.
const CONNECTED: f64 = 0.3;
/// Consecutive clauses keep their written order, unless another is this many times cheaper.
const REORDER_GAIN: f64 = 4.0;

/// Returns the orders in which a pattern can be matched, best first. There is at least one.
pub(super) fn plan_pattern(
    joined: &Joined,
    input: Rows,
    graph: &dyn Graph,
    rewrites: Rewrites,
) -> Result<Vec<Vec<Step>>> {
    let mut search = OrderSearch::new(joined, input, graph, rewrites)?;
    let mut plans = search.plans()?;
    if joined.starts.len() > 1 && rewrites.join_order {
        search.keeps_clause_order = false;
        let mut free = search.plans()?;
        free.retain(|plan| plan.cost * REORDER_GAIN < plans[0].cost);
        if !free.is_empty() {
            plans = free;
        }
    }
    Ok(plans.into_iter().map(|plan| plan.steps).collect())
}

pub(super) struct OrderSearch<'p> {
    pub pattern: &'p Pattern,
    pub graph: &'p dyn Graph,
    pub rewrites: Rewrites,
    pub clause_starts: &'p [Slot],
    pub keeps_clause_order: bool,
    /// The number of rows for which the pattern is matched.
    pub input: f64,
    /// For each condition, this lists the slots that must be filled before it can be checked.
    pub needs: Vec<Vec<Slot>>,
    pub nodes: Vec<NodeEstimate<'p>>,
}

/// Holds what the planner knows about one node of the pattern.
pub(super) struct NodeEstimate<'p> {
    /// The rarest of the node's labels. `count` is the number of nodes that have it, or of all
    /// nodes if there is no label.
    pub label: Option<&'p Key>,
    pub count: f64,
}

impl<'p> OrderSearch<'p> {
    fn new(
        Joined { pattern, starts: clause_starts, waits_for }: &'p Joined,
        input: Rows,
        graph: &'p dyn Graph,
        rewrites: Rewrites,
    ) -> Result<Self> {
        let needs = pattern.conditions.iter().zip(waits_for).map(|(condition, until)| {
            let until = if condition.expr.is_random() { pattern.width } else { *until };
            condition.expr.reads(0).into_iter().chain(pattern.first_new..until).collect()
        });
        let needs: Vec<Vec<Slot>> = needs.collect();
        let mut nodes = Vec::new();
        for node in &pattern.nodes {
            let reading =
                pattern.conditions.iter().zip(&needs).filter(|(_, n)| n.contains(&node.slot));
            let conditions = reading.map(|(condition, _)| &condition.expr);
            let (label, count) =
                Restrictions::gather(node.slot, conditions, |_| false).population(graph)?;
            nodes.push(NodeEstimate { label, count: count.max(1.0) });
        }
        let input = input.cautious();
        let keeps_clause_order = true;
        Ok(Self {
            pattern,
            graph,
            rewrites,
            clause_starts,
            keeps_clause_order,
            input,
            needs,
            nodes,
        })
    }

    /// Returns a plan from each start that is worth trying, cheapest first.
    fn plans(&self) -> Result<Vec<PartialPlan>> {
        let (pattern, mut plans) = (self.pattern, Vec::new());
        let hinted = pattern.hints.first().map(|(Hint::Index(slot, ..) | Hint::Scan(slot))| *slot);
        plans.extend(hinted.map(|slot| self.plan_from(Some(slot))).transpose()?.flatten());
        if !plans.is_empty() {
            return Ok(plans);
        }
        plans.extend(self.plan_from(None)?);
        if self.rewrites.join_order && (2..=MAX_STARTS).contains(&pattern.nodes.len()) {
            let nodes = pattern.nodes.iter().map(|node| node.slot);
            for slot in nodes.chain(pattern.edges.iter().map(|edge| edge.slot)) {
                plans.extend(self.plan_from(Some(slot))?);
            }
        }
        plans.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        plans.dedup_by(|a, b| {
            a.steps.iter().map(|it| &it.detail).eq(b.steps.iter().map(|it| &it.detail))
                && a.cost == b.cost
        });
        Ok(plans)
    }

    /// Returns `None` if the plan cannot begin with the node or edge in the slot `start`.
    fn plan_from(&self, start: Option<Slot>) -> Result<Option<PartialPlan>> {
        let pattern = self.pattern;
        let mut plan = PartialPlan {
            steps: Vec::new(),
            first_new: pattern.first_new,
            filled: vec![false; pattern.width - pattern.first_new],
            crossed: vec![false; pattern.edges.len()],
            checked: vec![false; pattern.conditions.len()],
            starts: vec![None; pattern.nodes.len()],
            rows: self.input,
            cost: 0.0,
        };
        self.add_ready(&mut plan);
        if let Some(slot) = start {
            let is_anchored = self.can_cross(&plan);
            let first = match pattern.nodes.iter().position(|node| node.slot == slot) {
                _ if plan.has(slot) || slot >= self.open_until(&plan) => None,
                Some(node) => Some(self.cost_start(&mut plan, node, is_anchored)?),
                None => match pattern.edges.iter().find(|edge| edge.slot == slot) {
                    Some(edge) => self.cost_finding(&plan, edge)?,
                    None => None,
                },
            };
            let Some(first) = first else { return Ok(None) };
            self.take(&mut plan, first);
        }
        while let Some(next) = self.cheapest(&mut plan)? {
            self.take(&mut plan, next);
        }
        debug_assert!(!plan.crossed.contains(&false), "the binder refuses a circular pattern");
        Ok(Some(plan))
    }

    pub(super) fn clause_of(&self, slot: Slot) -> usize {
        self.clause_starts.partition_point(|start| *start <= slot).max(1)
    }

    /// Returns the slot below which nodes and edges may be matched next.
    fn open_until(&self, plan: &PartialPlan) -> Slot {
        if !self.keeps_clause_order || self.clause_starts.len() == 1 {
            return Slot::MAX;
        }
        let edges = self.pattern.edges.iter().zip(&plan.crossed).filter(|(_, done)| !**done);
        let nodes = self.pattern.nodes.iter().map(|node| node.slot).filter(|slot| !plan.has(*slot));
        let first = edges.map(|(edge, _)| edge.slot).chain(nodes).min().unwrap_or(0);
        self.clause_starts.get(self.clause_of(first)).copied().unwrap_or(Slot::MAX)
    }

    fn cheapest(&self, plan: &mut PartialPlan) -> Result<Option<CostedMove>> {
        let (mut moves, end, edges) = (Vec::new(), self.open_until(plan), &self.pattern.edges);
        let open: Vec<usize> =
            (0..edges.len()).filter(|at| !plan.crossed[*at] && edges[*at].slot < end).collect();
        for at in &open {
            for reversed in [false, true] {
                moves.extend(self.cost_crossing(plan, *at, reversed)?);
            }
        }
        let (can_cross, is_anchored) = (!moves.is_empty(), self.can_cross(plan));
        for (at, node) in self.pattern.nodes.iter().enumerate() {
            // A variable-length or untyped edge cannot be looked up by its two ends. Checking it
            // costs as much as following it to this node, so a separate start would save nothing.
            let leads_here = |(chosen, ..): &CostedMove| {
                let Move::Cross(edge, _) = chosen else { return false };
                let edge = &edges[*edge];
                (edge.left == at || edge.right == at)
                    && (edge.length.is_some() || edge.kinds.is_empty())
            };
            if !plan.has(node.slot) && node.slot < end && !moves.iter().any(leads_here) {
                // A second start multiplies the number of rows, which its own cost does not show.
                // It is allowed only if it gives few rows or no edge can be crossed.
                let start = self.cost_start(plan, at, is_anchored)?;
                moves.extend((!can_cross || start.2 <= FEW_ROWS).then_some(start));
            }
        }
        for at in open.iter().filter(|_| !can_cross) {
            moves.extend(self.cost_finding(plan, &edges[*at])?);
        }
        let weighed = moves.into_iter().map(|chosen| (self.weight(plan, &open, &chosen), chosen));
        Ok(weighed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, chosen)| chosen))
    }

    /// Returns the number by which moves are compared. `open` lists the edges that are left.
    fn weight(&self, plan: &PartialPlan, open: &[usize], (chosen, cost, rows): &CostedMove) -> f64 {
        let Move::Cross(at, reversed) = *chosen else {
            return if self.rewrites.join_order { cost + rows } else { 0.0 };
        };
        let edge = &self.pattern.edges[at];
        let has = |end: usize| plan.has(self.pattern.nodes[end].slot);
        let far = if reversed { edge.left } else { edge.right };
        let is_single = |edge: &PatternEdge| edge.length.is_none() && edge.shortest.is_none();
        if !self.rewrites.join_order || (has(far) && is_single(edge) && !edge.kinds.is_empty()) {
            // Closing a cycle comes first, because it can share the work of the step before it.
            return 0.0;
        }
        let others = open.iter().filter(|other| **other != at).map(|it| &self.pattern.edges[*it]);
        let closed = others.filter(|other| {
            let closes =
                (other.left == far && has(other.right)) || (other.right == far && has(other.left));
            closes && is_single(other) && !has(far)
        });
        cost + rows * CONNECTED.powi(closed.count() as i32)
    }

    /// Returns whether an edge leads on from a known node. Following it is then safer than finding
    /// something by its values, because nothing is known of how many share a value.
    fn can_cross(&self, plan: &PartialPlan) -> bool {
        let has = |end: usize| plan.has(self.pattern.nodes[end].slot);
        let (mut edges, end) =
            (self.pattern.edges.iter().zip(&plan.crossed), self.open_until(plan));
        edges.any(|(edge, done)| {
            !done
                && edge.slot < end
                && edge.shortest.is_none()
                && (has(edge.left) || has(edge.right))
        })
    }

    pub(super) fn starts<'s>(&'s self, plan: &PartialPlan, slot: Slot) -> Starts<'s> {
        let reading =
            self.pattern.conditions.iter().zip(&self.needs).filter(|(_, n)| n.contains(&slot));
        let is_about =
            |hint: &&Hint| matches!(hint, Hint::Index(own, ..) | Hint::Scan(own) if *own == slot);
        Starts {
            graph: self.graph,
            rewrites: self.rewrites,
            slot,
            width: self.pattern.width,
            conditions: reading.map(|(condition, _)| &condition.expr).collect(),
            hint: self.pattern.hints.iter().find(is_about),
            rows: plan.rows,
            may_hash: !self.can_cross(plan),
        }
    }

    fn cost_start(&self, plan: &mut PartialPlan, at: usize, can_cross: bool) -> Result<CostedMove> {
        let node = &self.pattern.nodes[at];
        let start = match plan.starts[at].take().filter(|start| start.may_hash != can_cross) {
            Some(start) => start,
            None => self.starts(plan, node.slot).node(&node.name, &|slot| plan.has(slot))?,
        };
        let costed = (Move::Start(at), start.cost(plan.rows), start.rows);
        plan.starts[at] = Some(start);
        Ok(costed)
    }

    fn cost_finding(&self, plan: &PartialPlan, edge: &PatternEdge) -> Result<Option<CostedMove>> {
        let is_single =
            edge.length.is_none() && edge.shortest.is_none() && edge.traversal.is_none();
        if !is_single || plan.has(edge.slot) || self.can_cross(plan) {
            return Ok(None);
        }
        let ends =
            [edge.left, edge.right].map(|end| (self.nodes[end].label, self.nodes[end].count));
        let start = self.starts(plan, edge.slot).edge(edge, ends, &|slot| plan.has(slot))?;
        Ok(start.map(|start| {
            let (cost, rows) = (start.cost(plan.rows), start.rows);
            (Move::Find(edge.slot, Box::new(start.step)), cost, rows)
        }))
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
        let leaving = edge_count(self.graph, &edge.kinds, near.label, seen_from(edge, reversed))?;
        // The estimate assumes at most one edge for each pair of nodes, because parallel edges are
        // rare.
        let arriving = edge_count(self.graph, &edge.kinds, far.label, seen_from(edge, !reversed))?;
        let arriving = arriving.min(near.count * far.count);
        let degree = leaving.min(arriving) / near.count;
        let hops = edge.length.map_or(1, |length| length.max.unwrap_or(4).clamp(1, 4));
        let paths = if hops == 1 { degree } else { degree.max(1.5).powi(hops as i32) };
        match (has_far, edge.length) {
            (false, _) => costed(SEEK_COST + paths + SKIP_COST * leaving / near.count, paths),
            (true, None) if !edge.kinds.is_empty() => costed(SEEK_COST + degree.ln_1p(), CONNECTED),
            (true, _) => costed(SEEK_COST + paths, CONNECTED),
        }
    }
}
