//! Lists every match of a traversal, depth first.

use rustc_hash::FxHashSet;

use super::route::{Route, State};
use super::row::Crossing;
use crate::exec::{Flow, Out};

pub(super) fn emit_all(route: &Route, out: &mut Out) -> Flow {
    let (mut trail, mut used) = (Vec::<Crossing>::new(), FxHashSet::default());
    // Each entry is a move that is yet to be tried. It holds the length of the trail before the
    // move, the number of its edges, and the state and node that it reaches. The edges of these
    // moves are stacked in `waiting`.
    let (mut pending, mut waiting) =
        (vec![(0, 0, State::default(), route.from)], Vec::<Crossing>::new());
    let mut reservation = route.executor.reservation();
    while let Some((depth, size, state, node)) = pending.pop() {
        for (_, undone) in trail.drain(depth..) {
            used.remove(&undone.id);
        }
        trail.extend(waiting.drain(waiting.len() - size..));
        used.extend(trail[depth..].iter().map(|(_, edge)| edge.id));
        if route.is_final(state) {
            if route.fill(trail.iter().copied(), node, &mut out.row)? {
                out.emit()?;
            }
            continue;
        }
        let before = pending.len();
        if (trail.len() as u64) < route.max_length {
            route.moves(node, state, &mut out.row, &mut |next, node, edges| {
                if edges.iter().all(|edge| !used.contains(&edge.id)) {
                    pending.push((trail.len(), edges.len(), next, node));
                    waiting.extend(edges.iter().map(|edge| (state.part, *edge)));
                }
                Ok(())
            })?;
        }
        if let Some(next) = route.leave(node, state, &mut out.row)? {
            pending.push((trail.len(), 0, next, node));
        }
        reservation.grew(4 * (pending.len() - before), |size| {
            size.bytes += size_of_val(&pending[..]) + size_of_val(&waiting[..]);
        })?;
    }
    Ok(())
}
