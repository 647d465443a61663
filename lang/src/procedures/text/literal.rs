//! Searches for text as it was typed. The query has no operators, so no input is a syntax error.

use chronicle_engine::NodeId;
use chronicle_engine::text::{Forms, Hit, Occur, Phrase, TextQuery, is_unspaced};

use super::figures::is_bare_figure;
use super::keywords::keywords;
use super::metered::{self, Filter, MAX_FORM_BYTES, PHRASE_BYTES, normalize, tokens};
use super::quoting::metered_plain;
use crate::Result;
use crate::budget::Meter;
use crate::host::Context;

/// The boost for a match on the word exactly as typed. It is added to the score for matching any
/// form of the word.
const AS_TYPED: f32 = 0.25;
/// The approximate bytes used by the forms of one word.
const FORMS_BYTES: usize = 256;

/// A search query, split into terms. A term is a word between spaces or a phrase between double
/// quotes.
pub struct Literal<'t> {
    terms: Vec<QueryTerm<'t>>,
    meter: &'t Meter<'t>,
}

struct QueryTerm<'t> {
    text: &'t str,
    /// The text as [`comparable`] returns it.
    normalized: String,
    quoted: bool,
    /// The inflected forms that also match. Only an ordinary word outside quotes has them.
    forms: Option<Forms>,
}

/// Says how far a match may differ from what was typed.
#[derive(Clone, Copy, Default)]
pub struct MatchOptions {
    /// Whether a word also matches longer words that start with it.
    pub prefix: bool,
    /// Whether a word also matches its inflected forms.
    pub stems: bool,
    /// Whether a match may lack some words. Phrases in quotes and names with punctuation are always
    /// required.
    pub partial: bool,
}

impl<'t> QueryTerm<'t> {
    fn new(text: &'t str, quoted: bool, meter: &Meter) -> Result<Self> {
        let normalized = comparable(text, meter)?;
        meter.charge(normalized.len() + FORMS_BYTES)?;
        let is_word =
            !quoted && matches!(&tokens(text, meter)?[..], [only] if only.term == normalized);
        let forms = (is_word && !normalized.contains(is_unspaced)).then(|| Forms::of(&normalized));
        Ok(Self { text, normalized, quoted, forms })
    }

    fn has_marks(&self) -> bool {
        self.normalized.contains(|c: char| !c.is_alphanumeric() && c != ' ')
    }

    /// Returns the offset of the term in `text`, or else of the first of its other forms. The text
    /// must already have been through [`comparable`].
    fn find(&self, text: &str, meter: &Meter) -> Result<Option<usize>> {
        let exact = find(text, &self.normalized, meter)?;
        let (None, Some(forms)) = (exact, &self.forms) else { return Ok(exact) };
        let mut first = None;
        for start in forms.starts() {
            meter.scan(text.len())?;
            for at in memchr::memmem::find_iter(text.as_bytes(), start) {
                let rest = &text[at..text.floor_char_boundary(at + MAX_FORM_BYTES)];
                let word = rest.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
                meter.scan(word.len())?;
                if forms.contains(word) {
                    first = Some(first.map_or(at, |first| at.min(first)));
                    break;
                }
            }
        }
        Ok(first)
    }

    /// Returns the form of the term that `text` contains, if the index would match it there.
    fn written<'a>(&self, text: &'a str, meter: &Meter) -> Result<Option<&'a str>>
    where
        't: 'a,
    {
        let Some(forms) = &self.forms else {
            return Ok(self.find(&comparable(text, meter)?, meter)?.map(|_| self.text));
        };
        for line in text.lines() {
            if self.find(&comparable(line, meter)?, meter)?.is_some()
                && let Some(form) =
                    tokens(line, meter)?.into_iter().find(|token| forms.contains(&token.term))
            {
                return Ok(Some(&line[form.span]));
            }
        }
        Ok(None)
    }
}

impl<'t> Literal<'t> {
    pub fn new(text: &'t str, meter: &'t Meter<'t>) -> Result<Self> {
        meter.scan(text.len())?;
        let paired = text.matches('"').count().is_multiple_of(2);
        let terms = text.split(|c| paired && c == '"').enumerate().flat_map(|(i, part)| {
            let quoted = i % 2 == 1;
            let terms = part.split(move |c: char| !quoted && c.is_whitespace()).map(str::trim);
            terms
                .filter(|term| !term.is_empty())
                .map(move |term| QueryTerm::new(term, quoted, meter))
        });
        Ok(Self { terms: meter.collect(terms)?, meter })
    }

