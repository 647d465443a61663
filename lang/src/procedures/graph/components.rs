//! Finds strongly connected components by Tarjan's method, without recursion. In an undirected
//! graph they are the connected components.

use super::adjacency::{Adjacency, filled, renumber};
use crate::Result;
use crate::budget::Meter;

const NONE: usize = usize::MAX;

/// Returns the component of each node. They are numbered in the order of their first nodes.
pub fn components(graph: &Adjacency, meter: &Meter) -> Result<Vec<usize>> {
    let mut component = filled(NONE, graph.len(), meter)?;
    // When each node was reached, and the earliest open node that it is known to lead back to.
    let mut reached = filled(NONE, graph.len(), meter)?;
    let mut earliest = filled(NONE, graph.len(), meter)?;
    // `open` holds the nodes that were reached but have no component yet. `path` holds the nodes
    // from the root to the current one, each with the links that it has yet to follow.
    meter.charge(graph.len() * 4 * size_of::<usize>())?;
    let (mut open, mut path, mut clock) = (Vec::new(), Vec::new(), 0);
    for root in 0..graph.len() {
        if reached[root] == NONE {
            path.push((root, graph.targets(root).iter()));
        }
        while let Some((node, rest)) = path.last_mut() {
            let node = *node;
            meter.tick(1)?;
            if reached[node] == NONE {
                (reached[node], earliest[node]) = (clock, clock);
                clock += 1;
                open.push(node);
            }
            match rest.next().map(|next| *next as usize) {
                Some(next) if reached[next] == NONE => {
                    path.push((next, graph.targets(next).iter()));
                }
                Some(next) if component[next] == NONE => {
                    earliest[node] = earliest[node].min(reached[next]);
                }
                Some(_) => {}
                None => {
                    path.pop();
                    if earliest[node] == reached[node] {
                        while let Some(member) = open.pop_if(|it| reached[*it] >= reached[node]) {
                            component[member] = node;
                        }
                    } else if let Some((parent, _)) = path.last() {
                        earliest[*parent] = earliest[*parent].min(earliest[node]);
                    }
                }
            }
        }
    }
    renumber(&mut component, meter)?;
    Ok(component)
}
