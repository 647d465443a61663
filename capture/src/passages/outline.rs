//! Keeps the outline of a document, which recognises its passages in later frames and decides where
//! new passages go.
//!
//! An outline holds hashes and positions. It holds the text of a passage only until that text is
//! stored.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Findings;
use super::comparison::{Comparison, RemovedPieces};
use super::cutting::{self, PASSAGE_BYTES};
use super::matching::Match;
use super::pieces::{Layout, Piece, Role};

/// When passages are inserted between two others, the gap between those two positions is divided by
/// this number. The new passages share one such part, which leaves room for the passages that tend
/// to follow.
const GAP_DIVISOR: f64 = 64.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub text: String,
    pub speaker: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Passage {
    /// The id of the passage's node, or `None` until it is stored.
    pub node: Option<u64>,
    /// The sort key among the document's passages. All versions of one passage have the same
    /// position.
    pub position: f64,
    pub pieces: Vec<u32>,
    pub replaced: bool,
    /// Whether the passage stayed in place while the text beside it scrolled.
    pub pinned: bool,
    /// Whether the passage came into view by scrolling. The text of a fixed pane never does.
    pub scrolled_in: bool,
    /// The visit in which the passage was written. `seen` is the last visit that showed it.
    pub written: u32,
    pub seen: u32,
    /// The passage's text, if it has not been stored yet.
    pub text: Option<Text>,
}

/// Says how well a frame shows a passage. The variants are in order from worst to best, and a
/// passage cites the frame that shows it best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// The frame shows at least half of the passage, at the edge of the window.
    Part,
    Whole,
    /// The passage's text was taken from this frame.
    Written,
}

#[derive(Default)]
pub struct Outline {
    pub passages: Vec<Passage>,
    /// The number of times that the user has come to the document. A passage can grow only during
    /// the visit in which it was written.
    pub visit: u32,
    /// The hash of the name under which the user writes in this chat, once that is known.
    pub user: Option<u32>,
    /// The hashes of the latest commands. Each is combined with the hash of the command before it.
    pub commands: Vec<u32>,
    /// The indexes of `passages`, sorted by position.
    order: Vec<usize>,
    locations: FxHashMap<u32, Vec<(u32, u32)>>,
}

/// A frame, with the results of comparing it to the previous frame.
pub(super) struct ComparedFrame<'f> {
    pub old: &'f [Piece<'f>],
    pub new: &'f [Piece<'f>],
    pub comparison: Comparison,
    pub gone: RemovedPieces,
    pub layout: Layout,
    pub ocr: bool,
}

impl ComparedFrame<'_> {
    /// Returns the range of pieces that are not pinned, if this frame shows which those are.
    fn moving(&self) -> Option<Range<usize>> {
        let Comparison { moving, scrolled, .. } = &self.comparison;
        let arrived = || self.new[moving.clone()].iter().any(|piece| piece.role == Role::Byline);
        match self.layout {
            // In an editor, the text above a change also stays in place, so that proves nothing.
            Layout::Code | Layout::EditableProse | Layout::Terminal => None,
            // A chat can load earlier messages above the visible ones, which then stay in place.
            Layout::Chat
                if self.new[moving.end..].iter().any(|piece| piece.role == Role::Byline) =>
            {
                None
            }
            _ if *scrolled => Some(moving.clone()),
            Layout::Chat if arrived() => Some(0..moving.end),
            _ => None,
        }
    }
}

impl Outline {
    /// Adds a passage, and returns its index.
    pub fn add(&mut self, passage: Passage) -> usize {
        let index = self.passages.len();
        let at =
            self.order.partition_point(|other| self.passages[*other].position <= passage.position);
        self.order.insert(at, index);
        self.passages.push(passage);
        self.register(index);
        index
    }

    pub(super) fn add_spoken(&mut self, text: Text, position: f64) -> usize {
        self.passages.push(Passage { position, text: Some(text), ..Passage::default() });
        self.passages.len() - 1
    }

    fn register(&mut self, index: usize) {
        for (offset, hash) in self.passages[index].pieces.iter().enumerate() {
            self.locations.entry(*hash).or_default().push((index as u32, offset as u32));
        }
    }

