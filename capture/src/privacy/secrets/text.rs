//! Cuts pieces out of a text. Each function looks at a bounded number of bytes, which is what keeps
//! masking linear however many labels a text holds.

use std::ops::Range;

use chronicle_engine::text::is_unspaced;

/// A line is read only this far from the place of interest.
const LINE_BYTES: usize = 300;
const QUOTED_BYTES: usize = 1024;
/// A value without quotes is judged by this many bytes.
pub(super) const BARE_BYTES: usize = 256;

/// Returns at most `bytes` bytes from the start of `text`.
pub(super) fn first(text: &str, bytes: usize) -> &str {
    &text[..(0..=bytes.min(text.len())).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0)]
}

/// Returns at most `bytes` bytes from the end of `text`.
pub(super) fn last(text: &str, bytes: usize) -> &str {
    let mut starts = text.len().saturating_sub(bytes)..text.len();
    &text[starts.find(|at| text.is_char_boundary(*at)).unwrap_or(text.len())..]
}

/// Returns the position of `part`, which must be a slice of `text`.
pub(super) fn range_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Returns what follows `part`, which must be a slice of `text`.
pub(super) fn after<'t>(text: &'t str, part: &str) -> &'t str {
    &text[range_of(text, part).end..]
}

/// Returns the text up to the end of its first line.
pub(super) fn rest_of_line(text: &str) -> &str {
    let text = first(text, LINE_BYTES);
    &text[..text.find('\n').unwrap_or(text.len())]
}

/// Returns the text from the start of its last line.
pub(super) fn start_of_line(text: &str) -> &str {
    let text = last(text, LINE_BYTES);
    &text[text.rfind('\n').map_or(0, |at| at + 1)..]
}

/// Returns the lines after the first. It ends at a very long line, or after a few empty ones.
pub(super) fn lines_below(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        (0..4).find_map(|_| {
            rest = after(rest, rest_of_line(rest)).strip_prefix('\n')?;
            Some(rest_of_line(rest)).filter(|line| !line.trim().is_empty())
        })
    })
}

/// Whether a list that is separated by spaces has this word, in any letter case.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_gap(c: char) -> bool {
    (c.is_whitespace() && c != '\n') || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}')
}

/// Skips spaces and tabs, but no line break.
pub(super) fn skip_gap(text: &str) -> &str {
    let window = first(text, LINE_BYTES);
    &text[window.len() - window.trim_start_matches(is_gap).len()..]
}

pub(super) fn ends_line(text: &str) -> bool {
    let rest = skip_gap(text);
    rest.is_empty() || rest.starts_with('\n')
}

/// A value as it is written after a label.
#[derive(Clone, Copy)]
pub(super) struct Value<'t> {
    pub text: &'t str,
    pub is_quoted: bool,
    /// The text after the value and its closing quote.
    pub after: &'t str,
}

impl<'t> Value<'t> {
    /// Reads the quoted string or the word with which `text` begins.
    pub fn read(text: &'t str) -> Value<'t> {
        let opened = text.strip_prefix(['N', 'b', 'r', 'u', '@', '\\']).unwrap_or(text);
        let quotes = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('「', '」')];
        for (open, close) in quotes {
            let Some(inside) = opened.strip_prefix(open) else { continue };
            return match first(inside, QUOTED_BYTES).split_once([close, '\n']) {
                Some((value, _)) if after(inside, value).starts_with(close) => Value {
                    text: value.trim_end_matches('\\'),
                    is_quoted: true,
                    after: &after(inside, value)[close.len_utf8()..],
                },
                _ => Value::bare(inside, BARE_BYTES),
            };
        }
        Value::bare(text, BARE_BYTES)
    }

    /// Reads at most `bytes` bytes of the word with which `text` begins.
    pub fn bare(text: &'t str, bytes: usize) -> Value<'t> {
        let window = first(text, bytes);
        let ends = |&(at, c): &(usize, char)| match c {
            '"' | '\'' | '`' => at == 0 || !window[at + 1..].starts_with(char::is_alphanumeric),
            '€' | '£' | '§' => false,
            _ => !(c.is_ascii_graphic() || (c.is_alphabetic() && !is_unspaced(c))),
        };
        let end = window.char_indices().find(ends).map_or(window.len(), |(at, _)| at);
        Value { text: &text[..end], is_quoted: false, after: &text[end..] }
    }
}
