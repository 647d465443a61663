//! Searches a stored index together with the nodes that it has not caught up on.

use std::sync::Arc;

use tantivy::collector::{Count, TopDocs};
use tantivy::query::{Bm25StatisticsProvider, Query};
use tantivy::schema::Field;
use tantivy::{ReloadPolicy, Searcher, Term};

use super::indexes::{NODE_FIELD, TEXT, TextIndexes, builder, watermark};
use super::{Subset, TextQuery, groups};
use crate::index::outbox;
use crate::index::source::{NodeSource, Transactions};
use crate::layout::transaction::Transaction;
use crate::storage::cache::lock;
use crate::{Error, Index, IndexKind, Keep, NodeId, Result};

/// The in-memory index sizes its table of terms from this budget, and grows past it if it must.
pub(super) const FRESH_INDEX_BYTES: usize = 2 << 20;

/// A node that matched, and its BM25 score.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    pub node: NodeId,
    pub score: f32,
}

/// Everything that is needed to search one index as of one outbox entry.
pub(super) struct Searchers {
    as_of: u64,
    /// This is the stored index, with the last outbox entry that it covers.
    stored: Option<(Searcher, u64)>,
    /// These nodes, in order of id, are out of date in `stored`. `fresh` indexes their current
    /// text.
    stale: Vec<NodeId>,
    fresh: Option<Searcher>,
    statistics: groups::GroupStatistics,
}

pub(super) fn searcher(index: &tantivy::Index) -> Result<Searcher> {
    let found = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
    // If another process is deleting the index, tantivy mistakes a missing file of positions for an
    // empty one. Opening each inverted index here makes that fail before any search.
    for segment in found.segment_readers() {
        segment.inverted_index(TEXT)?;
    }
    Ok(found)
}

impl Searchers {
    fn load(
        tx: &Transaction,
        indexes: &TextIndexes,
        store: &dyn Transactions,
        index: &Index,
        last: Option<&Self>,
    ) -> Result<Self> {
        let is_current = |(_, mark): &(Searcher, u64)| *mark >= outbox::start(tx, index);
        // The watermark is read before the index. If another process commits in between, some nodes
        // are covered twice, but none is missed.
        let open = || {
            let opened = indexes.open(index).ok()?;
            let mark = watermark(&opened).ok()??;
            Some((searcher(&opened).ok()?, mark)).filter(is_current)
        };
        let rebuild = || {
            let write_lock = indexes.try_lock().ok()??;
            indexes.catch_up(store, index, true, &write_lock).ok()?;
            open()
        };
        let stored = last.and_then(|last| last.stored.clone()).filter(is_current);
        let stored = stored.or_else(open).or_else(rebuild);
        let stale = match &stored {
            Some((_, mark)) => outbox::after(tx, index, *mark)?,
            None => tx.covered_by(index)?,
        };
        let fresh = (!stale.is_empty()).then(|| index_in_memory(tx, index, &stale)).transpose()?;
        let statistics =
            groups::GroupStatistics::of(stored.iter().map(|(searcher, _)| searcher).chain(&fresh))?;
        Ok(Self { as_of: outbox::end(tx, index), stored, stale, fresh, statistics })
    }

    fn all(&self) -> Vec<&Searcher> {
        self.stored.iter().map(|(searcher, _)| searcher).chain(&self.fresh).collect()
    }

    fn sum(&self, of: impl Fn(&Searcher) -> tantivy::Result<u64>) -> tantivy::Result<u64> {
        self.all().into_iter().map(of).sum()
    }
}

fn index_in_memory(tx: &Transaction, index: &Index, nodes: &[NodeId]) -> Result<Searcher> {
    let directory = tantivy::directory::RamDirectory::create();
    let mut writer = builder().single_segment_index_writer(directory, FRESH_INDEX_BYTES)?;
    groups::documents(tx, index, nodes, |group| {
        group.into_iter().try_for_each(|document| writer.add_document(document))
    })?;
    searcher(&writer.finalize()?)
}

/// The stored and the fresh index are scored as one collection.
impl Bm25StatisticsProvider for Searchers {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        Ok(self.sum(|searcher| searcher.total_num_tokens(field))? + self.statistics.tokens)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        self.sum(Searcher::total_num_docs)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        Ok(self.statistics.nodes_for(self.sum(|searcher| searcher.doc_freq(term))?))
    }
}

