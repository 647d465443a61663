//! Indexes the lines that several nodes share only once.
//!
//! Every node is one tantivy document. Nodes whose texts mostly repeat one another, such as the
//! views of one page, form a group. The members of a group are consecutive documents, and the first
//! one holds the lines of them all. Each member lists the ranges of that shared text that make up
//! its own text. From those, [`super::matching`] can tell exactly which members hold a word or a
//! phrase, and how often. A group can only be deleted as a whole.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tantivy::columnar::Column;
use tantivy::{DocId, SegmentReader, TantivyDocument};

use super::covered;
use super::indexes::{MEMBERS, NODE, NODE_FIELD, RANGES, SHARED, TEXT};
use super::segments::documents_of;
use super::tokens::split;
use crate::layout::near_duplicates::{RecentLines, Sketch};
use crate::layout::transaction::Transaction;
use crate::{Index, NodeId, Result, Value};

/// Groups are kept this small because a change to one member indexes the others again, and a search
/// looks at each member in turn.
pub(super) const MAX_MEMBERS: u32 = 32;
/// A text that is shorter than this never joins a group. A single group makes its whole segment
/// slower to search, and an index of paragraphs should not pay that for a few long ones.
const MIN_BYTES: usize = 1280;
/// A text that is longer than this never joins a group, and a group that is longer takes no more
/// members.
const MAX_BYTES: usize = 256 << 10;
/// At most this many groups wait for more members at one time.
const MAX_OPEN: usize = 48;
/// A repeated line with fewer positions than this is indexed again, because a new range would cost
/// more. That does not apply if the line continues the current range.
const MIN_RANGE_POSITIONS: u32 = 4;

/// A run of consecutive positions in a group's text that are also consecutive in a member's text.
#[derive(Clone, Copy)]
pub(super) struct PositionRange {
    pub start: u32,
    pub length: u32,
    /// This is true if the range continues the same string as the previous range, so that a phrase
    /// may span both.
    pub joined: bool,
}

impl PositionRange {
    /// A position takes at least two bytes of text, so a range's length fits in this many bits.
    const LENGTH_BITS: u32 = MAX_BYTES.ilog2();

    pub fn end(self) -> u32 {
        self.start + self.length
    }

    fn encode(self) -> u64 {
        (u64::from(self.start) << Self::LENGTH_BITS | u64::from(self.length)) << 1
            | u64::from(self.joined)
    }

    fn decode(bits: u64) -> Self {
        let (start, length) = (bits >> 1 >> Self::LENGTH_BITS, bits >> 1 & (MAX_BYTES as u64 - 1));
        Self { start: start as u32, length: length as u32, joined: bits & 1 == 1 }
    }
}

/// The values of a node's indexed properties.
pub(super) struct Texts(pub Vec<Value>);

impl Texts {
    fn of(tx: &Transaction, index: &Index, node: NodeId) -> Result<Self> {
        let Some(of) = covered::find(tx, index, node)? else { return Ok(Self(Vec::new())) };
        let values = index.keys.iter().map(|key| tx.property(of, *key));
        values.collect::<Result<_>>().map(Self)
    }

    /// Returns the strings among the values, including those inside lists.
    pub fn strings(&self) -> impl Iterator<Item = &str> + Clone {
        let values = self.0.iter();
        let items = values.flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
        items.filter_map(Value::as_str)
    }

    /// Builds the document of a node that is in no group.
    pub fn alone(&self, node: NodeId) -> Vec<TantivyDocument> {
        let mut document = TantivyDocument::new();
        self.strings().for_each(|text| document.add_text(TEXT, text));
        document.add_u64(NODE, node.0);
        vec![document]
    }
}

struct Line {
    bytes: Range<usize>,
    positions: Range<u32>,
}

/// A group that is still taking members.
enum Group {
    /// Most nodes never get a second member, so the first text is not split into lines until one
    /// comes.
    One(NodeId, Texts),
    Many(Shared),
}

#[derive(Default)]
struct Shared {
    text: String,
    lines: Vec<Line>,
    /// This maps the hash of a line to its last place in `lines`.
    by_hash: FxHashMap<u64, usize>,
    members: Vec<(NodeId, Vec<PositionRange>)>,
}

impl Shared {
    fn end(&self) -> u32 {
        self.lines.last().map_or(0, |line| line.positions.end)
    }

