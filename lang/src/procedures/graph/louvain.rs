//! Finds communities by the Louvain method. Nodes are visited in order, so the result is the same on
//! every run.

use super::adjacency::{Adjacency, SUM, Sums, filled, renumber};
use crate::Result;
use crate::budget::Meter;

/// The moves converge within a few rounds. This limit only guards against endless moves caused by
/// floating-point rounding.
const MAX_ROUNDS: usize = 12;

/// Returns the community of each node of an undirected graph. They are numbered in the order of
/// their first nodes. A higher `resolution` gives smaller communities.
pub fn louvain(graph: &Adjacency, resolution: f64, meter: &Meter) -> Result<Vec<usize>> {
    let degree = |node| {
        let ends = |(other, weight)| if other == node { 2.0 * weight } else { weight };
        Ok(graph.links(node).map(ends).sum::<f64>())
    };
    let degrees = meter.collect((0..graph.len()).map(degree))?;
    let mut groups = group(graph, &degrees, resolution, meter)?;
    renumber(&mut groups, meter)?;
    Ok(groups)
}

/// Moves nodes, groups the graph of the resulting groups, and then moves nodes once more, because
/// merging whole groups leaves some of their members on the wrong side.
fn group(graph: &Adjacency, degrees: &[f64], resolution: f64, meter: &Meter) -> Result<Vec<usize>> {
    let mut levels: Vec<Level> = Vec::new();
    let mut groups = loop {
        let (graph, degrees) = levels.last().map_or((graph, degrees), Level::parts);
        let mut groups = meter.collect((0..graph.len()).map(Ok))?;
        move_nodes(|node| graph.links(node), degrees, resolution, &mut groups, meter)?;
        let count = renumber(&mut groups, meter)?;
        if count == graph.len() {
            break groups;
        }
        levels.push(Level::new(graph, degrees, groups, count, meter)?);
    };
    while let Some(level) = levels.pop() {
        let (graph, degrees) = levels.last().map_or((graph, degrees), Level::parts);
        groups = level.node_of.into_iter().map(|node| groups[node]).collect();
        move_nodes(|node| graph.links(node), degrees, resolution, &mut groups, meter)?;
    }
    Ok(groups)
}

/// A graph with one node for each group of the graph below it.
struct Level {
    graph: Adjacency,
    degrees: Vec<f64>,
    /// The node here of each node below.
    node_of: Vec<usize>,
}

impl Level {
    fn new(
        below: &Adjacency,
        degrees_below: &[f64],
        node_of: Vec<usize>,
        count: usize,
        meter: &Meter,
    ) -> Result<Self> {
        let mut members = meter.temporary().collect((0..below.len()).map(Ok))?;
        members.sort_by_key(|member| node_of[*member]);
        let (mut graph, mut links) = (Adjacency::new(), Vec::new());
        let mut degrees = filled(0.0, count, meter)?;
        for (node, members) in members.chunk_by(|a, b| node_of[*a] == node_of[*b]).enumerate() {
            for member in members {
                meter.tick(1 + below.degree(*member))?;
                degrees[node] += degrees_below[*member];
                let all = below.links(*member).map(|(other, weight)| (node_of[other], weight));
                links.extend(all.filter(|(other, _)| *other != node));
            }
            graph.push(&mut links, SUM, meter)?;
        }
        Ok(Self { graph, degrees, node_of })
    }

    fn parts(&self) -> (&Adjacency, &[f64]) {
        (&self.graph, &self.degrees)
    }
}

/// Moves each node to the neighbouring group that raises modularity most, until none moves.
pub fn move_nodes<Links: ExactSizeIterator<Item = (usize, f64)>>(
    links: impl Fn(usize) -> Links,
    degrees: &[f64],
    resolution: f64,
    groups: &mut [usize],
    meter: &Meter,
) -> Result<()> {
    let (meter, total) = (&meter.temporary(), degrees.iter().sum::<f64>());
    let mut volumes = filled(0.0, groups.len(), meter)?;
    groups.iter().zip(degrees).for_each(|(group, degree)| volumes[*group] += degree);
    let mut weights = Sums::new(groups.len(), meter)?;
    for _ in 0..MAX_ROUNDS {
        let mut moved = false;
        for (node, degree) in degrees.iter().enumerate() {
            meter.tick(1 + links(node).len())?;
            weights.clear();
            for (other, weight) in links(node).filter(|(other, _)| *other != node) {
                weights.add(groups[other], weight);
            }
            weights.nodes.sort_unstable();
            let old = groups[node];
            volumes[old] -= degree;
            let gain = |group| weights.get(group) - volumes[group] * degree / total * resolution;
            let better =
                |best, group: &usize| if gain(*group) > gain(best) { *group } else { best };
            let new = weights.nodes.iter().fold(old, better);
            volumes[new] += degree;
            groups[node] = new;
            moved |= new != old;
        }
        if !moved {
            break;
        }
    }
    Ok(())
}
