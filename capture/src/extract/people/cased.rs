//! Names in scripts with capital letters.

use std::ops::Range;

use super::{has_role, in_position, is_timestamp};
use crate::extract::entity::{Certainty, Entity, Label};
use crate::extract::rules::Kind;
use crate::extract::text::{fold, is_capitalised, words};
use crate::extract::vocabulary::Vocabulary;

/// Longer runs of capitalised words are headings or menus.
const MAX_RUN: usize = 12;

pub fn find(vocabulary: &Vocabulary, line: &str, kind: Kind, found: &mut Vec<Entity>) {
    let mut run: Vec<Range<usize>> = Vec::new();
    for mut range in words(line) {
        let word = &line[range.clone()];
        range.end =
            range.start + word.strip_suffix("'s").or(word.strip_suffix("’s")).unwrap_or(word).len();
        let word = &line[range.clone()];
        let fits = is_name_word(vocabulary, word);
        let joins = run.last().is_some_and(|last| match &line[last.end..range.start] {
            " " | "\u{a0}" => true,
            ". " => is_initial(&line[last.clone()]),
            _ => false,
        });
        let inner = joins && (vocabulary.name_particles.has(word) || is_initial(word));
        if !(joins && (fits || inner)) {
            judge(vocabulary, line, &run, kind, found);
            run.clear();
        }
        if (fits || inner) && run.len() < MAX_RUN {
            run.push(range);
        }
    }
    judge(vocabulary, line, &run, kind, found);
}

fn is_initial(word: &str) -> bool {
    is_capitalised(word) && word.chars().nth(1).is_none()
}

fn is_given(vocabulary: &Vocabulary, word: &str) -> bool {
    let first = word.split('-').next().unwrap_or(word);
    vocabulary.given_names.has(first)
        || (!first.is_ascii() && vocabulary.given_names.has(&fold(first)))
}

/// `Maya`, `O'Neill`, `McCoy` or `Müller-Lang`, but not `API`, `GitHub` or `Requests`.
fn is_name_word(vocabulary: &Vocabulary, word: &str) -> bool {
    if !is_capitalised(word) || !word.ends_with(char::is_lowercase) {
        return false;
    }
    let shaped = word.split(['-', '\'', '’']).all(|part| {
        let rest = ["Mc", "Mac", "De", "Di", "Le", "La"]
            .iter()
            .find_map(|prefix| part.strip_prefix(prefix).filter(|rest| is_capitalised(rest)));
        part.starts_with(char::is_alphabetic)
            && rest.unwrap_or(part).chars().skip(1).all(char::is_lowercase)
    });
    let ordinary = || {
        let lists = [
            &vocabulary.not_names,
            &vocabulary.stop,
            &vocabulary.vague,
            &vocabulary.interface,
            &vocabulary.days,
        ];
        let cues = [&vocabulary.before_person, &vocabulary.honorifics, &vocabulary.organisations];
        let listed = |word: &str| lists.iter().any(|list| list.has(word));
        listed(word)
            || cues.iter().any(|list| list.has(word))
            || word
                .strip_suffix('s')
                .is_some_and(|singular| singular.len() > 3 && vocabulary.not_names.has(singular))
            || word.rsplit_once('-').is_some_and(|(_, last)| last.len() > 3 && listed(last))
            || (word.len() > 7 && vocabulary.not_name_endings.suffix(word).is_some())
    };
    shaped && (is_given(vocabulary, word) || vocabulary.surnames.has(word) || !ordinary())
}