    /// Builds the query for the full-text index. The index ignores punctuation, so the query may
    /// match a few extra nodes.
    pub fn query(&self, options: MatchOptions) -> Result<TextQuery> {
        let mut phrases = Vec::new();
        for term in &self.terms {
            self.meter.charge(PHRASE_BYTES + term.text.len())?;
            let is_optional = options.partial && !term.quoted && !term.has_marks();
            if is_optional && term.forms.is_some() && keywords(term.text, self.meter)?.is_empty() {
                // A stop word such as "the" is skipped, because sharing only that is not a match.
                continue;
            }
            // A single word has to match in either case, and an optional term is faster to search
            // for.
            let occur =
                if is_optional || self.terms.len() == 1 { Occur::Should } else { Occur::Must };
            let mut phrase = Phrase::new(occur, term.text);
            phrase.prefix = options.prefix;
            phrase.stems = options.stems && term.forms.is_some();
            if phrase.stems {
                let mut as_typed = Phrase::new(Occur::Should, term.text);
                as_typed.boost = AS_TYPED;
                phrases.push(as_typed);
            }
            phrases.push(phrase);
        }
        Ok(TextQuery(phrases))
    }

    /// Returns the best `limit` nodes of a full-text index that match and that pass `filter`.
    pub fn search(
        &self,
        context: &Context,
        index: &str,
        options: MatchOptions,
        limit: usize,
        filter: Filter,
    ) -> Result<Vec<Hit>> {
        let meter = self.meter;
        let keys =
            context.catalog().index(index).map(|index| index.keys.clone()).unwrap_or_default();
        let holds_all = |node: NodeId, terms: &[String]| -> Result<bool> {
            let mut missing: Vec<&String> = terms.iter().collect();
            for key in &keys {
                if missing.is_empty() {
                    break;
                }
                if let Some(text) = context.property(node.into(), *key)?.as_str() {
                    meter.require_room(text.len())?;
                    let lowered = text.to_ascii_lowercase();
                    // For most text, lower case is all the normalization that a match needs, so
                    // that is tried first.
                    if text.is_ascii() {
                        missing = absent(missing, &lowered, meter)?;
                    }
                    if !missing.is_empty() {
                        missing = absent(missing, &comparable(text, meter)?, meter)?;
                    }
                }
            }
            Ok(missing.is_empty())
        };
        let search = |query: &TextQuery, terms: &[String]| {
            let filter = |node| Ok(filter(node)? && holds_all(node, terms)?);
            metered::search(context, index, query, limit, &filter)
        };
        let normalized = |term: &QueryTerm| term.normalized.clone();
        let marked: Vec<String> =
            self.terms.iter().filter(|p| p.has_marks()).map(normalized).collect();
        let hits = search(&self.query(options)?, &marked)?;
        if !hits.is_empty() {
            return Ok(hits);
        }

        // If nothing matched, the search is repeated with the parts of each identifier. The index
        // does not find `MonthlyCsv` in `buildMonthlyCsv`, but it finds both of its parts.
        let mut parts = TextQuery(Vec::new());
        for term in &self.terms {
            for token in tokens(term.text, meter)? {
                if token.is_part && !token.term.starts_with(is_unspaced) {
                    meter.charge(PHRASE_BYTES + token.term.len())?;
                    parts.0.push(Phrase::new(Occur::Must, token.term));
                }
            }
        }
        let all: Vec<String> = self.terms.iter().map(normalized).collect();
        if parts.0.is_empty() { Ok(hits) } else { search(&parts, &all) }
    }

