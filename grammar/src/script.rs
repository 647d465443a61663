//! Finds where the statements of a script, or of the lines typed so far, begin and end.
//!
//! May use: `tokens`.

use crate::tokens::{Scanner, TokenKind};

/// Splits a script at its semicolons, and returns each statement with its byte offset in `script`.
///
/// Semicolons in strings, quoted names and comments do not count. Space and comments around a
/// statement are left out, and so are empty statements.
pub fn split_statements(script: &str) -> Vec<(usize, &str)> {
    let mut ranges = Vec::new();
    let mut current = None;
    for token in Scanner::new(script) {
        if &script[token.span.range()] == ";" {
            ranges.extend(current.take());
        } else if token.kind != TokenKind::Comment || !token.closed {
            // An unclosed comment is kept, so that the parser reports it. Otherwise it would
            // silently hide the rest of the script.
            current.get_or_insert(token.span.range()).end = token.span.end;
        }
    }
    ranges.into_iter().chain(current).map(|range| (range.start, &script[range])).collect()
}

/// Returns whether `text` closes every quote, comment and bracket that it opens.
pub fn is_complete(text: &str) -> bool {
    let mut open = 0_usize;
    for token in Scanner::new(text) {
        match &text[token.span.range()] {
            _ if !token.closed => return false,
            "(" | "[" | "{" => open += 1,
            ")" | "]" | "}" => open = open.saturating_sub(1),
            _ => {}
        }
    }
    open == 0
}
