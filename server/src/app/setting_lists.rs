//! Changes single entries of the settings that are lists, and says what the new entries match.

use anyhow::Result;
use chronicle_capture::home::settings::{ListChange, change_list};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::privacy::entry_matches_app;
use chronicle_capture::recorder;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Core;
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct ListArgs {
    /// A setting that is a list, such as excluded_apps.
    key: String,
    /// The entry to add. Commas separate several apps, sites or languages.
    add: Option<String>,
    /// The entry to remove.
    remove: Option<String>,
}

impl ListArgs {
    pub fn apply(self, home: &Home, core: impl FnOnce() -> Result<Core>) -> Result<ListResult> {
        if self.add.is_none() && self.remove.is_none() {
            return Err(Refusal::Invalid("give an entry to `add` or to `remove`".into()).into());
        }
        change(home, &self.key, self.add.as_slice(), self.remove.as_slice(), core)
    }
}

/// Describes a list after a change.
#[derive(Serialize, JsonSchema)]
pub struct ListResult {
    #[serde(skip)]
    key: String,
    /// Gives the whole list.
    pub entries: Vec<String>,
    added: Vec<AddedEntry>,
    pub removed: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct AddedEntry {
    entry: String,
    /// Names the recorded apps that an entry of excluded_apps matches. It is null for other lists,
    /// and if the history cannot be read.
    apps: Option<Vec<String>>,
}

/// Adds and removes entries. It opens the history only afterwards, so that a history that cannot be
/// read never prevents an exclusion.
pub fn change(
    home: &Home,
    key: &str,
    add: &[String],
    remove: &[String],
    core: impl FnOnce() -> Result<Core>,
) -> Result<ListResult> {
    recorder::check_languages(key, add)?;
    let ListChange { key, entries, added, removed } = change_list(home, key, add, remove)?;
    Ok(ListResult { key: key.into(), entries, added: with_apps(home, key, added, core), removed })
}

fn with_apps(
    home: &Home,
    key: &str,
    added: Vec<String>,
    core: impl FnOnce() -> Result<Core>,
) -> Vec<AddedEntry> {
    let has_apps = key == "excluded_apps" && !added.is_empty();
    let recorded = has_apps.then(|| recorded_apps(home, core)).flatten();
    let describe = |entry: String| {
        let matching = |apps: &Vec<String>| {
            apps.iter().filter(|app| entry_matches_app(&entry, app)).cloned().collect()
        };
        AddedEntry { apps: recorded.as_ref().map(matching), entry }
    };
    added.into_iter().map(describe).collect()
}

/// Returns the names of the recorded apps, or `None` if the history cannot be read.
pub(super) fn recorded_apps(
    home: &Home,
    core: impl FnOnce() -> Result<Core>,
) -> Option<Vec<String>> {
    if !home.path(HomeFile::Store).exists() {
        return Some(Vec::new());
    }
    let rows = core().ok()?.call("recorded_apps", []).ok()?.rows;
    Some(rows.iter().filter_map(|row| row[0].as_str().map(Into::into)).collect())
}

pub(super) fn no_app_note(entry: &str) -> String {
    format!("{} matches no app that was recorded so far.", quoting::code(entry, 80))
}

/// Returns a warning if an entry of a list of sites is only a word.
pub(super) fn bare_site_note(entry: &str) -> Option<String> {
    let name = quoting::code(entry, 80);
    (!entry.contains(['.', ':', '/'])).then(|| {
        format!(
            "{name} matches only a host of that name. A site is written like `mail.example.com`."
        )
    })
}

impl ListResult {
    /// Describes what replacing a whole list has changed.
    pub fn of_replacing(home: &Home, key: &str, before: Value, after: Value) -> ListResult {
        let key = key.to_lowercase().replace('-', "_");
        let [mut removed, entries]: [Vec<String>; 2] =
            [before, after].map(|list| serde_json::from_value(list).unwrap_or_default());
        removed.retain(|entry| !entries.contains(entry));
        let added = with_apps(home, &key, entries.clone(), || Core::open(home));
        ListResult { key, entries, added, removed }
    }

    /// Returns what a person should know about the change, one sentence or two for each entry.
    pub fn notes(&self) -> Vec<String> {
        let quoted = |names: &[String]| {
            names.iter().map(|name| quoting::code(name, 80)).collect::<Vec<_>>().join(", ")
        };
        let note = |AddedEntry { entry, apps }: &AddedEntry| {
            let name = quoting::code(entry, 80);
            match apps.as_deref() {
                Some([]) => Some(no_app_note(entry)),
                Some(apps) => Some(format!(
                    "{name} matches {}. `chronicle redact` removes what is already stored.",
                    quoted(apps)
                )),
                None if self.key == "excluded_sites" => bare_site_note(entry),
                None => (self.key == "excluded_titles" && entry.contains(','))
                    .then(|| format!("{name} is one entry, and matches only with its comma.")),
            }
        };
        let removed =
            (!self.removed.is_empty()).then(|| format!("Removed {}.", quoted(&self.removed)));
        self.added.iter().filter_map(note).chain(removed).collect()
    }
}
