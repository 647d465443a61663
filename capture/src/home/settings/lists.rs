//! Reads and changes the settings that are lists.

use std::sync::LazyLock;

use regex::Regex;
use toml_edit::{Array, Item};

use super::{Settings, edit, known};
use crate::home::Home;
use crate::{Error, Result};

/// These characters separate the entries of a list.
const COMMAS: &[char] = &[',', ';', '，', '；', '、', '،', '\n'];

/// Describes a list setting after [`change_list`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListChange {
    pub key: &'static str,
    pub entries: Vec<String>,
    /// The entries that were asked for, including those that the list already had.
    pub added: Vec<String>,
    /// The entries that the list had and has lost.
    pub removed: Vec<String>,
}

/// Removes and adds entries while holding the lock of the settings, so that what another process
/// adds at the same time stays.
pub fn change_list(
    home: &Home,
    key: &str,
    add: &[String],
    remove: &[String],
) -> Result<ListChange> {
    let key = known(key)?;
    if !Settings::default().get(key)?.is_array() {
        return Err(Error::Setting(format!("`{key}` is not a list, so it has no entries")));
    }
    if add.iter().chain(remove).any(|typed| entries(key, [typed]).is_empty()) {
        return Err(Error::Setting(format!("an entry of `{key}` cannot be blank")));
    }
    let (added, unwanted) = (entries(key, add), entries(key, remove));
    let mut change = ListChange { key, entries: Vec::new(), added, removed: Vec::new() };
    edit(home, |document| {
        let item = &mut document[key];
        let mut list = match item.as_array() {
            Some(list) if list.iter().all(|entry| entry.is_str()) => list.clone(),
            None if item.is_none() => Array::new(),
            _ => return Err(Error::Setting(format!("`{key}` must be a list of texts"))),
        };
        let stored: Vec<&str> = list.iter().filter_map(|entry| entry.as_str()).collect();
        let current = entries(key, &stored);
        // The list is written afresh only if it must be, because that loses its comments.
        if current != stored {
            list = current.iter().collect();
        }
        let is_among = |all: &[String], entry: &str| all.iter().any(|it| same(key, it, entry));
        list.retain(|entry| !entry.as_str().is_some_and(|entry| is_among(&unwanted, entry)));
        (change.removed, change.entries) =
            current.into_iter().partition(|entry| is_among(&unwanted, entry));
        for entry in &change.added {
            if !is_among(&change.entries, entry) {
                list.push(entry);
                change.entries.push(entry.clone());
            }
        }
        *item = if list.is_empty() { Item::None } else { toml_edit::value(list) };
        Ok(())
    })?;
    Ok(change)
}

/// Returns the entries that the user meant by what they typed. Commas separate apps, sites and
/// languages. In a title or a regular expression, a comma is part of the entry.
pub(crate) fn entries(key: &str, typed: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    let mut entries = Vec::new();
    for typed in typed {
        let typed = typed.as_ref();
        let pieces = match key {
            "excluded_apps" | "ocr_languages" => split(typed, COMMAS, |before, after| {
                // The comma in `Warhammer 40,000` belongs to a number.
                let digits = after.bytes().take_while(u8::is_ascii_digit).count();
                digits == 3 && before.ends_with(|c: char| c.is_ascii_digit())
            }),
            "excluded_sites" => {
                let pieces = split(typed, COMMAS, |before, after| {
                    !after.starts_with(char::is_whitespace) && continues_path(before, after)
                });
                pieces.into_iter().flat_map(|it| split(it, &[' ', '\t'], continues_path)).collect()
            }
            "mask_patterns" if !typed.is_empty() => vec![typed],
            _ => Vec::from_iter((!typed.trim().is_empty()).then_some(typed)),
        };
        entries.extend(pieces.into_iter().map(String::from));
    }
    entries
}

/// Splits at the `marks`, unless `is_inside` says of the text on either side that it belongs
/// together.
fn split<'t>(text: &'t str, marks: &[char], is_inside: fn(&str, &str) -> bool) -> Vec<&'t str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, mark) in text.match_indices(marks) {
        if mark == "\n" || !is_inside(&text[start..at], &text[at + mark.len()..]) {
            pieces.push(&text[start..at]);
            start = at + mark.len();
        }
    }
    pieces.push(&text[start..]);
    pieces.into_iter().map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

/// Whether a comma or a space is inside a path, as in `maps.example/@48.1,11.5`.
fn continues_path(before: &str, after: &str) -> bool {
    static SITE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(?:$|[a-z-]+://|localhost|[a-z][a-z0-9-]*:[0-9]|[^/,;\s]{1,253}\.[^\x00-@]{2}|(?:[0-9]+\.){3}[0-9])",
        )
        .expect("a valid pattern")
    });
    let address = before.split_once("://").map_or(before, |(_, address)| address);
    address.contains('/') && !SITE.is_match(after.trim_start())
}

/// Whether two entries have the same effect. Letter case matters only in a regular expression.
fn same(key: &str, a: &str, b: &str) -> bool {
    a == b || (key != "mask_patterns" && a.to_lowercase() == b.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::home::HomeFile;

    #[test]
    fn commas_separate_only_what_cannot_hold_one() {
        for (key, typed, expected) in [
            ("excluded_apps", "Slack, WhatsApp", &["Slack", "WhatsApp"][..]),
            ("excluded_apps", "微信，飞书; Proton Mail,", &["微信", "飞书", "Proton Mail"]),
            ("excluded_apps", "Warhammer 40,000,1Password", &["Warhammer 40,000", "1Password"]),
            ("excluded_sites", "a.example/x,b.example c.de", &["a.example/x", "b.example", "c.de"]),
            ("excluded_sites", "maps.example/@48.1,11.5", &["maps.example/@48.1,11.5"]),
            ("excluded_sites", "a.de/HR Docs  b.de/x, wiki", &["a.de/HR Docs", "b.de/x", "wiki"]),
            ("excluded_sites", "a.de/x\r\nwiki\nb.de/y\nhr", &["a.de/x", "wiki", "b.de/y", "hr"]),
            ("excluded_sites", "a.de/x nas:8080", &["a.de/x", "nas:8080"]),
            ("excluded_titles", "Okafor, Tomas", &["Okafor, Tomas"]),
            ("mask_patterns", r"\d{3,5}, x", &[r"\d{3,5}, x"]),
            ("excluded_apps", " , ", &[]),
        ] {
            assert_eq!(entries(key, [typed]), expected);
        }
    }

    #[test]
    fn entries_that_are_added_at_the_same_time_all_stay() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        home.replace(HomeFile::Settings, b"excluded_apps = ['Slack, WhatsApp']\n").unwrap();
        assert_eq!(Settings::load(&home).unwrap().excluded_apps, ["Slack", "WhatsApp"]);
        std::thread::scope(|scope| {
            for n in 0..8 {
                let home = &home;
                scope.spawn(move || change_list(home, "excluded_apps", &[n.to_string()], &[]));
            }
        });
        let change = change_list(&home, "excluded_apps", &[], &["slack".into()]).unwrap();
        assert_eq!((change.entries.len(), change.removed), (9, vec!["Slack".to_owned()]));
    }
}
