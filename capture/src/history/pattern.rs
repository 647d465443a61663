//! Matches the text that a user wants forgotten, in any of its spellings.

use chronicle_engine::Value;
use chronicle_engine::text::{is_unspaced, normalize};
use percent_encoding::percent_decode_str;

/// Text to search for, regardless of case, accents and spacing.
#[derive(Clone, Debug)]
pub struct Pattern {
    literal: String,
    /// The words of the text, with a space around each. This is `None` if the text begins or ends
    /// with punctuation, so that `C++` does not match `C`.
    words: Option<String>,
}

impl Pattern {
    /// Returns `None` for blank text, which would match everything.
    pub fn new(text: &str) -> Option<Pattern> {
        let literal = joined(&normalize(text), char::is_whitespace);
        let is_plain =
            literal.starts_with(char::is_alphanumeric) && literal.ends_with(char::is_alphanumeric);
        let words = is_plain.then(|| words(&literal));
        (!literal.is_empty()).then_some(Pattern { literal, words })
    }

    /// Whether `text` contains the pattern anywhere, or contains its words with other punctuation
    /// between them, as a URL or an id would.
    pub fn is_in(&self, text: &str) -> bool {
        let holds = |text: &str| {
            let text = normalize(text);
            joined(&text, char::is_whitespace).contains(&self.literal)
                || self.words.as_ref().is_some_and(|own| words(&text).contains(own))
        };
        holds(text) || (text.contains('%') && holds(&percent_decode_str(text).decode_utf8_lossy()))
    }

    /// Whether the pattern matches `name` or whole words of it. For example, `Code` matches Visual
    /// Studio Code but not Xcode.
    pub(super) fn names(&self, name: &str) -> bool {
        let name = normalize(name);
        self.words.as_ref().map_or_else(|| self.is_in(&name), |own| words(&name).contains(own))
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
    fn an_app_is_named_by_whole_words() {
        let code = Pattern::new("code").unwrap();
        assert!(code.names("Visual Studio Code") && code.names("Code.exe") && !code.names("Xcode"));
    }
}
