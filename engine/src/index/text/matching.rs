//! Finds a word or a phrase in nodes that may share their text in [groups](super::groups).
//!
//! A segment that has no groups is searched with tantivy's own queries, which are faster because
//! they skip documents that cannot score high enough.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::query::{
    Bm25Weight, EnableScoring, Explanation, PhraseQuery, Query, Scorer, TermQuery, Weight,
};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, Result, Score, SegmentReader, TERMINATED, TantivyError, Term};

use super::groups::{Groups, MAX_MEMBERS, PositionRange};
use super::indexes::TEXT;
use super::segments::Segment;

/// A prefix at the end of a phrase matches at most this many terms of a segment, as in tantivy.
const MAX_ENDINGS: usize = 50;

/// A query for one term, or for a phrase of several terms with their positions. If `prefix` is
/// true, the last term of a phrase matches any word that starts with it.
#[derive(Clone)]
pub(super) struct Words {
    pub terms: Vec<(usize, Term)>,
    pub prefix: bool,
    /// These are the segments that the query may run on.
    pub segments: Arc<[Arc<Segment>]>,
}

impl fmt::Debug for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Words").field(&self.terms).field(&self.prefix).finish()
    }
}

impl Query for Words {
    fn weight(&self, scoring: EnableScoring<'_>) -> Result<Box<dyn Weight>> {
        let plain = match (&self.terms[..], self.prefix) {
            ([(_, term)], _) => {
                Some(TermQuery::new(term.clone(), IndexRecordOption::WithFreqs).weight(scoring)?)
            }
            (terms, false) => Some(PhraseQuery::new_with_offset(terms.to_vec()).weight(scoring)?),
            // tantivy's query for this ignores the statistics that it is given.
            (_, true) => None,
        };
        let whole = &self.terms[..self.terms.len() - usize::from(self.prefix)];
        let bm25 = match scoring {
            EnableScoring::Enabled { statistics_provider, .. }
                if !(self.prefix && whole.len() == 1) =>
            {
                let terms: Vec<Term> = whole.iter().map(|(_, term)| term.clone()).collect();
                Some(Bm25Weight::for_terms(statistics_provider, &terms)?)
            }
            // tantivy gives the score 1 to a phrase of one word and one prefix, so this does too.
            _ => None,
        };
        Ok(Box::new(WordsWeight { words: self.clone(), plain, bm25 }))
    }
}

struct WordsWeight {
    words: Words,
    plain: Option<Box<dyn Weight>>,
    bm25: Option<Bm25Weight>,
}

impl WordsWeight {
    fn slots(&self, segment: &SegmentReader) -> Result<Vec<Slot>> {
        let (Words { terms, prefix, .. }, inverted) = (&self.words, segment.inverted_index(TEXT)?);
        let (option, mut slots) = (IndexRecordOption::WithFreqsAndPositions, Vec::new());
        for (at, (position, term)) in terms.iter().enumerate() {
            let mut postings = Vec::new();
            if *prefix && at + 1 == terms.len() {
                let start = term.serialized_value_bytes();
                let mut stream = inverted.terms().range().ge(start).into_stream()?;
                while postings.len() < MAX_ENDINGS
                    && let Some((_, info)) =
                        stream.next().filter(|(term, _)| term.starts_with(start))
                {
                    postings.push(inverted.read_postings_from_terminfo(info, option)?);
                }
            } else {
                postings.extend(inverted.read_postings(term, option)?);
            }
            let offset = (position - terms[0].0) as u32;
            slots.push(Slot { offset, postings, positions: Vec::new() });
        }
        Ok(slots)
    }

    fn groups(&self, segment: &SegmentReader) -> Option<&Groups> {
        let mut known = self.words.segments.iter();
        known.find(|it| it.reader.segment_id() == segment.segment_id())?.groups.as_ref()
    }

    /// Returns tantivy's own query, if there is one that can search this segment.
    fn plain(&self, segment: &SegmentReader) -> Option<&dyn Weight> {
        self.plain.as_deref().filter(|_| self.groups(segment).is_none())
    }

    fn own_scorer(&self, segment: &SegmentReader, boost: Score) -> Result<WordsScorer> {
        let groups = self.groups(segment).cloned().unwrap_or_else(|| Groups::none(segment));
        let mut scorer = WordsScorer {
            slots: self.slots(segment)?,
            groups,
            lengths: segment.get_fieldnorms_reader(TEXT)?,
            bm25: self.bm25.as_ref().map(|bm25| bm25.boost_by(boost)),
            group: 0..0,
            starts: Vec::new(),
            ranges: Vec::new(),
            document: 0,
            count: 0,
            length: 0,
        };
        scorer.find(0);
        Ok(scorer)
    }
}

impl Weight for WordsWeight {
    fn scorer(&self, segment: &SegmentReader, boost: Score) -> Result<Box<dyn Scorer>> {
        match self.plain(segment) {
            Some(plain) => plain.scorer(segment, boost),
            None => Ok(Box::new(self.own_scorer(segment, boost)?)),
        }
    }

    fn count(&self, segment: &SegmentReader) -> Result<u32> {
        match (self.plain(segment), segment.alive_bitset()) {
            (Some(plain), _) => plain.count(segment),
            (None, Some(alive)) => Ok(self.own_scorer(segment, 1.0)?.count(alive)),
            (None, None) => Ok(self.own_scorer(segment, 1.0)?.count_including_deleted()),
        }
    }

