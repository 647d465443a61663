//! Emits the shortest matches to each end, for a selector.
//!
//! One breadth-first search serves all the ends. The matches of one length are then read backwards
//! from an end, along the moves from which the start is near enough. If too few of them are trails
//! that meet the conditions, the next possible length is tried.

use rustc_hash::FxHashSet;

use super::product::{Product, START};
use super::route::Route;
use super::row::Crossing;
use crate::exec::{Flow, Halt, Out};

/// After this many moves without a match, besides those of the path itself, each further move is
/// first checked for a way back to the start. Without that check, a search that has used the only
/// way back would list every trail in the rest of the graph. Tests take a low value, so that
/// their small graphs reach the check.
const PATIENCE: u64 = if cfg!(test) { 0 } else { 64 };

/// An end that the search has reached.
struct End {
    vertex: usize,
    /// The number of paths, or groups of paths, that are still wanted.
    wanted: u64,
    /// The next length to try. It is `None` if no more matches exist or are wanted.
    length: Option<u64>,
    moves_since_match: u64,
}

struct Selection<'s> {
    route: &'s Route<'s>,
    product: Product<'s>,
    groups: bool,
}

pub(super) fn emit(route: &Route, wanted: u64, groups: bool, out: &mut Out) -> Flow {
    let mut selection = Selection { route, product: Product::new(route), groups };
    let mut unfinished: Vec<End> = Vec::new();
    while let Some((level, reached)) = selection.product.advance(&mut out.row)? {
        // With many ends, those that need longer paths wait until the search is complete.
        let mut due = if route.to.is_some() { std::mem::take(&mut unfinished) } else { Vec::new() };
        let new = |vertex| End { vertex, wanted, length: Some(level), moves_since_match: 0 };
        due.extend(reached.into_iter().map(new));
        for mut end in due {
            selection.emit_up_to(&mut end, level, out)?;
            if end.wanted > 0 {
                unfinished.push(End { length: Some(level + 1), ..end });
            } else if route.to.is_some() {
                return Ok(());
            }
        }
    }
    if !unfinished.is_empty() {
        selection.product.remove_dead_ends()?;
    }
    unfinished.iter_mut().try_for_each(|end| selection.emit_up_to(end, u64::MAX, out))
}

impl Selection<'_> {
    fn emit_up_to(&self, end: &mut End, longest: u64, out: &mut Out) -> Flow {
        let longest = longest.min(self.route.max_length);
        while let Some(length) = end.length.filter(|length| *length <= longest && end.wanted > 0) {
            end.length = self.emit_of_length(end, length, out)?;
        }
        Ok(())
    }

    /// Emits the wanted matches that have exactly this length. Returns the next length that a match
    /// may have.
    fn emit_of_length(
        &self,
        end: &mut End,
        length: u64,
        out: &mut Out,
    ) -> Result<Option<u64>, Halt> {
        let Product { vertices, moves, edges, .. } = &self.product;
        let node = vertices[end.vertex].node;
        let (mut trail, mut used) = (Vec::<Crossing>::new(), FxHashSet::default());
        let (mut longer, mut has_match) = (None::<u64>, false);
        // Each entry holds the length of the trail at some vertex, and the next move to try there.
        let mut pending = Vec::from_iter(vertices[end.vertex].first_move.map(|first| (0, first)));
        while let Some((depth, at)) = pending.pop() {
            self.route.executor.run.budget.tick(1)?;
            let (step, source) = (&moves[at], &vertices[moves[at].source]);
            pending.extend(step.next.map(|next| (depth, next)));
            for (_, undone) in trail.drain(depth..) {
                used.remove(&undone.id);
            }
            let crossed = &edges[step.edges.clone()];
            if crossed.iter().any(|edge| used.contains(&edge.id)) {
                continue;
            }
            let behind = (depth + crossed.len()) as u64;
            let mut least = behind + source.distance;
            if least <= length {
                trail.extend(crossed.iter().rev().map(|edge| (source.state.part, *edge)));
                used.extend(crossed.iter().map(|edge| edge.id));
                end.moves_since_match += 1;
                if end.moves_since_match > PATIENCE + 2 * length {
                    let Some(ahead) = self.product.distance_avoiding(step.source, &used)? else {
                        continue;
                    };
                    least = behind + ahead;
                }
            }
            if least > length {
                longer = Some(longer.map_or(least, |other| other.min(least)));
                continue;
            }
            pending.extend(source.first_move.map(|first| (trail.len(), first)));
            if step.source != START || behind < length {
                continue;
            }
            end.moves_since_match = 0;
            if self.route.fill(trail.iter().rev().copied(), node, &mut out.row)? {
                out.emit()?;
                has_match = true;
                end.wanted -= u64::from(!self.groups);
                if end.wanted == 0 {
                    break;
                }
            }
        }
        end.wanted -= u64::from(self.groups && has_match);
        Ok(longer)
    }
}
