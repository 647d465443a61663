//! Ranking text by the words of a request, any of which may be missing.
//!
//! Each word has a share of the request, by how rare it is. Scores are in those shares, so they
//! mean the same for every request and index: 1 is all of the words, once each, in a text of
//! ordinary length.

use chronicle_engine::text::{Forms, Hit, Occur, Phrase, TextQuery, fold, tokens};
use chronicle_engine::{Graph, Keep, Result};

use super::keywords::mentions;

/// A word of a request.
#[derive(Clone, Copy)]
pub struct Word<'w> {
    /// Folded.
    pub text: &'w str,
    /// Whether it stands for any word that starts so, and not for its own forms.
    pub prefix: bool,
}

impl Word<'_> {
    fn phrase(self) -> Phrase {
        let mut phrase = Phrase::new(Occur::Should, self.text);
        (phrase.prefix, phrase.stems) = (self.prefix, !self.prefix);
        phrase
    }

    /// Its inverse document frequency in some indexes together, as BM25 defines that.
    pub fn rarity(self, graph: &dyn Graph, indexes: &[&str]) -> Result<f64> {
        let (query, mut holders, mut all) = (TextQuery(vec![self.phrase()]), 0.0, 0.0);
        for index in indexes {
            let counts = graph.frequency(index, &query)?;
            (holders, all) = (holders + counts.0 as f64, all + counts.1 as f64);
        }
        // A word that was never seen says no more than one that was seen once.
        let holders = f64::max(holders, 1.0);
        Ok(((f64::max(all, holders) - holders + 0.5) / (holders + 0.5)).ln_1p())
    }

    /// What BM25 gives one match in an index. For a name such as `export.ts` it adds up the parts.
    fn unit(self, graph: &dyn Graph, index: &str) -> Result<f64> {
        let parts: Vec<_> = tokens(self.text).into_iter().filter(|token| !token.is_part).collect();
        match &parts[..] {
            [] | [_] => self.rarity(graph, &[index]),
            _ => {
                parts.iter().map(|it| Word { text: &it.term, ..self }.rarity(graph, &[index])).sum()
            }
        }
    }
}

/// The best `limit` nodes of an index for some words, each given with its share.
pub fn rank(
    graph: &dyn Graph,
    index: &str,
    words: &[(Word, f64)],
    limit: usize,
    keep: Keep,
) -> Result<Vec<Hit>> {
    let mut phrases = Vec::new();
    for (word, share) in words {
        let mut phrase = word.phrase();
        phrase.boost = (share / word.unit(graph, index)?) as f32;
        phrases.push(phrase);
    }
    graph.search(index, &TextQuery(phrases), limit, keep)
}

/// A text in which words are looked for as an index would find them.
pub struct Haystack<'t> {
    text: &'t str,
    folded: String,
}

impl<'t> Haystack<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, folded: fold(text) }
    }

    pub fn holds(&self, word: Word) -> bool {
        if word.prefix || !word.text.chars().all(|c| c.is_lowercase()) {
            return mentions(&self.folded, word.text);
        }
        // The forms of a word begin alike, which spares most texts from being split and stemmed.
        let start = &word.text[..word.text.ceil_char_boundary(word.text.len().div_ceil(3))];
        self.folded.contains(start) && {
            let forms = Forms::of(word.text);
            tokens(self.text).iter().any(|token| forms.contains(&token.term))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_holds_a_word_in_any_form_but_not_inside_another() {
        let text =
            Haystack::new("Queries on amountUsd in export.ts, 导出方案 Nebenkostenabrechnung");
        let holds = |word, prefix| text.holds(Word { text: word, prefix });
        for word in ["query", "amounts", "usd", "export.ts", "导出"] {
            assert!(holds(word, false), "{word}");
        }
        assert!(holds("nebenkost", true));
        assert!(!holds("port", false) && !holds("export.js", false) && !holds("que", false));
    }
}
