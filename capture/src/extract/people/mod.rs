//! Finds people's names.
//!
//! A name is recognised by its form (a known given name or surname) or by its position (above a
//! chat message, after `From:`, before `commented`). Position also works for names that are in no
//! list. Form alone is trusted only in correspondence, because elsewhere it finds authors,
//! celebrities and towns.
//!
//! May use: `text_type`, `rules`, `entity`, `vocabulary`, `text`.

mod cased;
mod east_asian;
mod position;

use super::entity::{Entity, Label};
use super::rules::Kind;
use super::text::{head, is_unspaced};
use super::text_type::TextType;
use super::vocabulary::Vocabulary;
use position::Line;

/// Adds the people named in the line `text`. The lines above and below it serve as context.
pub fn find(
    words: &Vocabulary,
    [above, text, below]: [&str; 3],
    kind: Kind,
    text_type: TextType,
    found: &mut Vec<Entity>,
) {
    if matches!(text_type, TextType::Code | TextType::Shell) {
        return;
    }
    let line = Line { words, kind, text_type, above, text, below };
    cased::find(&line, found);
    if !text.is_ascii() {
        east_asian::find(&line, found);
    }
}

/// Returns the person named by a speaker label in a transcript or by a name in a title. Returns
/// `None` for a bot, a room or a placeholder such as `Speaker 2`.
pub fn labelled(vocabulary: &Vocabulary, label: &str) -> Option<Entity> {
    let name = head(label, 200).split(['(', '（', '[', '<', '|']).next()?.trim();
    let name = match name.split_once(", ") {
        Some((family, given)) if !family.contains(' ') => format!("{given} {family}"),
        Some((name, _role)) => name.to_owned(),
        None => name.to_owned(),
    };
    let mut parts: Vec<_> = name.split_whitespace().collect();
    let is_honorific = |part: &&str| vocabulary.honorifics.has(part.trim_end_matches('.'));
    let titled = parts.iter().take(parts.len().saturating_sub(1)).take(2).rposition(is_honorific);
    parts.drain(..titled.map_or(0, |at| at + 1));
    // Capital letters after a name, as in `Maya Chen MP`, stand for an office or a degree.
    let is_letters =
        |part: &str| part.chars().filter(|c| c.is_uppercase()).count() * 2 > part.len();
    if matches!(parts[..], [_, .., family, last] if last.len() > 1 && is_letters(last) && !is_letters(family))
    {
        parts.pop();
    }
    let has_given_name = vocabulary.given_names.has(parts.first()?);
    let impersonal = |(at, part): (usize, &&str)| {
        let is_last = at + 1 == parts.len();
        let is_given = at == 0 && has_given_name;
        part.contains(|c: char| c.is_ascii_digit() || c == '_' || c == '#')
            || (vocabulary.not_names.has(part) && (is_last || !is_given))
            || (part.ends_with(is_unspaced) && vocabulary.not_name_endings.suffix(part).is_some())
            || (!has_given_name && is_last && (vocabulary.jobs.has(part) || is_honorific(part)))
            // Labels such as `Speaker B` and `The Chair` stand for someone who is not named.
            || (!has_given_name && is_last && part.len() == 1)
            || (at == 0 && !is_given && vocabulary.determiners.has(part) && !vocabulary.name_particles.has(part))
            || (parts.len() == 1 && !is_given && vocabulary.stop.has(part))
    };
    let personal = (1..=5).contains(&parts.len())
        && name.starts_with(char::is_alphabetic)
        && !parts.iter().enumerate().any(impersonal);
    personal.then(|| Entity::new(Label::Person, &parts.join(" ")))
}
