//! Defines APOC's procedures for the cheapest path and for the nodes within reach.

use std::collections::VecDeque;

use chronicle_engine::{Name, NodeId};
use rustc_hash::FxHashSet;

use crate::host::{Context, ProcedureDefinition};
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::{Fields, invalid, string};
use crate::procedures::graph::dijkstra::Paths;
use crate::procedures::graph::selection::{BOTH, INCOMING, OUTGOING, Selection, as_weight};
use crate::{Result, Value};

/// The bytes for each node that is reached, in the set and in the queue.
const NODE_BYTES: usize = 40;

pub const PROCEDURES: &[ProcedureDefinition] = &[
    (
        "apoc.algo.dijkstra(startNode :: NODE, endNode :: NODE, relationships :: STRING, \
         weightProperty :: STRING NOT NULL, defaultWeight :: FLOAT = null) \
         :: (path :: PATH, weight :: FLOAT)",
        "The cheapest path over relationships such as 'ROAD>|<RAIL'",
        dijkstra,
    ),
    (
        "apoc.path.subgraphNodes(startNode :: NODE | LIST<NODE>, config :: MAP = {}) \
         :: (node :: NODE)",
        "The nodes within reach, nearest first. Options: relationshipFilter, labelFilter, \
         minLevel, maxLevel, limit, filterStartNode",
        subgraph_nodes,
    ),
];

/// Splits a filter at each `|`.
fn terms<'f>(context: &Context, filter: &'f str) -> Result<Vec<&'f str>> {
    if filter.contains(',') {
        return Err(invalid("a filter cannot be a sequence with commas")
            .with_hint("separate alternatives with |"));
    }
    context.meter.collect(filter.split('|').map(str::trim).filter(|it| !it.is_empty()).map(Ok))
}

/// Selects the edges that a filter such as `KNOWS>|<LIKES|NEAR` names, or all if it is empty.
fn select<'c>(context: &Context<'c>, filter: &str) -> Result<Selection<'c>> {
    let (mut selection, terms) = (Selection::new(context), terms(context, filter)?);
    let all = terms.is_empty().then_some("");
    for term in terms.into_iter().chain(all) {
        let directions = match (term.contains('<'), term.contains('>')) {
            (true, false) => INCOMING,
            (false, true) => OUTGOING,
            _ => BOTH,
        };
        let name = term.trim_matches(['<', '>', ':', '`']);
        let kind = context.catalog().find(name);
        if name.is_empty() || kind.is_some() {
            selection.follow(kind, directions);
        }
    }
    Ok(selection)
}

fn dijkstra(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (mut selection, meter) = (select(context, string(&arguments[2]))?, context.meter);
    let default = as_weight(&arguments[4]);
    if default.is_none() && !arguments[4].is_null() {
        return Err(invalid("`defaultWeight` must be a number from 0 to 1e100"));
    }
    selection.weigh_by(string(&arguments[3]), default);
    let (Some(start), Some(end)) = (arguments[0].as_node(), arguments[1].as_node()) else {
        return Ok(Vec::new());
    };
    let paths = Paths::search(&selection, start, Some(end), f64::INFINITY, meter)?;
    let row = |(end, cost): &(NodeId, f64)| Ok(vec![paths.to(*end, meter)?.into(), (*cost).into()]);
    meter.try_rows(paths.ends.iter().map(row))
}

/// The terms of a filter such as `+Person|-Bot|/Company|>Team`. Each has a sign, and the labels
/// that a node must all have to match it.
struct LabelFilter(Vec<(char, Vec<Option<Name>>)>);

impl LabelFilter {
    fn parse(context: &Context, filter: &str) -> Result<Self> {
        let term = |term: &str| {
            let sign = term.chars().next().filter(|sign| "-/>".contains(*sign)).unwrap_or('+');
            let labels = term.trim_start_matches(sign).split(':').map(|it| it.trim_matches('`'));
            let labels = labels.filter(|label| !["", "*"].contains(label));
            (sign, labels.map(|label| context.catalog().find(label)).collect())
        };
        Ok(Self(terms(context, filter)?.into_iter().map(term).collect()))
    }

    /// Returns whether a node is part of the result, and whether the search goes on from it.
    fn judge(&self, context: &Context, node: NodeId) -> Result<(bool, bool)> {
        context.meter.tick(self.0.len())?;
        let own = if self.0.is_empty() { Vec::new() } else { context.labels(node)? };
        let has = |label: &Option<Name>| label.is_some_and(|label| own.contains(&label));
        let terms = |wanted| self.0.iter().filter(move |(sign, _)| *sign == wanted);
        let matches = |sign| terms(sign).any(|(_, labels)| labels.iter().all(has));
        let is_allowed = terms('+').next().is_none() || matches('+');
        Ok(match () {
            _ if matches('-') => (false, false),
            _ if matches('/') => (true, false),
            _ if matches('>') => (true, true),
            _ => (is_allowed && terms('/').chain(terms('>')).next().is_none(), is_allowed),
        })
    }

    fn has_ends(&self) -> bool {
        self.0.iter().any(|(sign, _)| "/>".contains(*sign))
    }
}

fn subgraph_nodes(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let known =
        ["relationshipFilter", "labelFilter", "minLevel", "maxLevel", "limit", "filterStartNode"];
    let (options, meter) = (Fields::only(&arguments[1], &known)?, context.meter);
    // A negative number sets no bound.
    let bound = |key| -> Result<Option<usize>> {
        Ok(options.get(key, "an integer", Value::as_int)?.and_then(|it| it.try_into().ok()))
    };
    let levels = bound("minLevel")?.unwrap_or(0)..=bound("maxLevel")?.unwrap_or(usize::MAX);
    let (limit, filters_start) = (bound("limit")?, options.flag("filterStartNode")?);
    let selection = select(context, options.string("relationshipFilter")?.unwrap_or_default())?;
    let filter = LabelFilter::parse(context, options.string("labelFilter")?.unwrap_or_default())?;

    let (mut seen, mut queue) = (FxHashSet::default(), VecDeque::new());
    let mut reach = |queue: &mut VecDeque<_>, node, level: usize| {
        let is_new = seen.insert(node);
        queue.extend(is_new.then_some((node, level)));
        meter.charge(if is_new { NODE_BYTES } else { 0 })
    };
    for start in arguments[0].as_list().unwrap_or(&arguments[..1]).iter().filter_map(Value::as_node)
    {
        if selection.contains(start)? {
            reach(&mut queue, start, 0)?;
        }
    }
    let (mut found, mut edges) = (Vec::new(), Vec::new());
    while let Some((node, level)) = queue.pop_front().filter(|_| Some(found.len()) != limit) {
        let (is_result, goes_on) = match level == 0 && !filters_start {
            true => (!filter.has_ends(), true),
            false => filter.judge(context, node)?,
        };
        found.extend((is_result && levels.contains(&level)).then_some(node));
        if goes_on && level < *levels.end() {
            selection.edges(node, &mut edges)?;
            edges.iter().try_for_each(|edge| reach(&mut queue, edge.other(node), level + 1))?;
        }
    }
    meter.rows(found.into_iter().map(|node| vec![node.into()]))
}
