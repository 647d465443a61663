//! Defines the procedures `graph.*`, which rank, group, compare and count nodes, and find paths.
//!
//! This file holds their signatures. It reads the arguments of those that take seeds or links, and
//! `algorithms` reads the arguments of those that run on a `selection` of the graph. `adjacency` is
//! a selection in memory. Each other file is one algorithm.
//!
//! May use: `arguments`, `scan`.

mod adjacency;
mod algorithms;
mod betweenness;
mod communities;
mod components;
pub(super) mod dijkstra;
mod global_pagerank;
mod louvain;
mod pagerank;
pub(super) mod selection;
mod similarity;
#[cfg(test)]
mod tests;

use crate::{Result, Value};
use rustc_hash::FxHashMap;

use super::ProcedureRows;
use super::arguments::{Fields, count, invalid, list};
use crate::host::{Context, ProcedureDefinition};
use communities::WeightedGraph;
use pagerank::PageRank;

pub(super) const PROCEDURES: &[ProcedureDefinition] = &[
    (
        "graph.pagerank(seeds :: LIST<ANY>, options :: MAP = {}) :: (node, rank)",
        "Personalised PageRank from nodes or {node, weight} maps, best first. Options: types, \
         weight, damping, maxEdges, maxDegree",
        pagerank,
    ),
    (
        "graph.communities(links :: LIST<ANY>, options :: MAP = {}) :: (node, community, share)",
        "Groups the ends of [a, b, weight] links, and gives the share of each one's weight that \
         leads into each group. Option: join",
        communities,
    ),
    ("graph.counts() :: (label, nodes)", "How many nodes have each label", counts),
    (
        "graph.globalPagerank(options :: MAP = {}) :: (node :: NODE, rank :: FLOAT)",
        "The PageRank of every node, best first. Options: labels, nodes, types, direction, weight, \
         defaultWeight, damping, tolerance, maxIterations",
        algorithms::global_pagerank,
    ),
    (
        "graph.components(options :: MAP = {}) :: (node :: NODE, component :: INTEGER)",
        "The weakly connected components. Options: labels, nodes, types",
        algorithms::weak_components,
    ),
    (
        "graph.strongComponents(options :: MAP = {}) :: (node :: NODE, component :: INTEGER)",
        "The strongly connected components. Options: labels, nodes, types, direction",
        algorithms::strong_components,
    ),
    (
        "graph.louvain(options :: MAP = {}) :: (node :: NODE, community :: INTEGER)",
        "Communities by the Louvain method. Options: labels, nodes, types, weight, defaultWeight, \
         resolution",
        algorithms::louvain,
    ),
    (
        "graph.betweenness(options :: MAP = {}) :: (node :: NODE, score :: FLOAT)",
        "Betweenness centrality, highest first. Options: labels, nodes, types, direction, weight, \
         defaultWeight, normalized, samples, seed",
        algorithms::betweenness,
    ),
    (
        "graph.shortestPath(source :: NODE, target :: NODE, options :: MAP = {}) \
         :: (cost :: FLOAT, path :: PATH)",
        "The cheapest path between two nodes. Options: labels, nodes, types, direction, weight, \
         defaultWeight, maxCost",
        algorithms::shortest_path,
    ),
    (
        "graph.shortestPaths(source :: NODE, options :: MAP = {}) \
         :: (node :: NODE, cost :: FLOAT, path :: PATH)",
        "The cheapest path to each node, cheapest first. Options: labels, nodes, types, direction, \
         weight, defaultWeight, maxCost, paths",
        algorithms::shortest_paths,
    ),
    (
        "graph.similarity(options :: MAP = {}) \
         :: (node :: NODE, other :: NODE, similarity :: FLOAT)",
        "For each node, the nodes whose neighbours are most like its own. Options: labels, nodes, \
         types, direction, weight, defaultWeight, metric, topK, cutoff, maxDegree",
        algorithms::similarity,
    ),
];

fn pagerank(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let options =
        Fields::only(&arguments[1], &["types", "weight", "damping", "maxEdges", "maxDegree"])?;
    let meter = context.meter;
    let find = |name| context.catalog().find(name);
    let types = options.get("types", "a list of strings", |types| {
        types.as_list()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>()
    })?;
    let damping = options.between("damping", 0.0, 0.99)?;
    let walk = PageRank {
        types: types
            .map(|types| meter.collect(types.into_iter().filter_map(find).map(Ok)))
            .transpose()?,
        weight: options.string("weight")?.and_then(find),
        damping: damping.unwrap_or(0.8),
        max_edges: options.size("maxEdges")?.unwrap_or(50_000),
        max_degree: options.size("maxDegree")?.unwrap_or(usize::MAX),
    };
    let seed = |seed: &Value| {
        let node = seed.as_node().or(Fields(seed).get("node", "a node", Value::as_node)?);
        let node = node.ok_or_else(|| invalid("a seed must be a node or {node, weight}"))?;
        Ok((node, Fields(seed).number("weight")?.unwrap_or(1.0)))
    };
    let seeds = meter.collect(list(&arguments[0]).iter().map(seed))?;
    let ranks = walk.rank(&**context, &seeds, meter)?.into_iter();
    meter.rows(ranks.map(|(node, rank)| vec![node.into(), rank.into()]))
}

fn communities(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let join = Fields::only(&arguments[1], &["join"])?.number("join")?.unwrap_or(0.33);
    let (mut nodes, mut numbers, mut links) = (Vec::new(), FxHashMap::default(), Vec::new());
    let meter = context.meter;
    for link in list(&arguments[0]) {
        let known = nodes.len();
        meter.touch(list(link))?;
        let (ends, weight) = match list(link) {
            [a, b] => ([a, b], Some(1.0)),
            [a, b, weight] => ([a, b], weight.as_float()),
            _ => return Err(invalid("a link must be [a, b] or [a, b, weight]")),
        };
        let [a, b] = ends.map(|end| {
            *numbers.entry(end).or_insert_with(|| {
                nodes.push(end);
                nodes.len() - 1
            })
        });
        meter.charge(size_of::<(usize, usize, f64)>() + (nodes.len() - known) * 32)?;
        links.push((a, b, weight.ok_or_else(|| invalid("a link's weight must be a number"))?));
    }
    let shares = WeightedGraph::new(nodes.len(), links, meter)?.shares(join, meter)?;
    let rows = nodes.into_iter().zip(shares).flat_map(|(node, shares)| {
        shares.into_iter().map(|(group, share)| vec![node.clone(), count(group), share.into()])
    });
    meter.rows(rows)
}

fn counts(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let mut labels = Vec::new();
    // The catalog also holds keys and relationship types. Their node count is zero, which filters
    // them out.
    for (name, text) in context.catalog().names() {
        context.check()?;
        let nodes = context.node_count(Some(name))?;
        labels.extend((nodes > 0).then_some((text, nodes as usize)));
    }
    context.meter.rows(labels.into_iter().map(|(text, nodes)| vec![text.into(), count(nodes)]))
}
