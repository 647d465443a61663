//! Finds the topics of one screen, which are its key phrases.
//!
//! Someone chose the title to say what a page is about, so topics come from the title, and the text
//! only confirms and weighs them. A conversation has no such title, so its topics are the noun
//! phrases that it repeats. The fold multiplies a topic's score by the time that it was on screen.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::entity::{Certainty, Detail, Entity, Label};
use super::phrases::{self, MAX_WORDS, Phrase, clauses, is_prose, size};
use super::text::{has_clock, head, is_capitalised, is_spaced, is_unspaced, lower};
use super::text_type::TextType;
use super::vocabulary::Vocabulary;

const MAX_PER_SCREEN: usize = 3;

/// A name such as `Bank of England` has at most this many words.
const MAX_NAME_WORDS: usize = 6;

/// A single word must occur this often in the text to be a topic, and so must a phrase in a
/// conversation. Twice is not enough, because an answer often repeats the words of its question.
const MIN_REPEATS: usize = 3;

/// Only this much of the text is read, because a screen's subject appears near its top.
const MAX_TEXT_BYTES: usize = 6000;

/// These factors raise the score of a phrase that is in the title, comes first in it, or is
/// capitalised.
const IN_TITLE: f64 = 2.5;
const FIRST: f64 = 1.3;
const CAPITALISED: f64 = 1.2;

/// This value of [`Detail::Kind`] marks a guess that stood in the position of a noun.
const NOUN: &str = "noun";

/// A phrase and its score on one screen, in hundredths.
pub type Topic = (Entity, u16);

/// Returns the topics of a screen, best first. The names in `people` are never topics.
pub fn find(
    vocabulary: &Vocabulary,
    heading: &str,
    text: &str,
    text_type: TextType,
    people: &[&str],
) -> Vec<Topic> {
    let text = head(text, MAX_TEXT_BYTES);
    let mut ranked = titled(vocabulary, heading, text);
    if text_type == TextType::Conversation {
        ranked.extend(repeated(vocabulary, text));
    }
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

    let mut taken: Vec<_> = people.iter().map(|name| lower(name)).collect();
    let mut topics = Vec::new();
    for (phrase, score) in ranked {
        let key = lower(phrase);
        if topics.len() < MAX_PER_SCREEN && !taken.iter().any(|other| overlap(&key, other)) {
            topics.push((Entity::new(Label::Topic, phrase), (score * 100.0) as u16));
            taken.push(key);
        }
    }
    topics
}

fn score(phrase: &str, count: usize) -> f64 {
    let length = match size(phrase) {
        1 => 0.3,
        size => 0.8 + size.min(MAX_WORDS) as f64 / 10.0,
    };
    let capitals = phrase.rsplit(' ').next().is_some_and(is_capitalised);
    (1.0 + (count as f64).ln()) * length * if capitals { CAPITALISED } else { 1.0 }
}

/// Returns the phrases of a heading that make sense by themselves, with their scores.
fn titled<'t>(vocabulary: &Vocabulary, heading: &'t str, text: &str) -> Vec<(&'t str, f64)> {
    if heading.is_empty() {
        return Vec::new();
    }
    let (text, own) = (lower(text), lower(heading));
    let copies = occurrences(&text, &own);
    let count = |range: &Range<usize>| occurrences(&text, &lower(&heading[range.clone()]));
    // Copies of the whole title in the text do not count as confirmation of any part of it.
    let is_confirmed = |range: &Range<usize>| count(range) > copies;
    let is_capital = |word: &Range<usize>| is_capitalised(&heading[word.clone()]);
    let (mut chosen, mut is_first) = (Vec::new(), true);
    for clause in clauses(heading) {
        let found = phrases::of(vocabulary, heading, &clause);
        let may_be_single = is_first;
        is_first &= found.is_empty();
        if let Some(name) = name(vocabulary, heading, &clause) {
            chosen.push(name);
            continue;
        }
        let is_sentence = !found.iter().flat_map(|phrase| &phrase.words).all(is_capital);
        for phrase in found {
            let (range, capitalised) = (phrase.range(), phrase.words.iter().all(is_capital));
            let is_whole = phrase.leads && phrase.closes;
            let is_proper = capitalised && is_sentence && !phrase.leads;
            let stands = match size(&heading[range.clone()]) {
                _ if !phrase.nominal => false,
                1 if is_proper => is_confirmed(&range),
                1 => is_whole && may_be_single && count(&range) >= MIN_REPEATS,
                2..=MAX_WORDS => phrase.leads || is_proper || is_confirmed(&range),
                size => size <= MAX_NAME_WORDS && capitalised && is_whole,
            };
            if stands {
                chosen.push(range);
            } else if phrase.words.len() > MAX_WORDS {
                let mut parts = parts(&phrase).filter(|part| count(part) > copies.max(1));
                chosen.extend(parts.find(|part| is_plain(vocabulary, &heading[part.clone()])));
            }
        }
    }
    chosen.retain(|range| !is_interface(vocabulary, &heading[range.clone()]));
    let scored = |(at, range): (usize, Range<usize>)| {
        let weight = IN_TITLE * if at == 0 { FIRST } else { 1.0 };
        let score = score(&heading[range.clone()], 1 + count(&range));
        (&heading[range], weight * score)
    };
    chosen.into_iter().enumerate().map(scored).collect()
}

