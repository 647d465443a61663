//! Describes what to search for. A query is a structure and has no syntax, so no text can cause a
//! syntax error.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tantivy::Term;
use tantivy::query::{Bm25StatisticsProvider, BooleanQuery, BoostQuery, Query};

use super::indexes::TEXT;
use super::matching::Words;
use super::segments::Segment;
use super::{Forms, Subset, TermPattern, tokens};
use crate::Result;

pub(super) type Segments = Arc<[Arc<Segment>]>;

/// A prefix matches at most this many terms: the first ones in alphabetical order.
const MAX_EXPANSIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Occur {
    /// A match adds to the score. If the query has no `Must`, at least one such phrase has to
    /// match.
    Should,
    Must,
    MustNot,
}

/// Words that must occur next to each other, in order. A phrase with no letter or digit is ignored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Phrase {
    pub text: String,
    pub occur: Occur,
    /// Whether the last word matches any word that starts with it.
    pub prefix: bool,
    /// Whether a single word matches all its forms, as `lift` matches `lifts` and `lifted`. The
    /// forms are scored as one word, however rare each is. This has no effect on several words or a
    /// prefix.
    pub stems: bool,
    pub boost: f32,
    /// With a pattern, the phrase is any one word that the pattern matches, whatever its text is.
    #[doc(hidden)]
    pub pattern: Option<Arc<TermPattern>>,
}

