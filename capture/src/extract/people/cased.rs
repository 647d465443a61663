//! Finds names in scripts that have capital letters.

use std::ops::Range;

use super::position::Line;
use crate::extract::entity::{Certainty, Entity, Label};
use crate::extract::rules::Kind;
use crate::extract::text::{is_capitalised, normalize, words};
use crate::extract::text_type::TextType;
use crate::extract::vocabulary::Vocabulary;

/// Longer runs of capitalised words are headings or menus.
const MAX_RUN: usize = 12;

/// The ranges of adjacent words that could all be parts of names, with only spaces between them.
type WordRun = [Range<usize>];

pub fn find(line: &Line, found: &mut Vec<Entity>) {
    let (text, mut run) = (line.text, Vec::<Range<usize>>::new());
    if !may_name(line) {
        return;
    }
    for mut range in words(text) {
        let word = &text[range.clone()];
        let word = word.strip_suffix("'s").or(word.strip_suffix("’s")).unwrap_or(word);
        range.end = range.start + word.len();
        let joins = run.last().is_some_and(|last| match &text[last.end..range.start] {
            " " | "\u{a0}" => true,
            ". " => is_initial(&text[last.clone()]),
            _ => false,
        });
        let inner = joins && (line.words.name_particles.has(word) || is_initial(word));
        let fits = inner || is_name_word(line.words, word);
        if !(joins && fits) {
            classify(line, &run, found);
            run.clear();
        }
        if fits && run.len() < MAX_RUN {
            run.push(range);
        }
    }
    classify(line, &run, found);
}

/// Returns whether a line is worth scanning. Most text is published text, in which a name counts
/// only if it has a common given name or fills a field, so other lines are skipped early.
fn may_name(line: &Line) -> bool {
    let is_cue = |word: &str| {
        is_capitalised(word) && (is_given(line.words, word) || line.words.before_person.has(word))
    };
    line.text_type != TextType::Published || words(line.text).any(|word| is_cue(&line.text[word]))
}

fn is_initial(word: &str) -> bool {
    is_capitalised(word) && word.chars().nth(1).is_none()
}

/// Returns whether a word is a full part of a name, rather than an initial or a particle such as
/// `van`.
fn is_full(word: &str) -> bool {
    is_capitalised(word) && !is_initial(word)
}

fn is_given(vocabulary: &Vocabulary, word: &str) -> bool {
    let first = word.split('-').next().unwrap_or(word);
    is_full(word)
        && (vocabulary.given_names.has(first)
            || (!first.is_ascii() && vocabulary.given_names.has(&normalize(first))))
}

fn is_surname(vocabulary: &Vocabulary, word: &str) -> bool {
    let typical =
        vocabulary.surname_endings.suffix(word).is_some_and(|ending| word.len() > ending.len() + 2);
    (typical || vocabulary.surnames.has(word)) && !is_ordinary(vocabulary, word)
}

/// Returns whether the word lists know an everyday meaning of a word.
fn is_ordinary(vocabulary: &Vocabulary, word: &str) -> bool {
    let Vocabulary {
        not_names,
        stop,
        vague,
        interface,
        days,
        before_person,
        jobs,
        honorifics,
        legal_forms,
        organisations,
        ..
    } = vocabulary;
    let lists = [
        not_names,
        stop,
        vague,
        interface,
        days,
        before_person,
        jobs,
        honorifics,
        legal_forms,
        organisations,
    ];
    let listed = |word: &str| lists.iter().any(|list| list.has(word));
    let word = word.to_lowercase();
    listed(&word)
        || word.strip_suffix('s').is_some_and(|singular| singular.len() > 3 && listed(singular))
        || word.rsplit_once('-').is_some_and(|(_, last)| last.len() > 3 && listed(last))
        || (word.len() > 7 && vocabulary.not_name_endings.suffix(&word).is_some())
}

/// Returns whether a word could be part of a name. `Maya`, `O'Neill`, `McCoy` and `Müller-Lang`
/// could, but `API`, `GitHub` and `Requests` could not.
fn is_name_word(vocabulary: &Vocabulary, word: &str) -> bool {
    let shaped = |part: &str| {
        let prefixed = ["Mc", "Mac", "De", "Di", "Le", "La"]
            .iter()
            .find_map(|prefix| part.strip_prefix(prefix).filter(|rest| is_capitalised(rest)));
        part.starts_with(char::is_alphabetic)
            && prefixed.unwrap_or(part).chars().skip(1).all(char::is_lowercase)
    };
    is_capitalised(word)
        && word.ends_with(char::is_lowercase)
        && word.split(['-', '\'', '’']).all(shaped)
        && (is_given(vocabulary, word)
            || vocabulary.surnames.has(word)
            || !is_ordinary(vocabulary, word))
}

