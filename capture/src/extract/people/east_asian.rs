//! Finds Chinese, Japanese and Korean names. They put the surname first and have no capitals to
//! mark them.

use std::ops::Range;

use super::position::Line;
use crate::extract::entity::{Certainty, Entity, Label};
use crate::extract::text::{is_han, is_hangul, is_hiragana, is_unspaced};
use crate::extract::vocabulary::Vocabulary;

/// The offset at which a name ends, and how certain that reading is.
type NameEnd = (usize, Certainty);

pub fn find(line: &Line, found: &mut Vec<Entity>) {
    let mut next = 0;
    for (at, c) in line.text.char_indices() {
        let readings = match c {
            _ if at < next => continue,
            _ if is_hangul(c) => Vec::from_iter(korean(line, at)),
            _ if is_han(c) => spaced(line, at)
                .map_or_else(|| joined(line, at), |end| vec![(end, Certainty::Named)]),
            _ => continue,
        };
        for (end, certainty) in readings {
            let person = Entity::new(Label::Person, &line.text[at..end]);
            if certainty > Certainty::Guess {
                found.push(person.rated(line.rate(&(at..end), true)));
                next = end;
            } else if line.text_type.is_personal() {
                found.push(person.rated(Certainty::Guess));
            }
        }
    }
}

/// Returns the leading characters of `text` that pass `test`, but no more than `most` of them.
fn leading(text: &str, most: usize, test: impl Fn(char) -> bool) -> &str {
    &text[..text.chars().take(most).take_while(|c| test(*c)).map(char::len_utf8).sum()]
}

/// Returns whether `part` could belong to a person's name, rather than being a department, a place,
/// a title or an everyday word.
fn is_personal(vocabulary: &Vocabulary, part: &str) -> bool {
    vocabulary.not_name_endings.suffix(part).is_none()
        && !vocabulary.not_names.has(part)
        && !vocabulary.before_person.has(part)
}

/// Returns how many characters of a given name are common in names, and how many it has in all.
fn usual(vocabulary: &Vocabulary, given: &str) -> (usize, usize) {
    (
        given.chars().filter(|c| vocabulary.name_characters.has_char(*c)).count(),
        given.chars().count(),
    )
}

fn korean(line: &Line, at: usize) -> Option<NameEnd> {
    let name = leading(&line.text[at..], 3, is_hangul);
    let range = at..at + name.len();
    let shaped = !line.before(&range).ends_with(is_hangul) && name.chars().count() == 3;
    if !shaped || line.words.surnames.prefix(name).is_none() || !is_personal(line.words, name) {
        return None;
    }
    let after = line.after(&range);
    let sure = line.words.after_person.prefix(after.trim_start()).is_some()
        || (!after.starts_with(is_hangul) && line.places(&range));
    Some((range.end, if sure { Certainty::Named } else { Certainty::Guess }))
}

/// Returns the end of a Japanese name that has a space after its surname, such as `田中 太郎`.
fn spaced(line: &Line, at: usize) -> Option<usize> {
    let (vocabulary, (before, text)) = (line.words, line.text.split_at(at));
    if before.ends_with(is_han) {
        return None;
    }
    let family = leading(text, 4, is_han);
    let rest = text[family.len()..].strip_prefix([' ', '\u{3000}'])?;
    let in_kana = rest.starts_with(is_hiragana);
    let given = if in_kana { leading(rest, 5, is_hiragana) } else { leading(rest, 3, is_han) };
    let given =
        ["様", "氏", "さん"].iter().find_map(|title| given.strip_suffix(title)).unwrap_or(given);
    let after = &rest[given.len()..];
    let name = at..line.text.len() - after.len();
    let ends = !after.starts_with(is_han) || vocabulary.after_person.begins(after);
    if given.is_empty() || !ends || !is_personal(vocabulary, given) || vocabulary.jobs.has(given) {
        return None;
    }
    let (usual, length) = usual(vocabulary, given);
    let sure = if vocabulary.surnames.has(family) {
        // A single character is more often an ordinary word than a Japanese surname.
        (usual > 0 && (usual == length || family.chars().count() > 1)) || line.places(&name)
    } else {
        // Two Chinese names side by side, or a name and a word, look like one Japanese name.
        let chinese = |part| {
            vocabulary
                .surnames
                .prefix(part)
                .is_some_and(|surname| surname.chars().count() == 1 && part != surname)
        };
        let apart = chinese(given) || (chinese(family) && usual < length);
        usual > 0 && !apart && is_personal(vocabulary, family) && line.places(&name)
    };
    sure.then_some(name.end)
}

/// Reads a name that has no space in it. Returns either one certain end or several guesses at the
/// end.
fn joined(line: &Line, at: usize) -> Vec<NameEnd> {
    let mut guesses = Vec::new();
    let Some(surname) = line.words.surnames.prefix(&line.text[at..]) else { return guesses };
    for length in [2, 1] {
        let given = leading(&line.text[at + surname.len()..], length, is_han);
        let name = at..at + surname.len() + given.len();
        if given.chars().count() < length
            || !is_personal(line.words, given)
            || !is_personal(line.words, &line.text[name.clone()])
        {
            continue;
        }
        let (usual, _) = usual(line.words, given);
        // A Japanese surname of several characters is stronger evidence than a one-character
        // Chinese surname.
        let typical = usual == length || (usual > 0 && surname.chars().count() > 1);
        if is_sure(line, &name, typical) {
            return vec![(name.end, Certainty::Named)];
        }
        guesses.extend(typical.then_some((name.end, Certainty::Guess)));
    }
    guesses
}

/// Returns whether a name without a space is certain. Nothing marks where such a name begins or
/// ends, so each side needs a boundary or a cue word.
fn is_sure(line: &Line, name: &Range<usize>, typical: bool) -> bool {
    let (before, after) = (line.before(name), line.after(name));
    let (opens, closes) = (!before.ends_with(is_han), !after.starts_with(is_han));
    let long = line.text[name.clone()].chars().count() > 2;
    let addressed = line.words.addressing.ends(before) && before.ends_with(is_han);
    let alone = !before.ends_with(is_unspaced) && !after.starts_with(is_unspaced);
    if typical && long && ((opens && closes) || addressed) {
        return true;
    }
    (alone || (typical && (closes || (opens && long)))) && line.places(name)
}
