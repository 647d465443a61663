//! Stores the user's saved contexts in `contexts.json`.

use std::collections::BTreeMap;

use anyhow::Result;
use chronicle_capture::history::Selection;
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::privacy::Review;
use serde::{Deserialize, Serialize};

use super::{Context, Criteria};
use crate::caller::Refusal;
use crate::json_file::JsonFile;

pub(super) const PREFIX: &str = "saved-";
const MAX_SAVED: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Saved {
    /// This is the highest number assigned so far. It is kept so that no number is used twice.
    last: u64,
    contexts: BTreeMap<u64, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: Option<String>,
    #[serde(flatten)]
    criteria: Criteria,
}

impl JsonFile for Saved {
    const FILE: HomeFile = HomeFile::Contexts;
    const LOCK: HomeFile = HomeFile::ContextsLock;
}

fn id(number: u64) -> String {
    format!("{PREFIX}{number}")
}

impl Saved {
    /// Returns the saved contexts, oldest first.
    pub fn into_contexts(self) -> impl DoubleEndedIterator<Item = Context> {
        self.contexts.into_iter().map(|(number, it)| Context::new(id(number), it.name, it.criteria))
    }

    pub fn add(&mut self, name: Option<String>, criteria: Criteria) -> Result<String> {
        if self.contexts.len() >= MAX_SAVED {
            let why = format!("there are {MAX_SAVED} saved contexts already; delete some");
            return Err(Refusal::Invalid(why).into());
        }
        // The file may have been edited by hand, so `last` may be too low.
        let highest = self.contexts.keys().copied().fold(self.last, u64::max);
        self.last = highest.saturating_add(1);
        self.contexts.insert(self.last, Entry { name, criteria });
        Ok(id(self.last))
    }

    /// Renames a context, and returns whether it exists.
    pub fn rename(&mut self, wanted: &str, name: Option<String>) -> bool {
        let found = self.contexts.iter_mut().find(|(number, _)| id(**number) == wanted);
        found.map(|(_, entry)| entry.name = name).is_some()
    }

    /// Removes a context, and returns whether it existed.
    pub fn remove(&mut self, wanted: &str) -> bool {
        let before = self.contexts.len();
        self.contexts.retain(|number, _| id(*number) != wanted);
        self.contexts.len() < before
    }

    /// Returns the names of the contexts that were deleted.
    fn forget(&mut self, selection: &Selection, sessions: &[u64]) -> Vec<String> {
        let Selection { session, from, to, app, matching, .. } = selection;
        let only_time = session.is_none() && app.is_none() && matching.is_none();
        let mut gone = Vec::new();
        self.contexts.retain(|_, Entry { name, criteria }| {
            let shown = name.clone().unwrap_or_else(|| criteria.name());
            let mut words = name.iter().chain(&criteria.task);
            let named = matching.as_ref().is_some_and(|text| words.any(|own| text.is_in(own)));
            let inside = only_time
                && from.is_none_or(|from| criteria.since.is_some_and(|since| since >= from))
                && to.is_none_or(|to| criteria.until.is_some_and(|until| until <= to));
            // A context with no sessions left would mean all history, so it is deleted too.
            let had_sessions = !criteria.sessions.is_empty();
            criteria.sessions.retain(|session| !sessions.contains(session));
            let goes = named || inside || had_sessions && criteria.sessions.is_empty();
            gone.extend(goes.then_some(shown));
            !goes
        });
        gone
    }
}

/// Deletes the contexts that contain the selection's text or lie wholly within its time, and
/// removes `sessions` from the others. Returns the names of those that go. If `delete` is false,
/// it changes nothing.
pub fn forget(
    home: &Home,
    selection: &Selection,
    sessions: &[u64],
    delete: bool,
) -> Result<Vec<String>> {
    match delete {
        true => Saved::update(home, |saved| Ok(saved.forget(selection, sessions))),
        false => Ok(Saved::load(home)?.forget(selection, sessions)),
    }
}

/// Masks the secrets in the names and tasks of the contexts, and returns how many contexts have
/// any. If `apply` is false, it only counts them.
pub fn redact(home: &Home, review: &Review, apply: bool) -> Result<usize> {
    let mask = |saved: &mut Saved| {
        let mut count = 0;
        for Entry { name, criteria } in saved.contexts.values_mut() {
            let texts = name.iter_mut().chain(&mut criteria.task);
            let masked = texts.filter_map(|text| review.mask(text).map(|masked| *text = masked));
            count += masked.count().min(1);
        }
        Ok(count)
    };
    if apply { Saved::update(home, mask) } else { mask(&mut Saved::load(home)?) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_edited_in_notepad_is_read_and_loses_no_context() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let text = "\u{feff}{\"contexts\": {\"1\": {\"task\": \"导出\"}}}\r\n";
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        home.replace(Saved::FILE, &bytes).unwrap();
        Saved::update(&home, |saved| saved.add(None, Criteria::default())).unwrap();
        let names: Vec<_> = Saved::load(&home).unwrap().into_contexts().map(|it| it.name).collect();
        assert_eq!(names, ["导出", "All history"]);
    }
}
