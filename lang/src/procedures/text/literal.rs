//! Searching for what was typed. There are no operators, so nothing is a syntax error.

use chronicle_engine::text::{Forms, Hit, Occur, Phrase, TextQuery, fold, is_unspaced, tokens};
use chronicle_engine::{Graph, Keep, NodeId, Result};

use super::figures::is_bare_figure;
use super::keywords::keywords;
use super::quoting::plain;

/// What a word as it was typed adds to the score that it has as one of its forms.
const AS_TYPED: f32 = 0.25;

/// The pieces of a search: words between spaces, or phrases between double quotes.
pub struct Literal<'t>(Vec<Piece<'t>>);

struct Piece<'t> {
    text: &'t str,
    /// As [`comparable`] gives it.
    folded: String,
    quoted: bool,
    /// For an ordinary word outside quotes.
    forms: Option<Forms>,
}

/// How far a match may be from what was typed.
#[derive(Clone, Copy, Default)]
pub struct Leeway {
    /// A word may go on.
    pub prefix: bool,
    /// A word may have another form.
    pub stems: bool,
    /// Words may be absent, but not phrases in quotes or names with punctuation.
    pub partial: bool,
}

impl<'t> Piece<'t> {
    fn new(text: &'t str, quoted: bool) -> Self {
        let folded = comparable(text);
        let is_word = !quoted && matches!(&tokens(text)[..], [only] if only.term == folded);
        let forms = (is_word && !folded.contains(is_unspaced)).then(|| Forms::of(&folded));
        Self { text, folded, quoted, forms }
    }

    fn has_marks(&self) -> bool {
        self.folded.contains(|c: char| !c.is_alphanumeric() && c != ' ')
    }

    /// Where it or another of its forms first is, in text that [`comparable`] gave.
    fn find(&self, text: &str) -> Option<usize> {
        find(text, &self.folded).or_else(|| {
            let forms = self.forms.as_ref()?;
            let word = |at: usize| text[at..].split(|c: char| !c.is_alphabetic()).next();
            let places = forms.starts().into_iter().filter_map(|start| {
                memchr::memmem::find_iter(text.as_bytes(), start)
                    .find(|at| word(*at).is_some_and(|word| forms.contains(word)))
            });
            places.min()
        })
    }

    /// How `text` writes it, if the index would find it there.
    fn written<'a>(&self, text: &'a str) -> Option<&'a str>
    where
        't: 'a,
    {
        let Some(forms) = &self.forms else {
            return self.find(&comparable(text)).map(|_| self.text);
        };
        text.lines().filter(|line| self.find(&comparable(line)).is_some()).find_map(|line| {
            let form = tokens(line).into_iter().find(|token| forms.contains(&token.term))?;
            Some(&line[form.span])
        })
    }
}

impl<'t> Literal<'t> {
    pub fn new(text: &'t str) -> Self {
        let paired = text.matches('"').count().is_multiple_of(2);
        let pieces = text.split(|c| paired && c == '"').enumerate().flat_map(|(i, part)| {
            let quoted = i % 2 == 1;
            let pieces = part.split(move |c: char| !quoted && c.is_whitespace()).map(str::trim);
            pieces.filter(|piece| !piece.is_empty()).map(move |piece| Piece::new(piece, quoted))
        });
        Self(pieces.collect())
    }

    /// What the index is asked. It knows words only, so it finds a little too much.
    pub fn query(&self, leeway: Leeway) -> TextQuery {
        let mut phrases = Vec::new();
        for piece in &self.0 {
            let is_optional = leeway.partial && !piece.quoted && !piece.has_marks();
            if is_optional && piece.forms.is_some() && keywords(piece.text).is_empty() {
                // To share "the" with a search is no match at all.
                continue;
            }
            // A lone word is needed either way, and a union of words is the faster to search.
            let occur = if is_optional || self.0.len() == 1 { Occur::Should } else { Occur::Must };
            let mut phrase = Phrase::new(occur, piece.text);
            phrase.prefix = leeway.prefix;
            phrase.stems = leeway.stems && piece.forms.is_some();
            if phrase.stems {
                let mut as_typed = Phrase::new(Occur::Should, piece.text);
                as_typed.boost = AS_TYPED;
                phrases.push(as_typed);
            }
            phrases.push(phrase);
        }
        TextQuery(phrases)
    }

    /// The best `limit` nodes of a full-text index that match and that `keep` accepts.
    pub fn search(
        &self,
        graph: &dyn Graph,
        index: &str,
        leeway: Leeway,
        limit: usize,
        keep: Keep,
    ) -> Result<Vec<Hit>> {
        let keys = graph.catalog().index(index).map(|index| index.keys.clone()).unwrap_or_default();
        let holds_all = |node: NodeId, pieces: &[String]| -> Result<bool> {
            let mut missing: Vec<&String> = pieces.iter().collect();
            for key in &keys {
                if missing.is_empty() {
                    break;
                }
                if let Some(text) = graph.property(node.into(), *key)?.as_str() {
                    let lowered = text.to_ascii_lowercase();
                    // Most text needs no more folding than that.
                    missing.retain(|piece| !(text.is_ascii() && find(&lowered, piece).is_some()));
                    if !missing.is_empty() {
                        let text = comparable(text);
                        missing.retain(|piece| find(&text, piece).is_none());
                    }
                }
            }
            Ok(missing.is_empty())
        };
        let search = |query: &TextQuery, pieces: &[String]| {
            graph.search(index, query, limit, &|node| Ok(keep(node)? && holds_all(node, pieces)?))
        };
        let folded = |piece: &Piece| piece.folded.clone();
        let all: Vec<String> = self.0.iter().map(folded).collect();
        let marked: Vec<String> = self.0.iter().filter(|p| p.has_marks()).map(folded).collect();
        let hits = search(&self.query(leeway), &marked)?;

        // `MonthlyCsv` is not a word of `buildMonthlyCsv`, but each of its parts is.
        let words = self.0.iter().flat_map(|piece| tokens(piece.text));
        let parts = words.filter(|token| token.is_part && !token.term.starts_with(is_unspaced));
        let parts = TextQuery(parts.map(|part| Phrase::new(Occur::Must, part.term)).collect());
        if hits.is_empty() && !parts.0.is_empty() { search(&parts, &all) } else { Ok(hits) }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = comparable(text);
        self.0.iter().all(|piece| find(&text, &piece.folded).is_some())
    }

