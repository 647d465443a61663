//! Shows the line of a query that a message is about, with carets under the place.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

/// At most this many characters are shown of the marked text, and as many on each side of it.
const CONTEXT: usize = 60;

/// Replaces control characters with spaces, so that none reaches a terminal or misaligns the
/// carets.
fn printable(chars: impl Iterator<Item = char>) -> String {
    chars.map(|c| if c.is_control() { ' ' } else { c }).collect()
}

pub(crate) fn render(
    message: &str,
    query: &str,
    span: Option<Range<usize>>,
    hint: Option<&str>,
) -> String {
    let place = span.and_then(|span| Some((query.split_at_checked(span.start)?, span.len())));
    let Some(((before, rest), length)) = place else {
        return hint.map_or(message.to_owned(), |hint| format!("{message}\n  hint: {hint}"));
    };
    let line_start = before.rsplit('\n').next().unwrap_or_default();
    let line_end = rest.lines().next().unwrap_or_default();
    let (marked, after) = line_end.split_at(line_end.floor_char_boundary(length));
    let column = line_start.chars().count();
    let cut = if column > CONTEXT { "…" } else { "" };
    let left =
        format!("{cut}{}", printable(line_start.chars().skip(column.saturating_sub(CONTEXT))));
    let is_whole = marked.chars().count() <= CONTEXT;
    let marked = printable(marked.chars().take(CONTEXT));
    let mut right = printable(after.chars().take(if is_whole { CONTEXT } else { 0 }));
    if !is_whole || after.chars().count() > CONTEXT {
        right.push('…');
    }
    let position = match query.trim_end().contains('\n') {
        true => format!(" (line {}, column {})", before.matches('\n').count() + 1, column + 1),
        false => String::new(),
    };
    let (indent, carets) = (" ".repeat(left.width()), "^".repeat(marked.width().max(1)));
    let hint = hint.unwrap_or_default();
    format!("{message}{position}\n  {left}{marked}{right}\n  {indent}{carets} {hint}")
        .trim_end()
        .into()
}
