//! Finds the nodes whose neighbours are most alike. It walks from a node to its neighbours and back,
//! so only nodes that share a neighbour are ever compared.

use super::adjacency::{Adjacency, Sums};
use crate::Result;
use crate::budget::Meter;

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    Jaccard,
    Overlap,
    Cosine,
}

impl Metric {
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "jaccard" => Some(Self::Jaccard),
            "overlap" => Some(Self::Overlap),
            "cosine" => Some(Self::Cosine),
            _ => None,
        }
    }

    /// Returns what two nodes have in common at a neighbour, given the weights of their links.
    fn common(self, a: f64, b: f64) -> f64 {
        if self == Self::Cosine { a * b } else { a.min(b) }
    }

    /// Returns the similarity of two nodes, given what they have in common with each other and
    /// with themselves.
    fn score(self, common: f64, a: f64, b: f64) -> f64 {
        common
            / match self {
                Self::Jaccard => a + b - common,
                Self::Overlap => a.min(b),
                Self::Cosine if a == b => a,
                Self::Cosine => a.sqrt() * b.sqrt(),
            }
    }
}

pub struct Similarity {
    pub metric: Metric,
    /// The most matches for each node.
    pub top: usize,
    /// The least similarity of a match.
    pub cutoff: f64,
    /// A neighbour of more nodes than this is left out.
    pub max_degree: usize,
}

impl Similarity {
    /// Returns each node with each of its matches and their similarity, best match first.
    pub fn pairs(&self, graph: &Adjacency, meter: &Meter) -> Result<Vec<(usize, usize, f64)>> {
        let (metric, back) = (self.metric, graph.reversed(meter)?);
        let links = |node| graph.links(node).filter(|(to, _)| back.degree(*to) <= self.max_degree);
        let size = |node| Ok(links(node).map(|(_, it)| metric.common(it, it)).sum::<f64>());
        let sizes = meter.collect((0..graph.len()).map(size))?;
        let (mut common, mut pairs) = (Sums::new(graph.len(), meter)?, Vec::new());
        meter.charge(graph.len() * size_of::<(usize, f64)>())?;
        for node in 0..graph.len() {
            meter.tick(1 + graph.degree(node))?;
            common.clear();
            for (neighbour, weight) in links(node) {
                meter.tick(back.degree(neighbour))?;
                for (other, theirs) in back.links(neighbour).filter(|(other, _)| *other != node) {
                    common.add(other, metric.common(weight, theirs));
                }
            }
            let score = |other| metric.score(common.get(other), sizes[node], sizes[other]);
            let scored = common.nodes.iter().map(|other| (*other, score(*other)));
            let mut matches: Vec<_> =
                scored.filter(|(_, score)| *score > 0.0 && *score >= self.cutoff).collect();
            let order =
                |a: &(usize, f64), b: &(usize, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
            if matches.len() > self.top {
                matches.select_nth_unstable_by(self.top, order);
                matches.truncate(self.top);
            }
            matches.sort_unstable_by(order);
            meter.charge(matches.len() * size_of::<(usize, usize, f64)>())?;
            pairs.extend(matches.into_iter().map(|(other, score)| (node, other, score.min(1.0))));
        }
        Ok(pairs)
    }
}
