//! Cuts a run of new pieces into passages, and builds the text of each.

use std::ops::Range;

use super::outline::Text;
use super::pieces::{Layout, Piece, Role};

/// Once a passage has this many bytes, it ends with the current sentence or line.
pub const PASSAGE_BYTES: usize = 240;
/// A message or a sentence is kept whole up to this size.
const MAX_BYTES: usize = 640;
/// This many labels in a row are a menu, which goes in a separate passage from the text around it.
const MENU_LABELS: usize = 4;

/// Returns the range of pieces for each passage in `run`. A new passage also begins at each of
/// `breaks`.
pub fn cut(
    pieces: &[Piece],
    run: Range<usize>,
    layout: Layout,
    breaks: &[usize],
) -> Vec<Range<usize>> {
    let labels_from =
        |at: usize| pieces[at..run.end].iter().take(MENU_LABELS).filter(|it| it.is_label()).count();
    let (mut ranges, mut start, mut bytes, mut labels) = (Vec::new(), run.start, 0, 0);
    for at in run.clone() {
        let piece = &pieces[at];
        let is_label = layout == Layout::Prose && piece.is_label();
        let begins = at > start && {
            let before = &pieces[at - 1];
            let is_full = bytes >= if layout == Layout::Chat { MAX_BYTES } else { PASSAGE_BYTES };
            let at_menu = if is_label {
                labels == 0 && labels_from(at) == MENU_LABELS
            } else {
                labels >= MENU_LABELS
            };
            piece.role != Role::Text
                || breaks.contains(&at)
                || at_menu
                || (layout == Layout::Chat && piece.starts_line() && before.role == Role::Text)
                || (is_full && (piece.starts_line() || before.ends_sentence()))
                || bytes >= MAX_BYTES
        };
        if begins {
            ranges.push(start..at);
            (start, bytes) = (at, 0);
        }
        bytes += piece.text.len();
        labels = if is_label { labels + 1 } else { 0 };
    }
    ranges.push(start..run.end);
    let says_something =
        |piece: &Piece| piece.role != Role::Byline && piece.text.contains(char::is_alphanumeric);
    ranges.retain(|range| pieces[range.clone()].iter().any(says_something));
    ranges
}

pub fn text(pieces: &[Piece]) -> Text {
    let mut text = String::new();
    for piece in pieces.iter().filter(|piece| piece.role != Role::Byline) {
        text.extend([if text.is_empty() { "" } else { piece.joint }, piece.text]);
    }
    Text { text, speaker: pieces.last().and_then(|piece| piece.speaker).map(String::from) }
}
