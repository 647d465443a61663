//! Finds the lines that the user added, changed or removed between two frames of an editor.
//!
//! Scrolling also adds lines at one edge and removes lines at the other. If a change could be
//! either scrolling or an edit, no edit is reported.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::View;
use super::comparison::{Comparison, MAX_CHANGED_LINES, RemovedPieces};
use super::outline::Passage;
use super::pieces::{Piece, Role, hash};

/// An edit keeps at most this many added lines and this many removed lines.
const MAX_LINES: usize = 40;

/// Matches an editor's status text, such as the cursor position, a word count, a message from a
/// terminal editor, or a symbol with its line number.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?i)\b(?:ln|line|zeile|page|seite|slide):? ?[0-9]+.{0,12}\b(?:col|column|spalte|of|von|ch)\b|^[0-9,.]+ (?:words|characters)\b|^\s*-- ?(?:insert|visual|replace)|[0-9]+,[0-9-]+\s+(?:all|top|bot|[0-9]+%)$|^["“][^"”]+["”] .*[0-9]+L, [0-9]+[BC]|^:[a-z0-9!]{0,6}$|^[0-9]{1,2}:[0-9]{2}:[0-9]{2}: |^sum ?=|^\w+ [0-9]+ ?\w{1,7} ago$|^[\w:.]+ \[[0-9]+\]$"#,
    )
    .expect("the pattern is valid")
});

