//! Holds a graph in compressed sparse rows, which is the form that the algorithms read.

use chronicle_engine::NodeId;
use rustc_hash::FxHashMap;

use super::selection::Selection;
use crate::Result;
use crate::budget::Meter;
use crate::procedures::arguments::invalid;

const LINK_BYTES: usize = size_of::<u32>() + size_of::<f64>();
/// The bytes of an entry in the map from ids to numbers, with the table's spare room.
const NUMBER_BYTES: usize = 32;

/// Combines the weights of two edges that join the same nodes.
pub type Merge = fn(f64, f64) -> f64;

pub const SUM: Merge = |a, b| a + b;
pub const LEAST: Merge = f64::min;

/// A graph over the nodes `0..n`, with at most one link from one node to another. An undirected
/// graph has each link in both directions, and each loop once.
pub struct Adjacency {
    /// Where the links of each node start, and where those of the last node end.
    starts: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<f64>,
}

impl Adjacency {
    pub fn new() -> Self {
        Self { starts: vec![0], targets: Vec::new(), weights: Vec::new() }
    }

    /// Reads a selection. Returns its nodes in order of id, and the links between their positions.
    pub fn load(selection: &Selection, merge: Merge, meter: &Meter) -> Result<(Vec<NodeId>, Self)> {
        let nodes = selection.nodes()?;
        if u32::try_from(nodes.len()).is_err() {
            return Err(invalid("an algorithm can run on at most 4,294,967,295 nodes"));
        }
        let temporary = meter.temporary();
        temporary.charge(nodes.len() * NUMBER_BYTES)?;
        let numbers: FxHashMap<NodeId, usize> = nodes.iter().copied().zip(0..).collect();
        let (mut graph, mut edges, mut links) = (Self::new(), Vec::new(), Vec::new());
        for node in &nodes {
            selection.edges(*node, &mut edges)?;
            for edge in &edges {
                if let Some(other) = numbers.get(&edge.other(*node)) {
                    links.push((*other, selection.weight(*edge)?));
                }
            }
            graph.push(&mut links, merge, meter)?;
        }
        Ok((nodes, graph))
    }

    /// Adds the next node, and takes its links out of `links`.
    pub fn push(
        &mut self,
        links: &mut Vec<(usize, f64)>,
        merge: Merge,
        meter: &Meter,
    ) -> Result<()> {
        meter.require_room(size_of_val(&links[..]))?;
        meter.tick(links.len())?;
        links.sort_by_key(|(other, _)| *other);
        links.dedup_by(|next, kept| {
            let is_parallel = next.0 == kept.0;
            if is_parallel {
                kept.1 = merge(kept.1, next.1);
            }
            is_parallel
        });
        meter.charge(size_of::<usize>() + links.len() * LINK_BYTES)?;
        self.targets.extend(links.iter().map(|(other, _)| *other as u32));
        self.weights.extend(links.drain(..).map(|(_, weight)| weight));
        self.starts.push(self.targets.len());
        Ok(())
    }

    /// Returns the number of nodes.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn degree(&self, node: usize) -> usize {
        self.starts[node + 1] - self.starts[node]
    }

    pub fn targets(&self, node: usize) -> &[u32] {
        &self.targets[self.starts[node]..self.starts[node + 1]]
    }

    /// Returns the node that each link leads to and its weight, in the order of those nodes.
    #[inline]
    pub fn links(&self, node: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let weights = &self.weights[self.starts[node]..self.starts[node + 1]];
        self.targets(node).iter().zip(weights).map(|(other, weight)| (*other as usize, *weight))
    }

    pub fn has_zero_weight(&self) -> bool {
        self.weights.contains(&0.0)
    }

    /// Returns the graph with each link turned round.
    pub fn reversed(&self, meter: &Meter) -> Result<Self> {
        meter.charge(self.targets.len() * LINK_BYTES + 2 * size_of_val(&self.starts[..]))?;
        let mut starts = vec![0; self.starts.len()];
        self.targets.iter().for_each(|target| starts[*target as usize + 1] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let (mut targets, mut weights) = (self.targets.clone(), self.weights.clone());
        let mut next = starts.clone();
        for node in 0..self.len() {
            meter.tick(1 + self.degree(node))?;
            for (other, weight) in self.links(node) {
                (targets[next[other]], weights[next[other]]) = (node as u32, weight);
                next[other] += 1;
            }
        }
        Ok(Self { starts, targets, weights })
    }
}

/// Returns `len` copies of a value, and charges for them.
pub fn filled<T: Clone>(value: T, len: usize, meter: &Meter) -> Result<Vec<T>> {
    meter.charge(len * size_of::<T>())?;
    Ok(vec![value; len])
}

/// Numbers groups from 0 in the order of their first nodes, and returns how many there are. Each
/// group's old number must be less than the number of nodes.
pub fn renumber(groups: &mut [usize], meter: &Meter) -> Result<usize> {
    let (mut numbers, mut count) = (filled(usize::MAX, groups.len(), &meter.temporary())?, 0);
    for group in groups {
        if numbers[*group] == usize::MAX {
            numbers[*group] = count;
            count += 1;
        }
        *group = numbers[*group];
    }
    Ok(count)
}

/// Adds up an amount for each of a few nodes. Clearing it costs only as much as filling it did.
pub struct Sums {
    amounts: Vec<Option<f64>>,
    /// The nodes that have an amount.
    pub nodes: Vec<usize>,
}

impl Sums {
    pub fn new(len: usize, meter: &Meter) -> Result<Self> {
        meter.charge(len * size_of::<usize>())?;
        Ok(Self { amounts: filled(None, len, meter)?, nodes: Vec::new() })
    }

    #[inline]
    pub fn add(&mut self, node: usize, amount: f64) {
        *self.amounts[node].get_or_insert_with(|| {
            self.nodes.push(node);
            0.0
        }) += amount;
    }

    pub fn get(&self, node: usize) -> f64 {
        self.amounts[node].unwrap_or(0.0)
    }

    pub fn clear(&mut self) {
        self.nodes.drain(..).for_each(|node| self.amounts[node] = None);
    }
}