impl Phrase {
    pub fn new(occur: Occur, text: impl Into<String>) -> Self {
        Self { text: text.into(), occur, prefix: false, stems: false, boost: 1.0, pattern: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct TextQuery(pub Vec<Phrase>);

impl TextQuery {
    /// Makes one phrase of each part of `text` between spaces.
    pub fn words(occur: Occur, text: &str) -> Self {
        Self(text.split_whitespace().map(|word| Phrase::new(occur, word)).collect())
    }

    pub(super) fn compile(&self, segments: &Segments) -> Result<BooleanQuery> {
        self.compile_within(segments, None)
    }

    /// Works like [`Self::compile`]. If there is a `subset`, prefixes and stems expand only to the
    /// words of its nodes.
    pub(super) fn compile_within(
        &self,
        segments: &Segments,
        subset: Option<&Subset>,
    ) -> Result<BooleanQuery> {
        let mut clauses = Vec::new();
        for phrase in &self.0 {
            let main = tokens(&phrase.text).into_iter().filter(|token| !token.is_part);
            let terms: Vec<_> =
                main.map(|t| (t.position, Term::from_field_text(TEXT, &t.term))).collect();
            let boosted = |query, boost: f32| match boost * phrase.boost {
                1.0 => query,
                boost => Box::new(BoostQuery::new(query, boost)) as Box<dyn Query>,
            };
            let query: Box<dyn Query> = match (&terms[..], phrase.prefix) {
                _ if let Some(pattern) = &phrase.pattern => {
                    let holders = pattern.expand(segments, subset)?;
                    let each = as_one_word(&holders, segments, subset).map(|(term, boost)| {
                        let word = word(Term::from_field_text(TEXT, term), segments);
                        Box::new(BoostQuery::new(word, boost * pattern.closeness(term))) as _
                    });
                    Box::new(BooleanQuery::union(each.collect()))
                }
                ([], _) => continue,
                ([(_, term)], false) if phrase.stems => {
                    let forms = forms(term, segments, subset)?.into_iter();
                    if phrase.occur == Occur::Should {
                        // tantivy can skip low-scoring blocks only if the terms form one flat
                        // union.
                        let forms = forms.map(|(form, boost)| boosted(word(form, segments), boost));
                        clauses.extend(forms.map(|form| (tantivy::query::Occur::Should, form)));
                        continue;
                    }
                    let forms = forms.map(|(form, boost)| {
                        Box::new(BoostQuery::new(word(form, segments), boost)) as Box<dyn Query>
                    });
                    Box::new(BooleanQuery::union(forms.collect()))
                }
                ([(_, term)], false) => word(term.clone(), segments),
                // Each term is scored separately.
                ([(_, term)], true) => {
                    let terms = expand(term, segments, subset)?.into_iter();
                    Box::new(BooleanQuery::union(terms.map(|term| word(term, segments)).collect()))
                }
                // The other nodes' words must not use up the endings that a phrase may have.
                ([first @ .., (position, last)], true) if subset.is_some() => {
                    let phrases = expand(last, segments, subset)?.into_iter().map(|term| {
                        let terms = [first, &[(*position, term)]].concat();
                        let segments = Arc::clone(segments);
                        Box::new(Words { terms, prefix: false, segments }) as Box<dyn Query>
                    });
                    Box::new(BooleanQuery::union(phrases.collect()))
                }
                (_, prefix) => Box::new(Words { terms, prefix, segments: Arc::clone(segments) }),
            };
            let occur = match phrase.occur {
                Occur::Should => tantivy::query::Occur::Should,
                Occur::Must => tantivy::query::Occur::Must,
                Occur::MustNot => tantivy::query::Occur::MustNot,
            };
            clauses.push((occur, boosted(query, 1.0)));
        }
        Ok(BooleanQuery::new(clauses))
    }
}

pub(super) fn word(term: Term, segments: &Segments) -> Box<dyn Query> {
    Box::new(Words { terms: vec![(0, term)], prefix: false, segments: Arc::clone(segments) })
}

/// Returns the indexed terms that start with `prefix`.
fn expand(prefix: &Term, segments: &Segments, subset: Option<&Subset>) -> Result<Vec<Term>> {
    let prefix = prefix.serialized_value_bytes();
    let mut found = BTreeSet::new();
    for segment in segments.iter().map(|segment| &segment.reader) {
        let inverted = segment.inverted_index(TEXT)?;
        let (mut stream, mut count) = (inverted.terms().range().ge(prefix).into_stream()?, 0);
        while count < MAX_EXPANSIONS
            && let Some((term, _)) = stream.next().filter(|(term, _)| term.starts_with(prefix))
        {
            let term = Term::from_field_text(TEXT, &String::from_utf8_lossy(term));
            if subset.map_or(Ok(1), |subset| subset.doc_freq(&term))? > 0 {
                found.insert(term);
                count += 1;
            }
        }
    }
    Ok(found.into_iter().take(MAX_EXPANSIONS).collect())
}

/// Returns the indexed forms of a word. Each has a boost that makes it score as if it were as
/// common as all the forms together.
fn forms(word: &Term, segments: &Segments, subset: Option<&Subset>) -> Result<Vec<(Term, f32)>> {
    let written = String::from_utf8_lossy(word.serialized_value_bytes());
    let forms = Forms::of(&written);
    let starts = forms.starts();
    let mut holders = BTreeMap::<String, f64>::new();
    for segment in segments.iter().map(|segment| &segment.reader) {
        let inverted = segment.inverted_index(TEXT)?;
        *holders.entry(written.to_string()).or_default() += f64::from(inverted.doc_freq(word)?);
        for start in &starts {
            let mut stream = inverted.terms().range().ge(start).into_stream()?;
            while let Some((term, info)) = stream.next()
                && term.starts_with(start.as_bytes())
            {
                let term = String::from_utf8_lossy(term);
                if term != written && forms.contains(&term) {
                    *holders.entry(term.into_owned()).or_default() += f64::from(info.doc_freq);
                }
            }
        }
    }
    if let Some(subset) = subset {
        for (form, count) in &mut holders {
            *count = subset.doc_freq(&Term::from_field_text(TEXT, form))? as f64;
        }
        holders.retain(|_, count| *count > 0.0);
    }
    let boosted = as_one_word(&holders, segments, subset);
    Ok(boosted.map(|(form, boost)| (Term::from_field_text(TEXT, form), boost)).collect())
}

/// Takes terms with the number of nodes that hold each. Gives each a boost that makes it score as if
/// it were as common as all of them together.
fn as_one_word<'h>(
    holders: &'h BTreeMap<String, f64>,
    segments: &Segments,
    subset: Option<&Subset>,
) -> impl Iterator<Item = (&'h str, f32)> + use<'h> {
    let documents = segments.iter().map(|segment| u64::from(segment.reader.max_doc()));
    let all = subset.map_or_else(|| documents.sum(), Subset::count) as f64;
    // Counting the nodes that hold any of the forms would read every posting, so this estimates the
    // count by assuming that the forms occur independently.
    let without: f64 = holders.values().map(|count| 1.0 - count / f64::max(all, 1.0)).product();
    let idf = move |count: f64| ((all - count + 0.5) / (count + 0.5)).ln_1p();
    let shared = idf(all * (1.0 - without));
    holders.iter().map(move |(form, count)| (&**form, (shared / idf(*count)) as f32))
}