pub(crate) struct TextReader<'g> {
    tx: &'g Transaction,
    searchers: Arc<Searchers>,
}

impl<'g> TextReader<'g> {
    /// Opens the index called `name` as of `tx`. An unusable index is rebuilt through `store`.
    pub fn open(
        tx: &'g Transaction,
        indexes: &TextIndexes,
        store: &dyn Transactions,
        name: &str,
    ) -> Result<Self> {
        let is_text = |index: &&Index| match index.kind {
            IndexKind::FullText => true,
            IndexKind::Range | IndexKind::Unique => false,
        };
        let Some(index) = tx.catalog.index(name).filter(is_text) else {
            return Err(Error::Schema(
                format!("there is no full-text index named `{name}`").into(),
            ));
        };
        let cache = &indexes.searchers;
        let last = lock(cache).get(&index.id).cloned();
        if let Some(last) = last.as_ref().filter(|last| last.as_of == outbox::end(tx, index)) {
            return Ok(Self { tx, searchers: Arc::clone(last) });
        }
        let searchers = Arc::new(Searchers::load(tx, indexes, store, index, last.as_deref())?);
        // A write transaction's searchers are not cached, because its outbox entries may be rolled
        // back and their numbers used again.
        if tx.table.is_read_only() {
            lock(cache).insert(index.id, Arc::clone(&searchers));
        }
        Ok(Self { tx, searchers })
    }

    pub fn search(&self, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        let Searchers { stored, stale, fresh, .. } = &*self.searchers;
        let query = query.compile(&self.searchers.all())?;
        let mut hits = Vec::new();
        if let Some((stored, _)) = stored {
            // The stored index may also be ahead of this transaction, and hold nodes that it cannot
            // see.
            hits = self.best(stored, &query, limit, &|node| {
                Ok(stale.binary_search(&node).is_err() && self.tx.contains(node)? && keep(node)?)
            })?;
        }
        if let Some(fresh) = fresh {
            hits.extend(self.best(fresh, &query, limit, keep)?);
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.node.cmp(&a.node)));
        hits.truncate(limit);
        Ok(hits)
    }

    pub fn frequency(&self, query: &TextQuery) -> Result<(u64, u64)> {
        let query = query.compile(&self.searchers.all())?;
        let matching =
            self.searchers.sum(|searcher| Ok(searcher.search(&query, &Count)? as u64))?;
        Ok((matching, self.searchers.sum(|searcher| Ok(searcher.num_docs()))?))
    }

    /// Returns the nodes for which `map` gives an id, each under that id.
    pub fn subset(&self, map: &dyn Fn(NodeId) -> Option<NodeId>) -> Result<Subset> {
        let (Searchers { stored, stale, fresh, .. }, mut subset) =
            (&*self.searchers, Subset::default());
        if let Some((stored, _)) = stored {
            subset.add_mapped(stored, &|node| match map(node) {
                Some(id) if stale.binary_search(&node).is_err() && self.tx.contains(node)? => {
                    Ok(Some(id))
                }
                _ => Ok(None),
            })?;
        }
        fresh.iter().try_for_each(|fresh| subset.add_mapped(fresh, &|node| Ok(map(node))))?;
        Ok(subset)
    }

    /// Returns the best hits of one searcher. Whenever `keep` leaves too few, it searches again for
    /// eight times as many.
    fn best(
        &self,
        from: &Searcher,
        query: &dyn Query,
        limit: usize,
        keep: Keep,
    ) -> Result<Vec<Hit>> {
        let segments = from.segment_readers().iter();
        let ids: Vec<_> =
            segments.map(|s| s.fast_fields().u64(NODE_FIELD)).collect::<Result<_, _>>()?;
        let total = from.num_docs() as usize;
        let mut wanted = limit.min(total);
        while wanted > 0 {
            let collector = TopDocs::with_limit(wanted).order_by_score();
            let top = from.search_with_statistics_provider(query, &collector, &*self.searchers)?;
            let mut hits = Vec::new();
            for (score, at) in &top {
                let node = ids[at.segment_ord as usize].first(at.doc_id).map(NodeId);
                if let Some(node) = node
                    && hits.len() < limit
                    && keep(node)?
                {
                    hits.push(Hit { node, score: *score });
                }
            }
            if hits.len() == limit || top.len() < wanted || wanted == total {
                return Ok(hits);
            }
            wanted = wanted.saturating_mul(8).min(total);
        }
        Ok(Vec::new())
    }
}