    fn add(&mut self, node: NodeId, texts: &Texts) {
        let (mut ranges, earlier) = (Vec::<PositionRange>::new(), self.lines.len());
        for text in texts.strings() {
            let (mut joined, mut following) = (false, earlier);
            for line in text.split('\n') {
                let at = self.find(line, following, earlier).unwrap_or_else(|| self.append(line));
                // A new line is assumed to replace an old one, so the next line is expected one
                // further on.
                following = if at < earlier { at + 1 } else { following + 1 };
                let Range { start, end } = self.lines[at].positions;
                match ranges.last_mut() {
                    _ if start == end => continue,
                    Some(last) if joined && last.end() == start => last.length += end - start,
                    _ => ranges.push(PositionRange { start, length: end - start, joined }),
                }
                joined = true;
            }
        }
        self.members.push((node, ranges));
    }

    /// Finds `line` among the first `earlier` lines. It tries the place `expected` first.
    fn find(&self, line: &str, expected: usize, earlier: usize) -> Option<usize> {
        let is_it = |at: &usize| *at < earlier && self.text[self.lines[*at].bytes.clone()] == *line;
        let is_long = |at: &usize| self.lines[*at].positions.len() >= MIN_RANGE_POSITIONS as usize;
        Some(expected).filter(is_it).or_else(|| {
            let at = self.by_hash.get(&FxBuildHasher.hash_one(line)).copied().filter(is_it)?;
            // A short line is worth a new range if no range is in progress, as at the top of a
            // sidebar.
            (expected >= earlier || is_long(&at)).then_some(at)
        })
    }

    fn append(&mut self, line: &str) -> usize {
        let (start, from) = (self.end(), self.text.len());
        self.text.extend([line, "\n"]);
        let positions = start..start + split(line, |_, _, _| {}) as u32;
        self.by_hash.insert(FxBuildHasher.hash_one(line), self.lines.len());
        self.lines.push(Line { bytes: from..from + line.len(), positions });
        self.lines.len() - 1
    }
}

impl Group {
    fn add(&mut self, node: NodeId, texts: &Texts) {
        if let Self::One(first, its) = self {
            let mut shared = Shared::default();
            shared.add(*first, its);
            *self = Self::Many(shared);
        }
        if let Self::Many(shared) = self {
            shared.add(node, texts);
        }
    }

    fn is_full(&self) -> bool {
        matches!(self, Self::Many(shared)
            if shared.members.len() == MAX_MEMBERS as usize || shared.text.len() > MAX_BYTES)
    }

    fn documents(self) -> Vec<TantivyDocument> {
        let shared = match self {
            Self::One(node, texts) => return texts.alone(node),
            Self::Many(shared) => shared,
        };
        let (mut documents, mut positions) = (Vec::new(), 0);
        for (node, ranges) in &shared.members {
            let mut document = TantivyDocument::new();
            document.add_u64(NODE, node.0);
            ranges.iter().for_each(|range| document.add_u64(RANGES.0, range.encode()));
            positions += ranges.iter().map(|range| u64::from(range.length)).sum::<u64>();
            documents.push(document);
        }
        documents[0].add_text(TEXT, &shared.text);
        documents[0].add_u64(MEMBERS.0, shared.members.len() as u64);
        documents[0].add_u64(SHARED.0, positions - u64::from(shared.end()));
        documents
    }
}

/// Builds the documents of those `nodes` that the index should hold, and passes them to `add` one
/// group at a time.
pub(super) fn documents(
    tx: &Transaction,
    index: &Index,
    nodes: &[NodeId],
    mut add: impl FnMut(Vec<TantivyDocument>) -> tantivy::Result<()>,
) -> Result<()> {
    // An open group's key is the id of its first node.
    let (mut open, mut similar) = (BTreeMap::<u64, Group>::new(), RecentLines::default());
    for &node in nodes {
        let texts = Texts::of(tx, index, node)?;
        let (sketch, bytes) = (Sketch::of(texts.strings()), texts.strings().map(str::len).sum());
        if sketch.is_empty() || !(MIN_BYTES..=MAX_BYTES).contains(&bytes) {
            if texts.strings().next().is_some() {
                add(texts.alone(node))?;
            }
            continue;
        }
        let (key, group) = match similar.find(&sketch).and_then(|key| open.remove_entry(&key)) {
            Some((key, mut group)) => {
                group.add(node, &texts);
                (key, group)
            }
            None => (node.0, Group::One(node, texts)),
        };
        similar.note(&sketch, key);
        if group.is_full() {
            add(group.documents())?;
        } else if open.insert(key, group).is_none()
            && open.len() > MAX_OPEN
            && let Some((_, oldest)) = open.pop_first()
        {
            add(oldest.documents())?;
        }
    }
    Ok(open.into_values().try_for_each(|group| add(group.documents()))?)
}

