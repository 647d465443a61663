//! People's names.
//!
//! Two signals find one: its form (a known given name or surname) and its position (over a chat
//! message, after `From:`, before `commented`). Position works for names that no list holds.

mod cased;
mod east_asian;
mod position;

use super::entity::{Entity, Label};
use super::rules::Kind;
use super::text::{head, is_unspaced};
use super::vocabulary::Vocabulary;
use position::Line;

/// Adds the people that the line `text` names, given the lines above and below it.
pub fn find(
    words: &Vocabulary,
    [above, text, below]: [&str; 3],
    kind: Kind,
    found: &mut Vec<Entity>,
) {
    let line = Line { words, kind, above, text, below };
    cased::find(&line, found);
    if !text.is_ascii() {
        east_asian::find(&line, found);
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
