//! Finds the pieces of a frame among the passages that its document already has.

use super::comparison::Comparison;
use super::outline::Outline;
use super::pieces::{Piece, Role};

/// A shorter text, such as `}` or `Thanks!`, occurs in many places and so cannot identify one of
/// them.
pub const DISTINCTIVE_BYTES: usize = 16;

/// If a piece occurs in more passages than this, only the latest ones are considered.
const MAX_CANDIDATES: usize = 16;

/// The location of a known piece: a passage, and an offset among the pieces of that passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub passage: usize,
    pub offset: usize,
}

impl Outline {
    /// Returns the location of each piece among the passages that have not been replaced, if it has
    /// one.
    pub(super) fn find(&self, pieces: &[Piece]) -> Vec<Option<Match>> {
        let (mut matches, mut last, mut at) = (vec![None; pieces.len()], None::<Match>, 0);
        while at < pieces.len() {
            let rate = |candidate: Match| {
                let known = &self.passages[candidate.passage].pieces;
                let run = known[candidate.offset..].iter().zip(&pieces[at..]);
                let length = run.take_while(|(hash, piece)| **hash == piece.hash).count();
                let texts =
                    pieces[at..at + length].iter().filter(|piece| piece.role != Role::Byline);
                let bytes: usize = texts.map(|piece| piece.text.trim().len()).sum();
                let resumes = last.is_some_and(|last| {
                    last.passage == candidate.passage && last.offset < candidate.offset
                });
                let whole = length == known.len();
                (bytes >= DISTINCTIVE_BYTES || whole || resumes).then_some((
                    (bytes, resumes, whole),
                    length,
                    candidate,
                ))
            };
            let candidates =
                self.locations(pieces[at].hash).filter(|it| !self.passages[it.passage].replaced);
            let best = candidates
                .take(MAX_CANDIDATES)
                .filter_map(rate)
                .min_by_key(|(rating, ..)| std::cmp::Reverse(*rating));
            let Some((_, length, Match { passage, offset })) = best else {
                at += 1;
                continue;
            };
            (0..length).for_each(|step| {
                matches[at + step] = Some(Match { passage, offset: offset + step })
            });
            // The passage may begin with pieces that were too short to match by themselves and that
            // are just above a changed line. They are matched here.
            let mut earlier = &self.passages[passage].pieces[..offset];
            for above in (0..at).rev().take(offset + 2) {
                if matches[above].is_some() {
                    break;
                }
                if let Some(offset) = earlier.iter().rposition(|hash| *hash == pieces[above].hash) {
                    (matches[above], earlier) =
                        (Some(Match { passage, offset }), &earlier[..offset]);
                }
            }
            at += length;
            last = matches[at - 1];
        }
        matches
    }
}

/// Clears the matches of each section that has just appeared and is partly new. A section is a
/// message with its byline, or a command with its output. It then counts as new as a whole, even if
/// some of its lines were seen before.
pub fn keep_sections_whole(
    pieces: &[Piece],
    comparison: &Comparison,
    matches: &mut [Option<Match>],
) {
    for (start, piece) in pieces.iter().enumerate() {
        if piece.role == Role::Text || comparison.was[start].is_some() {
            continue;
        }
        let within = |(step, next): &(usize, &Piece)| {
            next.role == Role::Text
                && (piece.role == Role::Prompt || *step == 0 || !next.starts_line())
        };
        let end = start + 1 + pieces[start + 1..].iter().enumerate().take_while(within).count();
        if matches[start..end].contains(&None) {
            matches[start..end].fill(None);
        }
    }
}
