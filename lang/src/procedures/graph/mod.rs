//! Defines the procedures `graph.*`, which rank, group and count nodes.
//!
//! This file holds their signatures and reads their arguments. Each other file is one algorithm.
//!
//! May use: `arguments`.

mod communities;
mod pagerank;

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
];

fn pagerank(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let options =
        Fields::only(&arguments[1], &["types", "weight", "damping", "maxEdges", "maxDegree"])?;
    let meter = context.meter;
    let find = |name| context.catalog().find(name);
    let types = options.get("types", "a list of strings", |types| {
        types.as_list()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>()
    })?;
    let damping = options.get("damping", "a number from 0 to 0.99", |damping| {
        damping.as_float().filter(|damping| (0.0..=0.99).contains(damping))
    })?;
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