    /// Returns every location of a piece in the passages, the latest first.
    pub(super) fn locations(&self, hash: u32) -> impl Iterator<Item = Match> + '_ {
        let all = self.locations.get(&hash).into_iter().flatten().rev();
        all.map(|(passage, offset)| Match { passage: *passage as usize, offset: *offset as usize })
            .filter(move |it| self.passages[it.passage].pieces.get(it.offset) == Some(&hash))
    }

    /// Makes passages from the pieces that the frame shows for the first time, and records every
    /// visible passage in `findings`.
    pub(super) fn place(
        &mut self,
        frame: &ComparedFrame,
        mut matches: Vec<Option<Match>>,
        findings: &mut Findings,
    ) {
        let mut written = Vec::new();
        let mut reopened = self.reopen(frame, &mut matches, &mut findings.replaced);
        let moving = frame.moving();
        let breaks = moving.as_ref().map_or(Vec::new(), |moving| vec![moving.start, moving.end]);
        for run in runs(&matches) {
            let former: Vec<usize> = reopened
                .extract_if(.., |(at, _)| run.contains(at))
                .map(|(_, passage)| passage)
                .collect();
            if former.is_empty() && !self.is_new(frame, &matches, &run) {
                continue;
            }
            let ranges = cutting::cut(frame.new, run.clone(), frame.layout, &breaks);
            let positions =
                self.positions(frame, &matches, &run, former.first().copied(), ranges.len());
            let mut reusable: Vec<usize> =
                former.into_iter().filter(|it| !self.passages[*it].replaced).collect();
            for (range, position) in ranges.into_iter().zip(positions) {
                let pieces = &frame.new[range.clone()];
                let hashes: Vec<u32> = pieces.iter().map(|piece| piece.hash).collect();
                let same = |it: &Match| self.passages[it.passage].pieces == hashes;
                let known = self.locations(hashes[0]).find(same);
                let passage = match known {
                    Some(Match { passage, .. }) => {
                        reusable.retain(|other| *other != passage);
                        passage
                    }
                    None => {
                        let text = Some(cutting::text(pieces));
                        let fresh = Passage {
                            position,
                            pieces: hashes,
                            scrolled_in: frame.comparison.scrolled,
                            written: self.visit,
                            text,
                            ..Passage::default()
                        };
                        written.push(
                            self.write(fresh, (!reusable.is_empty()).then(|| reusable.remove(0))),
                        );
                        written[written.len() - 1]
                    }
                };
                self.passages[passage].replaced = false;
                range
                    .enumerate()
                    .for_each(|(offset, at)| matches[at] = Some(Match { passage, offset }));
            }
            for passage in reusable {
                self.passages[passage].replaced = true;
                findings.replaced.push(passage);
            }
        }
        findings.replaced.retain(|passage| self.passages[*passage].replaced);

        let mut shown: Vec<(usize, usize)> =
            matches.iter().enumerate().filter_map(|(at, it)| Some(((*it)?.passage, at))).collect();
        shown.sort_unstable();
        for pieces in shown.chunk_by(|a, b| a.0 == b.0) {
            let (index, passage) = (pieces[0].0, &mut self.passages[pieces[0].0]);
            let whole = pieces.len() >= passage.pieces.len();
            let visibility = match whole {
                _ if written.contains(&index) => Visibility::Written,
                true => Visibility::Whole,
                false if 2 * pieces.len() >= passage.pieces.len() => Visibility::Part,
                false => continue,
            };
            if let Some(moving) = &moving {
                passage.pinned = whole && pieces.iter().all(|(_, at)| !moving.contains(at));
            }
            passage.seen = self.visit;
            findings.seen.push((index, visibility));
        }
    }

    /// Adds a new passage and returns its index. If it grew from a `former` passage, it takes over
    /// that passage's index, node and position.
    fn write(&mut self, fresh: Passage, former: Option<usize>) -> usize {
        let Some(former) = former else { return self.add(fresh) };
        let Passage { node, position, .. } = self.passages[former];
        self.passages[former] = Passage { node, position, ..fresh };
        self.register(former);
        former
    }

    /// Clears the matches of the passages that must be cut again. Those are the passages with a
    /// changed or inserted line, and any passage that the new text continues. Returns pairs of a
    /// piece of the frame and the passage that it belonged to. A passage that loses text, or that
    /// was written in an earlier visit, is kept as a replaced version.
    fn reopen(
        &mut self,
        frame: &ComparedFrame,
        matches: &mut [Option<Match>],
        replaced: &mut Vec<usize>,
    ) -> Vec<(usize, usize)> {
        // For each passage, this holds how many of its pieces are gone, whether it loses text, and
        // a new piece that one of them became.
        let mut touched: FxHashMap<usize, (usize, bool, Option<usize>)> = FxHashMap::default();
        if !frame.gone.is_empty() {
            let before = self.find(frame.old);
            for (old, new) in &frame.gone {
                let Some(Match { passage, .. }) = before[*old] else { continue };
                let grew = new.is_some_and(|new| {
                    frame.new[new].text.trim().starts_with(frame.old[*old].text.trim())
                });
                let entry = touched.entry(passage).or_default();
                *entry = (entry.0 + 1, entry.1 || !grew, entry.2.or(*new));
            }
        }
        for run in runs(matches) {
            let Some(above) = run.start.checked_sub(1).and_then(|at| matches[at]) else { continue };
            let (passage, first) = (&self.passages[above.passage], &frame.new[run.start]);
            let inside = matches
                .get(run.end)
                .copied()
                .flatten()
                .is_some_and(|it| it.passage == above.passage);
            let short = || {
                let own = frame.new[..run.start].iter().rev().take(passage.pieces.len());
                frame.layout != Layout::Chat
                    && own.map(|piece| piece.text.len()).sum::<usize>() < PASSAGE_BYTES / 2
            };
            let unfinished = passage.written == self.visit
                && !passage.pinned
                && first.role == Role::Text
                && above.offset + 1 == passage.pieces.len()
                && is_anchor(frame, run.start - 1)
                && ((!first.starts_line() && !frame.new[run.start - 1].ends_sentence()) || short());
            if (inside || unfinished) && self.is_new(frame, matches, &run) {
                touched.entry(above.passage).or_default();
            }
        }
        let mut reopened = Vec::new();
        for (index, (gone, loses, became)) in touched {
            let own: Vec<usize> = (0..matches.len())
                .filter(|at| matches[*at].is_some_and(|it| it.passage == index))
                .collect();
            let passage = &mut self.passages[index];
            // If part of the passage is out of view, it cannot be written again, so it stays as it
            // is.
            if own.len() + gone < passage.pieces.len() {
                continue;
            }
            own.iter().for_each(|at| matches[*at] = None);
            let at = own.first().copied().or(became).filter(|at| matches[*at].is_none());
            if loses || passage.written != self.visit || at.is_none() {
                passage.replaced = true;
                replaced.push(index);
            }
            reopened.extend(at.map(|at| (at, index)));
        }
        reopened.sort_unstable();
        reopened
    }

    /// Returns whether a run of unmatched pieces has any content that the document lacks.
    fn is_new(&self, frame: &ComparedFrame, matches: &[Option<Match>], run: &Range<usize>) -> bool {
        let around = (
            run.start.checked_sub(1).and_then(|at| matches[at]),
            matches.get(run.end).copied().flatten(),
        );
        let changed = frame.gone.iter().any(|(_, new)| new.is_some_and(|new| run.contains(&new)));
        // If the run exactly fills a hole in one passage, it is taken to be the missing lines,
        // misread by OCR.
        if let (Some(above), Some(below)) = around
            && frame.ocr
            && !changed
            && above.passage == below.passage
            && above.offset + run.len() + 1 == below.offset
        {
            return false;
        }
        let pieces = &frame.new[run.clone()];
        let is_known = |piece: &Piece| {
            self.locations(piece.hash).any(|it| !self.passages[it.passage].replaced)
        };
        pieces.iter().any(|piece| piece.role != Role::Text || !is_known(piece))
    }

    /// Returns positions for `count` new passages. They start at the position of `former` if there
    /// is one, and otherwise lie next to the surrounding text.
    fn positions(
        &self,
        frame: &ComparedFrame,
        matches: &[Option<Match>],
        run: &Range<usize>,
        former: Option<usize>,
        count: usize,
    ) -> Vec<f64> {
        let anchor = |at: usize| {
            let passage = &self.passages[(*matches.get(at)?)?.passage];
            (!passage.pinned && is_anchor(frame, at)).then_some(passage.position)
        };
        let free = |index: &&usize| !self.passages[**index].pinned;
        let position = |index: &usize| self.passages[*index].position;
        let step = |room: Option<f64>| {
            room.map_or(1.0, |room| (room / GAP_DIVISOR / count as f64).min(1.0))
        };
        let after = |low: f64, skip: usize| {
            let next = self.order.partition_point(|index| position(index) <= low);
            let step = step(self.order[next..].iter().find(free).map(|high| position(high) - low));
            (skip..skip + count).map(|number| low + step * number as f64).collect()
        };
        match (former, run.start.checked_sub(1).and_then(anchor), anchor(run.end)) {
            (Some(former), ..) => after(position(&former), 0),
            (_, Some(low), _) => after(low, 1),
            (_, _, Some(high)) => {
                let next = self.order.partition_point(|index| position(index) < high);
                let step =
                    step(self.order[..next].iter().rfind(free).map(|low| high - position(low)));
                (0..count).map(|number| high - step * (count - number) as f64).collect()
            }
            _ => after(self.order.last().map_or(0.0, position), 1),
        }
    }
}

/// Returns whether a piece shows where its neighbours belong in the document. A piece that stays in
/// place while the rest scrolls does not.
fn is_anchor(frame: &ComparedFrame, at: usize) -> bool {
    frame.layout.is_editable() && !frame.new[at].is_label() && frame.comparison.hunks.len() > 1
        || !frame.comparison.scrolled
        || frame.comparison.moving.contains(&at)
}

/// Returns the runs of pieces that have no match.
fn runs(matches: &[Option<Match>]) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for chunk in matches.chunk_by(|a, b| a.is_none() == b.is_none()) {
        runs.extend(chunk[0].is_none().then_some(start..start + chunk.len()));
        start += chunk.len();
    }
    runs
}
