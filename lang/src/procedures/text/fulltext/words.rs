//! Reads the marks inside one word of a query: escapes, wildcards and `~`.

use std::sync::Arc;

use chronicle_engine::Name;
use chronicle_engine::text::{Occur, Phrase, TermPattern, is_unspaced};

use super::{Clause, Target, Words};
use crate::Result;
use crate::budget::Meter;
use crate::procedures::text::metered;

/// The automaton of a pattern takes up to about this much memory for each of its characters.
const PATTERN_BYTES_PER_CHAR: usize = 32 << 10;
const MAX_PATTERN_CHARS: usize = 128;

/// Whether a backslash before this character is an escape.
pub(super) fn is_special(c: char) -> bool {
    r#"+-&|!(){}[]^"~*?:\/"#.contains(c)
}

/// A word without its escapes. Each character is paired with whether it was escaped.
pub(super) struct Word<'w> {
    written: &'w str,
    chars: Vec<(char, bool)>,
}

impl<'w> Word<'w> {
    pub fn new(written: &'w str) -> Self {
        Self::unescaping(written, is_special)
    }

    fn unescaping(written: &'w str, is_escape: impl Fn(char) -> bool) -> Self {
        let (mut rest, mut chars) = (written.chars().peekable(), Vec::new());
        while let Some(c) = rest.next() {
            let escaped = rest.next_if(|next| c == '\\' && is_escape(*next));
            chars.push((escaped.unwrap_or(c), escaped.is_some()));
        }
        Self { written, chars }
    }

    pub fn text(&self) -> String {
        text_of(&self.chars)
    }

    pub fn target(&self, key: Option<Name>, meter: &Meter) -> Result<Target> {
        // Clients escape the letters of AND, OR and NOT, so that those are not taken for operators.
        // But the same backslash may be part of a path, so both readings count.
        let other = Self::unescaping(self.written, |c| is_special(c) || "ANDORT".contains(c));
        let terms = |word: &Self| -> Result<Vec<String>> {
            Ok(metered::tokens(&word.text(), meter)?.into_iter().map(|it| it.term).collect())
        };
        if other.chars != self.chars && terms(&other)? != terms(self)? {
            return Ok(group(Occur::Should, [self.read(key, meter)?, other.read(key, meter)?]));
        }
        self.read(key, meter)
    }

    fn read(&self, key: Option<Name>, meter: &Meter) -> Result<Target> {
        let words = |text: &str, prefix, pattern: Option<TermPattern>| {
            let mut phrase = Phrase::new(Occur::Should, text);
            (phrase.prefix, phrase.pattern) = (prefix, pattern.map(Arc::new));
            Target::Words(Words { phrase, key, slop: 0 })
        };
        if let Some((text, amount)) = self.fuzzy() {
            let mut each = Vec::new();
            for token in metered::tokens(&text, meter)?.iter().filter(|token| !token.is_part) {
                let length = token.term.chars().count();
                meter.charge(length * PATTERN_BYTES_PER_CHAR)?;
                // An amount below 1 is the share of the word that must stay.
                let is_share = amount > 0.0 && amount < 1.0;
                let edits = if is_share { (1.0 - amount) * length as f32 } else { amount };
                let pattern = TermPattern::fuzzy(&token.term, edits as usize);
                each.push(words(&token.term, false, Some(pattern)));
            }
            return Ok(group(Occur::Must, each));
        }
        let text = self.text();
        let as_text = words(&text, self.chars.last() == Some(&('*', false)), None);
        if !self.is_pattern() {
            return Ok(as_text);
        }
        meter.charge(self.chars.len() * PATTERN_BYTES_PER_CHAR)?;
        let Some(pattern) = TermPattern::wildcards(&text) else { return Ok(as_text) };
        // A text may hold the marks themselves, as in `page?id` or `2*3`.
        Ok(group(Occur::Should, [as_text, words(&text, false, Some(pattern))]))
    }

    /// Splits `word~2` into the word and the number, which is 2 if it is left out.
    fn fuzzy(&self) -> Option<(String, f32)> {
        let at = self.chars.iter().rposition(|it| *it == ('~', false))?;
        let amount = match text_of(&self.chars[at + 1..]) {
            digits if digits.is_empty() => 2.0,
            digits if digits.starts_with(|c: char| c.is_ascii_digit()) => digits.parse().ok()?,
            _ => return None,
        };
        Some((text_of(&self.chars[..at]), amount))
    }

    /// Leaves out a final `*`, which marks a prefix, and a final `?`, which ends a question.
    fn without_last_wildcards(&self) -> &[(char, bool)] {
        &self.chars[..self.chars.iter().rposition(|it| !is_wildcard(it)).map_or(0, |at| at + 1)]
    }

    fn is_pattern(&self) -> bool {
        let is_letter = |(c, _): &(char, bool)| c.is_alphanumeric() && !is_unspaced(*c);
        self.without_last_wildcards().iter().any(is_wildcard)
            && self.chars.len() <= MAX_PATTERN_CHARS
            && self.chars.iter().all(|it| is_wildcard(it) || is_letter(it))
    }
}

fn is_wildcard(character: &(char, bool)) -> bool {
    matches!(character, ('*' | '?', false))
}

fn text_of(chars: &[(char, bool)]) -> String {
    chars.iter().map(|(c, _)| c).collect()
}

fn group(occur: Occur, targets: impl IntoIterator<Item = Target>) -> Target {
    let mut targets = Vec::from_iter(targets);
    if targets.len() == 1 {
        return targets.remove(0);
    }
    Target::Group(targets.into_iter().map(|target| Clause { occur, boost: 1.0, target }).collect())
}
