//! Reads a traversal as an automaton, in the direction in which it is searched.

use chronicle_engine::{Edge, NodeId, Value};
use chronicle_grammar::ast::Direction;

use crate::Result;
use crate::exec::Executor;
use crate::expr::{Check, Part, Traversal};
use crate::plan::Hop;

/// A position in the pattern. Parts and legs are numbered in the direction of the search.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct State {
    /// This equals the number of parts once the whole pattern is matched.
    pub part: usize,
    leg: usize,
    /// The repetitions of the part so far. It stops growing where a greater one changes nothing.
    repeats: u64,
}

/// Receives the state and the node that a move reaches, and the edges that it crosses.
pub(super) type Visit<'v> = &'v mut dyn FnMut(State, NodeId, &[Edge]) -> Result<()>;

pub(super) struct Route<'r> {
    pub executor: &'r Executor<'r>,
    pub hop: &'r Hop,
    pub traversal: &'r Traversal,
    pub from: NodeId,
    pub to: Option<NodeId>,
    /// No match has more edges than this. The caller must keep to it, because the states may not.
    pub max_length: u64,
    stages: Vec<Stage<'r>>,
}

/// A part as the search meets it.
struct Stage<'r> {
    part: &'r Part,
    /// The part's index from the left.
    index: usize,
    legs: Vec<Hop>,
    /// The checks that can be made at each node.
    due: Vec<Vec<&'r Check>>,
    /// Whether a condition reads both sides of each node. A move cannot end at such a node, because
    /// a state remembers nothing of the way to it.
    is_spanned: Vec<bool>,
    /// The greatest number of repetitions, if the states have to count up to it.
    max_repeats: Option<u64>,
}

impl<'r> Stage<'r> {
    fn new(hop: &Hop, part: &'r Part, index: usize, max_repeats: Option<u64>) -> Self {
        let legs = part.legs.iter().map(|leg| Hop {
            direction: match (leg.direction, hop.reversed) {
                (Direction::Right, true) => Direction::Left,
                (Direction::Left, true) => Direction::Right,
                (same, _) => same,
            },
            kinds: leg.kinds.clone(),
            ..hop.clone()
        });
        let mut legs: Vec<Hop> = legs.collect();
        if hop.reversed {
            legs.reverse();
        }
        let (mut due, mut is_spanned) =
            (vec![Vec::new(); legs.len() + 1], vec![false; legs.len() + 1]);
        for check in &part.checks {
            let (first, last) = match (check.places, hop.reversed) {
                ((first, last), true) => (2 * legs.len() - last, 2 * legs.len() - first),
                (places, false) => places,
            };
            due[last.div_ceil(2)].push(check);
            (first / 2 + 1..last.div_ceil(2)).for_each(|node| is_spanned[node] = true);
        }
        Self { part, index, legs, due, is_spanned, max_repeats }
    }
}

impl<'r> Route<'r> {
    pub fn new(
        executor: &'r Executor<'r>,
        hop: &'r Hop,
        traversal: &'r Traversal,
        from: NodeId,
        to: Option<NodeId>,
    ) -> Self {
        // If only one part varies in length, the bound on the whole length bounds its repetitions.
        let varies = |part: &Part| part.repeats.max != Some(part.repeats.min);
        let is_implied = traversal.parts.iter().filter(|part| varies(part)).count() == 1;
        let stages = traversal.parts.iter().enumerate().map(|(index, part)| {
            Stage::new(hop, part, index, part.repeats.max.filter(|_| !(is_implied && varies(part))))
        });
        let stages = if hop.reversed { stages.rev().collect() } else { stages.collect() };
        let max_length = traversal.length().max.unwrap_or(u64::MAX);
        Self { executor, hop, traversal, from, to, max_length, stages }
    }

    pub fn is_final(&self, state: State) -> bool {
        state.part == self.stages.len()
    }

