//! Puts each condition of a traversal where a search can first check it, and turns a simple
//! traversal into a plain relationship.

use std::sync::Arc;

use chronicle_engine::Value;
use chronicle_grammar::ast::{Direction, Quantifier};

use crate::expr::{Check, Condition, Expr, Part, Selector, Slot, Traversal};
use crate::logical::{Pattern, PatternEdge, ShortestPath};

/// Decides where in a traversal each condition is checked.
pub(super) struct Placing {
    /// The slots that differ from one path to another between the same ends.
    pub inside: Vec<Slot>,
    pub ends: [Slot; 2],
    /// The slot of the list of all relationships.
    pub list: Slot,
    pub reads: Vec<Slot>,
}

impl Placing {
    /// Notes the slots that a condition reads. The ends are known by the time that a path is whole.
    fn note(&mut self, slots: Vec<Slot>, is_late: bool) {
        let is_filled =
            |slot: &Slot| self.inside.contains(slot) || is_late && self.ends.contains(slot);
        self.reads.extend(slots.into_iter().filter(|slot| !is_filled(slot)));
    }

    pub fn on_cells(&mut self, expr: Expr, part: &mut Part) {
        let outer = expr.reads(1);
        let is_late = outer.iter().any(|slot| self.inside.contains(slot));
        self.note(outer, is_late);
        if is_late {
            return part.late_checks.push(expr);
        }
        let places: Vec<usize> = expr.reads(0).into_iter().map(|cell| part.place(cell)).collect();
        let places = places.iter().copied().min().zip(places.iter().copied().max());
        part.checks.push(Check { expr, offset: 0, places: places.unwrap_or((1, 1)) });
    }

    /// Returns the condition if it is the same for all paths between two ends, and so belongs to
    /// the `MATCH`.
    pub fn on_row(&mut self, condition: Condition, traversal: &mut Traversal) -> Option<Condition> {
        let reads = condition.expr.reads(0);
        let inside: Vec<Slot> =
            reads.iter().copied().filter(|it| self.inside.contains(it)).collect();
        if inside.is_empty() {
            return Some(condition);
        }
        let Traversal { parts, junctions, .. } = traversal;
        let junction = junctions.iter().position(|it| inside.iter().all(|slot| *slot == it.slot));
        let single = parts.iter_mut().enumerate().find_map(|(at, part)| {
            let around = &junctions[at.saturating_sub(1)..junctions.len().min(at + 1)];
            let single = part.single.as_mut()?;
            let is_near =
                |slot: &Slot| *slot == single.slot || around.iter().any(|it| it.slot == *slot);
            inside.iter().all(is_near).then_some(single)
        });
        let single = junction.map(|at| &mut junctions[at]).or(single);
        self.note(reads, single.is_none());
        match single {
            Some(single) => single.conditions.push(condition.expr),
            None => {
                self.prune(&condition.expr, traversal);
                traversal.on_path.push(condition.expr);
            }
        }
        None
    }

    /// Also checks an `all(...)` or `none(...)` over the path's elements at each step. Otherwise
    /// longer and longer paths would be tried until one passed.
    fn prune(&self, condition: &Expr, traversal: &mut Traversal) {
        let (list, each) = match condition {
            Expr::Quantified { quantifier: Quantifier::All, list, filter } => {
                (list, Expr::clone(filter))
            }
            Expr::Quantified { quantifier: Quantifier::None, list, filter } => {
                (list, Expr::Not(filter.clone()))
            }
            _ => return,
        };
        let is_unknown = |slot: &Slot| self.inside.contains(slot) || self.ends.contains(slot);
        if each.is_random() || each.reads(1).iter().any(is_unknown) {
            return;
        }
        let of_path = list.as_function_of_slot().filter(|(_, of)| traversal.paths.contains(of));
        for part in &mut traversal.parts {
            let count = part.legs.len();
            let listed = part.lists.iter().find(|(_, slot)| Some(*slot) == list.as_slot());
            let cells = match (of_path, listed) {
                (Some(("nodes", _)), _) => count..2 * count + 1,
                (Some(("relationships", _)), _) => 0..count,
                (_, Some((cell, _))) => *cell..cell + 1,
                _ if list.as_slot() == Some(self.list) => 0..count,
                _ => continue,
            };
            for offset in cells {
                let place = part.place(offset);
                part.checks.push(Check { expr: each.clone(), offset, places: (place, place) });
            }
        }
    }
}

/// Puts each traversal into the edge with its index, as a plain relationship if it is one.
pub(super) fn attach(traversals: Vec<(usize, Traversal)>, pattern: &mut Pattern) {
    for (at, mut traversal) in traversals {
        let (earlier, rest) = pattern.edges.split_at_mut(at);
        let edge = &mut rest[0];
        let legs = || traversal.parts.iter().flat_map(|part| &part.legs);
        let same = |a, b| if a == b { a } else { Direction::Either };
        edge.direction = legs().map(|leg| leg.direction).reduce(same).unwrap_or(Direction::Either);
        if legs().all(|leg| !leg.kinds.is_empty()) {
            edge.kinds = legs().flat_map(|leg| leg.kinds.clone()).collect();
            edge.kinds.sort_by(|a, b| a.text.cmp(&b.text));
            edge.kinds.dedup();
        }
        edge.length = Some(traversal.length());
        if simplify(&traversal, edge) {
            continue;
        }
        if traversal.selector.is_some() {
            // A path is selected among those that avoid the other relationships of the match.
            let others = earlier.iter().filter(|other| other.shortest.is_none());
            traversal.reads.extend(others.map(|other| other.slot));
            let ends = [edge.left, edge.right].map(|end| pattern.nodes[end].slot);
            let is_known = |slot: &Slot| *slot < pattern.first_new || ends.contains(slot);
            traversal.on_ends = ends.map(|end| {
                let all = pattern.conditions.iter().map(|condition| &condition.expr);
                let on_end = |reads: Vec<Slot>| reads.contains(&end) && reads.iter().all(is_known);
                all.filter(|expr| on_end(expr.reads(0)) && !expr.is_random()).cloned().collect()
            });
        }
        edge.traversal = Some(Arc::new(traversal));
    }
}

/// Makes `edge` a variable-length relationship or a plain shortest path, and returns true, if that
/// means the same as the traversal.
fn simplify(traversal: &Traversal, edge: &mut PatternEdge) -> bool {
    let [part] = &traversal.parts[..] else { return false };
    let is_plain = part.legs.len() == 1
        && traversal.fills == traversal.paths
        && traversal.paths.len() <= 1
        && traversal.on_path.is_empty()
        && part.late_checks.is_empty()
        && part.checks.iter().all(|check| check.places == (1, 1));
    edge.shortest = match &traversal.selector {
        _ if !is_plain => return false,
        None => None,
        Some(Selector { count: Expr::Const(Value::Int(1)), groups }) if part.repeats.min <= 1 => {
            let path = traversal.paths.first().copied();
            Some(ShortestPath { all: *groups, path, filters_first: false })
        }
        Some(_) => return false,
    };
    edge.each_edge = part.checks.iter().map(|check| check.expr.clone()).collect();
    true
}
