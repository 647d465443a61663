//! Runs a query on the segments that one transaction sees, and scores them as one collection.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, LazyLock};

use ordered_float::OrderedFloat;
use tantivy::collector::{Collector, TopDocs};
use tantivy::query::{Bm25StatisticsProvider, EnableScoring, Query, Weight};
use tantivy::schema::Field;
use tantivy::{DocSet, ReloadPolicy, Searcher, SegmentReader, Term};

use super::groups::GroupStatistics;
use super::indexes::{TextIndexes, builder};
use super::searchers::{Searchers, SeenSegment, UsedSearchers};
use super::segments::Segment;
use super::{Subset, TextQuery};
use crate::index::range::listed_edge;
use crate::index::source::Transactions;
use crate::layout::transaction::Transaction;
use crate::{Edge, Error, Index, IndexKind, Keep, NodeId, Result};

/// This many hits tell well enough what share of them a filter keeps.
const SAMPLE: usize = 32;

/// A node that matched, and its BM25 score.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    pub node: NodeId,
    pub score: f32,
}

/// tantivy's queries take their schema from a searcher. This one has no documents, because a
/// searcher cannot be made from segments that are already open.
pub(super) static SCHEMA: LazyLock<tantivy::Result<Searcher>> = LazyLock::new(|| {
    let reader = builder().create_in_ram()?.reader_builder().reload_policy(ReloadPolicy::Manual);
    Ok(reader.try_into()?.searcher())
});

pub(crate) struct TextReader<'g> {
    tx: &'g Transaction,
    index: &'g Index,
    searchers: Arc<Searchers>,
}

impl<'g> TextReader<'g> {
    /// Opens the index called `name` as of `tx`. An unusable index is repaired through `store`.
    pub fn open(
        (tx, used): (&'g Transaction, &UsedSearchers),
        indexes: &TextIndexes,
        store: &dyn Transactions,
        name: &str,
    ) -> Result<Self> {
        let is_text = |index: &&Index| match index.kind {
            IndexKind::FullText => true,
            IndexKind::Range | IndexKind::Unique | IndexKind::Vector => false,
        };
        let Some(index) = tx.catalog.index(name).filter(is_text) else {
            return Err(Error::Schema(
                format!("there is no full-text index named `{name}`").into(),
            ));
        };
        Ok(Self { tx, index, searchers: used.get(tx, indexes, store, index)? })
    }

    /// Fails unless the index covers edges, or else nodes.
    fn require(&self, on_edges: bool) -> Result<()> {
        let covered = match self.index.is_on_edges() {
            actual if actual == on_edges => return Ok(()),
            true => "relationships",
            false => "nodes",
        };
        let message = format!("the full-text index `{}` covers {covered}", self.index.name);
        Err(Error::Schema(message.into()))
    }

    pub fn search(&self, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        self.require(false)?;
        // A stored index that is far ahead may hold nodes that this transaction cannot see.
        self.hits(query, limit, &|node| Ok(self.tx.contains(node)? && keep(node)?))
    }

    pub fn search_edges(
        &self,
        query: &TextQuery,
        limit: usize,
        keep: &dyn Fn(Edge) -> Result<bool>,
    ) -> Result<Vec<(Edge, f32)>> {
        self.require(true)?;
        let (edge, mut found) = (|id: NodeId| listed_edge(self.tx, self.index, id.0), Vec::new());
        for hit in self.hits(query, limit, &|id| edge(id)?.map_or(Ok(false), keep))? {
            found.extend(edge(hit.node)?.map(|edge| (edge, hit.score)));
        }
        Ok(found)
    }

    fn hits(&self, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        let searchers = &*self.searchers;
        if searchers.segments.is_empty() {
            return Ok(Vec::new());
        }
        let schema = SCHEMA.as_ref().map_err(Clone::clone)?;
        let scoring = EnableScoring::enabled_from_statistics_provider(searchers, schema);
        let (weight, mut hits) = (query.compile(&searchers.all())?.weight(scoring)?, Vec::new());
        // Among equal scores, tantivy prefers earlier documents, which would hide the latest nodes.
        for segments in searchers.stored_and_fresh() {
            hits.extend(self.best(segments, &*weight, limit, keep)?);
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.node.cmp(&a.node)));
        hits.truncate(limit);
        Ok(hits)
    }

    /// Returns the nodes for which `map` gives an id, each under that id.
    pub fn subset(&self, map: &dyn Fn(NodeId) -> Option<NodeId>) -> Result<Subset> {
        self.require(false)?;
        let mut subset = Subset::default();
        for (segment, stale) in &self.searchers.segments {
            subset.add_mapped(segment, stale, &|node| match map(node) {
                Some(id) if self.tx.contains(node)? => Ok(Some(id)),
                _ => Ok(None),
            })?;
        }
        Ok(subset)
    }