    /// Returns the state after the current part, if that part can end at `node`.
    pub fn leave(&self, node: NodeId, state: State, row: &mut [Value]) -> Result<Option<State>> {
        let Some(stage) = self.stages.get(state.part) else { return Ok(None) };
        if state.leg > 0 || state.repeats < stage.part.repeats.min {
            return Ok(None);
        }
        let next = State { part: state.part + 1, ..State::default() };
        let may_leave = match self.stages.get(next.part) {
            Some(following) => {
                let junction = &self.traversal.junctions[stage.index.min(following.index)];
                row[junction.slot] = node.into();
                self.executor.all_hold(&junction.conditions, row)?
            }
            None if self.to.is_some() => self.to == Some(node),
            None => {
                row[self.hop.to] = node.into();
                let on_end = &self.traversal.on_ends[usize::from(!self.hop.reversed)];
                self.executor.all_hold(on_end, row)?
            }
        };
        Ok(may_leave.then_some(next))
    }

    /// Visits the moves that stay in the current part. Each crosses one edge, or as many as the
    /// conditions that span several need. No move crosses an edge twice.
    pub fn moves(&self, node: NodeId, state: State, row: &mut [Value], visit: Visit) -> Result<()> {
        let Some(stage) = self.stages.get(state.part) else { return Ok(()) };
        if stage.max_repeats.is_some_and(|max| state.repeats >= max) {
            return Ok(());
        }
        let count = stage.legs.len();
        let cells_of = |leg: usize| match self.hop.reversed {
            true => (2 * count - leg, count - 1 - leg, 2 * count - leg - 1),
            false => (count + leg, leg, count + leg + 1),
        };
        let mut cells = vec![Value::Null; 2 * count + 1];
        cells[cells_of(state.leg).0] = node.into();
        if state.leg == 0 && !self.holds(stage, 0, &cells, row)? {
            return Ok(());
        }
        let (mut way, mut edges, mut pending) = (Vec::<Edge>::new(), Vec::new(), Vec::new());
        let mut onward = Some((state.leg, node));
        loop {
            if let Some((leg, node)) = onward.take() {
                let hop = &stage.legs[leg];
                self.executor.edges(hop, hop.direction, node, None, row, &mut edges)?;
                pending.extend(edges.iter().rev().map(|edge| (leg, *edge, edge.other(node))));
            }
            let Some((leg, edge, next)) = pending.pop() else { return Ok(()) };
            way.truncate(leg - state.leg);
            let (_, edge_cell, next_cell) = cells_of(leg);
            (cells[edge_cell], cells[next_cell]) = (edge.into(), next.into());
            if way.contains(&edge) || !self.holds(stage, leg + 1, &cells, row)? {
                continue;
            }
            way.push(edge);
            if stage.is_spanned[leg + 1] {
                onward = Some((leg + 1, next));
            } else if leg + 1 < count {
                visit(State { leg: leg + 1, ..state }, next, &way)?;
            } else {
                let highest = stage.max_repeats.unwrap_or(stage.part.repeats.min);
                visit(
                    State { leg: 0, repeats: highest.min(state.repeats + 1), ..state },
                    next,
                    &way,
                )?;
            }
        }
    }

    /// Makes the checks that are due at the node with this number.
    fn holds(
        &self,
        stage: &Stage,
        node: usize,
        cells: &[Value],
        row: &mut [Value],
    ) -> Result<bool> {
        for check in &stage.due[node] {
            if !self.executor.within(row).all_hold([&check.expr], &cells[check.offset..])? {
                return Ok(false);
            }
        }
        let Some(single) = stage.part.single.as_ref().filter(|_| node == 1) else {
            return Ok(true);
        };
        row[single.slot] = cells[0].clone();
        for (junction, cell) in [(stage.index.checked_sub(1), 1), (Some(stage.index), 2)] {
            if let Some(junction) = junction.and_then(|at| self.traversal.junctions.get(at)) {
                row[junction.slot] = cells[cell].clone();
            }
        }
        self.executor.all_hold(&single.conditions, row)
    }
}
