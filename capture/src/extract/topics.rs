//! The key phrases of one screen.
//!
//! A phrase scores by how often it occurs, on how many lines, whether it is capitalised and how
//! early it stands. The fold multiplies that by dwell time.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::entity::{Certainty, Entity, Label};
use super::text::{has_clock, head, is_capitalised, is_hiragana, is_unspaced, lower, words};
use super::vocabulary::Vocabulary;

const MAX_PER_SCREEN: usize = 3;
const MAX_WORDS: usize = 3;
const MAX_UNSPACED_CHARS: usize = 12;

/// A screen's subject shows near its top.
const MAX_TEXT_BYTES: usize = 6000;

/// A phrase and its score on one screen, in hundredths.
pub type Topic = (Entity, u16);

/// One occurrence of a phrase in a line.
struct Candidate {
    range: Range<usize>,
    /// How many words it is worth: a vague word adds little, and a long compound counts as two.
    size: f64,
    /// Whether it is a whole phrase as written, rather than a few words from the middle of one.
    whole: bool,
}

#[derive(Default)]
struct Phrase<'t> {
    text: &'t str,
    size: f64,
    /// How many phrases came before it, which settles ties.
    order: usize,
    count: u32,
    lines: u32,
    /// The heading is line 0.
    first_line: usize,
    last_line: usize,
    in_heading: bool,
    /// Capitalised somewhere other than at the start of a sentence.
    proper: bool,
}

impl Phrase<'_> {
    /// One mention in passing makes no topic, nor does one plain word.
    fn is_topic(&self) -> bool {
        match (self.in_heading, self.size > 1.0) {
            (true, true) => true,
            (true, false) => self.lines > 2 || self.proper,
            (false, true) => self.lines > 1 + u32::from(self.first_line == 0),
            (false, false) => self.lines > 2 && self.proper && self.first_line > 0,
        }
    }

    fn score(&self) -> f64 {
        let frequency = 1.0 + f64::from(self.count).ln();
        let spread = 1.0 + f64::from(self.lines).ln() / 2.0;
        let capitals = if self.proper { 1.2 } else { 1.0 };
        let position = if self.in_heading { 2.5 } else { 1.0 + 1.0 / (2 + self.first_line) as f64 };
        // What a heading says first is what it is about.
        let lead = if self.in_heading && self.order == 0 { 1.3 } else { 1.0 };
        let length = if self.size > 1.0 { 0.8 + self.size / 10.0 } else { 0.3 };
        frequency * spread * capitals * position * lead * length
    }
}

/// The topics of a screen, best first. The names among `people` are no topics.
pub fn find(vocabulary: &Vocabulary, heading: &str, text: &str, people: &[&str]) -> Vec<Topic> {
    // A line with a time of day heads a message or a log entry.
    let prose = head(text, MAX_TEXT_BYTES).lines().filter(|line| !has_clock(line));
    let mut phrases: FxHashMap<Cow<str>, Phrase> = FxHashMap::default();
    for (number, line) in std::iter::once(heading).chain(prose).enumerate() {
        let mut found = candidates(vocabulary, line);
        if number == 0 {
            found.sort_by_key(|candidate| !candidate.whole);
        }
        for Candidate { range, size, whole } in found {
            let (text, order) = (&line[range.clone()], phrases.len());
            let fresh = || Phrase { text, size, order, first_line: number, ..Phrase::default() };
            let phrase = phrases.entry(lower(text)).or_insert_with(fresh);
            phrase.lines += u32::from(phrase.count == 0 || phrase.last_line != number);
            phrase.count += 1;
            phrase.last_line = number;
            phrase.in_heading |= number == 0 && whole;
            phrase.proper |= is_capitalised(text)
                && line[..range.start].trim_end().ends_with(char::is_alphabetic);
        }
    }
    let mut ranked: Vec<_> = phrases
        .iter()
        .filter(|(_, phrase)| phrase.is_topic())
        .map(|(key, phrase)| (phrase.score(), key, phrase))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.2.order.cmp(&b.2.order)));

    let mut taken: Vec<Cow<str>> = people.iter().map(|name| lower(name)).collect();
    let mut topics = Vec::new();
    for (score, key, phrase) in ranked {
        if topics.len() < MAX_PER_SCREEN && !taken.iter().any(|other| overlap(key, other)) {
            topics.push((Entity::new(Label::Topic, phrase.text), (score * 100.0) as u16));
            taken.push(key.clone());
        }
    }
    topics
}

fn overlap(a: &str, b: &str) -> bool {
    match a.starts_with(is_unspaced) {
        true => a.contains(b) || b.contains(a),
        false => a.split(' ').any(|word| b.split(' ').any(|other| other == word)),
    }
}

