//! Searches some of the nodes of a full-text index as if the others had never been indexed.
//!
//! A filter on the hits is not enough for that. Scores, the frequencies of words, and the words to
//! which a prefix or a stem expands all tell of the other nodes. A [`Subset`] counts each of these
//! over its own nodes.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::query::{Bm25StatisticsProvider, EnableScoring, Query};
use tantivy::schema::Field;
use tantivy::{DocId, Term};

use super::groups::{Groups, Texts};
use super::indexes::{TEXT, builder};
use super::query::{Segments, word};
use super::reader::SCHEMA;
use super::searchers::FRESH_INDEX_BYTES;
use super::segments::{self, Segment};
use super::{Hit, TextQuery};
use crate::storage::cache::lock;
use crate::{Keep, NodeId, Result, Value};

/// The counts of at most this many words are remembered.
const MAX_COUNTED: usize = 4096;

/// Stands in a segment's list of nodes for a document that is not in the subset.
const LEFT_OUT: NodeId = NodeId(u64::MAX);

/// A full-text index in memory, of texts that the store does not have.
pub struct MemoryIndex(Vec<Arc<Segment>>);

impl MemoryIndex {
    /// Indexes the strings among the values of each node.
    pub fn new(nodes: impl Iterator<Item = Result<(NodeId, Vec<Value>)>>) -> Result<Self> {
        let directory = tantivy::directory::RamDirectory::create();
        let mut writer = builder().single_segment_index_writer(directory, FRESH_INDEX_BYTES)?;
        for node in nodes {
            let (node, values) = node?;
            let texts = Texts(values);
            if texts.strings().next().is_some() {
                texts.alone(node).into_iter().try_for_each(|it| writer.add_document(it))?;
            }
        }
        Ok(Self(segments::open(&writer.finalize()?, &[])?.0))
    }
}

/// One segment, with the node that each of its documents stands for.
struct Part {
    segment: Arc<Segment>,
    nodes: Vec<NodeId>,
}

/// Some of the nodes of one or more indexes, which are searched and scored as one collection.
#[derive(Default)]
pub struct Subset {
    parts: Vec<Part>,
    count: u64,
    tokens: u64,
    holders: Mutex<FxHashMap<Term, u64>>,
}

impl Subset {
    /// Adds the nodes of `index` that `keep` accepts.
    pub fn add(&mut self, index: &MemoryIndex, keep: impl Fn(NodeId) -> bool) -> Result<()> {
        index
            .0
            .iter()
            .try_for_each(|it| self.add_mapped(it, &[], &|node| Ok(keep(node).then_some(node))))
    }

    /// Adds each node for which `map` returns an id, under that id, except from the `stale` documents.
    pub(super) fn add_mapped(
        &mut self,
        segment: &Arc<Segment>,
        stale: &[DocId],
        map: &dyn Fn(NodeId) -> Result<Option<NodeId>>,
    ) -> Result<()> {
        let lengths = segment.reader.get_fieldnorms_reader(TEXT)?;
        let mut nodes = vec![LEFT_OUT; segment.reader.max_doc() as usize];
        for document in segment.reader.doc_ids_alive().filter(|it| stale.binary_search(it).is_err())
        {
            let Some(id) = segment.nodes.first(document) else { continue };
            let Some(node) = map(NodeId(id))? else { continue };
            nodes[document as usize] = node;
            self.count += 1;
            self.tokens += u64::from(length(segment.groups.as_ref(), &lengths, document));
        }
        self.parts.push(Part { segment: Arc::clone(segment), nodes });
        Ok(())
    }

    /// Works like [`Graph::search`](crate::Graph::search).
    pub fn search(&self, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        if self.count == 0 {
            return Ok(Vec::new());
        }
        let schema = SCHEMA.as_ref().map_err(Clone::clone)?;
        let scoring = EnableScoring::enabled_from_statistics_provider(self, schema);
        let (weight, mut all) = (self.compile(query)?.weight(scoring)?, Vec::new());
        for Part { segment, nodes } in &self.parts {
            weight.for_each(&segment.reader, &mut |document, score| {
                let node = nodes[document as usize];
                all.extend((node != LEFT_OUT).then_some(Hit { node, score }));
            })?;
        }
        all.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(b.node.cmp(&a.node)));
        let mut hits = Vec::new();
        for hit in all {
            if hits.len() == limit {
                break;
            }
            hits.extend(keep(hit.node)?.then_some(hit));
        }
        Ok(hits)
    }

    /// Returns how many of the nodes match, and how many there are.
    pub fn frequency(&self, query: &TextQuery) -> Result<(u64, u64)> {
        Ok((self.matches(&self.compile(query)?)?, self.count))
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    fn compile(&self, query: &TextQuery) -> Result<impl Query + use<>> {
        query.compile_within(&self.segments(), Some(self))
    }

    fn segments(&self) -> Segments {
        self.parts.iter().map(|part| Arc::clone(&part.segment)).collect()
    }

    fn matches(&self, query: &dyn Query) -> tantivy::Result<u64> {
        let schema = SCHEMA.as_ref().map_err(Clone::clone)?;
        let (weight, mut count) = (query.weight(EnableScoring::disabled_from_searcher(schema))?, 0);
        for Part { segment, nodes } in &self.parts {
            weight.for_each_no_score(&segment.reader, &mut |documents| {
                count += documents.iter().filter(|at| nodes[**at as usize] != LEFT_OUT).count();
            })?;
        }
        Ok(count as u64)
    }
}

/// Returns the length of a document's text, rounded as it is for scoring.
fn length(groups: Option<&Groups>, lengths: &FieldNormReader, document: DocId) -> u32 {
    match groups.map_or(0, |groups| groups.ranges(document).map(|range| range.length).sum()) {
        0 => lengths.fieldnorm(document),
        shared => FieldNormReader::id_to_fieldnorm(FieldNormReader::fieldnorm_to_id(shared)),
    }
}

impl Bm25StatisticsProvider for Subset {
    fn total_num_tokens(&self, _: Field) -> tantivy::Result<u64> {
        Ok(self.tokens)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(self.count)
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        if let Some(known) = lock(&self.holders).get(term) {
            return Ok(*known);
        }
        let count = self.matches(&*word(term.clone(), &self.segments()))?;
        let mut holders = lock(&self.holders);
        if holders.len() == MAX_COUNTED {
            holders.clear();
        }
        holders.insert(term.clone(), count);
        Ok(count)
    }
}
