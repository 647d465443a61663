//! Finds the differences between two frames of a document, and whether they come from scrolling.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::pieces::{Piece, Role};

/// A difference of more lines than this shows another part of the document, rather than a change to
/// this part.
pub const MAX_CHANGED_LINES: usize = 12;

/// A run of pieces that only the old frame has, and the run that the new frame has in its place.
pub struct Hunk {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

impl Hunk {
    pub fn gains(&self) -> bool {
        self.added.len() > self.removed.len()
    }

    pub fn loses(&self) -> bool {
        self.added.len() < self.removed.len()
    }
}

pub struct Comparison {
    /// For each piece of the new frame, its index in the old frame, if it was there.
    pub was: Vec<Option<usize>>,
    pub hunks: Vec<Hunk>,
    /// The pieces of the new frame that lie between the common prefix and the common suffix of the
    /// two frames.
    pub moving: Range<usize>,
    pub scrolled: bool,
}

/// The indexes of old pieces that were rewritten or deleted, rather than scrolled away. Each comes
/// with the new piece that it became, if any.
pub type RemovedPieces = Vec<(usize, Option<usize>)>;

impl Comparison {
    /// Compares two frames in linear time. It first matches the pieces that occur exactly once in
    /// each frame, and then extends those matches to their neighbours.
    pub fn of(old: &[Piece], new: &[Piece]) -> Comparison {
        let same = |(a, b): &(&Piece, &Piece)| a.hash == b.hash;
        let head = old.iter().zip(new).take_while(same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
        let (old_end, new_end) = (old.len() - tail, new.len() - tail);
        let mut was: Vec<Option<usize>> = (0..head).map(Some).collect();
        was.resize(new_end, None);
        was.extend((old_end..old.len()).map(Some));

        let mut places: FxHashMap<u32, (usize, u32, u32)> = FxHashMap::default();
        (head..old_end).for_each(|at| places.entry(old[at].hash).or_insert((at, 0, 0)).1 += 1);
        for piece in &new[head..new_end] {
            places.entry(piece.hash).and_modify(|place| place.2 += 1);
        }
        let (mut floor, mut at) = (head, head);
        while at < new_end {
            if let Some(&(anchor, 1, 1)) =
                places.get(&new[at].hash).filter(|place| place.0 >= floor)
            {
                let above = (floor..anchor).rev().zip((head..at).rev());
                let above = above
                    .take_while(|(o, n)| was[*n].is_none() && old[*o].hash == new[*n].hash)
                    .count();
                let length =
                    old[anchor..old_end].iter().zip(&new[at..new_end]).take_while(same).count();
                // A single short line in common may be a coincidence.
                if above + length > 1 || new[at].text.len() >= super::matching::DISTINCTIVE_BYTES {
                    (0..above + length)
                        .for_each(|step| was[at - above + step] = Some(anchor - above + step));
                    (floor, at) = (anchor + length, at + length);
                    continue;
                }
            }
            at += 1;
        }

        let (mut hunks, mut next) = (Vec::new(), (0, 0));
        let pairs = was.iter().enumerate().filter_map(|(n, o)| Some(((*o)?, n)));
        for (o, n) in pairs.chain([(old.len(), new.len())]) {
            hunks.extend(((o, n) != next).then_some(Hunk { removed: next.0..o, added: next.1..n }));
            next = (o + 1, n + 1);
        }
        let jumped = hunks
            .iter()
            .any(|hunk| hunk.added.len().min(hunk.removed.len()) > MAX_CHANGED_LINES / 2);
        let scrolled = jumped || (hunks.iter().any(Hunk::gains) && hunks.iter().any(Hunk::loses));
        Comparison { was, hunks, moving: head..new_end, scrolled }
    }

    /// Returns the old pieces that have a new version, because they were extended, corrected or
    /// given other numbers.
    pub fn rewritten(&self, old: &[Piece], new: &[Piece], ocr: bool) -> RemovedPieces {
        let mut gone = RemovedPieces::new();
        // OCR reads a line slightly differently at each position, so changes after scrolling mean
        // nothing.
        if ocr && self.scrolled {
            return gone;
        }
        for Hunk { removed, added } in &self.hunks {
            let small = removed.len().max(added.len()) <= MAX_CHANGED_LINES;
            let mut from = added.start;
            for at in removed.clone().filter(|_| small || removed.len() == added.len()) {
                let candidates = if small {
                    from..added.end
                } else {
                    added.start + at - removed.start..added.start + at - removed.start + 1
                };
                let Some(to) = candidates.into_iter().find(|to| alike(&old[at], &new[*to])) else {
                    continue;
                };
                // The rows of a table or a log resemble each other. After scrolling, a similar row
                // may therefore be another row and not a new version.
                let mut around = [at.checked_sub(1), Some(at + 1)].into_iter().flatten();
                if !self.scrolled
                    || !around
                        .any(|other| old.get(other).is_some_and(|other| alike(&old[at], other)))
                {
                    gone.push((at, Some(to)));
                    from = to + 1;
                }
            }
        }
        gone
    }
}

/// Returns whether two pieces could be versions of one text: one is a prefix of the other, they
/// differ only in numbers, or most of their bytes are the same.
fn alike(a: &Piece, b: &Piece) -> bool {
    if a.role != Role::Text || b.role != Role::Text {
        return false;
    }
    let (a, b) = (a.text.trim().as_bytes(), b.text.trim().as_bytes());
    let (shorter, longer) = (a.len().min(b.len()), a.len().max(b.len()));
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail =
        a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let is_word = |byte: &&u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let same_words = || {
        a.iter().filter(is_word).nth(3).is_some()
            && a.iter().filter(is_word).eq(b.iter().filter(is_word))
    };
    (head == shorter && shorter >= 3) || 10 * (head + tail) >= 6 * longer || same_words()
}