/// Decides what a run of name-like words is.
fn judge(
    vocabulary: &Vocabulary,
    line: &str,
    run: &[Range<usize>],
    kind: Kind,
    found: &mut Vec<Entity>,
) {
    let word = |range: &Range<usize>| &line[range.clone()];
    let full = |range: &Range<usize>| is_capitalised(word(range)) && !is_initial(word(range));
    let run = &run[..run.iter().rposition(full).map_or(0, |last| last + 1)];
    let (Some(first), Some(last)) = (run.first(), run.last()) else { return };
    let (before, after) = (&line[..first.start], &line[last.end..]);
    let person = |name: &str| Entity::new(Label::Person, name);

    if run.len() == 1 {
        // `Chen, Maya`, as directories write it.
        let given = after.strip_prefix(", ").and_then(|rest| {
            words(rest).next().filter(|next| next.start == 0).map(|next| rest.split_at(next.end))
        });
        if let Some((given, rest)) =
            given.filter(|(given, _)| is_capitalised(given) && is_given(vocabulary, given))
        {
            let complete = !rest.strip_prefix(' ').is_some_and(is_capitalised)
                && !is_given(vocabulary, word(first));
            if complete && in_position(vocabulary, before, rest, kind) {
                found.push(person(&format!("{given} {}", word(first))));
            }
        } else if before.is_empty()
            && is_given(vocabulary, word(first))
            && is_timestamp(vocabulary, after)
            && kind == Kind::Chat
        {
            found.push(person(word(first)));
        }
        return;
    }

    // `Morgan Lewis LLP`, `Victoria Park Road` and `Ada Lovelace Institute` are not people.
    let next = after.trim_start_matches([' ', ',']);
    let titled = vocabulary.honorifics.ends(before);
    if after.starts_with(" & ") && !titled
        || (is_capitalised(next) || !after.starts_with(','))
            && is_capitalised(next)
            && vocabulary.organisations.begins(next)
    {
        return;
    }
    let names = run.iter().filter(|range| full(range)).count();
    let given = run
        .iter()
        .position(|range| full(range) && is_given(vocabulary, word(range)))
        .filter(|at| at + 1 < run.len());
    let placed = titled || in_position(vocabulary, before, after, kind);
    let start = given.unwrap_or(0);
    if given.is_some() && names > 3 {
        // A list with nothing between its names: `Maya Chen Tomas Okafor`.
        if let Some(split) =
            (start + 2..run.len() - 1).find(|at| is_given(vocabulary, word(&run[*at])))
        {
            judge(vocabulary, line, &run[start..split], kind, found);
            judge(vocabulary, line, &run[split..], kind, found);
        }
        return;
    }
    let everyday = |range: &Range<usize>| {
        [&vocabulary.not_names, &vocabulary.stop, &vocabulary.days]
            .iter()
            .any(|list| list.has(word(range)))
    };
    // `Will Do`, `Mark Read`: a name that is also a word needs its position, or a known surname.
    let by_form = match given {
        Some(at) => {
            !everyday(&run[at]) && !everyday(last)
                || vocabulary.surnames.has(word(last)) && !everyday(last)
        }
        None => {
            names == 2
                && vocabulary.surnames.has(word(last))
                && !everyday(last)
                && !before.is_empty()
                && !after.strip_prefix(' ').is_some_and(is_capitalised)
        }
    };
    let in_heading =
        before.strip_suffix(' ').and_then(|rest| rest.rsplit(' ').next()).is_some_and(|previous| {
            is_capitalised(previous) && previous.ends_with(char::is_alphabetic)
        });
    if names <= 3
        && placed
        && (given.is_some() || !in_heading || has_role(vocabulary, before) || titled)
    {
        // In position the whole run is the name, even if only its middle is known.
        let start =
            if names == 3 && start == 1 && before.is_empty() && !is_timestamp(vocabulary, after) {
                1
            } else {
                0
            };
        found.push(person(&line[run[start].start..last.end]));
    } else if by_form {
        let certainty = if given.is_some() { Certainty::Named } else { Certainty::Guess };
        // German capitalises the noun that follows, too: `hat Jonas Weber Bescheid gesagt`.
        let middle =
            run.get(start + 1).is_some_and(|next| !full(next) || is_given(vocabulary, word(next)));
        let known_last = vocabulary.surnames.has(word(last));
        let end = if middle || known_last { last.end } else { run[start + 1].end };
        found.push(person(&line[run[start].start..end]).rated(certainty));
    } else if names == 2 {
        found.push(person(&line[first.start..last.end]).rated(Certainty::Guess));
    }
}
