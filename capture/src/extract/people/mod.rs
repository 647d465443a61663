//! People's names.
//!
//! Two signals find one: its form (a known given name or surname) and its position (over a chat
//! message, after `From:`, before `commented`). Position works for names that no list holds.

mod cased;
mod east_asian;

use super::entity::{Entity, Label};
use super::rules::Kind;
use super::text::{has_clock, head, is_unspaced, starts_with_clock, words};
use super::vocabulary::Vocabulary;

/// Adds the people that `line` names.
pub fn find(vocabulary: &Vocabulary, line: &str, kind: Kind, found: &mut Vec<Entity>) {
    cased::find(vocabulary, line, kind, found);
    if !line.is_ascii() {
        east_asian::find(vocabulary, line, kind, found);
    }
}

/// The person whom a transcript or a title gives as one, unless it is a bot, a room or `Speaker 2`.
pub fn labelled(vocabulary: &Vocabulary, label: &str) -> Option<Entity> {
    let name = head(label, 200).split(['(', '（', '[', '<', '|']).next()?.trim();
    let name = match name.split_once(", ") {
        Some((family, given)) if !family.contains(' ') => format!("{given} {family}"),
        Some((name, _role)) => name.to_owned(),
        None => name.to_owned(),
    };
    let parts: Vec<_> = name
        .split_whitespace()
        .skip_while(|part| vocabulary.honorifics.has(part.trim_end_matches('.')))
        .collect();
    let impersonal = |part: &&str| {
        part.contains(|c: char| c.is_ascii_digit() || c == '_' || c == '#')
            || vocabulary.not_names.has(part)
            || (part.ends_with(is_unspaced) && vocabulary.not_name_endings.suffix(part).is_some())
            || (parts.len() == 1 && vocabulary.stop.has(part) && !vocabulary.given_names.has(part))
    };
    let personal = (1..=5).contains(&parts.len())
        && name.starts_with(char::is_alphabetic)
        && !parts.iter().any(impersonal);
    personal.then(|| Entity::new(Label::Person, &parts.join(" ")))
}

/// Whether what stands `before` and `after` a phrase on its line says that it is somebody's name.
fn in_position(vocabulary: &Vocabulary, before: &str, after: &str, kind: Kind) -> bool {
    let opens_line = !before.ends_with(char::is_alphanumeric)
        && before.len() < 8
        && !before.contains(char::is_alphanumeric);
    let rest = after.trim_start_matches([' ', '\t', ',', '·', '•', '(', '（', '[', '-', '–', '—']);
    let converses = matches!(kind, Kind::Chat | Kind::Meeting);
    (opens_line && kind != Kind::Calendar && is_timestamp(vocabulary, rest))
        || (opens_line && kind == Kind::Meeting && rest.is_empty())
        || (opens_line && converses && after.starts_with([':', '：']))
        || before.ends_with('@')
        || after.trim_start().starts_with("<[email]")
        || has_role(vocabulary, before)
        || vocabulary.after_person.begins(after)
}

/// `From:`, `Assignee` or `reviewed by`. Cues that are also everyday words need their colon.
fn has_role(vocabulary: &Vocabulary, before: &str) -> bool {
    let labelled = before.trim_end().ends_with([':', '：']);
    vocabulary.before_person.ends(before) || (labelled && vocabulary.addressing.ends(before))
}

/// Whether `text` is nothing but a message's time: `10:12`, `Yesterday at 4:02 PM`, `午後 3:15`.
fn is_timestamp(vocabulary: &Vocabulary, text: &str) -> bool {
    let of_time =
        |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) || vocabulary.days.has(word);
    let ranged = text.contains(['–', '~']) || (starts_with_clock(text) && text.contains('-'));
    text.len() < 40 && has_clock(text) && !ranged && words(text).all(|word| of_time(&text[word]))
}
