//! Searching for exactly what was typed. There are no operators, so nothing is a syntax error.

use chronicle_engine::text::{Hit, Occur, Phrase, TextQuery, fold, is_unspaced, tokens};
use chronicle_engine::{Graph, Keep, NodeId, Result};

use super::quoting::plain;

/// The pieces that a text must all hold: words between spaces, or phrases between double quotes.
pub struct Literal<'t>(Vec<&'t str>);

impl<'t> Literal<'t> {
    pub fn new(text: &'t str) -> Self {
        let paired = text.matches('"').count().is_multiple_of(2);
        let pieces = text.split(|c| paired && c == '"').enumerate().flat_map(|(i, part)| {
            let is_phrase = i % 2 == 1;
            part.split(move |c: char| !is_phrase && c.is_whitespace())
        });
        Self(pieces.map(str::trim).filter(|piece| !piece.is_empty()).collect())
    }

    /// What the index is asked. It knows words only, so it finds a little too much.
    pub fn query(&self, prefix: bool) -> TextQuery {
        let phrase = |piece: &&str| {
            let mut phrase = Phrase::new(Occur::Must, *piece);
            phrase.prefix = prefix;
            phrase
        };
        TextQuery(self.0.iter().map(phrase).collect())
    }

    /// The best `limit` nodes of a full-text index that hold every piece and that `keep` accepts.
    pub fn search(
        &self,
        graph: &dyn Graph,
        index: &str,
        prefix: bool,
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
        let all: Vec<String> = self.0.iter().map(|piece| comparable(piece)).collect();
        let has_marks =
            |piece: &&String| piece.contains(|c: char| !c.is_alphanumeric() && c != ' ');
        let marked: Vec<String> = all.iter().filter(has_marks).cloned().collect();
        let hits = search(&self.query(prefix), &marked)?;

        // `MonthlyCsv` is not a word of `buildMonthlyCsv`, but each of its parts is.
        let words = self.0.iter().flat_map(|piece| tokens(piece));
        let parts = words.filter(|token| token.is_part && !token.term.starts_with(is_unspaced));
        let parts = TextQuery(parts.map(|part| Phrase::new(Occur::Must, part.term)).collect());
        if hits.is_empty() && !parts.0.is_empty() { search(&parts, &all) } else { Ok(hits) }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = comparable(text);
        self.0.iter().all(|piece| find(&text, &comparable(piece)).is_some())
    }

    /// At most `max_bytes` of the line that holds most pieces, around the first of them. `None` if
    /// no line holds any.
    pub fn snippet(&self, text: &str, max_bytes: usize) -> Option<String> {
        let pieces: Vec<String> = self.0.iter().map(|piece| comparable(piece)).collect();
        let (mut best, mut most, mut folded) = (None, 0, String::new());
        for line in text.lines() {
            comparable_into(line, &mut folded);
            let places: Vec<usize> =
                pieces.iter().filter_map(|piece| find(&folded, piece)).collect();
            if places.len() > most {
                (best, most) = (places.iter().min().map(|at| (line, *at)), places.len());
            }
            if most == pieces.len() {
                break;
            }
        }
        let (line, folded_at) = best?;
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
        assert_eq!(Literal::new(r#"a "b c" d"#).0, ["a", "b c", "d"]);
        assert_eq!(Literal::new(r#"27" screen"#).0, [r#"27""#, "screen"]);
    }

    #[test]
    fn a_snippet_shows_the_match() {
        let snippet = |query, text: &str| Literal::new(query).snippet(text, 40);
        assert_eq!(snippet("cafe bill", "bill\nCafé bill\ncafe").unwrap(), "Café bill");
        assert_eq!(snippet("中午", "明 天 中 午").unwrap(), "明 天 中 午");
        assert_eq!(snippet("absent", "text"), None);
        let long = snippet("needle", &format!("{0} Needle {0}", "é ß  ".repeat(200))).unwrap();
        assert!(long.len() <= 40 && long.contains("Needle") && long.starts_with('…'), "{long}");
    }
}