    pub fn is_in(&self, text: &str) -> Result<bool> {
        let text = comparable(text, self.meter)?;
        for term in &self.terms {
            if find(&text, &term.normalized, self.meter)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns each term together with the form of it that `text` contains, if any.
    pub fn matches<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = Result<(&'a str, Option<&'a str>)>> {
        self.terms.iter().map(move |term| Ok((term.text, term.written(text, self.meter)?)))
    }

    /// Returns at most `max_bytes` of the line that contains the most terms, around the first
    /// match. If the next line is just a number, it is appended, so that a label keeps its value.
    /// Returns `None` if no line contains any term.
    pub fn snippet(&self, text: &str, max_bytes: usize) -> Result<Option<String>> {
        let meter = self.meter;
        let (mut best, mut most, mut normalized) = (None, 0, String::new());
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            comparable_into(line, &mut normalized, meter)?;
            let places =
                self.terms.iter().filter_map(|term| term.find(&normalized, meter).transpose());
            let places = places.collect::<Result<Vec<usize>>>()?;
            if places.len() > most {
                best = places.iter().min().map(|at| (line, *at, lines.peek().copied()));
                most = places.len();
            }
            if most == self.terms.len() {
                break;
            }
        }
        let Some((line, normalized_at, next)) = best else { return Ok(None) };
        let line = &match next {
            Some(figure) if is_bare_figure(figure, meter)? && !is_bare_figure(line, meter)? => {
                format!("{line} {figure}")
            }
            _ => line.to_owned(),
        };
        // Normalization changes lengths, so the offset has to be mapped back to the original line.
        meter.charge(line.len() * (1 + size_of::<usize>()))?;
        let starts: Vec<usize> = line.char_indices().map(|(at, _)| at).collect();
        let mut outcome = Ok(());
        let before = starts.partition_point(|at| {
            if outcome.is_ok() {
                outcome = comparable_into(&line[..*at], &mut normalized, meter);
            }
            normalized.len() < normalized_at
        });
        outcome?;
        let at = starts.get(before).copied().unwrap_or(line.len());
        let start = at.saturating_sub(max_bytes / 3).min(line.len().saturating_sub(max_bytes));
        Ok(Some(match line.floor_char_boundary(start) {
            0 => metered_plain(line, max_bytes, meter)?,
            start => metered_plain(&format!("…{}", &line[start..]), max_bytes, meter)?,
        }))
    }
}

/// Returns the offset of the first match of `term`. A number does not match the start of a longer
/// one, so `BILL-14` is not found in `BILL-142`.
fn find(text: &str, term: &str, meter: &Meter) -> Result<Option<usize>> {
    meter.scan(text.len() + term.len())?;
    let goes_on = |at: usize| text[at + term.len()..].starts_with(char::is_numeric);
    let mut places = memchr::memmem::find_iter(text.as_bytes(), term);
    Ok(places.find(|at| !(term.ends_with(char::is_numeric) && goes_on(*at))))
}

/// Returns the terms that `text` does not contain.
fn absent<'p>(terms: Vec<&'p String>, text: &str, meter: &Meter) -> Result<Vec<&'p String>> {
    let mut absent = Vec::new();
    for term in terms {
        absent.extend(find(text, term, meter)?.is_none().then_some(term));
    }
    Ok(absent)
}

/// Normalizes a text for comparison. It also replaces curly apostrophes, collapses white space, and
/// removes spaces between the characters of scripts that are written without them.
fn comparable(text: &str, meter: &Meter) -> Result<String> {
    let mut out = String::new();
    comparable_into(text, &mut out, meter).map(|()| out)
}

fn comparable_into(text: &str, out: &mut String, meter: &Meter) -> Result<()> {
    meter.require_room(text.len())?;
    out.clear();
    out.reserve(text.len());
    if text.is_ascii() {
        for word in text.split_ascii_whitespace() {
            out.push_str(word);
            out.push(' ');
        }
        out.pop();
        out.make_ascii_lowercase();
        return Ok(());
    }
    for word in normalize(text, meter)?.replace('’', "'").split_whitespace() {
        meter.tick(1)?;
        if !(out.is_empty() || out.ends_with(is_unspaced) && word.starts_with(is_unspaced)) {
            out.push(' ');
        }
        out.push_str(word);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with<T>(query: &str, work: impl FnOnce(Literal) -> Result<T>) -> T {
        Meter::unlimited(|meter| work(Literal::new(query, meter)?)).unwrap()
    }

    #[test]
    fn quotes_make_a_phrase_only_in_pairs() {
        let terms = |text| {
            with(text, |search| {
                Ok(search.terms.iter().map(|p| p.text.to_owned()).collect::<Vec<_>>())
            })
        };
        assert_eq!(terms(r#"a "b c" d"#), ["a", "b c", "d"]);
        assert_eq!(terms(r#"27" screen"#), [r#"27""#, "screen"]);
    }

    #[test]
    fn a_word_matches_in_any_form_but_not_inside_another() {
        with(r#"lifting query "lifted" usd a.rs"#, |search| {
            let found = search.matches("jquery Lifts\namountUsd A.rs").map(|found| Ok(found?.1));
            let found = found.collect::<Result<Vec<_>>>()?;
            assert_eq!(found, [Some("Lifts"), None, None, Some("Usd"), Some("a.rs")]);
            Ok(())
        });
    }

    #[test]
    fn a_snippet_shows_the_match() {
        let snippet = |query, text: &str| with(query, |search| search.snippet(text, 40));
        assert_eq!(snippet("cafe bill", "bill\nCafé bill\ncafe").unwrap(), "Café bill");
        assert_eq!(snippet("中午", "明 天 中 午").unwrap(), "明 天 中 午");
        assert_eq!(snippet("queries", "menu\nslow Query").unwrap(), "slow Query");
        assert_eq!(snippet("latency", "Latency\n412 ms\nErrors").unwrap(), "Latency 412 ms");
        assert_eq!(snippet("absent", "text"), None);
        let long = snippet("needle", &format!("{0} Needle {0}", "é ß  ".repeat(200))).unwrap();
        assert!(long.len() <= 40 && long.contains("Needle") && long.starts_with('…'), "{long}");
    }
}