/// Returns the clause's range if it is a name, that is, capitalised words with only linking words
/// such as `of` between them. A name keeps a vague first word, as in `Text Search Types`.
fn name(vocabulary: &Vocabulary, line: &str, clause: &[Range<usize>]) -> Option<Range<usize>> {
    let is_main = |word: &Range<usize>| {
        is_capitalised(&line[word.clone()]) && is_prose(vocabulary, line, word)
    };
    let links = |word: &Range<usize>| vocabulary.linking.has(&line[word.clone()]);
    let [first, inner @ .., last] = clause else { return None };
    let fits = clause.len() <= MAX_NAME_WORDS
        && is_main(first)
        && is_main(last)
        && (inner.iter().any(links) || !vocabulary.vague.has(&line[last.clone()]))
        && !line[last.clone()].ends_with("ed")
        && inner.iter().all(|word| links(word) || is_main(word));
    fits.then_some(first.start..last.end)
}

/// Returns the runs of two or three words within a phrase, the longer ones first.
fn parts(phrase: &Phrase) -> impl Iterator<Item = Range<usize>> {
    let runs = (2..=MAX_WORDS).rev().flat_map(|length| phrase.words.windows(length));
    runs.map(|run| run[0].start..run[run.len() - 1].end)
}

fn is_plain(vocabulary: &Vocabulary, phrase: &str) -> bool {
    !phrase.split(' ').any(|word| vocabulary.vague.has(word))
}

/// Returns whether a phrase has only interface, vague and linking words, as `Print Preview` and
/// `Terms and Privacy` do. Such a phrase names no subject.
fn is_interface(vocabulary: &Vocabulary, phrase: &str) -> bool {
    let Vocabulary { interface, vague, linking, .. } = vocabulary;
    let is_listed = |word: &str| [interface, vague, linking].iter().any(|list| list.has(word));
    phrase.split(' ').all(|word| is_listed(word) || word.strip_suffix('s').is_some_and(is_listed))
}

/// Counts the occurrences of `phrase` in `text` that start at the beginning of a word.
fn occurrences(text: &str, phrase: &str) -> usize {
    text.match_indices(phrase).filter(|(at, _)| !text[..*at].ends_with(is_spaced)).count()
}

/// Returns whether a phrase has several words and stands in its sentence as a noun would, so that
/// it could be a topic.
fn is_noun(vocabulary: &Vocabulary, line: &str, phrase: &Phrase) -> bool {
    let text = &line[phrase.range()];
    phrase.nominal
        && (2..=MAX_WORDS).contains(&size(text))
        && (phrase.words.len() > 1 || text.starts_with(is_unspaced))
        && is_plain(vocabulary, text)
        // Phrases such as `the honourable member` and `our project manager` refer to people.
        && !text.split(' ').any(|word| vocabulary.jobs.has(word))
        && !is_interface(vocabulary, text)
}

/// Returns the noun phrases that occur in several messages, with their scores.
fn repeated<'t>(vocabulary: &Vocabulary, text: &'t str) -> Vec<(&'t str, f64)> {
    /// Holds a phrase as it was first written, the number of lines that contain it, the last such
    /// line, and whether it ever followed a determiner.
    struct PhraseCount<'t>(&'t str, usize, usize, bool);
    let (mut seen, mut places) = (Vec::new(), FxHashMap::default());
    // A line with a time of day is the header of a message, so it is skipped.
    for (number, line) in text.lines().filter(|line| !has_clock(line)).enumerate() {
        let found =
            clauses(line).into_iter().flat_map(|clause| phrases::of(vocabulary, line, &clause));
        for phrase in found.filter(|phrase| is_noun(vocabulary, line, phrase)) {
            let text = &line[phrase.range()];
            let at = *places.entry(lower(text)).or_insert(seen.len());
            match seen.get_mut(at) {
                Some(PhraseCount(_, lines, last, determined)) => {
                    *lines += usize::from(std::mem::replace(last, number) != number);
                    *determined |= phrase.determined;
                }
                None => seen.push(PhraseCount(text, 1, number, phrase.determined)),
            }
        }
    }
    let often = seen
        .into_iter()
        .filter(|PhraseCount(_, lines, _, determined)| *lines >= MIN_REPEATS && *determined);
    often.map(|PhraseCount(text, lines, ..)| (text, score(text, lines))).collect()
}

fn overlap(a: &str, b: &str) -> bool {
    match a.starts_with(is_unspaced) {
        true => a.contains(b) || b.contains(a),
        false => a.split(' ').any(|word| word.len() > 3 && b.split(' ').any(|other| other == word)),
    }
}

/// Adds every phrase of a short text to `found` as a guess. One sentence cannot establish a topic,
/// but it can mention one that is known from elsewhere. Noun phrases come first, so that they
/// survive truncation and a meeting can count them.
pub fn guesses(vocabulary: &Vocabulary, text: &str, found: &mut Vec<Entity>) {
    let guess = |label, phrase: &str| Entity::new(label, phrase).rated(Certainty::Guess);
    let mut others = Vec::new();
    for line in head(text, MAX_TEXT_BYTES / 4).lines() {
        for phrase in clauses(line).iter().flat_map(|clause| phrases::of(vocabulary, line, clause))
        {
            if phrase.determined && is_noun(vocabulary, line, &phrase) {
                found.push(guess(Label::Topic, &line[phrase.range()]).with(Detail::Kind, NOUN));
            }
            for part in parts(&phrase).chain(phrase.words.iter().cloned()) {
                let part = &line[part];
                let proper = part.split(' ').all(is_capitalised) || part.starts_with(is_unspaced);
                if proper || size(part) > 1 {
                    others.push(guess(Label::Topic, part));
                }
                if proper {
                    others
                        .extend([Label::Customer, Label::Project].map(|label| guess(label, part)));
                }
            }
        }
    }
    found.extend(others);
}

/// Returns whether one of the [`guesses`] stood in the position of a noun.
pub fn is_noun_phrase(guess: &Entity) -> bool {
    guess.label == Label::Topic && guess.detail(Detail::Kind).is_some_and(|kind| &**kind == NOUN)
}
