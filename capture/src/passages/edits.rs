//! The lines that the user added, changed or removed between two frames of an editor.
//!
//! Scrolling also adds lines at one edge and removes others at the opposite one. Where the two
//! cannot be told apart, no edit is reported.

use std::sync::LazyLock;

use regex::Regex;

use super::View;
use super::comparison::{Comparison, Gone, Hunk, MAX_CHANGED_LINES};
use super::matching::Match;
use super::pieces::{Piece, Role, hash};

/// An edit keeps at most this many lines of each side.
const MAX_LINES: usize = 40;

/// The cursor's place, a count of words, or a terminal editor's message.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?i)\b(?:ln|line|zeile|page|seite|slide):? ?[0-9]+.{0,12}\b(?:col|column|spalte|of|von|ch)\b|^[0-9,.]+ (?:words|characters)\b|^\s*-- ?(?:insert|visual|replace)|[0-9]+,[0-9-]+\s+(?:all|top|bot|[0-9]+%)$|^"[^"]+" .*[0-9]+L, [0-9]+[BC]|^:[a-z0-9!]{0,6}$|^[0-9]{1,2}:[0-9]{2}:[0-9]{2}: |^sum ?="#,
    )
    .expect("the pattern is valid")
});

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Edit {
    /// Adds a later edit. A line that was added and then changed counts only as it ended.
    pub fn then(&mut self, later: Edit) {
        let cancel = |lines: &mut Vec<String>, line: &String| {
            let at = lines.iter().position(|other| hash(other) == hash(line));
            at.map(|at| lines.remove(at)).is_none()
        };
        for line in later.removed {
            if cancel(&mut self.added, &line) {
                self.removed.push(line);
            }
        }
        for line in later.added {
            if cancel(&mut self.removed, &line) {
                self.added.push(line);
            }
        }
        self.added.drain(..self.added.len().saturating_sub(MAX_LINES));
        self.removed.truncate(MAX_LINES);
    }
}

/// Whether a window's title has one of the marks that editors give unsaved changes.
pub fn is_unsaved(title: &str) -> bool {
    title.starts_with(['*', '●', '•'])
        || ["* ", " •", " ●", " + (", "[+]", "[modified]", "— Edited"]
            .iter()
            .any(|mark| title.contains(mark))
}

/// Whether a terminal shows vim or nano rather than a shell.
pub(super) fn in_terminal_editor(pieces: &[Piece]) -> bool {
    let mut ends = pieces.iter().rev().take(2).chain(pieces.first());
    pieces.iter().all(|piece| piece.role == Role::Text)
        && ends.any(|piece| piece.text.contains("GNU nano") || STATUS.is_match(piece.text))
}

/// The edit between two frames, if any. The lines that it removed are added to `gone`.
pub(super) fn find(
    old: &[Piece],
    new: &[Piece],
    comparison: &Comparison,
    matches: &[Option<Match>],
    view: &View,
    gone: &mut Gone,
) -> Option<Edit> {
    let Comparison { was, hunks, .. } = comparison;
    if old.is_empty() || hunks.is_empty() {
        return None;
    }
    let is_text =
        |piece: &Piece| piece.text.contains(char::is_alphanumeric) && !STATUS.is_match(piece.text);
    let stays = |at: &usize| was[*at].is_some() && !new[*at].is_label() && is_text(&new[*at]);
    let (first, last) = ((0..new.len()).find(stays), (0..new.len()).rfind(stays));
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for (number, hunk) in hunks.iter().enumerate() {
        let below_text = first.is_some_and(|first| first < hunk.added.start);
        let above_text = last.is_some_and(|last| last >= hunk.added.end);
        let (earlier, later) = (&hunks[..number], &hunks[number + 1..]);
        let small = hunk.removed.len().min(hunk.added.len()) <= MAX_CHANGED_LINES / 2;
        let inside = below_text && above_text;
        let pairs: Vec<(usize, usize)> = gone
            .iter()
            .filter(|(at, _)| hunk.removed.contains(at))
            .filter_map(|(at, to)| Some((*at, (*to)?)))
            .collect();
        let typed = small
            && match (hunk.gains(), hunk.loses()) {
                // Text that scrolls down into view is the last thing that changes.
                (true, _) if earlier.iter().any(Hunk::loses) => {
                    (inside && later.iter().any(Hunk::gains)) || !pairs.is_empty()
                }
                // New lines push others out at the bottom, and so does scrolling up.
                (true, _) if later.iter().any(Hunk::loses) => {
                    below_text && (view.unsaved || hunk.added.len() <= MAX_CHANGED_LINES / 2)
                }
                (true, _) => {
                    (hunk.removed.is_empty() || inside || !pairs.is_empty())
                        && (first.is_some() || view.unsaved)
                }
                (_, true) => {
                    inside && !comparison.scrolled && hunk.removed.len() <= MAX_CHANGED_LINES
                }
                _ => inside || (view.unsaved && (below_text || above_text)),
            };
        if typed {
            added.extend(
                hunk.added
                    .clone()
                    .filter(|at| matches[*at].is_none() || pairs.iter().any(|pair| pair.1 == *at)),
            );
            removed.extend(hunk.removed.clone());
        } else {
            removed.extend(pairs.iter().map(|pair| pair.0));
            added.extend(pairs.iter().map(|pair| pair.1));
        }
    }
    // A menu, a list of completions or a label that came or went is no edit.
    let counts = |piece: &Piece| {
        is_text(piece)
            && (view.unsaved || !piece.is_label() || piece.text.contains(char::is_numeric))
    };
    added.retain(|at| counts(&new[*at]));
    removed.retain(|at| counts(&old[*at]));
    let unpaired: Gone = removed
        .iter()
        .filter(|at| gone.iter().all(|pair| pair.0 != **at))
        .map(|at| (*at, None))
        .collect();
    gone.extend(unpaired);
    let lines = |pieces: &[Piece], chosen: Vec<usize>| {
        chosen.into_iter().take(MAX_LINES).map(|at| pieces[at].text.to_owned()).collect()
    };
    let edit = Edit { added: lines(new, added), removed: lines(old, removed) };
    (edit != Edit::default()).then_some(edit)
}