/// Every phrase in a short text, as guesses: a sentence makes no topic, but it can name one.
pub fn guesses(vocabulary: &Vocabulary, text: &str, found: &mut Vec<Entity>) {
    for line in head(text, MAX_TEXT_BYTES / 4).lines() {
        for Candidate { range, size, .. } in candidates(vocabulary, line) {
            let phrase = &line[range];
            let proper = phrase.split(' ').all(is_capitalised) || phrase.starts_with(is_unspaced);
            let labels = [
                (Label::Topic, size > 1.0 || proper),
                (Label::Customer, proper),
                (Label::Project, proper),
            ];
            let fitting = labels.into_iter().filter(|(_, fits)| *fits);
            found.extend(
                fitting.map(|(label, _)| Entity::new(label, phrase).rated(Certainty::Guess)),
            );
        }
    }
}

/// Every phrase in `line` that has no stop word.
fn candidates(vocabulary: &Vocabulary, line: &str) -> Vec<Candidate> {
    let (mut found, mut run) = (Vec::new(), Vec::<(Range<usize>, bool)>::new());
    for range in words(line) {
        let word = &line[range.clone()];
        let fits = is_prose(vocabulary, line, &range);
        if !fits || run.last().is_some_and(|(last, _)| &line[last.end..range.start] != " ") {
            spaced(vocabulary, line, &run, &mut found);
            run.clear();
        }
        if word.starts_with(is_unspaced) {
            unspaced(vocabulary, word, range.start, &mut found);
        } else if fits {
            run.push((range, vocabulary.vague.has(word)));
        }
    }
    spaced(vocabulary, line, &run, &mut found);
    found
}

/// Whether a word means something, and is not part of code, a path or a mask such as `[email]`.
fn is_prose(vocabulary: &Vocabulary, line: &str, range: &Range<usize>) -> bool {
    let (before, word, after) = (&line[..range.start], &line[range.clone()], &line[range.end..]);
    let glued = before.ends_with(['.', '/', '\\', '@', '#', '[', '$', '=', '<', '-'])
        || after.starts_with(['(', '/', '\\', '@', '=', '[', ']'])
        || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let camel = !is_capitalised(word) && word.contains(char::is_uppercase);
    let plain = (3..40).contains(&word.len())
        && !word.contains(|c: char| c.is_numeric() || c == '_' || is_unspaced(c));
    plain && !glued && !camel && !vocabulary.stop.has(word) && !vocabulary.days.has(word)
}

/// The phrases in a `run` of words, each marked if it is vague. A vague word cannot begin a phrase,
/// and ends only one that would otherwise be a single word: `statement page`.
fn spaced(
    vocabulary: &Vocabulary,
    line: &str,
    run: &[(Range<usize>, bool)],
    found: &mut Vec<Candidate>,
) {
    let mut next_whole = 0;
    for (at, (first, _)) in run.iter().enumerate().filter(|(_, (_, vague))| !vague) {
        let plain = run[at..].iter().take(MAX_WORDS).take_while(|(_, vague)| !vague).count();
        let longest = if plain == 1 && at + 1 < run.len() { 2 } else { plain };
        for length in 1..=longest {
            let compound = if length == 1 && first.len() > 13 { 1.0 } else { 0.0 };
            let size = if length > plain { 1.5 } else { length as f64 + compound };
            if length > 1 || !vocabulary.interface.has(&line[first.clone()]) {
                // What is left over after a whole phrase is not one: `flaky proration test blocks merges`.
                let whole = at >= next_whole && length == longest;
                found.push(Candidate {
                    range: first.start..run[at + length - 1].0.end,
                    size,
                    whole,
                });
            }
        }
        next_whole = next_whole.max(at + plain + 1);
    }
}

/// The phrases in a run of Chinese or Japanese, which is cut at stop words and at hiragana.
fn unspaced(vocabulary: &Vocabulary, run: &str, offset: usize, found: &mut Vec<Candidate>) {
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
        let stem = vocabulary.vague.suffix(piece).map(|vague| &piece[..piece.len() - vague.len()]);
        let piece = stem.filter(|stem| stem.chars().count() > 3).unwrap_or(piece);
        let length = piece.chars().count();
        if (2..=MAX_UNSPACED_CHARS).contains(&length)
            && !vocabulary.interface.has(piece)
            && !vocabulary.vague.has(piece)
        {
            let range = offset + start..offset + start + piece.len();
            found.push(Candidate { range, size: (length / 2).min(MAX_WORDS) as f64, whole: true });
        }
        at += stop.unwrap_or(0);
        start = at;
    }
}