/// Matches Vim's ruler, such as `28,20 Top`, even if OCR misread its last word. The ruler is in one
/// of the last two lines.
static RULER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|\s)[0-9]+,[0-9-]+\s+\S{2,4}$").expect("the pattern is valid")
});

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextEdit {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl TextEdit {
    /// Merges a later edit into this one. If a line was added and then changed, only its final form
    /// is kept.
    pub fn then(&mut self, later: TextEdit) {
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

/// Returns whether a window's title has one of the marks that editors use for unsaved changes.
pub fn is_unsaved(title: &str) -> bool {
    title.starts_with(['*', '●', '•'])
        || ["* ", " •", " ●", " + (", "[+]", "[modified]", "— Edited"]
            .iter()
            .any(|mark| title.contains(mark))
}

/// Returns whether a terminal shows vim or nano rather than a shell.
pub(super) fn in_terminal_editor(pieces: &[Piece]) -> bool {
    let mut ends = pieces.iter().rev().take(2).chain(pieces.first());
    pieces.iter().all(|piece| piece.role == Role::Text)
        && ends.any(|piece| piece.text.contains("GNU nano") || STATUS.is_match(piece.text))
}

/// Returns whether the piece at `at` has a letter or digit and belongs to the document, rather than
/// to the editor's status line.
fn is_text(pieces: &[Piece], at: usize) -> bool {
    let text = pieces[at].text;
    text.contains(char::is_alphanumeric)
        && !STATUS.is_match(text)
        && !(at + 2 >= pieces.len() && RULER.is_match(text))
}

/// The pieces of a hunk that pass [`is_text`].
struct Change {
    removed: Vec<usize>,
    added: Vec<usize>,
    /// The range of the hunk in the new frame.
    place: Range<usize>,
}

impl Change {
    fn gains(&self) -> bool {
        self.added.len() > self.removed.len()
    }

    fn loses(&self) -> bool {
        self.added.len() < self.removed.len()
    }
}

/// Returns the edit between two frames, if any. `known` gives the passage that each new piece
/// already belongs to. The lines that the edit removed are added to `gone`.
pub(super) fn find(
    old: &[Piece],
    new: &[Piece],
    comparison: &Comparison,
    known: &[Option<&Passage>],
    view: &View,
    gone: &mut RemovedPieces,
) -> Option<TextEdit> {
    let Comparison { was, hunks, .. } = comparison;
    if old.is_empty() || hunks.is_empty() {
        return None;
    }
    let changes = hunks.iter().map(|hunk| Change {
        removed: hunk.removed.clone().filter(|at| is_text(old, *at)).collect(),
        added: hunk.added.clone().filter(|at| is_text(new, *at)).collect(),
        place: hunk.added.clone(),
    });
    let changes: Vec<Change> = changes.collect();
    let stays = |at: &usize| was[*at].is_some() && !new[*at].is_label() && is_text(new, *at);
    let (first, last) = ((0..new.len()).find(stays), (0..new.len()).rfind(stays));
    // A label that appears or disappears, as in a menu or a list of completions, is not an edit
    // unless there are unsaved changes.
    let counts = |piece: &Piece| view.unsaved || !piece.is_label();
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for (number, change) in changes.iter().enumerate() {
        let below_text = first.is_some_and(|first| first < change.place.start);
        let above_text = last.is_some_and(|last| last >= change.place.end);
        let (earlier, later) = (&changes[..number], &changes[number + 1..]);
        let small = change.removed.len().min(change.added.len()) <= MAX_CHANGED_LINES / 2;
        let (inside, few) = (below_text && above_text, change.added.len() <= MAX_CHANGED_LINES);
        let pairs = gone.iter().filter_map(|(at, to)| Some((*at, (*to)?)));
        let pairs: Vec<(usize, usize)> = pairs
            .filter(|(at, to)| change.removed.contains(at) && change.added.contains(to))
            .collect();
        let typed = small
            && match (change.gains(), change.loses()) {
                // Lines were lost further up, so the user may have scrolled down. In that case the
                // lines that came into view are the last change in the frame.
                (true, _) if earlier.iter().any(Change::loses) => {
                    let began = view.unsaved && !view.was_unsaved && few;
                    // Only a fixed pane can follow lines that scrolled into view. If more of the
                    // document follows the new lines, they were typed.
                    let goes_on = !view.ocr
                        && change.removed.is_empty()
                        && few
                        && (change.place.end..new.len())
                            .find(stays)
                            .is_some_and(|at| known[at].is_some_and(|it| it.scrolled_in));
                    (inside && (began || goes_on || later.iter().any(Change::gains)))
                        || !pairs.is_empty()
                }
                // Lines were lost further down. Typing new lines pushes others out at the bottom,
                // but so does scrolling up.
                (true, _) if later.iter().any(Change::loses) => {
                    below_text && (view.unsaved || change.added.len() <= MAX_CHANGED_LINES / 2)
                }
                // Extra lines were not always typed, since some editors expose more lines after
                // they have been scrolled.
                (true, _) => {
                    (change.removed.is_empty() || inside || !pairs.is_empty())
                        && (view.unsaved || first.is_some() && few)
                }
                (_, true) => {
                    inside && !comparison.scrolled && change.removed.len() <= MAX_CHANGED_LINES
                }
                _ => inside || (view.unsaved && (below_text || above_text)),
            };
        for (from, to) in &pairs {
            if counts(&new[*to]) || new[*to].text.contains(char::is_numeric) {
                removed.push(*from);
                added.push(*to);
            }
        }
        if typed {
            let fresh = |at: &&usize| known[**at].is_none() && counts(&new[**at]);
            added.extend(change.added.iter().filter(fresh));
            removed.extend(change.removed.iter().filter(|at| counts(&old[**at])));
        }
    }
    for places in [&mut added, &mut removed] {
        places.sort_unstable();
        places.dedup();
    }
    if view.ocr {
        // OCR reads a border or the cursor as punctuation that comes and goes, so lines that differ
        // only in punctuation are dropped.
        let letters = |piece: &Piece| hash(&piece.text.replace(|c: char| !c.is_alphanumeric(), ""));
        let (lost, gained): (Vec<u32>, Vec<u32>) = (
            removed.iter().map(|at| letters(&old[*at])).collect(),
            added.iter().map(|at| letters(&new[*at])).collect(),
        );
        added.retain(|at| !lost.contains(&letters(&new[*at])));
        removed.retain(|at| !gained.contains(&letters(&old[*at])));
    }
    let unpaired: RemovedPieces = removed
        .iter()
        .filter(|at| gone.iter().all(|pair| pair.0 != **at))
        .map(|at| (*at, None))
        .collect();
    gone.extend(unpaired);
    let lines = |pieces: &[Piece], chosen: Vec<usize>| {
        chosen.into_iter().take(MAX_LINES).map(|at| pieces[at].text.to_owned()).collect()
    };
    let edit = TextEdit { added: lines(new, added), removed: lines(old, removed) };
    (edit != TextEdit::default()).then_some(edit)
}
