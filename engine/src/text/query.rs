//! What to search for. There is no syntax here, so no text can be a syntax error.

use std::collections::BTreeSet;

use tantivy::query::{BooleanQuery, BoostQuery, Query};
use tantivy::{Searcher, Term};

use super::indexes::TEXT;
use super::matching::Words;
use super::tokens;
use crate::Result;

/// A prefix stands for at most this many terms, the first in the alphabet.
const MAX_EXPANSIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Occur {
    /// Adds to the score. Without a `Must`, one of these has to match.
    Should,
    Must,
    MustNot,
}

/// Words that have to stand in a row. One with no letter or digit is passed over.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Phrase {
    pub text: String,
    pub occur: Occur,
    /// Whether the last word may go on.
    pub prefix: bool,
    pub boost: f32,
}

impl Phrase {
    pub fn new(occur: Occur, text: impl Into<String>) -> Self {
        Self { text: text.into(), occur, prefix: false, boost: 1.0 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct TextQuery(pub Vec<Phrase>);

impl TextQuery {
    /// One phrase for each piece of `text` between spaces.
    pub fn words(occur: Occur, text: &str) -> Self {
        Self(text.split_whitespace().map(|word| Phrase::new(occur, word)).collect())
    }

    pub(super) fn compile(&self, searchers: &[&Searcher]) -> Result<BooleanQuery> {
        let mut clauses = Vec::new();
        for phrase in &self.0 {
            let main = tokens(&phrase.text).into_iter().filter(|token| !token.is_part);
            let terms: Vec<_> =
                main.map(|t| (t.position, Term::from_field_text(TEXT, &t.term))).collect();
            let mut query: Box<dyn Query> = match (&terms[..], phrase.prefix) {
                ([], _) => continue,
                ([(_, term)], false) => word(term.clone()),
                ([(_, term)], true) => Box::new(expand(term, searchers)?),
                (_, prefix) => Box::new(Words { terms, prefix }),
            };
            if phrase.boost != 1.0 {
                query = Box::new(BoostQuery::new(query, phrase.boost));
            }
            let occur = match phrase.occur {
                Occur::Should => tantivy::query::Occur::Should,
                Occur::Must => tantivy::query::Occur::Must,
                Occur::MustNot => tantivy::query::Occur::MustNot,
            };
            clauses.push((occur, query));
        }
        Ok(BooleanQuery::new(clauses))
    }
}

fn word(term: Term) -> Box<dyn Query> {
    Box::new(Words { terms: vec![(0, term)], prefix: false })
}

/// Any of the indexed terms that start with `prefix`, each scored as itself.
fn expand(prefix: &Term, searchers: &[&Searcher]) -> Result<BooleanQuery> {
    let prefix = prefix.serialized_value_bytes();
    let mut found = BTreeSet::new();
    for segment in searchers.iter().flat_map(|searcher| searcher.segment_readers()) {
        let inverted = segment.inverted_index(TEXT)?;
        let mut stream = inverted.terms().range().ge(prefix).into_stream()?;
        for _ in 0..MAX_EXPANSIONS {
            let Some((term, _)) = stream.next().filter(|(term, _)| term.starts_with(prefix)) else {
                break;
            };
            found.insert(String::from_utf8_lossy(term).into_owned());
        }
    }
    let terms = found.iter().take(MAX_EXPANSIONS);
    Ok(BooleanQuery::union(terms.map(|term| word(Term::from_field_text(TEXT, term))).collect()))
}
