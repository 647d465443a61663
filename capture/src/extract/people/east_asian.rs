//! Chinese, Japanese and Korean names: a surname first, and no capitals to mark them.

use super::in_position;
use crate::extract::entity::{Certainty, Entity, Label};
use crate::extract::rules::Kind;
use crate::extract::text::{is_han, is_hangul, is_hiragana, is_unspaced};
use crate::extract::vocabulary::Vocabulary;

pub fn find(vocabulary: &Vocabulary, line: &str, kind: Kind, found: &mut Vec<Entity>) {
    let mut next = 0;
    for (at, c) in line.char_indices() {
        if at < next || !(is_han(c) || is_hangul(c)) {
            continue;
        }
        let (before, text) = line.split_at(at);
        let read = if is_hangul(c) {
            korean(vocabulary, before, text, kind)
        } else {
            han(vocabulary, before, text, kind)
        };
        for (name, certainty) in read {
            found.push(Entity::new(Label::Person, name).rated(certainty));
            if certainty > Certainty::Guess {
                next = at + name.len();
            }
        }
    }
}

/// The leading characters of `text` that pass `test`, up to `most`.
fn leading(text: &str, most: usize, test: impl Fn(char) -> bool) -> &str {
    &text[..text.chars().take(most).take_while(|c| test(*c)).map(char::len_utf8).sum()]
}

fn korean<'t>(
    vocabulary: &Vocabulary,
    before: &str,
    text: &'t str,
    kind: Kind,
) -> Vec<(&'t str, Certainty)> {
    let name = leading(text, 3, is_hangul);
    let after = &text[name.len()..];
    let shaped = !before.ends_with(is_hangul)
        && name.chars().count() == 3
        && vocabulary.surnames.prefix(name).is_some();
    if !shaped || vocabulary.not_name_endings.suffix(name).is_some() {
        return Vec::new();
    }
    let addressed = vocabulary.after_person.prefix(after.trim_start()).is_some();
    let placed = !after.starts_with(is_hangul) && in_position(vocabulary, before, after, kind);
    vec![(name, if addressed || placed { Certainty::Named } else { Certainty::Guess })]
}

/// The names that may begin `text`: one sure name, or guesses at how long it is.
fn han<'t>(
    vocabulary: &Vocabulary,
    before: &str,
    text: &'t str,
    kind: Kind,
) -> Vec<(&'t str, Certainty)> {
    let opens = !before.ends_with(is_han);
    let surname = vocabulary.surnames.prefix(text);
    let personal = |given: &str| {
        vocabulary.not_name_endings.suffix(given).is_none() && !vocabulary.not_names.has(given)
    };
    let typical = |given: &str| given.chars().all(|c| vocabulary.name_characters.has_char(c));
    let sure = |end: usize| vec![(&text[..end], Certainty::Named)];

    // Japanese puts a space after the surname: `田中 太郎`.
    let family = leading(text, 3, is_han);
    if let Some(rest) = text[family.len()..].strip_prefix([' ', '\u{3000}']).filter(|_| opens) {
        let given = if rest.starts_with(is_han) {
            leading(rest, 3, is_han)
        } else {
            leading(rest, 4, is_hiragana)
        };
        let given =
            given.strip_suffix(['様', '氏']).or(given.strip_suffix("さん")).unwrap_or(given);
        let after = &rest[given.len()..];
        let known = surname == Some(family);
        let ends = !after.starts_with(is_han) || vocabulary.after_person.begins(after);
        let by_form = known && typical(given) && family.chars().count() + given.chars().count() > 2;
        let whole = vocabulary.surnames.has_char(family.chars().next().unwrap_or(' ')) && !known;
        let plausible = known
            || (!whole || typical(given))
                && personal(family)
                && !vocabulary.before_person.has(family)
                && given.chars().any(|c| vocabulary.name_characters.has_char(c));
        let next_name = !known && vocabulary.surnames.prefix(given).is_some();
        if !given.is_empty()
            && ends
            && personal(given)
            && !next_name
            && (by_form || plausible && in_position(vocabulary, before, after, kind))
        {
            return sure(text.len() - after.len());
        }
    }

    let Some(surname) = surname else { return Vec::new() };
    let rest = &text[surname.len()..];
    let mut guesses = Vec::new();
    for length in [2, 1] {
        let given = leading(rest, length, is_han);
        let (end, after) = (surname.len() + given.len(), &rest[given.len()..]);
        if given.chars().count() < length
            || !personal(given)
            || vocabulary.not_names.has(&text[..end])
        {
            continue;
        }
        let closes = !after.starts_with(is_han);
        let long = text[..end].chars().count() > 2;
        let alone = opens && !before.ends_with(is_unspaced) && !after.starts_with(is_unspaced);
        let placed = || in_position(vocabulary, before, after, kind);
        let introduced = opens || vocabulary.addressing.ends(before);
        let by_form = typical(given)
            && long
            && (opens && closes || introduced && length == 2 && (closes || !opens));
        if by_form || (alone || typical(given) && (opens || closes) && (long || closes)) && placed()
        {
            return sure(end);
        }
        if typical(given) {
            guesses.push((&text[..end], Certainty::Guess));
        }
    }
    guesses
}
