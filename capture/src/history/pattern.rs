//! Matches the text that a user wants forgotten, in any of its spellings.

use std::cell::LazyCell;

use chronicle_engine::Value;
use chronicle_engine::text::{is_unspaced, normalize};
use percent_encoding::percent_decode_str;

/// Text to search for, regardless of case, accents and spacing.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// The pattern matches if any of these does.
    spellings: Vec<Spelling>,
    /// If this is true, a match inside a longer word does not count.
    whole_words: bool,
}

#[derive(Clone, Debug)]
struct Spelling {
    literal: String,
    /// The words of the text, with a space around each. This is `None` if the text begins or ends
    /// with punctuation, so that `C++` does not match `C`.
    words: Option<String>,
}

impl Spelling {
    fn new(text: &str) -> Option<Spelling> {
        let literal = joined(&normalize(text), char::is_whitespace);
        let is_plain =
            literal.starts_with(char::is_alphanumeric) && literal.ends_with(char::is_alphanumeric);
        let words = is_plain.then(|| words(&literal));
        (!literal.is_empty()).then_some(Spelling { literal, words })
    }
}

impl Pattern {
    /// Returns `None` for blank text, which would match everything.
    pub fn new(text: &str) -> Option<Pattern> {
        Some(Pattern { spellings: vec![Spelling::new(text)?], whole_words: false })
    }

    /// Returns a pattern that matches any of `names` as whole words, so that `Sam` does not match
    /// `sample`.
    pub(super) fn any_name(names: &[String]) -> Pattern {
        let spellings = names.iter().filter_map(|name| Spelling::new(name)).collect();
        Pattern { spellings, whole_words: true }
    }

    /// Whether `text` contains the pattern anywhere, or contains its words with other punctuation
    /// between them, as a URL or an id would.
    pub fn is_in(&self, text: &str) -> bool {
        let holds = |text: &str| {
            let text = normalize(text);
            let (literal, words) =
                (joined(&text, char::is_whitespace), LazyCell::new(|| words(&text)));
            self.spellings.iter().any(|own| {
                let is_literal = match self.whole_words {
                    true => has_whole(&literal, &own.literal),
                    false => literal.contains(&own.literal),
                };
                is_literal || own.words.as_ref().is_some_and(|own| words.contains(own))
            })
        };
        holds(text) || (text.contains('%') && holds(&percent_decode_str(text).decode_utf8_lossy()))
    }

    /// Whether the pattern matches `name` or whole words of it. For example, `Code` matches Visual
    /// Studio Code but not Xcode.
    pub(super) fn names(&self, name: &str) -> bool {
        let name = normalize(name);
        self.spellings.iter().any(|own| {
            own.words.as_ref().map_or_else(|| self.is_in(&name), |own| words(&name).contains(own))
        })
    }

    pub(super) fn is_in_value(&self, value: &Value) -> bool {
        match value {
            Value::Str(text) => self.is_in(text),
            Value::List(items) => items.iter().any(|item| self.is_in_value(item)),
            Value::Map(map) => {
                map.iter().any(|(key, value)| self.is_in(key) || self.is_in_value(value))
            }
            _ => false,
        }
    }
}

/// Whether `part` occurs in `text` without continuing a word at either end. A script that is written
/// without spaces has no such ends.
fn has_whole(text: &str, part: &str) -> bool {
    let spaced = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let joins = |left: &str, right: &str| left.ends_with(spaced) && right.starts_with(spaced);
    (text.match_indices(part))
        .any(|(at, _)| !joins(&text[..at], part) && !joins(part, &text[at + part.len()..]))
}

fn words(text: &str) -> String {
    format!(" {} ", joined(text, |c| !c.is_alphanumeric()))
}

/// Splits `text` at the `is_gap` characters and joins the pieces with single spaces. No space is
/// put next to a script that is written without spaces, because OCR scatters spaces through Chinese
/// text.
fn joined(text: &str, is_gap: fn(char) -> bool) -> String {
    let mut joined = String::with_capacity(text.len());
    for piece in text.split(is_gap).filter(|piece| !piece.is_empty()) {
        if !(joined.is_empty() || joined.ends_with(is_unspaced) || piece.starts_with(is_unspaced)) {
            joined.push(' ');
        }
        joined.push_str(piece);
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_hide_a_match_or_widen_one() {
        for (pattern, text, expected) in [
            ("Jürgen Weiß", "von JURGEN\n  WEISS.", true),
            ("canary-7731", "https://x.example/?q=Canary+7731", true),
            ("canary", "theCanaryFile", true),
            ("对账单", "澜山 对 账 单.xlsx", true),
            ("对账", "https://x.example/%E5%AF%B9%E8%B4%A6", true),
            ("C++", "learn c++ now", true),
            ("C++", "plan c", false),
            ("a.b", "data base", false),
            ("red fox", "fox red", false),
        ] {
            assert_eq!(Pattern::new(pattern).unwrap().is_in(text), expected, "{pattern} in {text}");
        }
        assert!(Pattern::new(" \n").is_none());
    }

    #[test]
    fn any_name_matches_but_not_inside_a_word() {
        let names = Pattern::any_name(&["Sam", "Maya Chen", "澜山", "C++", " "].map(String::from));
        for text in ["ask SAM.", "/maya-chen/", "给澜山对账", "给Sam发", "in c++20"] {
            assert!(names.is_in(text), "{text}");
        }
        for text in ["a sample", "Maya Cheng", "abc++", ""] {
            assert!(!names.is_in(text), "{text}");
        }
    }

    #[test]
    fn an_app_is_named_by_whole_words() {
        let code = Pattern::new("code").unwrap();
        assert!(code.names("Visual Studio Code") && code.names("Code.exe") && !code.names("Xcode"));
    }
}
