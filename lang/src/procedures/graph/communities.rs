//! Finds communities, which are groups of nodes that are linked more to each other than to the
//! rest.
//!
//! Each node first moves to the neighbouring group that raises modularity most, as in the Louvain
//! method. Groups are then merged according to the fraction of one group's weight that leads to the
//! other. Modularity is not used for that step, because its threshold depends on the size of the
//! graph. It would split a group that is alone in its graph, and merge small groups in a large
//! graph.

use std::collections::BTreeMap;

use super::louvain::move_nodes;
use crate::Result;
use crate::budget::Meter;

/// Each round reads every link, and a long chain can take a round for each of its groups.
const MAX_JOIN_ROUNDS: usize = 64;
const COHESION_PASSES: usize = 3;
/// A node counts fully if at least this share of its weight stays in its own group. A higher
/// threshold would let a dense group attract the members of a sparser one.
const FULL_COHESION_SHARE: f64 = 0.55;

/// The bytes used by a map with few entries, which allocates a whole B-tree node.
const MAP_BYTES: usize = 216;
/// The bytes used by each further entry of a map.
const ENTRY_BYTES: usize = 32;

/// An undirected graph over the nodes `0..n`.
pub struct WeightedGraph(Vec<BTreeMap<usize, f64>>);

impl WeightedGraph {
    /// Builds the graph. Several links between the same two nodes add up. Self-loops and weights
    /// that are not positive and finite are ignored.
    pub fn new(
        nodes: usize,
        links: impl IntoIterator<Item = (usize, usize, f64)>,
        meter: &Meter,
    ) -> Result<Self> {
        meter.charge(nodes * MAP_BYTES)?;
        let mut ties = vec![BTreeMap::new(); nodes];
        for (a, b, weight) in links {
            meter.charge(2 * ENTRY_BYTES)?;
            if a != b && weight > 0.0 && weight.is_finite() {
                *ties[a].entry(b).or_default() += weight;
                *ties[b].entry(a).or_default() += weight;
            }
        }
        Ok(Self(ties))
    }

    /// Returns, for each node, the groups that it is linked to and the share of its weight that
    /// goes to each. A node with no links forms a group of its own. A group that sends at least the
    /// share `join` of its weight to another group is merged into it.
    pub fn shares(&self, join: f64, meter: &Meter) -> Result<Vec<BTreeMap<usize, f64>>> {
        // This charge covers the vectors with one number for each node, and the shares of two
        // passes.
        let entries: usize = self.0.iter().map(BTreeMap::len).sum();
        meter.charge(self.0.len() * (48 + 2 * MAP_BYTES) + entries * ENTRY_BYTES)?;
        let degrees: Vec<f64> = self.0.iter().map(|ties| ties.values().sum()).collect();
        let mut groups: Vec<usize> = (0..self.0.len()).collect();
        let links = |node: usize| self.0[node].iter().map(|(other, weight)| (*other, *weight));
        move_nodes(links, &degrees, 1.0, &mut groups, meter)?;
        for _ in 0..MAX_JOIN_ROUNDS {
            if !self.join_groups(&degrees, &mut groups, join, meter)? {
                break;
            }
        }
        // Every node is put in some group, so a hub's group is arbitrary and a link to the hub says
        // little. Each pass gives less weight to the links to nodes that the previous pass found
        // split between groups.
        let mut cohesion = vec![1.0; groups.len()];
        let mut shares: Vec<BTreeMap<usize, f64>> = Vec::new();
        for _ in 0..COHESION_PASSES {
            let shares_of = |node: usize| {
                meter.tick(1 + self.0[node].len())?;
                Ok(self.shares_of(node, &groups, &cohesion))
            };
            shares = (0..groups.len()).map(shares_of).collect::<Result<_>>()?;
            for (node, shares) in shares.iter().enumerate() {
                let own = shares.get(&groups[node]).unwrap_or(&0.0);
                cohesion[node] = (own / FULL_COHESION_SHARE).powi(3).clamp(0.01, 1.0);
            }
        }
        Ok(shares)
    }

