//! The key phrases of one screen.
//!
//! A phrase scores by how often it occurs, on how many lines, whether it is capitalised and how
//! early it stands. The fold multiplies that by dwell time.

use rustc_hash::FxHashMap;

use super::entity::{Certainty, Entity, Label};
use super::text::{head, is_capitalised, is_hiragana, is_unspaced, lower, words};
use super::vocabulary::Vocabulary;

const MAX_PER_SCREEN: usize = 3;
const MAX_WORDS: usize = 3;
const MAX_UNSPACED_CHARS: usize = 12;

/// A screen's subject shows near its top.
const MAX_TEXT_BYTES: usize = 6000;

/// A phrase and its score on one screen, in hundredths.
pub type Topic = (Entity, u16);

#[derive(Default)]
struct Phrase<'t> {
    text: &'t str,
    words: usize,
    /// How many phrases came before it, which settles ties.
    order: usize,
    count: u32,
    lines: u32,
    /// The heading is line 0.
    first_line: usize,
    last_line: usize,
    /// Capitalised somewhere other than at the start of a sentence.
    proper: bool,
}

impl Phrase<'_> {
    /// One mention in passing makes no topic, nor does one plain word outside the heading.
    fn is_topic(&self) -> bool {
        match (self.first_line, self.words) {
            (0, 1) => self.lines > 1 || self.proper,
            (0, _) => true,
            (_, 1) => self.lines > 2 && self.proper,
            _ => self.lines > 1,
        }
    }

    fn score(&self) -> f64 {
        let frequency = 1.0 + f64::from(self.count).ln();
        let spread = 1.0 + f64::from(self.lines).ln() / 2.0;
        let capitals = if self.proper { 1.2 } else { 1.0 };
        let position =
            if self.first_line == 0 { 2.5 } else { 1.0 + 1.0 / (1 + self.first_line) as f64 };
        frequency * spread * capitals * position * [0.3, 1.0, 1.1][self.words - 1]
    }
}

/// The topics of a screen, best first. Names among `known` are those entities, not topics.
pub fn find(vocabulary: &Vocabulary, heading: &str, text: &str, known: &[&str]) -> Vec<Topic> {
    let text = head(text, MAX_TEXT_BYTES);
    let mut phrases: FxHashMap<String, Phrase> = FxHashMap::default();
    for (number, line) in std::iter::once(heading).chain(text.lines()).enumerate() {
        candidates(vocabulary, line, |start, end, words| {
            let (text, order) = (&line[start..end], phrases.len());
            let fresh = || Phrase { text, words, order, first_line: number, ..Phrase::default() };
            let phrase = phrases.entry(lower(text).into_owned()).or_insert_with(fresh);
            phrase.lines += u32::from(phrase.count == 0 || phrase.last_line != number);
            phrase.count += 1;
            phrase.last_line = number;
            phrase.proper |=
                is_capitalised(text) && line[..start].trim_end().ends_with(char::is_alphanumeric);
        });
    }
    let mut ranked: Vec<_> = phrases
        .iter()
        .filter(|(_, phrase)| phrase.is_topic())
        .map(|(key, phrase)| (phrase.score(), key, phrase))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.2.order.cmp(&b.2.order)));

    let mut taken: Vec<String> = known.iter().map(|name| lower(name).into_owned()).collect();
    let mut topics = Vec::new();
    for (score, key, phrase) in ranked {
        let overlaps = |other: &String| {
            other.split(' ').any(|word| {
                key.split(' ').any(|own| {
                    own == word
                        || (own.starts_with(is_unspaced)
                            && word.len() > 3
                            && (own.contains(word) || word.contains(own)))
                })
            })
        };
        if topics.len() < MAX_PER_SCREEN && !taken.iter().any(overlaps) {
            topics.push((Entity::new(Label::Topic, phrase.text), (score * 100.0) as u16));
            taken.push(key.clone());
        }
    }
    topics
}

/// Every phrase in a short text, as guesses: a sentence makes no topic, but it can name one.
pub fn guesses(vocabulary: &Vocabulary, text: &str, found: &mut Vec<Entity>) {
    for line in head(text, MAX_TEXT_BYTES / 4).lines() {
        candidates(vocabulary, line, |start, end, words| {
            let phrase = &line[start..end];
            let proper = phrase.split(' ').all(is_capitalised) || phrase.starts_with(is_unspaced);
            let labels = [
                (Label::Topic, words > 1 || proper),
                (Label::Customer, proper),
                (Label::Project, proper),
            ];
            let fitting = labels.into_iter().filter(|(_, fits)| *fits);
            found.extend(
                fitting.map(|(label, _)| Entity::new(label, phrase).rated(Certainty::Guess)),
            );
        });
    }
}

/// Reports the start, end and length in words of every phrase in `line` that has no stop word.
fn candidates(vocabulary: &Vocabulary, line: &str, mut report: impl FnMut(usize, usize, usize)) {
    let (mut starts, mut previous_end) = (Vec::new(), 0);
    for range in words(line) {
        let (before, word, after) =
            (&line[..range.start], &line[range.clone()], &line[range.end..]);
        if &line[std::mem::replace(&mut previous_end, range.end)..range.start] != " " {
            starts.clear();
        }
        if word.starts_with(is_unspaced) {
            unspaced(vocabulary, word, |start, end, words| {
                report(range.start + start, range.start + end, words)
            });
            starts.clear();
            continue;
        }
        // Code, paths and masks such as `[email]` are not prose.
        let glued = before.ends_with(['.', '/', '\\', '@', '#', '[', '$', '=', '<', '-'])
            || after.starts_with(['(', '/', '\\', '@', '=', '['])
            || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
        let camel = !is_capitalised(word) && word.contains(char::is_uppercase);
        let prose = word.len() > 2
            && word.len() < 40
            && !word.contains(|c: char| c.is_numeric() || c == '_');
        if glued
            || camel
            || !prose
            || vocabulary.stop.has(word)
            || vocabulary.vague.has(word)
            || vocabulary.days.has(word)
        {
            starts.clear();
            continue;
        }
        starts.push(range.start);
        for (extra, start) in starts.iter().rev().take(MAX_WORDS).enumerate() {
            // A long compound says as much as two words: `Jahresabschluss`.
            let compound = extra == 0 && word.len() > 13;
            if extra > 0 || !vocabulary.interface.has(word) {
                report(*start, range.end, extra + 1 + usize::from(compound));
            }
        }
    }
}

/// The same for a run of Chinese or Japanese, which is cut at stop words and at hiragana.
fn unspaced(vocabulary: &Vocabulary, run: &str, mut report: impl FnMut(usize, usize, usize)) {
    let (mut start, mut at) = (0, 0);
    while start < run.len() {
        let rest = &run[at..];
        let next = rest.chars().next();
        let stop = vocabulary
            .stop
            .prefix(rest)
            .map(str::len)
            .or(next.filter(|c| is_hiragana(*c)).map(char::len_utf8));
        if let (None, Some(c)) = (stop, next) {
            at += c.len_utf8();
            continue;
        }
        let piece = &run[start..at];
        let piece = vocabulary
            .vague
            .suffix(piece)
            .map_or(piece, |vague| &piece[..piece.len() - vague.len()]);
        let length = piece.chars().count();
        if (2..=MAX_UNSPACED_CHARS).contains(&length) && !vocabulary.interface.has(piece) {
            report(start, start + piece.len(), if length < 4 { 1 } else { 2 });
        }
        at += stop.unwrap_or(0);
        start = at;
    }
}
