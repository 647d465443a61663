//! Text to terms, the same way for indexing and for searching.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are cut here, in the index and in queries alike.
const MAX_TERM_BYTES: usize = 64;

/// One term, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Folded, as by [`fold`].
    pub term: String,
    /// Counts words, and characters of unspaced scripts. Punctuation takes no position.
    pub position: usize,
    /// Bytes of the original text.
    pub span: Range<usize>,
    /// A further way to find the main token at this position: `amount` for `amountUsd`, `c` for
    /// `C++`, or one character of a pair. Queries use main tokens only.
    pub is_part: bool,
}

/// Whether a character is of a script whose words are not found by spaces: Chinese, Japanese,
/// Korean, Thai, Lao, Myanmar or Khmer. These are indexed as overlapping pairs.
pub fn is_unspaced(c: char) -> bool {
    let in_script = matches!(c as u32,
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3005..=0x3007 | 0x3040..=0x30FF
        | 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF
        | 0xFF66..=0xFF9F | 0x20000..=0x323AF);
    in_script && (c.is_alphanumeric() || is_combining_mark(c))
}

/// Drops differences of case, accent and width: `Straße`, `STRASSE` and `ｓｔｒａｓｓｅ` fold alike.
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

/// Splits text at anything but letters and digits, so `export.ts` and `BILL-142` are two words in
/// a row, which a phrase finds together and a word finds alone.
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

/// Replaces `term` with the term for a span of text. An empty one is not indexed.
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

/// Gives `visit` each token's span and position, and whether it is a part. Returns how many
/// positions the text takes. No token reaches across lines or depends on another line.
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

    /// Returns where the word ends.
    fn word(&mut self, start: usize) -> usize {
        let rest = &self.text[start..];
        let word = &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())];
        let end = start + word.len();
        // The names of languages, `C++` and `F#`, but not `PR#12`.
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

    /// `parseHTTPReply` has `parse`, `HTTP` and `Reply`.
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

    /// Pairs reach across one space, because OCR puts one between characters.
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

    /// Parts are in brackets.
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
