//! Reduces a window title to its subject by removing the app's name, the site's name and temporary
//! state such as an unread count.

use std::ops::Range;

use chronicle_engine::encoding::is_invisible;

use super::rules::{Rule, app_key};
use super::text::{head, normalize};

const SEPARATORS: [&str; 7] = [" - ", " – ", " — ", " | ", " · ", " ‹ ", "｜"];
const MAX_TITLE_BYTES: usize = 1024;

/// Returns the byte range of each part of a title, between its separators.
pub fn parts(title: &str) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, _) in title.char_indices() {
        if let Some(separator) =
            SEPARATORS.iter().find(|separator| at >= start && title[at..].starts_with(**separator))
        {
            parts.push(start..at);
            start = at + separator.len();
        }
    }
    parts.push(start..title.len());
    parts
}

/// Returns whether a character is dropped from titles.
///
/// Stored ids and names are made from titles, so this set must never change. It is the invisible
/// punctuation, the byte order mark and the two joiners. Other invisible characters stay: dropping
/// a soft hyphen, for example, would join two words of an id.
fn is_dropped(c: char) -> bool {
    let is_punctuation_or_mark = matches!(c, '\u{2000}'..='\u{2069}' | '\u{feff}');
    (is_invisible(c) && is_punctuation_or_mark) || matches!(c, '\u{200c}' | '\u{200d}')
}

/// Returns the title without invisible characters, repeated spaces and the app's own name.
pub fn without_app(title: &str, app: &str, rules: &[&Rule]) -> String {
    let title = head(title, MAX_TITLE_BYTES).replace(is_dropped, "");
    let mut title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    let app = app_key(app);
    let names_app = |part: &str| {
        // A version or an edition may follow the name, as in `Obsidian v1.8.9` or
        // `Adobe Acrobat Pro (64-bit)`.
        let part = app_key(part);
        let begins = |name: &str| part.strip_prefix(name).is_some_and(is_edition);
        begins(&app)
            || rules.iter().flat_map(|rule| &rule.suffixes).any(|suffix| begins(&app_key(suffix)))
    };
    let parts = parts(&title);
    // The app's name must be one of the last two parts, since only a profile's name may follow it.
    if let Some(at) = (parts.len().saturating_sub(2).max(1)..parts.len())
        .find(|at| names_app(&title[parts[*at].clone()]))
    {
        title.truncate(parts[at - 1].end);
    }
    without_noise(title, rules)
}

fn is_edition(rest: &str) -> bool {
    let versioned =
        |word: &str| word.contains(|c: char| c.is_ascii_digit()) || word.starts_with('(');
    rest.is_empty() || (rest.starts_with(' ') && rest.split_whitespace().all(versioned))
}

/// Returns a page's title without the name of its site.
pub fn without_site(title: &str, host: &str, rules: &[&Rule]) -> String {
    let squash = |text: &str| normalize(text).replace(|c: char| !c.is_alphanumeric(), "");
    let labels: Vec<_> =
        host.rsplit('.').skip(1).map(squash).filter(|label| label.len() > 3).collect();
    let mut title = without_noise(title.to_owned(), rules);
    while let [.., kept, last] = parts(&title).as_slice() {
        let last = &title[last.clone()];
        let listed = rules.iter().flat_map(|rule| &rule.suffixes).any(|suffix| suffix == last);
        let squashed = squash(last);
        // A part also names the site if it resembles the host, as `Jest` does on jestjs.io and
        // `Acme Jira` does on jira.acme.example.
        let like_host = |label: &String| {
            (squashed.len() > 3 && label.starts_with(&squashed))
                || (squashed.contains(label) && last.split(' ').count() <= 3)
        };
        if !listed && !labels.iter().any(like_host) {
            break;
        }
        title.truncate(kept.end);
    }
    without_noise(title, rules)
}

fn without_noise(mut title: String, rules: &[&Rule]) -> String {
    for regex in rules.iter().flat_map(|rule| &rule.noise).filter_map(|pattern| pattern.regex()) {
        while let Some(found) =
            regex.find(&title).filter(|found| !found.is_empty() && found.len() < title.len())
        {
            title.replace_range(found.range(), "");
        }
    }
    title.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_lose_the_same_characters_as_in_the_first_release() {
        let released = [0x200b..=0x200f, 0x202a..=0x202e, 0x2060..=0x2069, 0xfeff..=0xfeff];
        let dropped = (char::MIN..=char::MAX).filter(|c| is_dropped(*c)).map(u32::from);
        assert_eq!(Vec::from_iter(dropped), Vec::from_iter(released.into_iter().flatten()));
    }
}
