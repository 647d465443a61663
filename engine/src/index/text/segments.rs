//! Opens the segments of a tantivy index, and keeps those that a later commit has not changed.

use std::sync::Arc;

use tantivy::columnar::Column;
use tantivy::directory::{Directory, META_LOCK};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, SegmentReader, TERMINATED, Term};

use super::groups::{GroupStatistics, Groups};
use super::indexes::{NODE, NODE_FIELD, Progress, TEXT};
use crate::{NodeId, Result};

/// A segment, with the columns that every search needs. All threads share it.
pub(super) struct Segment {
    pub reader: SegmentReader,
    pub nodes: Column<u64>,
    pub groups: Option<Groups>,
    pub statistics: GroupStatistics,
}

impl Segment {
    fn open(segment: &tantivy::Segment) -> Result<Self> {
        let reader = SegmentReader::open(segment)?;
        // If another process is deleting the index, tantivy mistakes a missing file of positions for
        // an empty one. Opening the inverted index here makes that fail before any search.
        reader.inverted_index(TEXT)?;
        let (nodes, groups) = (reader.fast_fields().u64(NODE_FIELD)?, Groups::of(&reader)?);
        let statistics = GroupStatistics::of(&reader, groups.as_ref())?;
        Ok(Self { reader, nodes, groups, statistics })
    }
}

/// Returns the segments of an index's last commit, and how far that commit got. A segment that is
/// among `known` is not opened again.
pub(super) fn open(
    index: &tantivy::Index,
    known: &[Arc<Segment>],
) -> Result<(Vec<Arc<Segment>>, Option<Progress>)> {
    // This keeps a writer from deleting the commit's files before they are open.
    let _lock = index.directory().acquire_lock(&META_LOCK).map_err(tantivy::TantivyError::from)?;
    let commit = index.load_metas()?;
    let segments = commit.segments.iter().map(|meta| {
        let is_same = |segment: &&Arc<Segment>| {
            segment.reader.segment_id() == meta.id()
                && segment.reader.delete_opstamp() == meta.delete_opstamp()
        };
        match known.iter().find(is_same) {
            Some(segment) => Ok(Arc::clone(segment)),
            None => Segment::open(&index.segment(meta.clone())).map(Arc::new),
        }
    });
    Ok((segments.collect::<Result<_>>()?, Progress::of(&commit)))
}

/// Returns a segment's documents for these nodes, in order, except those that are deleted.
pub(super) fn documents_of(segment: &SegmentReader, nodes: &[NodeId]) -> Result<Vec<DocId>> {
    let mut documents = Vec::new();
    for node in nodes {
        let term = Term::from_field_u64(NODE, node.0);
        let found = segment.inverted_index(NODE)?.read_postings(&term, IndexRecordOption::Basic)?;
        let Some(mut found) = found else { continue };
        while found.doc() != TERMINATED {
            documents.extend(Some(found.doc()).filter(|document| !segment.is_deleted(*document)));
            found.advance();
        }
    }
    documents.sort_unstable();
    Ok(documents)
}