    /// Each piece, and the form in which `text` holds it.
    pub fn matches<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        self.0.iter().map(move |piece| (piece.text, piece.written(text)))
    }

    /// At most `max_bytes` of the line that holds most pieces, around the first of them. A label
    /// comes with the figure under it. `None` if no line holds any.
    pub fn snippet(&self, text: &str, max_bytes: usize) -> Option<String> {
        let (mut best, mut most, mut folded) = (None, 0, String::new());
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            comparable_into(line, &mut folded);
            let places: Vec<usize> =
                self.0.iter().filter_map(|piece| piece.find(&folded)).collect();
            if places.len() > most {
                best = places.iter().min().map(|at| (line, *at, lines.peek().copied()));
                most = places.len();
            }
            if most == self.0.len() {
                break;
            }
        }
        let (line, folded_at, next) = best?;
        let figure = next.filter(|next| is_bare_figure(next) && !is_bare_figure(line));
        let line = &figure.map_or_else(|| line.to_owned(), |figure| format!("{line} {figure}"));
        // Folding changes lengths, so find the place in the line as it was written.
        let starts: Vec<usize> = line.char_indices().map(|(at, _)| at).collect();
        let before = starts.partition_point(|at| comparable(&line[..*at]).len() < folded_at);
        let at = starts.get(before).copied().unwrap_or(line.len());
        let start = at.saturating_sub(max_bytes / 3).min(line.len().saturating_sub(max_bytes));
        Some(match line.floor_char_boundary(start) {
            0 => plain(line, max_bytes),
            start => plain(&format!("…{}", &line[start..]), max_bytes),
        })
    }
}

/// Where `piece` first is. A number is never part of a longer one: `BILL-14` is not in `BILL-142`.
fn find(text: &str, piece: &str) -> Option<usize> {
    let goes_on = |at: usize| text[at + piece.len()..].starts_with(char::is_numeric);
    let mut places = memchr::memmem::find_iter(text.as_bytes(), piece);
    places.find(|at| !(piece.ends_with(char::is_numeric) && goes_on(*at)))
}

/// Folded, with one kind of apostrophe, single spaces, and none between unspaced characters.
fn comparable(text: &str) -> String {
    let mut out = String::new();
    comparable_into(text, &mut out);
    out
}

fn comparable_into(text: &str, out: &mut String) {
    out.clear();
    out.reserve(text.len());
    if text.is_ascii() {
        for word in text.split_ascii_whitespace() {
            out.push_str(word);
            out.push(' ');
        }
        out.pop();
        return out.make_ascii_lowercase();
    }
    for word in fold(text).replace('’', "'").split_whitespace() {
        if !(out.is_empty() || out.ends_with(is_unspaced) && word.starts_with(is_unspaced)) {
            out.push(' ');
        }
        out.push_str(word);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_make_a_phrase_only_in_pairs() {
        let pieces = |text| Literal::new(text).0.iter().map(|p| p.text).collect::<Vec<_>>();
        assert_eq!(pieces(r#"a "b c" d"#), ["a", "b c", "d"]);
        assert_eq!(pieces(r#"27" screen"#), [r#"27""#, "screen"]);
    }

    #[test]
    fn a_word_matches_in_any_form_but_not_inside_another() {
        let search = Literal::new(r#"lifting query "lifted" usd a.rs"#);
        let found: Vec<_> = search.matches("jquery Lifts\namountUsd A.rs").map(|m| m.1).collect();
        assert_eq!(found, [Some("Lifts"), None, None, Some("Usd"), Some("a.rs")]);
    }

    #[test]
    fn a_snippet_shows_the_match() {
        let snippet = |query, text: &str| Literal::new(query).snippet(text, 40);
        assert_eq!(snippet("cafe bill", "bill\nCafé bill\ncafe").unwrap(), "Café bill");
        assert_eq!(snippet("中午", "明 天 中 午").unwrap(), "明 天 中 午");
        assert_eq!(snippet("queries", "menu\nslow Query").unwrap(), "slow Query");
        assert_eq!(snippet("latency", "Latency\n412 ms\nErrors").unwrap(), "Latency 412 ms");
        assert_eq!(snippet("absent", "text"), None);
        let long = snippet("needle", &format!("{0} Needle {0}", "é ß  ".repeat(200))).unwrap();
        assert!(long.len() <= 40 && long.contains("Needle") && long.starts_with('…'), "{long}");
    }
}
