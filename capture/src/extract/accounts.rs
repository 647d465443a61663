//! Finds customers and projects. A name counts only after a word that introduces one, as in
//! `Customer: Acme`.

use super::entity::{Entity, Label};
use super::text::{begins_field, is_capitalised, is_unspaced, words};
use super::text_type::TextType;
use super::vocabulary::{Vocabulary, Words};

const MAX_WORDS: usize = 4;
const MAX_UNSPACED_CHARS: usize = 14;

/// Adds the customers and projects that `line` introduces. In published text only a form field
/// counts, because a manual may mention `Client Authentication` and an article `Project Mercury`.
pub fn find(vocabulary: &Vocabulary, line: &str, text_type: TextType, found: &mut Vec<Entity>) {
    let is_form = text_type == TextType::Published && line.contains([':', '：']);
    if !text_type.is_personal() && !is_form {
        return;
    }
    for range in words(line) {
        let (cue, after) = (&line[range.clone()], &line[range.end..]);
        let is_field = || after.starts_with([':', '：']) && begins_field(&line[..range.start]);
        let introduces = |cues: &Words| {
            if cue.starts_with(is_unspaced) { cues.suffix(cue).is_some() } else { cues.has(cue) }
        };
        let label = match () {
            () if !after.starts_with([' ', ':', '：']) || (is_form && !is_field()) => continue,
            () if introduces(&vocabulary.before_customer) => Label::Customer,
            () if introduces(&vocabulary.before_project)
                && (!cue.starts_with(char::is_lowercase) || after.starts_with(':')) =>
            {
                Label::Project
            }
            () => continue,
        };
        found.extend(name(vocabulary, after).map(|name| Entity::new(label, name)));
    }
}

/// Returns the proper name that `text` begins with, without a legal form such as `GmbH`.
fn name<'t>(vocabulary: &Vocabulary, text: &'t str) -> Option<&'t str> {
    let labelled = text.trim_start().starts_with([':', '：']);
    let text = text.trim_start_matches([' ', ':', '：']);
    let mut end = 0;
    for range in words(text).take(MAX_WORDS) {
        let (gap, word) = (&text[end..range.start], &text[range.clone()]);
        if word.starts_with(is_unspaced) {
            let fits = labelled
                && range.start == 0
                && (2..=MAX_UNSPACED_CHARS).contains(&word.chars().count());
            return fits.then_some(word).or((end > 0).then(|| &text[..end]));
        }
        let common = vocabulary.stop.has(word)
            || vocabulary.vague.has(word)
            || vocabulary.interface.has(word);
        let ordinary = common
            || (end == 0 && vocabulary.not_names.has(word))
            || vocabulary.before_person.has(word);
        let proper = is_capitalised(word)
            && word.len() > 2
            && !word.contains(|c: char| c.is_ascii_digit() || c == '_');
        if !matches!(gap, "" | " " | " & ")
            || !proper
            || ordinary
            || vocabulary.legal_forms.has(word)
            || text[range.end..].starts_with(':') && end > 0
        {
            break;
        }
        end = range.end;
    }
    // In `Customer Maya Chen wrote`, the name belongs to a person and not to a company.
    let personal =
        text[..end].split_once(' ').is_some_and(|(first, _)| vocabulary.given_names.has(first));
    (end > 0 && !personal).then(|| &text[..end])
}
