//! Computes betweenness centrality by Brandes's method.

use super::adjacency::{Adjacency, filled};
use super::dijkstra::Frontier;
use crate::Result;
use crate::budget::Meter;
use crate::procedures::arguments::invalid;

const UNSETTLED: usize = usize::MAX;

/// What the search from one source knows about a node.
#[derive(Clone, Copy)]
struct Visit {
    distance: f64,
    /// The node's position in the order of distance.
    position: usize,
    /// The number of shortest paths from the source.
    paths: f64,
    /// The sum, over all targets, of the share of their shortest paths that pass through the node.
    dependency: f64,
}

const UNVISITED: Visit =
    Visit { distance: f64::INFINITY, position: UNSETTLED, paths: 0.0, dependency: 0.0 };

/// Returns, for each node, the sum over all paths' ends of the share of shortest paths that pass
/// through it. Only paths that start at one of `sources` count.
pub fn betweenness(
    graph: &Adjacency,
    is_weighted: bool,
    sources: &[usize],
    meter: &Meter,
) -> Result<Vec<f64>> {
    if graph.has_zero_weight() {
        return Err(invalid("betweenness cannot count shortest paths where a weight is 0"));
    }
    let mut scores = filled(0.0, graph.len(), meter)?;
    let mut visits = filled(UNVISITED, graph.len(), meter)?;
    let mut order = filled(0, graph.len(), meter)?;
    for source in sources {
        order.clear();
        search(graph, is_weighted, *source, &mut visits, &mut order, meter)?;
        for node in order[1..].iter().rev() {
            meter.tick(1 + graph.degree(*node))?;
            let Visit { distance, position, paths, .. } = visits[*node];
            let mut dependency = 0.0;
            for (next, weight) in graph.links(*node) {
                let next = &visits[next];
                if next.position > position && next.distance == distance + weight {
                    dependency += paths / next.paths * (1.0 + next.dependency);
                }
            }
            visits[*node].dependency = dependency;
            scores[*node] += dependency;
        }
        order.iter().for_each(|node| visits[*node] = UNVISITED);
    }
    Ok(scores)
}

/// Counts the shortest paths from `source`, and lists the nodes that it reaches, nearest first.
fn search(
    graph: &Adjacency,
    is_weighted: bool,
    source: usize,
    visits: &mut [Visit],
    order: &mut Vec<usize>,
    meter: &Meter,
) -> Result<()> {
    // Without weights, nodes are found in order of distance, so `order` itself is the queue.
    let mut frontier = Frontier::new(meter);
    visits[source] = Visit { distance: 0.0, paths: 1.0, ..UNVISITED };
    order.push(source);
    let mut position = 0;
    while let Some(&node) = order.get(position) {
        meter.tick(1 + graph.degree(node))?;
        visits[node].position = position;
        position += 1;
        let Visit { distance, paths, .. } = visits[node];
        if paths.is_infinite() {
            return Err(invalid("two nodes have too many shortest paths to count"));
        }
        for (next, weight) in graph.links(node) {
            let (visit, distance) = (&mut visits[next], distance + weight);
            if distance < visit.distance {
                (visit.distance, visit.paths) = (distance, paths);
                if is_weighted { frontier.push(distance, next)? } else { order.push(next) }
            } else if distance == visit.distance && visit.position == UNSETTLED {
                visit.paths += paths;
            }
        }
        let mut nearest = std::iter::from_fn(|| frontier.pop()).map(|(_, next)| next);
        order.extend(nearest.find(|next| visits[*next].position == UNSETTLED));
    }
    Ok(())
}
