//! Computes when and for how long a document or a passage was in view, by adding up the evidence
//! that showed it.

use std::cell::OnceCell;

use chronicle_engine::{Graph, NodeId, Snapshot, Value, View, WriteTx};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::{COVERAGES, Coverage};
use super::{length, millis};
use crate::history::Result;
use crate::history::fold::totals::{Properties, Totals};
use crate::history::schema::{Evidence, Names, datetime, integer, seconds};
use crate::passages::Visibility;

/// The id and the time span of a frame or an utterance.
#[derive(Clone, Copy)]
pub struct EvidenceSpan {
    pub id: u64,
    pub is_frame: bool,
    pub start: i64,
    pub end: i64,
}

impl EvidenceSpan {
    pub fn of(graph: &Snapshot, names: &Names, node: NodeId) -> Result<EvidenceSpan> {
        let get = |key| graph.property(node.into(), key);
        let start = millis(&get(names.ts)?).unwrap_or(0);
        Ok(EvidenceSpan {
            id: get(names.id)?.as_int().unwrap_or(0) as u64,
            is_frame: graph.has_label(node, names.evidence[Evidence::Frame as usize])?,
            start,
            end: start + length(&get(names.secs)?),
        })
    }
}

#[derive(Default)]
pub struct ViewTime {
    sum: Totals,
    /// The frame to cite. It is the last frame that wrote the text or, if there is none, the first
    /// of those that showed the most of it.
    pub cited: Option<(Visibility, u64)>,
    replaced: Option<i64>,
}

impl ViewTime {
    fn note(&mut self, span: EvidenceSpan, visibility: Visibility) {
        let EvidenceSpan { id, is_frame, start, end } = span;
        self.sum.note(start, end, end - start, is_frame.then_some((0, id)));
        let is_better = |(best, cited): (Visibility, u64)| {
            visibility > best
                || (visibility == best && (id > cited) == (visibility == Visibility::Written))
        };
        if is_frame && self.cited.is_none_or(is_better) {
            self.cited = Some((visibility, id));
        }
        self.replaced = None;
    }

    /// Adds the totals that a node has from earlier transactions.
    pub fn add_stored(&mut self, graph: &Snapshot, names: &Names, node: NodeId) -> Result<()> {
        let keys = [names.secs, names.count, names.first, names.last, names.frames];
        let stored = keys.into_iter().map(|key| Ok((key, graph.property(node.into(), key)?)));
        self.sum.add(&Totals::from_properties(&stored.collect::<Result<_>>()?, names));
        if self.cited.is_none_or(|(visibility, _)| visibility < Visibility::Written) {
            self.cited = graph
                .property(node.into(), names.frame)?
                .as_int()
                .map(|id| (Visibility::Written, id as u64));
        }
        Ok(())
    }

    pub fn of_document(&self, names: &Names) -> Properties {
        let Totals { millis, count, first, last, frames, .. } = &self.sum;
        let frames = (!frames.is_empty())
            .then(|| frames.iter().map(|(_, id)| integer(*id)).collect::<Value>());
        vec![
            (names.secs, seconds(*millis)),
            (names.count, (*count).into()),
            (names.first, datetime(*first)),
            (names.last, datetime(*last)),
            (names.frames, frames.into()),
        ]
    }

    pub fn of_passage(&self, names: &Names) -> Properties {
        let mut properties = self.of_document(names);
        properties.push((names.frame, self.cited.map(|(_, id)| integer(id)).into()));
        properties.push((names.replaced, self.replaced.map(datetime).into()));
        properties
    }
}

/// Adds up the view times of documents and passages. The evidence must be added in the order in
/// which it was stored.
#[derive(Default)]
pub struct ViewTimes {
    pub documents: FxHashMap<NodeId, ViewTime>,
    pub passages: FxHashMap<NodeId, ViewTime>,
}

impl ViewTimes {
    pub fn note(
        &mut self,
        span: EvidenceSpan,
        seen: impl Iterator<Item = (NodeId, Visibility)>,
        replaced: impl Iterator<Item = NodeId>,
        document: NodeId,
    ) {
        self.documents.entry(document).or_default().note(span, Visibility::Whole);
        seen.for_each(|(node, visibility)| {
            self.passages.entry(node).or_default().note(span, visibility)
        });
        replaced
            .for_each(|node| self.passages.entry(node).or_default().replaced = Some(span.start));
    }

