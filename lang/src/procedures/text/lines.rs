//! Lists the distinct lines of several documents, each with measures of how informative it is.

use chronicle_engine::text::is_unspaced;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keywords::mentions;
use super::metered::{normalize, tokens};
use crate::Result;
use crate::budget::Meter;

/// A longer line is treated as a paragraph. It is split into sentences so that part of it can be
/// quoted.
const MAX_LINE_BYTES: usize = 320;
/// After this many lines of one document, only the lines with a keyword are kept.
const MAX_LINES: usize = 200;
/// This many consecutive short labels count as a menu.
const MENU_LINES: usize = 5;
/// The bytes used for a kept line and its sets of words, not counting their text.
const LINE_BYTES: usize = size_of::<Line>() + 96;
/// The bytes used for each longer word in those sets, not counting its text.
const TERM_BYTES: usize = 96;

#[derive(Debug, Default)]
pub struct Line<'t> {
    pub document: usize,
    pub position: usize,
    pub text: &'t str,
    /// The number of words. In a script without spaces, two characters count as one word.
    pub words: usize,
    /// The number of keywords that the line contains.
    pub matches: usize,
    /// The number of its longer words that also appear in one or two of the other documents.
    pub echoes: usize,
    /// The number of its words that are numbers, codes or identifiers.
    pub figures: usize,
    /// The position of the nearest byline above it, such as "Ana Silva 10:12". For a byline, this
    /// is its own position.
    pub byline: Option<usize>,
    /// Whether the line belongs to a run of short labels.
    pub menu: bool,
}

/// Returns the lines of `documents` in order. A line that repeats an earlier one is left out,
/// unless it is a byline.
pub fn lines<'t>(documents: &[&'t str], keywords: &[&str], meter: &Meter) -> Result<Vec<Line<'t>>> {
    let mut seen = FxHashSet::default();
    let mut holders: FxHashMap<String, FxHashSet<usize>> = FxHashMap::default();
    let (mut all, mut terms) = (Vec::new(), Vec::new());
    for (document, text) in documents.iter().enumerate() {
        meter.scan(text.len())?;
        let (start, mut byline) = (all.len(), None);
        for (position, text) in text.lines().flat_map(sentences).enumerate() {
            let (normalized, mut matches) = (normalize(text, meter)?, 0);
            for stem in keywords {
                matches += usize::from(mentions(&normalized, stem, meter)?);
            }
            if position >= MAX_LINES && matches == 0 {
                byline = None;
                continue;
            }
            if is_byline(text) {
                byline = Some(position);
            } else if !text.contains(char::is_alphanumeric)
                || !seen.insert(normalized.replace(' ', ""))
            {
                continue;
            }
            meter.charge(LINE_BYTES + normalized.len())?;
            let words: Vec<_> =
                tokens(text, meter)?.into_iter().filter(|token| !token.is_part).collect();
            let pairs = words.iter().filter(|word| word.term.starts_with(is_unspaced)).count();
            let line = Line {
                document,
                position,
                text,
                words: words.len() - pairs / 2,
                matches,
                figures: text
                    .split(|c: char| c == ' ' || is_unspaced(c))
                    .filter(|w| is_figure(w))
                    .count(),
                byline,
                ..Line::default()
            };
            let long = words.into_iter().map(|word| word.term).filter(|term| term.len() >= 5);
            let long: FxHashSet<_> = long.collect();
            for term in &long {
                meter.charge(TERM_BYTES + term.len())?;
                holders.entry(term.clone()).or_default().insert(document);
            }
            all.push(line);
            terms.push(long);
        }
        let is_label = |line: &Line| line.words <= 3 && line.byline.is_none() && line.figures == 0;
        for run in all[start..].chunk_by_mut(|a, b| is_label(a) && is_label(b)) {
            let menu = run.len() >= MENU_LINES;
            run.iter_mut().for_each(|line| line.menu = menu);
        }
    }
    for (line, terms) in all.iter_mut().zip(terms) {
        meter.tick(1 + terms.len())?;
        line.echoes = terms.iter().filter(|term| (2..=3).contains(&holders[*term].len())).count();
    }
    Ok(all)
}

/// Splits a line into pieces of at most [`MAX_LINE_BYTES`]. It cuts after a sentence if it can, and
/// otherwise after a word.
fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line.trim();
    std::iter::from_fn(move || {
        let head = &rest[..rest.floor_char_boundary(MAX_LINE_BYTES)];
        let after = |marks: &[&str]| {
            let marks = marks.iter().filter(|_| head.len() < rest.len());
            marks.filter_map(|mark| Some(head.rfind(mark)? + mark.len())).max()
        };
        let end = after(&[". ", "? ", "! ", "。", "；"]).or_else(|| after(&[" ", "，"]));
        let (piece, tail) = rest.split_at(end.unwrap_or(head.len()));
        rest = tail.trim_start();
        (!piece.is_empty()).then(|| piece.trim_end())
    })
}

/// Returns whether a line is a name followed by a time of day, as chat apps show above each
/// message.
fn is_byline(line: &str) -> bool {
    let line = line.trim_end_matches(['A', 'P', 'M', 'a', 'p', 'm', ' ']);
    let Some((name, clock)) = line.rsplit_once(' ') else { return false };
    let is_clock = clock.split_once(':').is_some_and(|(hour, minute)| {
        hour.parse::<u8>().is_ok() && minute.len() == 2 && minute.parse::<u8>().is_ok()
    });
    is_clock && name.split(' ').count() <= 3 && !name.contains(|c: char| c.is_numeric() || c == ':')
}

fn is_figure(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let mut pairs = word.chars().zip(word.chars().skip(1));
    word.contains(|c: char| c.is_numeric() || c == '_' || c == '.')
        || pairs.any(|(a, b)| a.is_alphabetic() && b.is_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines<'t>(documents: &[&'t str], keywords: &[&str]) -> Vec<Line<'t>> {
        Meter::unlimited(|meter| super::lines(documents, keywords, meter)).unwrap()
    }

    #[test]
    fn repeats_go_and_the_rest_is_described() {
        let chat = "Ana Silva 10:12 AM\nthe ledger total is off by 3 cents\n}\nSave";
        let found = lines(&[chat, "save\nledger_rows() fails"], &["total"]);
        let facts: Vec<_> = found
            .iter()
            .map(|l| (l.document, l.position, l.matches, l.figures, l.echoes, l.byline))
            .collect();
        let (said, alone) = (Some(0), None);
        assert_eq!(
            facts[1..],
            [(0, 1, 1, 1, 1, said), (0, 3, 0, 0, 0, said), (1, 1, 0, 1, 1, alone)]
        );
    }

    #[test]
    fn a_run_of_labels_is_a_menu() {
        let found = lines(&["File\nEdit\nView\nGo to\nHelp\nThis one is a sentence\nDone"], &[]);
        let menu: Vec<_> = found.iter().map(|line| line.menu).collect();
        assert_eq!(menu, [true, true, true, true, true, false, false]);
    }

    #[test]
    fn a_paragraph_is_split_without_loss() {
        for text in ["One more sentence. ".repeat(50), "字".repeat(500)] {
            let pieces: Vec<_> = sentences(&text).collect();
            assert!(pieces.iter().all(|piece| piece.len() <= MAX_LINE_BYTES));
            assert_eq!(pieces.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }
}