    /// Returns the best hits of some segments. Whenever `keep` leaves too few, it searches again for
    /// eight times as many, unless so few are left that this would not be enough either.
    fn best(
        &self,
        segments: &[SeenSegment],
        weight: &dyn Weight,
        limit: usize,
        keep: Keep,
    ) -> Result<Vec<Hit>> {
        let readers = || segments.iter().map(|(segment, _)| &segment.reader);
        let total = readers().map(|reader| reader.num_docs() as usize).sum();
        let mut wanted = limit.min(total);
        while wanted > 0 {
            let collector = TopDocs::with_limit(wanted).order_by_score();
            let each = readers().zip(0..).map(|(it, at)| collector.collect_segment(weight, at, it));
            let top = collector.merge_fruits(each.collect::<Result<_, _>>()?)?;
            let mut hits = Vec::new();
            for (score, at) in &top {
                let (segment, stale) = &segments[at.segment_ord as usize];
                if let Some(node) = segment.nodes.first(at.doc_id).map(NodeId)
                    && hits.len() < limit
                    && stale.binary_search(&at.doc_id).is_err()
                    && keep(node)?
                {
                    hits.push(Hit { node, score: *score });
                }
            }
            if hits.len() == limit || top.len() < wanted || wanted == total {
                return Ok(hits);
            }
            if hits.len() < limit.div_ceil(4) && wanted >= SAMPLE {
                return best_kept(segments, weight, limit, keep);
            }
            wanted = wanted.saturating_mul(8).min(total);
        }
        Ok(Vec::new())
    }

    pub fn frequency(&self, query: &TextQuery) -> Result<(u64, u64)> {
        let schema = SCHEMA.as_ref().map_err(Clone::clone)?;
        let query = query.compile(&self.searchers.all())?;
        let weight = query.weight(EnableScoring::disabled_from_searcher(schema))?;
        let (mut matching, mut total) = (0, 0);
        for (segment, stale) in &self.searchers.segments {
            matching += u64::from(weight.count(&segment.reader)?);
            total += u64::from(segment.reader.num_docs()) - stale.len() as u64;
            if !stale.is_empty() {
                let mut found = weight.scorer(&segment.reader, 1.0)?;
                for &document in stale {
                    let at =
                        if found.doc() < document { found.seek(document) } else { found.doc() };
                    matching -= u64::from(at == document);
                }
            }
        }
        Ok((matching, total))
    }
}

/// Returns the best hits that `keep` accepts, in one pass. It asks `keep` about each match that would
/// be among the best so far, in the order of the index, in which records are cheap to read.
fn best_kept(
    segments: &[SeenSegment],
    weight: &dyn Weight,
    limit: usize,
    keep: Keep,
) -> Result<Vec<Hit>> {
    // The worst hit is on top. Among equal scores that is the later one, as in `TopDocs`.
    let mut best = BinaryHeap::new();
    let mut failure = None;
    let mut threshold = f32::MIN;
    for (at, (segment, stale)) in segments.iter().enumerate() {
        weight.for_each_pruning(threshold, &segment.reader, &mut |document, score| {
            let node = segment.nodes.first(document).map(NodeId);
            let node = node.filter(|_| stale.binary_search(&document).is_err());
            match node.map(|node| Ok((node, keep(node)?))) {
                Some(Ok((node, true))) => {
                    best.push((Reverse(OrderedFloat(score)), at, document, node));
                    if best.len() > limit {
                        best.pop();
                    }
                    if let Some((Reverse(worst), ..)) = best.peek().filter(|_| best.len() == limit)
                    {
                        threshold = worst.0;
                    }
                }
                Some(Err(error)) => (failure, threshold) = (Some(error), f32::MAX),
                _ => {}
            }
            threshold
        })?;
        if let Some(error) = failure {
            return Err(error);
        }
    }
    Ok(best.into_iter().map(|(Reverse(score), .., node)| Hit { node, score: score.0 }).collect())
}

impl Searchers {
    fn all(&self) -> Arc<[Arc<Segment>]> {
        self.segments.iter().map(|(segment, _)| Arc::clone(segment)).collect()
    }

    fn readers(&self) -> impl Iterator<Item = &SegmentReader> {
        self.segments.iter().map(|(segment, _)| &segment.reader)
    }

    fn statistics(&self) -> GroupStatistics {
        self.segments.iter().map(|(segment, _)| segment.statistics).sum()
    }
}

impl Bm25StatisticsProvider for Searchers {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        let each = self.readers().map(|it| Ok(it.inverted_index(field)?.total_num_tokens()));
        Ok(each.sum::<tantivy::Result<u64>>()? + self.statistics().tokens)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.readers().map(|reader| u64::from(reader.max_doc())).sum())
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        let each = self
            .readers()
            .map(|it| Ok(u64::from(it.inverted_index(term.field())?.doc_freq(term)?)));
        Ok(self.statistics().nodes_for(each.sum::<tantivy::Result<u64>>()?))
    }
}