    pub fn add(&mut self, span: EvidenceSpan, coverage: &Coverage) {
        self.note(
            span,
            coverage.passages(),
            coverage.replaced.iter().copied().map(NodeId),
            NodeId(coverage.document),
        );
    }
}

/// The frames and utterances of a scope, each with the part of its time that lies inside the scope.
#[derive(Default)]
pub struct InScope(Vec<(u64, EvidenceSpan)>);

impl InScope {
    pub fn add(&mut self, evidence: Evidence, id: u64, node: u64, (start, end): (i64, i64)) {
        if matches!(evidence, Evidence::Frame | Evidence::Utterance) {
            self.0.push((
                node,
                EvidenceSpan { id, is_frame: evidence == Evidence::Frame, start, end },
            ));
        }
    }

    /// Adds the documents, passages and actions of this evidence to the view, with totals that
    /// count only this evidence.
    pub fn show(
        mut self,
        graph: &dyn Graph,
        names: &Names,
        coverage_of: &dyn Fn(NodeId) -> Result<Option<Coverage>>,
        check: &dyn Fn() -> Result<()>,
        view: &mut View,
    ) -> Result<()> {
        self.0.sort_unstable_by_key(|(node, _)| *node);
        let mut documents: FxHashMap<u64, Vec<_>> = FxHashMap::default();
        for (node, span) in self.0 {
            check()?;
            let Some(coverage) = coverage_of(NodeId(node))? else { continue };
            for action in coverage.actions.iter().copied().map(NodeId) {
                if graph.contains(action)? {
                    view.show_node(action, Vec::new());
                }
            }
            documents.entry(coverage.document).or_default().push((span, coverage));
        }
        for (node, seen) in documents {
            check()?;
            show_document(graph, *names, NodeId(node), seen, view)?;
        }
        Ok(())
    }
}

/// Shows a document and those of its passages that some evidence showed. A scope has several
/// passages for each frame, and a query reads few of them, so their totals are added up only when
/// one of the document's passages is first read. That needs no other document's evidence, because a
/// [`Coverage`] names only passages of its own document.
fn show_document(
    graph: &dyn Graph,
    names: Names,
    document: NodeId,
    seen: Vec<(EvidenceSpan, Coverage)>,
    view: &mut View,
) -> Result<()> {
    let (mut view_time, mut shown) = (ViewTime::default(), FxHashSet::default());
    for (span, coverage) in &seen {
        view_time.note(*span, Visibility::Whole);
        shown.extend(coverage.passages().map(|(node, _)| node));
    }
    view.show_node(document, view_time.of_document(&names));
    let mut passages = Vec::with_capacity(shown.len());
    for node in shown {
        // A passage that the frame showed only in part may have expired before the frame.
        passages.extend(graph.contains(node)?.then_some(node));
    }
    let view_times = OnceCell::new();
    view.show_computed_nodes(passages.clone(), move |position| {
        let view_times = view_times.get_or_init(|| {
            let mut view_times = ViewTimes::default();
            seen.iter().for_each(|(span, coverage)| view_times.add(*span, coverage));
            view_times
        });
        view_times.passages[&passages[position]].of_passage(&names)
    });
    Ok(())
}

/// Updates the document and passages of a frame that has grown by `more` milliseconds and now lasts
/// until `end`.
pub fn lengthen(tx: &mut WriteTx, names: &Names, frame: NodeId, more: i64, end: i64) -> Result<()> {
    let Some(coverage) = COVERAGES.get(tx, frame.0.to_be_bytes())? else { return Ok(()) };
    for node in coverage.passages().map(|(node, _)| node).chain([NodeId(coverage.document)]) {
        let Some(last) = millis(&tx.property(node.into(), names.last)?) else { continue };
        let secs = seconds(length(&tx.property(node.into(), names.secs)?) + more);
        tx.set_properties(
            node.into(),
            &[(names.secs, secs), (names.last, datetime(last.max(end)))],
        )?;
    }
    Ok(())
}
