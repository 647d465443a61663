//! What is remembered of a document in order to know its passages again, and where new ones go.
//!
//! An outline holds hashes and positions. The text of a passage is in it only until it is stored.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Findings;
use super::comparison::{Comparison, Gone};
use super::cutting::{self, PASSAGE_BYTES};
use super::matching::Match;
use super::pieces::{Layout, Piece, Role};

/// New passages take this small a share of the room between two others, since more tend to follow.
const CROWDING: f64 = 64.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub text: String,
    pub speaker: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Passage {
    /// None until it is stored.
    pub node: Option<u64>,
    /// Orders the document's passages. Versions of one passage share it.
    pub position: f64,
    pub pieces: Vec<u32>,
    pub replaced: bool,
    /// Whether it stood still while the text beside it scrolled.
    pub pinned: bool,
    /// Whether it came into view by scrolling, as the text of a fixed pane never does.
    pub scrolled_in: bool,
    /// The visits in which it was written, and last seen.
    pub written: u32,
    pub seen: u32,
    /// Its text, if that is not stored yet.
    pub text: Option<Text>,
}

/// How a frame shows a passage. A later variant is the better one to cite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// At least half of it, at the edge of the window.
    Part,
    Whole,
    /// The passage has its text from this frame.
    Written,
}

#[derive(Default)]
pub struct Outline {
    pub passages: Vec<Passage>,
    /// Counts the times that the user came to the document. A passage grows within one visit only.
    pub visit: u32,
    /// The hash of the name under which the user writes in this chat, once that is known.
    pub user: Option<u32>,
    /// The latest commands, each hashed with the one before it.
    pub commands: Vec<u32>,
    /// Indexes of `passages`, by position.
    order: Vec<usize>,
    holders: FxHashMap<u32, Vec<(u32, u32)>>,
}

/// A frame with all that comparing it to the one before has shown.
pub(super) struct Frame<'f> {
    pub old: &'f [Piece<'f>],
    pub new: &'f [Piece<'f>],
    pub comparison: Comparison,
    pub gone: Gone,
    pub layout: Layout,
    pub ocr: bool,
}

impl Frame<'_> {
    /// The pieces that are not pinned, if the frame shows which those are.
    fn moving(&self) -> Option<Range<usize>> {
        let Comparison { moving, scrolled, .. } = &self.comparison;
        let arrived = || self.new[moving.clone()].iter().any(|piece| piece.role == Role::Byline);
        match self.layout {
            // What stays in place in an editor may be the text above a change.
            Layout::Code | Layout::Draft | Layout::Terminal => None,
            // Earlier messages can be loaded above the ones in view.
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
            self.holders.entry(*hash).or_default().push((index as u32, offset as u32));
        }
    }

    /// Where a piece is, the latest passage first.
    pub(super) fn holders(&self, hash: u32) -> impl Iterator<Item = Match> + '_ {
        let all = self.holders.get(&hash).into_iter().flatten().rev();
        all.map(|(passage, offset)| Match { passage: *passage as usize, offset: *offset as usize })
            .filter(move |it| self.passages[it.passage].pieces.get(it.offset) == Some(&hash))
    }

    /// Makes passages of what the frame shows for the first time, and notes all that it shows.
    pub(super) fn place(
        &mut self,
        frame: &Frame,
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
                let known = self.holders(hashes[0]).find(same);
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

    /// Stores a new passage, in the place of one that it has grown from if there is such.
    fn write(&mut self, fresh: Passage, former: Option<usize>) -> usize {
        let Some(former) = former else { return self.add(fresh) };
        let Passage { node, position, .. } = self.passages[former];
        self.passages[former] = Passage { node, position, ..fresh };
        self.register(former);
        former
    }

    /// Unmatches the passages that must be cut again: those with a changed or inserted line, and
    /// one that the new text goes on from. Returns each with a piece of the frame that it was at.
    /// One that loses text, or that an earlier visit saw, stays as a replaced version.
    fn reopen(
        &mut self,
        frame: &Frame,
        matches: &mut [Option<Match>],
        replaced: &mut Vec<usize>,
    ) -> Vec<(usize, usize)> {
        // For each passage: how many of its pieces are gone, whether text is lost, and where it was.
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
            // What is out of view could not be written again, so then the passage stays as it is.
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

    /// Whether a run of unmatched pieces says anything that the document does not have.
    fn is_new(&self, frame: &Frame, matches: &[Option<Match>], run: &Range<usize>) -> bool {
        let around = (
            run.start.checked_sub(1).and_then(|at| matches[at]),
            matches.get(run.end).copied().flatten(),
        );
        let changed = frame.gone.iter().any(|(_, new)| new.is_some_and(|new| run.contains(&new)));
        // As many lines as the passage has there are those lines, misread.
        if let (Some(above), Some(below)) = around
            && frame.ocr
            && !changed
            && above.passage == below.passage
            && above.offset + run.len() + 1 == below.offset
        {
            return false;
        }
        let pieces = &frame.new[run.clone()];
        let is_known =
            |piece: &Piece| self.holders(piece.hash).any(|it| !self.passages[it.passage].replaced);
        pieces.iter().any(|piece| piece.role != Role::Text || !is_known(piece))
    }

    /// Positions for `count` passages: where `former` was, or next to the text around them.
    fn positions(
        &self,
        frame: &Frame,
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
        let step =
            |room: Option<f64>| room.map_or(1.0, |room| (room / CROWDING / count as f64).min(1.0));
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

/// Whether a piece says where its neighbours belong. One that stays while the rest scrolls does not.
fn is_anchor(frame: &Frame, at: usize) -> bool {
    frame.layout.is_editable() && !frame.new[at].is_label() && frame.comparison.hunks.len() > 1
        || !frame.comparison.scrolled
        || frame.comparison.moving.contains(&at)
}

/// The runs of pieces that match nothing.
fn runs(matches: &[Option<Match>]) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for chunk in matches.chunk_by(|a, b| a.is_none() == b.is_none()) {
        runs.extend(chunk[0].is_none().then_some(start..start + chunk.len()));
        start += chunk.len();
    }
    runs
}
