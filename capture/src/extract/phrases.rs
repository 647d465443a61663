//! Cuts a line into phrases, which are runs of meaningful words between stop words and punctuation.

use std::ops::Range;

use super::text::{is_capitalised, is_hiragana, is_unspaced, words};
use super::vocabulary::Vocabulary;

/// A longer run of words usually contains a verb.
pub const MAX_WORDS: usize = 3;
const MAX_UNSPACED_CHARS: usize = 12;

/// A run of words, without the vague words at its ends.
pub struct Phrase {
    /// The byte range of each word. In Chinese and Japanese, the whole phrase counts as one word.
    pub words: Vec<Range<usize>>,
    /// Whether only vague words, determiners and numbers come before the phrase in its clause.
    pub leads: bool,
    /// Whether only such words come after the phrase in its clause.
    pub closes: bool,
    /// Whether a determiner such as `the` comes directly before the phrase.
    pub determined: bool,
    /// Whether the phrase could end in a noun. It cannot if its last word is inflected like
    /// `sorted`, or if an object follows.
    pub nominal: bool,
}

impl Phrase {
    pub fn range(&self) -> Range<usize> {
        self.words[0].start..self.words[self.words.len() - 1].end
    }
}

/// Returns the size of a phrase in words. A long compound counts as two words.
pub fn size(phrase: &str) -> usize {
    match phrase.split(' ').count() {
        _ if phrase.starts_with(is_unspaced) => (phrase.chars().count() / 2).min(MAX_WORDS),
        1 if phrase.len() > 15 && !phrase.contains('-') => 2,
        words => words,
    }
}

/// Splits `line` into clauses, which are groups of words that only single spaces separate.
pub fn clauses(line: &str) -> Vec<Vec<Range<usize>>> {
    let mut clauses: Vec<Vec<Range<usize>>> = Vec::new();
    let mut end = 0;
    for word in words(line) {
        let joins = &line[std::mem::replace(&mut end, word.end)..word.start] == " ";
        match clauses.last_mut().filter(|_| joins) {
            Some(clause) => clause.push(word),
            None => clauses.push(vec![word]),
        }
    }
    clauses
}

/// Returns the phrases in one of the [`clauses`] of `line`.
pub fn of(vocabulary: &Vocabulary, line: &str, clause: &[Range<usize>]) -> Vec<Phrase> {
    let word = |at: usize| clause.get(at).map_or("", |word| &line[word.clone()]);
    let is_vague = |at: &usize| vocabulary.vague.has(word(*at));
    let is_filler = |at: usize| {
        is_vague(&at)
            || vocabulary.determiners.has(word(at))
            || word(at).contains(|c: char| c.is_ascii_digit())
    };
    let (mut found, mut start) = (Vec::new(), 0);
    for end in 0..=clause.len() {
        if clause.get(end).is_some_and(|word| is_prose(vocabulary, line, word)) {
            continue;
        }
        let run = std::mem::replace(&mut start, end + 1)..end;
        if let Some(first) = run.clone().find(|at| !is_vague(at)) {
            // A trailing vague word is kept only if the phrase would otherwise be a single word, as
            // in `statement page`.
            let last = run.clone().rfind(|at| !is_vague(at)).unwrap_or(first);
            let last = last.max(first + 1).min(end - 1);
            let inflected = ["ed", "ly"].iter().any(|ending| word(last).ends_with(ending));
            found.push(Phrase {
                words: clause[first..=last].to_vec(),
                leads: (0..first).all(is_filler),
                closes: (last + 1..clause.len()).all(is_filler),
                determined: first > 0 && vocabulary.determiners.has(word(first - 1)),
                nominal: !inflected && !vocabulary.determiners.has(word(last + 1)),
            });
        }
        if word(end).starts_with(is_unspaced) {
            unspaced(vocabulary, word(end), clause[end].start, &mut found);
        }
    }
    found
}

/// Returns whether a word carries meaning and is not part of code, a path or a placeholder such as
/// `[email]`.
pub fn is_prose(vocabulary: &Vocabulary, line: &str, range: &Range<usize>) -> bool {
    let (before, word, after) = (&line[..range.start], &line[range.clone()], &line[range.end..]);
    let glued = || {
        before.ends_with(['.', '/', '\\', '@', '#', '[', '{', '$', '=', '<', '-'])
            || after.starts_with(['(', '/', '\\', '@', '=', '[', ']'])
            || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    };
    let camel = || !is_capitalised(word) && word.contains(char::is_uppercase);
    let acronym = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    (acronym || (3..40).contains(&word.len()))
        && !vocabulary.stop.has(word)
        && !word.contains(|c: char| c.is_numeric() || c == '_' || is_unspaced(c))
        && !glued()
        && !camel()
        && !vocabulary.days.has(word)
}

/// Adds the phrases in a run of Chinese or Japanese to `found`. The run is cut at stop words and at
/// hiragana.
fn unspaced(vocabulary: &Vocabulary, run: &str, offset: usize, found: &mut Vec<Phrase>) {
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
        if (2..=MAX_UNSPACED_CHARS).contains(&piece.chars().count()) && !vocabulary.vague.has(piece)
        {
            let word = offset + start..offset + start + piece.len();
            // Nothing marks a noun in these scripts, so any piece may be one.
            found.push(Phrase {
                words: vec![word],
                leads: true,
                closes: true,
                determined: true,
                nominal: true,
            });
        }
        at += stop.unwrap_or(0);
        start = at;
    }
}