    fn explain(&self, _: &SegmentReader, _: DocId) -> Result<Explanation> {
        Err(TantivyError::InvalidArgument("scores are not explained".into()))
    }
}

/// One word of a phrase. It holds the terms that match the word, and their positions in the current
/// text.
struct Slot {
    offset: u32,
    postings: Vec<SegmentPostings>,
    positions: Vec<u32>,
}

impl Slot {
    /// Moves to the first text from `target` on that has the word, and returns it.
    fn seek(&mut self, target: DocId) -> DocId {
        let seek = |term: &mut SegmentPostings| {
            if term.doc() < target { term.seek(target) } else { term.doc() }
        };
        self.postings.iter_mut().map(seek).min().unwrap_or(TERMINATED)
    }

    fn read(&mut self, text: DocId) {
        self.positions.clear();
        for term in self.postings.iter_mut().filter(|term| term.doc() == text) {
            term.append_positions_with_offset(0, &mut self.positions);
        }
        if self.postings.len() > 1 {
            self.positions.sort_unstable();
        }
    }

    fn has(&self, position: u32) -> bool {
        self.positions.binary_search(&position).is_ok()
    }
}

struct WordsScorer {
    slots: Vec<Slot>,
    groups: Groups,
    lengths: FieldNormReader,
    bm25: Option<Bm25Weight>,
    /// These are the documents that share the current text, and the positions in that text at which
    /// the phrase starts.
    group: Range<DocId>,
    starts: Vec<u32>,
    ranges: Vec<PositionRange>,
    /// These are the current match, how often it holds the phrase, and its length as tantivy rounds
    /// it.
    document: DocId,
    count: u32,
    length: u8,
}

impl WordsScorer {
    /// Moves to the first match from `target` on.
    fn find(&mut self, mut target: DocId) -> DocId {
        self.document = loop {
            while target < self.group.end {
                if self.weigh_member(target) {
                    self.document = target;
                    return target;
                }
                target += 1;
            }
            let text = self.next_text(self.group.end.max(target.saturating_sub(MAX_MEMBERS - 1)));
            if text == TERMINATED {
                break TERMINATED;
            }
            let members = self.groups.starting_at(text);
            self.group = members.clone().unwrap_or(text..text + 1);
            if self.group.end <= target {
                continue;
            }
            self.read(text);
            target = target.max(text);
            if members.is_none() {
                (self.count, self.length) =
                    (self.starts.len() as u32, self.lengths.fieldnorm_id(text));
                if self.count > 0 {
                    break text;
                }
                target += 1;
            }
        };
        self.document
    }

    /// Returns the first text from `target` on that has every word.
    fn next_text(&mut self, mut target: DocId) -> DocId {
        loop {
            let reached = self.slots.iter_mut().fold(target, |target, slot| slot.seek(target));
            if reached == target || reached == TERMINATED {
                return reached;
            }
            target = reached;
        }
    }

    fn read(&mut self, text: DocId) {
        self.slots.iter_mut().for_each(|slot| slot.read(text));
        let (first, rest) = (&self.slots[0], &self.slots[1..]);
        let goes_on = |start: &&u32| rest.iter().all(|slot| slot.has(**start + slot.offset));
        self.starts.clear();
        self.starts.extend(first.positions.iter().filter(goes_on));
    }

    /// Counts the phrase in one member of the current group, and returns whether it occurs there.
    fn weigh_member(&mut self, member: DocId) -> bool {
        self.ranges.clear();
        self.ranges.extend(self.groups.ranges(member));
        let reach = self.slots.last().map_or(0, |slot| slot.offset);
        let (mut count, mut length) = (0, 0);
        for (at, range) in self.ranges.iter().enumerate() {
            // A phrase that starts at or after this position ends outside the range.
            let edge = range.end().saturating_sub(reach).max(range.start);
            let from = &self.starts[self.starts.partition_point(|start| *start < range.start)..];
            count += from.iter().take_while(|start| **start < edge).count();
            count += (edge..range.end()).filter(|start| self.crosses(at, *start)).count();
            length += range.length;
        }
        if count > 0 {
            (self.count, self.length) = (count as u32, FieldNormReader::fieldnorm_to_id(length));
        }
        count > 0
    }

    /// Whether the phrase starts at `start` in the range `at`, and continues in the following
    /// ranges.
    fn crosses(&self, at: usize, start: u32) -> bool {
        self.slots.iter().all(|slot| {
            let (mut at, mut position) = (at, start + slot.offset);
            while position >= self.ranges[at].end() {
                let Some(next) = self.ranges.get(at + 1).filter(|next| next.joined) else {
                    return false;
                };
                (at, position) = (at + 1, position - self.ranges[at].end() + next.start);
            }
            slot.has(position)
        })
    }
}

impl DocSet for WordsScorer {
    fn advance(&mut self) -> DocId {
        self.seek((self.document + 1).min(TERMINATED))
    }

    fn seek(&mut self, target: DocId) -> DocId {
        if target <= self.document { self.document } else { self.find(target) }
    }

    fn doc(&self) -> DocId {
        self.document
    }

    fn size_hint(&self) -> u32 {
        let texts = |slot: &Slot| slot.postings.iter().map(DocSet::size_hint).sum();
        self.slots.iter().map(texts).min().unwrap_or(0)
    }
}

impl Scorer for WordsScorer {
    fn score(&mut self) -> Score {
        self.bm25.as_ref().map_or(1.0, |bm25| bm25.score(self.length, self.count))
    }
}
