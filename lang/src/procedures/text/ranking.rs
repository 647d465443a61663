//! Ranks texts by the words of a request. A text need not contain all of the words.
//!
//! Each word gets a share of the request according to its rarity. Scores are measured in those
//! shares, so they are comparable across requests and indexes. A text of average length that
//! contains each word once scores 1.

use std::cell::LazyCell;

use chronicle_engine::text::{Forms, Hit, Occur, Phrase, TextQuery};

use super::keywords::mentions;
use super::metered::{self, Filter, MAX_FORM_BYTES, PHRASE_BYTES, normalize, tokens};
use crate::Result;
use crate::budget::Meter;
use crate::host::Context;

/// A word of a request.
#[derive(Clone, Copy)]
pub struct Word<'w> {
    /// The word in its normalized form.
    pub text: &'w str,
    /// Whether it matches any word that starts with `text`. Otherwise it matches its inflected
    /// forms.
    pub prefix: bool,
}

impl Word<'_> {
    fn phrase(self) -> Phrase {
        let mut phrase = Phrase::new(Occur::Should, self.text);
        (phrase.prefix, phrase.stems) = (self.prefix, !self.prefix);
        phrase
    }

    /// Returns the word's inverse document frequency, as BM25 defines it, over all of `indexes`
    /// together.
    pub fn rarity(self, context: &Context, indexes: &[&str]) -> Result<f64> {
        let (query, mut holders, mut all) = (TextQuery(vec![self.phrase()]), 0.0, 0.0);
        for index in indexes {
            let counts = metered::frequency(context, index, &query)?;
            (holders, all) = (holders + counts.0 as f64, all + counts.1 as f64);
        }
        // A word that never occurs counts as occurring once, so that it gets no extra weight.
        let holders = f64::max(holders, 1.0);
        Ok(((f64::max(all, holders) - holders + 0.5) / (holders + 0.5)).ln_1p())
    }

    /// Returns the BM25 score of one match in an index. For a name such as `export.ts`, it adds up
    /// the scores of the parts.
    fn unit(self, context: &Context, index: &str) -> Result<f64> {
        let parts: Vec<_> =
            tokens(self.text, context.meter)?.into_iter().filter(|token| !token.is_part).collect();
        match &parts[..] {
            [] | [_] => self.rarity(context, &[index]),
            _ => parts
                .iter()
                .map(|it| Word { text: &it.term, ..self }.rarity(context, &[index]))
                .sum(),
        }
    }
}

/// Returns the best `limit` nodes of an index for the words, each of which comes with its share.
pub fn rank(
    context: &Context,
    index: &str,
    words: &[(Word, f64)],
    limit: usize,
    filter: Filter,
) -> Result<Vec<Hit>> {
    let mut phrases = Vec::new();
    for (word, share) in words {
        context.meter.charge(PHRASE_BYTES + word.text.len())?;
        let mut phrase = word.phrase();
        phrase.boost = (share / word.unit(context, index)?) as f32;
        phrases.push(phrase);
    }
    metered::search(context, index, &TextQuery(phrases), limit, filter)
}

/// A text that is prepared for testing whether it contains a word, by the rules of the full-text
/// index.
pub struct Haystack<'t> {
    text: &'t str,
    normalized: String,
}

impl<'t> Haystack<'t> {
    pub fn new(text: &'t str, meter: &Meter) -> Result<Self> {
        let normalized = normalize(text, meter)?;
        meter.charge(normalized.len())?;
        Ok(Self { text, normalized })
    }

    pub fn holds(&self, word: Word, meter: &Meter) -> Result<bool> {
        if word.prefix || !word.text.chars().all(|c| c.is_lowercase()) {
            return mentions(&self.normalized, word.text, meter);
        }
        // The forms of a word start with the same letters. Looking for those first avoids
        // tokenizing and stemming most lines.
        let start = &word.text[..word.text.ceil_char_boundary(word.text.len().div_ceil(3))];
        meter.scan(self.normalized.len() + word.text.len())?;
        if word.text.len() > MAX_FORM_BYTES || !self.normalized.contains(start) {
            return Ok(false);
        }
        let forms = LazyCell::new(|| Forms::of(word.text));
        let is_form =
            |term: &str| term == word.text || term.starts_with(start) && forms.contains(term);
        // Normalizing keeps the line breaks.
        for (line, normalized) in self.text.split('\n').zip(self.normalized.split('\n')) {
            meter.tick(1)?;
            if normalized.contains(start) && tokens(line, meter)?.iter().any(|it| is_form(&it.term))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_holds_a_word_in_any_form_but_not_inside_another() {
        let text = "Große Queries\r\n\non amountUsd in export.ts,\n导出方案 Nebenkostenabrechnung";
        let holds = |word, prefix| {
            let word = Word { text: word, prefix };
            Meter::unlimited(|meter| Haystack::new(text, meter)?.holds(word, meter)).unwrap()
        };
        for word in ["query", "amounts", "usd", "export.ts", "导出"] {
            assert!(holds(word, false), "{word}");
        }
        assert!(holds("nebenkost", true));
        assert!(!holds("port", false) && !holds("export.js", false) && !holds("que", false));
    }
}
