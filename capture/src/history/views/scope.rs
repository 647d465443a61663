//! Builds a scope, which is the graph as it would be if only some sessions or some span of time had
//! been recorded.

use std::collections::BTreeMap;

use chronicle_engine::{NodeId, Snapshot, View};
use jiff::Timestamp;

use super::source::{Source, WholeHistory};
use super::sums::Sums;
use super::task_evidence::TaskEvidence;
use crate::history::Result;
use crate::history::documents::InScope;
use crate::history::fold::aggregate::{ALL_TIME, Aliases, Numbered, clip};
use crate::history::schema::{Evidence, Names, datetime, seconds};

/// Selects a part of the history. A field that is empty or `None` does not restrict it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    pub sessions: Vec<u64>,
    pub from: Option<Timestamp>,
    /// The end of the span, which is exclusive.
    pub to: Option<Timestamp>,
    /// Restricts the scope to the evidence of these screens, meetings and memories, which are given
    /// by id, such as `screen:41`.
    pub sources: Option<Vec<String>>,
}

/// Builds the view of a scope, or returns `None` if the scope is the whole graph. The cost is
/// proportional to the amount of evidence in the scope.
///
/// If evidence crosses the start or the end of the span, only the part inside the span counts.
/// `check` is called often, and an error from it ends the work.
pub fn scope(
    graph: &Snapshot,
    scope: &Scope,
    check: &dyn Fn() -> Result<()>,
) -> Result<Option<View>> {
    if *scope == Scope::default() {
        return Ok(None);
    }
    scope_of(&mut WholeHistory::load(graph)?, scope, check).map(Some)
}

/// Builds the view of a scope of the graph that `source` has.
pub fn scope_of(
    source: &mut dyn Source,
    scope: &Scope,
    check: &dyn Fn() -> Result<()>,
) -> Result<View> {
    let graph = source.graph();
    let (names, half_life_hours) = (Names::of(graph)?, source.meta().half_life_hours);
    let millis = |time: Option<Timestamp>, open| time.map_or(open, |time| time.as_millisecond());
    let span = (millis(scope.from, ALL_TIME.0), millis(scope.to, ALL_TIME.1));
    let (mut view, mut sums) = (View::default(), Sums::default());
    let mut aliases = Aliases::default();
    // This holds, for each session, the number and the total duration of its frames in the span.
    let mut recorded: BTreeMap<u64, (i64, i64)> = BTreeMap::new();
    let sources = scope.sources.as_ref().map(|ids| TaskEvidence::load(source, ids));
    let sources = sources.transpose()?;
    let mut keys = source.shards(&scope.sessions, span)?;
    keys.retain(|key| sources.as_ref().is_none_or(|sources| sources.may_be_in(*key)));
    let mut text = InScope::default();
    for key in keys {
        let mut entries = source.entries(key)?;
        sources.iter().for_each(|sources| sources.retain(&mut entries));
        for (entry, (start, end)) in
            entries.iter().filter_map(|entry| Some((entry, clip(entry, span)?)))
        {
            check()?;
            let cut = (end - start < entry.millis)
                .then(|| vec![(names.ts, datetime(start)), (names.secs, seconds(end - start))]);
            if graph.contains(NodeId(entry.node))? {
                view.show_node(NodeId(entry.node), cut.unwrap_or_default());
                text.add(entry.evidence, entry.id, entry.node, (start, end));
            }
            let (frames, millis) = recorded.entry(key.session).or_default();
            if entry.evidence == Evidence::Frame {
                (*frames, *millis) = (*frames + 1, *millis + end - start);
            }
        }
        source.resolve(key, &entries, &mut aliases)?;
        sums.absorb(Numbered::of(&entries, &aliases, span, None), key.hour, half_life_hours);
    }
    for (session, (frames, millis)) in recorded.into_iter().filter(|(session, _)| *session != 0) {
        view.show_node(
            source.session(session)?,
            vec![(names.count, frames.into()), (names.secs, seconds(millis))],
        );
    }

    sums.show(source, &names, sources.is_some(), check, &mut view)?;
    text.show(graph, &names, &|node| source.coverage(node), check, &mut view)?;
    // Edges that carry no totals, such as citations and the user's own edges, are visible wherever
    // both of their ends are in the scope.
    for (kind, _) in graph.catalog().names().filter(|(kind, _)| !names.links.contains(kind)) {
        if graph.edge_count(Some(kind))? > 0 {
            view.show_edges(kind);
        }
    }
    Ok(view)
}
