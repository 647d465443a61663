//! Splits text into terms, in the same way for indexing and for searching.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A longer word is cut to this length, both in the index and in queries.
const MAX_TERM_BYTES: usize = 64;

/// One term, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// The term is in the form that [`normalize`] returns.
    pub term: String,
    /// A position counts words, and characters of unspaced scripts. Punctuation takes no position.
    pub position: usize,
    /// These are the bytes of the original text that the term came from.
    pub span: Range<usize>,
    /// This is true for an extra term that finds the main token at the same position, such as
    /// `amount` for `amountUsd`, `c` for `C++`, or one character of a pair. Queries use only main
    /// tokens.
    pub is_part: bool,
}

/// Whether a character belongs to a script in which spaces do not reliably separate words: Chinese,
/// Japanese, Korean, Thai, Lao, Myanmar or Khmer. Such text is indexed as overlapping pairs of
/// characters.
pub fn is_unspaced(c: char) -> bool {
    let in_script = matches!(c as u32,
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3005..=0x3007 | 0x3040..=0x30FF
        | 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF
        | 0xFF66..=0xFF9F | 0x20000..=0x323AF);
    in_script && (c.is_alphanumeric() || is_combining_mark(c))
}

/// Removes differences of case, accent and width, so that `Straße`, `STRASSE` and `ｓｔｒａｓｓｅ` become
/// the same.
pub fn normalize(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent =
        |c: &char| matches!(*c as u32, 0x0300..=0x036F | 0x0591..=0x05C7 | 0x064B..=0x065F);
    let mut normalized = String::with_capacity(text.len());
    for c in text.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)).nfc() {
        match c {
            'ß' => normalized.push_str("ss"),
            'æ' => normalized.push_str("ae"),
            'œ' => normalized.push_str("oe"),
            'ø' => normalized.push('o'),
            'ł' => normalized.push('l'),
            'đ' => normalized.push('d'),
            'ı' => normalized.push('i'),
            'ς' => normalized.push('σ'),
            c => normalized.push(c),
        }
    }
    normalized
}

fn in_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c)
}

/// Splits text at anything but letters and digits. So `export.ts` and `BILL-142` are two words
/// each, and a search can find the words separately or together as a phrase.
pub fn tokens(text: &str) -> Vec<Token> {
    let mut list = Vec::with_capacity(text.len() / 8);
    split(text, |span, position, is_part| {
        let mut term = String::new();
        write_term(&text[span.clone()], &mut term);
        if !term.is_empty() {
            list.push(Token { term, position, span, is_part });
        }
    });
    list
}

/// Replaces `term` with the term for the text `written`. An empty term is not indexed.
pub(super) fn write_term(written: &str, term: &mut String) {
    if written.is_ascii() {
        term.clear();
        term.push_str(written);
        term.make_ascii_lowercase();
    } else {
        *term = normalize(written);
        term.retain(|c| c != ' ');
    }
    term.truncate(term.floor_char_boundary(MAX_TERM_BYTES));
}

/// Calls `visit` with each token's span, its position, and whether it is a part. Returns how many
/// positions the text takes. No token spans two lines or depends on another line.
pub(super) fn split(text: &str, visit: impl FnMut(Range<usize>, usize, bool)) -> usize {
    let mut out = Tokens { text, visit, position: 0 };
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        at = if in_word(c) {
            out.word(at)
        } else if !c.is_ascii() && is_unspaced(c) {
            out.unspaced_run(at)
        } else {
            at + c.len_utf8()
        };
    }
    out.position
}

struct Tokens<'t, V> {
    text: &'t str,
    visit: V,
    position: usize,
}

impl<V: FnMut(Range<usize>, usize, bool)> Tokens<'_, V> {
    fn push(&mut self, span: Range<usize>, is_part: bool) {
        (self.visit)(span, self.position, is_part);
    }

    /// Emits the tokens of the word at `start`, and returns where the word ends.
    fn word(&mut self, start: usize) -> usize {
        let rest = &self.text[start..];
        let word = &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())];
        let end = start + word.len();
        // This keeps the suffix in the names of languages such as `C++` and `F#`, but not in
        // `PR#12`.
        let suffix = ["++", "#"].into_iter().find(|suffix| {
            rest[word.len()..].strip_prefix(suffix).is_some_and(|after| !after.starts_with(in_word))
        });
        if let Some(suffix) = suffix {
            self.push(start..end + suffix.len(), false);
        }
        self.push(start..end, suffix.is_some());
        if word.chars().skip(1).any(char::is_uppercase) && word.len() <= MAX_TERM_BYTES {
            self.camel_parts(start, word);
        }
        self.position += 1;
        end
    }

    /// Emits the parts of a word in camel case. `parseHTTPReply` has `parse`, `HTTP` and `Reply`.
    fn camel_parts(&mut self, start: usize, word: &str) {
        let mut from = 0;
        for ((at, c), before) in word.char_indices().skip(1).zip(word.chars()) {
            let lower_follows = word[at + c.len_utf8()..].starts_with(char::is_lowercase);
            if c.is_uppercase() && (before.is_lowercase() || lower_follows) {
                self.push(start + from..start + at, true);
                from = at;
            }
        }
        if from > 0 {
            self.push(start + from..start + word.len(), true);
        }
    }

    /// Emits the characters and pairs of an unspaced script, and returns where they end. A pair may
    /// span one space, because OCR often puts one between characters.
    fn unspaced_run(&mut self, start: usize) -> usize {
        let text = self.text;
        let character = |at: usize| {
            let c = text[at..].chars().next().filter(|c| is_unspaced(*c))?;
            Some(at..at + c.len_utf8())
        };
        let run: Vec<Range<usize>> = std::iter::successors(character(start), |last| {
            character(last.end + usize::from(text[last.end..].starts_with(' ')))
        })
        .collect();
        for (i, span) in run.iter().enumerate() {
            if let Some(next) = run.get(i + 1) {
                self.push(span.start..next.end, false);
            }
            self.push(span.clone(), run.len() > 1);
            self.position += 1;
        }
        run.last().map_or(self.text.len(), |last| last.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the terms of `text`. In `expected`, a part is written in brackets.
    fn check(text: &str, expected: &str) {
        let show = |t: Token| if t.is_part { format!("[{}]", t.term) } else { t.term };
        assert_eq!(tokens(text).into_iter().map(show).collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn words_are_normalized_and_split() {
        check("Café STRASSE Straße ＡＢＣ İstanbul", "cafe strasse strasse abc istanbul");
        check("export.ts BILL-142 amount_usd", "export ts bill 142 amount usd");
        check("parseHTTPReply", "parsehttpreply [parse] [http] [reply]");
        check("C++ F#, PR#12", "c++ [c] f# [f] pr 12");
    }

    #[test]
    fn unspaced_scripts_are_pairs() {
        check("明 天中", "明天 [明] 天中 [天] [中]");
        check("改export.ts后", "改 export ts 后");
        check("がん", "がん [が] [ん]");
    }
}