/// Estimates how much there is to index for `nodes`, from an even sample of them.
pub(super) fn estimate_bytes(tx: &Transaction, index: &Index, nodes: &[NodeId]) -> Result<usize> {
    const SAMPLES: usize = 64;
    /// A document takes about as much memory as this much text, even if it has none.
    const DOCUMENT_BYTES: usize = 64;
    let (step, mut bytes) = (nodes.len().div_ceil(SAMPLES).max(1), 0);
    for node in nodes.iter().step_by(step) {
        bytes +=
            DOCUMENT_BYTES + Texts::of(tx, index, *node)?.strings().map(str::len).sum::<usize>();
    }
    Ok(bytes * step)
}

/// The groups of one segment.
#[derive(Clone)]
pub(super) struct Groups {
    members: Column<u64>,
    ranges: Column<u64>,
}

impl Groups {
    /// Returns `None` if the segment has no groups.
    pub fn of(segment: &SegmentReader) -> tantivy::Result<Option<Self>> {
        let columns = segment.fast_fields();
        let Some(members) = columns.column_opt::<u64>(MEMBERS.1)? else { return Ok(None) };
        if members.values.num_vals() == 0 {
            return Ok(None);
        }
        Ok(Some(Self { members, ranges: columns.u64(RANGES.1)? }))
    }

    /// Describes a segment in which every document stands alone.
    pub fn none(segment: &SegmentReader) -> Self {
        let empty = Column::build_empty_column(segment.max_doc());
        Self { members: empty.clone(), ranges: empty }
    }

    /// Returns the documents of the group that starts at `first`, if one starts there.
    pub fn starting_at(&self, first: DocId) -> Option<Range<DocId>> {
        self.members.first(first).map(|count| first..first + count as u32)
    }

    fn around(&self, document: DocId) -> Option<Range<DocId>> {
        let mut before = (document.saturating_sub(MAX_MEMBERS - 1)..=document).rev();
        before.find_map(|first| self.starting_at(first)).filter(|group| group.contains(&document))
    }

    pub fn ranges(&self, member: DocId) -> impl Iterator<Item = PositionRange> {
        self.ranges.values_for_doc(member).map(PositionRange::decode)
    }
}

/// Returns `nodes` and every node that shares a group with one of them, in order of id.
pub(super) fn with_group_members(
    index: &tantivy::Index,
    mut nodes: Vec<NodeId>,
) -> Result<Vec<NodeId>> {
    let given = nodes.len();
    for segment in index.searchable_segments()? {
        let segment = SegmentReader::open(&segment)?;
        let documents = documents_of(&segment, &nodes[..given])?;
        if !documents.is_empty()
            && let Some(groups) = Groups::of(&segment)?
        {
            let ids = segment.fast_fields().u64(NODE_FIELD)?;
            let members = documents.into_iter().filter_map(|it| groups.around(it)).flatten();
            nodes.extend(members.filter_map(|member| ids.first(member)).map(NodeId));
        }
    }
    nodes.sort_unstable();
    nodes.dedup();
    Ok(nodes)
}

/// Corrects tantivy's statistics, which count the text that a group shares only once.
#[derive(Clone, Copy, Default)]
pub(super) struct GroupStatistics {
    /// The nodes' own texts have this many more positions than the index stores.
    pub tokens: u64,
    nodes: u64,
    /// This counts the documents that hold text: one for each group, and one for each other node.
    texts: u64,
}

impl std::iter::Sum for GroupStatistics {
    fn sum<I: Iterator<Item = Self>>(segments: I) -> Self {
        segments.fold(Self::default(), |a, b| Self {
            tokens: a.tokens + b.tokens,
            nodes: a.nodes + b.nodes,
            texts: a.texts + b.texts,
        })
    }
}

impl GroupStatistics {
    pub fn of(segment: &SegmentReader, groups: Option<&Groups>) -> Result<Self> {
        let nodes = u64::from(segment.max_doc());
        let mut sharing = Self { tokens: 0, nodes, texts: nodes };
        if let Some(groups) = groups {
            sharing.texts -= groups.members.values.iter().map(|count| count - 1).sum::<u64>();
            sharing.tokens = segment.fast_fields().u64(SHARED.1)?.values.iter().sum();
        }
        Ok(sharing)
    }

    /// Estimates how many nodes hold a term, given how many stored texts hold it.
    pub fn nodes_for(&self, texts: u64) -> u64 {
        texts * self.nodes / self.texts.max(1)
    }
}
