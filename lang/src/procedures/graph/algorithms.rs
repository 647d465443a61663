//! Reads the arguments of the algorithms that run on a selection of the graph, and makes their rows.

use chronicle_engine::{Direction, NodeId};

use super::adjacency::{Adjacency, LEAST, SUM};
use super::dijkstra::Paths;
use super::global_pagerank::GlobalPageRank;
use super::selection::{BOTH, Selection, options};
use super::similarity::{Metric, Similarity};
use crate::host::Context;
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::{Fields, count};
use crate::{Result, Value};

pub fn global_pagerank(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let options = options(&arguments[0], &["damping", "tolerance", "maxIterations"])?;
    let walk = GlobalPageRank {
        damping: options.between("damping", 0.0, 0.99)?.unwrap_or(0.85),
        tolerance: options.between("tolerance", 0.0, 1.0)?.unwrap_or(1e-7),
        max_iterations: options.size("maxIterations")?.unwrap_or(2000),
    };
    let selection = Selection::read(context, options, None)?;
    let (nodes, graph) = Adjacency::load(&selection, SUM, context.meter)?;
    highest_first(context, nodes, walk.rank(&graph, context.meter)?)
}

pub fn weak_components(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    components(context, &arguments[0], Some(BOTH))
}

pub fn strong_components(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    components(context, &arguments[0], None)
}

fn components(
    context: &Context,
    given: &Value,
    directions: Option<&[Direction]>,
) -> Result<ProcedureRows> {
    let selection = Selection::read(context, options(given, &[])?, directions)?.unweighted();
    let (nodes, graph) = Adjacency::load(&selection, LEAST, context.meter)?;
    grouped(context, nodes, super::components::components(&graph, context.meter)?)
}

pub fn louvain(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let options = options(&arguments[0], &["resolution"])?;
    let resolution = options.between("resolution", 0.0, 1e6)?.unwrap_or(1.0);
    let selection = Selection::read(context, options, Some(BOTH))?;
    let (nodes, graph) = Adjacency::load(&selection, SUM, context.meter)?;
    grouped(context, nodes, super::louvain::louvain(&graph, resolution, context.meter)?)
}

pub fn betweenness(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (options, meter) =
        (options(&arguments[0], &["normalized", "samples", "seed"])?, context.meter);
    let is_normalized = options.flag("normalized")?;
    let samples = options.get("samples", "an integer, 1 or more", |value| {
        usize::try_from(value.as_int()?).ok().filter(|samples| *samples > 0)
    })?;
    let seed = options.get("seed", "an integer", Value::as_int)?.unwrap_or(0);
    let selection = Selection::read(context, options, None)?;
    let (nodes, graph) = Adjacency::load(&selection, LEAST, meter)?;
    let mut sources = meter.collect((0..nodes.len()).map(Ok))?;
    if let Some(samples) = samples.filter(|samples| *samples < nodes.len()) {
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut sources);
        sources.truncate(samples);
    }
    let mut scores =
        super::betweenness::betweenness(&graph, selection.is_weighted(), &sources, meter)?;
    let all = nodes.len() as f64;
    // An undirected path is found from both of its ends.
    let divisor = match (is_normalized, selection.is_undirected) {
        (true, _) => ((all - 1.0) * (all - 2.0)).max(1.0),
        (false, true) => 2.0,
        (false, false) => 1.0,
    };
    scores.iter_mut().for_each(|score| *score = *score * (all / sources.len() as f64) / divisor);
    highest_first(context, nodes, scores)
}

pub fn shortest_path(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (options, meter) = (options(&arguments[2], &["maxCost"])?, context.meter);
    let (selection, max_cost) = (Selection::read(context, options, None)?, max_cost(options)?);
    let (Some(source), Some(target)) = (arguments[0].as_node(), arguments[1].as_node()) else {
        return Ok(Vec::new());
    };
    let paths = Paths::search(&selection, source, Some(target), max_cost, meter)?;
    let row = |(end, cost): &(NodeId, f64)| Ok(vec![(*cost).into(), paths.to(*end, meter)?.into()]);
    meter.try_rows(paths.ends.iter().map(row))
}

pub fn shortest_paths(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (options, meter) = (options(&arguments[1], &["maxCost", "paths"])?, context.meter);
    let (selection, max_cost) = (Selection::read(context, options, None)?, max_cost(options)?);
    let wants_paths = options.get("paths", "true or false", Value::as_bool)?.unwrap_or(true);
    let Some(source) = arguments[0].as_node() else { return Ok(Vec::new()) };
    let paths = Paths::search(&selection, source, None, max_cost, meter)?;
    meter.try_rows(paths.ends.iter().map(|&(end, cost)| {
        let path = wants_paths.then(|| paths.to(end, meter)).transpose()?;
        Ok(vec![end.into(), cost.into(), path.into()])
    }))
}

fn max_cost(options: Fields) -> Result<f64> {
    Ok(options.between("maxCost", 0.0, f64::INFINITY)?.unwrap_or(f64::INFINITY))
}

pub fn similarity(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let options = options(&arguments[0], &["metric", "topK", "cutoff", "maxDegree"])?;
    let metric = options
        .get("metric", "'jaccard', 'overlap' or 'cosine'", |name| Metric::named(name.as_str()?))?;
    let search = Similarity {
        metric: metric.unwrap_or(Metric::Jaccard),
        top: options.size("topK")?.unwrap_or(10),
        cutoff: options.between("cutoff", 0.0, 1.0)?.unwrap_or(0.0),
        max_degree: options.size("maxDegree")?.unwrap_or(usize::MAX),
    };
    let selection = Selection::read(context, options, None)?;
    let merge = if selection.is_weighted() { SUM } else { LEAST };
    let (nodes, graph) = Adjacency::load(&selection, merge, context.meter)?;
    let pairs = search.pairs(&graph, context.meter)?.into_iter();
    context.meter.rows(pairs.map(|(a, b, it)| vec![nodes[a].into(), nodes[b].into(), it.into()]))
}

fn highest_first(context: &Context, nodes: Vec<NodeId>, scores: Vec<f64>) -> Result<ProcedureRows> {
    let mut scored = context.meter.collect(nodes.into_iter().zip(scores).map(Ok))?;
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    context.meter.rows(scored.into_iter().map(|(node, score)| vec![node.into(), score.into()]))
}

fn grouped(context: &Context, nodes: Vec<NodeId>, groups: Vec<usize>) -> Result<ProcedureRows> {
    let rows = nodes.into_iter().zip(groups).map(|(node, group)| vec![node.into(), count(group)]);
    context.meter.rows(rows)
}