/// Decides whether a run is one name, several names, a guess at a name or nothing, and adds the
/// people to `found`.
fn classify(line: &Line, run: &WordRun, found: &mut Vec<Entity>) {
    let word = |at: usize| &line.text[run[at].clone()];
    let Some(last) = (0..run.len()).rfind(|at| is_full(word(*at))) else { return };
    let run = &run[..=last];
    if last == 0 {
        return found.extend(single(line, &run[0]));
    }
    let whole = run[0].start..run[last].end;
    let titled = line.words.honorifics.ends(line.before(&whole));
    if is_organisation(line, &whole) && !titled {
        return;
    }
    let given = (0..last).find(|at| is_given(line.words, word(*at)));
    let names = (0..=last).filter(|at| is_full(word(*at))).count();
    // A long run may be a list without separators, as in `Maya Chen Tomas Okafor`.
    if let Some(first) = given.filter(|_| names > 3)
        && let Some(second) = (first + 2..last).find(|at| is_given(line.words, word(*at)))
    {
        classify(line, &run[first..second], found);
        return classify(line, &run[second..], found);
    }

    let previous = line
        .before(&whole)
        .strip_suffix(' ')
        .and_then(|rest| rest.rsplit(' ').next())
        .unwrap_or("");
    let in_heading = is_capitalised(previous) && previous.ends_with(char::is_alphabetic);
    let introduced = titled || line.has_role(&whole);
    let placed = introduced || (line.places(&whole) && (given.is_some() || !in_heading));
    let (name, certainty) = match given {
        // After a role or above a message, the whole run is the name. In other positions the name
        // starts at the given name, because the first word may open a sentence, as in
        // `Thanks Maya Chen`.
        Some(at) if placed && names <= 4 => {
            (if introduced || line.heads_message(&whole) { 0 } else { at }..last, Certainty::Named)
        }
        None if placed && names <= 3 => (0..last, Certainty::Named),
        Some(at) if names <= 4 => {
            // The last word may not belong to the name, because German capitalises nouns, as in
            // `hat Jonas Weber Bescheid gesagt`.
            let middle = !is_full(word(at + 1)) || is_given(line.words, word(at + 1));
            let end = if middle || is_surname(line.words, word(last)) { last } else { at + 1 };
            // A name that contains an everyday word, such as `Maya May`, is only a guess. A known
            // surname, as in `Will Smith`, or a middle name makes it certain.
            let plain = |at: usize| is_ordinary(line.words, word(at));
            let sure = (!plain(at) && !plain(end))
                || is_surname(line.words, word(end))
                || (middle && end > at + 1);
            (at..end, if sure { Certainty::Named } else { Certainty::Guess })
        }
        None if names == 2 => {
            let addressed = !in_heading
                && line.words.addressing.ends(previous)
                && is_surname(line.words, word(last));
            (0..last, if addressed { Certainty::Named } else { Certainty::Guess })
        }
        _ => return,
    };
    let name = run[name.start].start..run[name.end].end;
    let certainty = match certainty {
        Certainty::Guess if line.text_type == TextType::Published && given.is_none() => return,
        Certainty::Guess => Certainty::Guess,
        _ => line.rate(&name, given.is_some()),
    };
    found.push(Entity::new(Label::Person, &line.text[name]).rated(certainty));
}

/// Returns whether the words after a name show that it is not a person, as in `Morgan Lewis LLP`,
/// `Victoria Park Road` or `Ada Lovelace Institute`.
fn is_organisation(line: &Line, name: &Range<usize>) -> bool {
    let after = line.after(name);
    let next = after.trim_start_matches([' ', ',']);
    let is_one = line.words.legal_forms.begins(next)
        || (!after.starts_with(',') && line.words.organisations.begins(next));
    let partners = after.strip_prefix(" & ").is_some_and(|rest| {
        !words(rest).next().is_some_and(|next| is_given(line.words, &rest[next]))
    });
    partners || (is_capitalised(next) && is_one)
}

/// Handles a run of one word. It is a name only above a chat message, or as the surname in
/// `Chen, Maya`.
fn single(line: &Line, range: &Range<usize>) -> Option<Entity> {
    let word = &line.text[range.clone()];
    if is_given(line.words, word) {
        let heads = range.start == 0 && line.heads_message(range) && !is_ordinary(line.words, word);
        // Outside a chat the hour must have two digits, since `John 3:16` may be a Bible verse.
        let is_chat = line.kind == Kind::Chat
            || line.after(range).trim_start().find(':').is_some_and(|hour| hour == 2);
        return (heads && is_chat)
            .then(|| Entity::new(Label::Person, word).rated(Certainty::Opened));
    }
    let rest = line.after(range).strip_prefix(", ")?;
    let (given, rest) = rest.split_at(words(rest).next().filter(|next| next.start == 0)?.end);
    let whole = range.start..range.end + ", ".len() + given.len();
    let complete =
        is_given(line.words, given) && !rest.strip_prefix(' ').is_some_and(is_capitalised);
    (complete && line.places(&whole)).then(|| {
        Entity::new(Label::Person, &format!("{given} {word}")).rated(line.rate(&whole, true))
    })
}
