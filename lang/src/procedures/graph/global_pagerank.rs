//! Computes the PageRank of every node by power iteration.

use super::adjacency::{Adjacency, filled};
use crate::Result;
use crate::budget::Meter;

pub struct GlobalPageRank {
    /// The probability of following a link instead of jumping to a random node.
    pub damping: f64,
    /// The iteration stops once the changes of all ranks add up to no more than this.
    pub tolerance: f64,
    pub max_iterations: usize,
}

impl GlobalPageRank {
    /// Returns ranks that add up to 1. A node without links shares its rank among all nodes.
    pub fn rank(&self, graph: &Adjacency, meter: &Meter) -> Result<Vec<f64>> {
        let (nodes, even) = (0..graph.len(), 1.0 / graph.len() as f64);
        let total = |node| Ok(graph.links(node).map(|(_, weight)| weight).sum::<f64>());
        let totals = meter.collect(nodes.clone().map(total))?;
        let mut ranks = filled(even, graph.len(), meter)?;
        let mut received = filled(0.0, graph.len(), meter)?;
        for _ in 0..self.max_iterations {
            let mut stranded = 0.0;
            for node in nodes.clone() {
                meter.tick(1 + graph.degree(node))?;
                if totals[node] == 0.0 {
                    stranded += ranks[node];
                    continue;
                }
                for (other, weight) in graph.links(node) {
                    received[other] += ranks[node] * (weight / totals[node]);
                }
            }
            let (base, mut change) = ((1.0 - self.damping + self.damping * stranded) * even, 0.0);
            for (rank, received) in ranks.iter_mut().zip(&mut received) {
                let new = base + self.damping * std::mem::take(received);
                change += (new - std::mem::replace(rank, new)).abs();
            }
            if change <= self.tolerance {
                break;
            }
        }
        Ok(ranks)
    }
}