    fn shares_of(&self, node: usize, groups: &[usize], cohesion: &[f64]) -> BTreeMap<usize, f64> {
        let mut shares: BTreeMap<usize, f64> = BTreeMap::new();
        for (other, weight) in &self.0[node] {
            *shares.entry(groups[*other]).or_default() += weight * cohesion[*other];
        }
        let total: f64 = shares.values().sum();
        shares.values_mut().for_each(|weight| *weight /= total);
        if shares.is_empty() { BTreeMap::from([(groups[node], 1.0)]) } else { shares }
    }

    /// Merges groups for one round, the most strongly linked first, and returns whether any merged.
    /// A group that is merged into another takes no further part in that round.
    fn join_groups(
        &self,
        degrees: &[f64],
        groups: &mut [usize],
        join: f64,
        meter: &Meter,
    ) -> Result<bool> {
        let meter = meter.temporary();
        let mut volumes = vec![0.0; groups.len()];
        let mut cuts: BTreeMap<(usize, usize), f64> = BTreeMap::new();
        for (node, ties) in self.0.iter().enumerate() {
            meter.tick(1 + ties.len())?;
            let known = cuts.len();
            volumes[groups[node]] += degrees[node];
            for (other, weight) in ties.iter().filter(|(other, _)| groups[**other] != groups[node])
            {
                *cuts.entry((groups[node], groups[*other])).or_default() += weight;
            }
            meter.charge((cuts.len() - known) * 2 * ENTRY_BYTES)?;
        }
        // The weights are counts, and a share computed from a small count is uncertain. One
        // standard error is added to it, because a small group, such as a short piece of work,
        // could otherwise be left in two halves by chance.
        let affinity = |cut: f64, volume: f64| {
            let share = cut / volume;
            share + (share * (1.0 - share).max(0.0) / volume.max(1.0)).sqrt()
        };
        let affinities =
            cuts.into_iter().map(|((from, into), cut)| (affinity(cut, volumes[from]), from, into));
        let mut affinities: Vec<_> =
            affinities.filter(|(affinity, ..)| *affinity >= join).collect();
        affinities.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut target: Vec<Option<usize>> = vec![None; groups.len()];
        for (_, from, into) in &affinities {
            meter.tick(1)?;
            if target[*from].is_none() && target[*into].is_none_or(|target| target == *into) {
                (target[*from], target[*into]) = (Some(*into), Some(*into));
            }
        }
        groups.iter_mut().for_each(|group| *group = target[*group].unwrap_or(*group));
        Ok(!affinities.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(
        nodes: usize,
        links: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Vec<BTreeMap<usize, f64>> {
        Meter::unlimited(|meter| WeightedGraph::new(nodes, links, meter)?.shares(0.33, meter))
            .unwrap()
    }

    /// Returns the shares for a random walk through `groups` groups of six nodes. The walk
    /// sometimes jumps to another group or to a hub.
    fn walk(groups: usize, seed: u64) -> Vec<BTreeMap<usize, f64>> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let hub = 6 * groups;
        let visits: Vec<usize> = (0..200 * groups)
            .map(|step| match rng.usize(..100) {
                0..8 => hub,
                8..12 => rng.usize(..hub),
                _ => step / 200 * 6 + rng.usize(..6),
            })
            .collect();
        shares(hub + 1, visits.windows(2).map(|pair| (pair[0], pair[1], 1.0)))
    }

    #[test]
    fn planted_groups_are_found_whatever_their_number() {
        for (groups, seed) in
            [1, 2, 5, 20].into_iter().flat_map(|n| (0..5).map(move |seed| (n, seed)))
        {
            let shares = walk(groups, seed);
            let main =
                |node: usize| *shares[node].iter().max_by(|a, b| a.1.total_cmp(b.1)).unwrap().0;
            for (a, b) in (0..6 * groups).flat_map(|a| (0..a).map(move |b| (a, b))) {
                assert_eq!(main(a) == main(b), a / 6 == b / 6, "{groups} groups, seed {seed}");
            }
            assert!(groups < 5 || shares[6 * groups].values().all(|share| *share < 0.4));
        }
    }

    #[test]
    fn a_node_without_ties_is_its_own_group() {
        let shares = shares(2, [(0, 0, 1.0), (0, 1, f64::NAN)]);
        assert_eq!(shares, [BTreeMap::from([(0, 1.0)]), BTreeMap::from([(1, 1.0)])]);
    }
}
