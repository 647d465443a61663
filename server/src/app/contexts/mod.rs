//! Manages contexts, which are named parts of the history, and the files that are written from
//! them.
//!
//! `criteria` defines what a context selects, and `saved` stores the user's contexts. `files`
//! renders one of the `presets` for a context, and `model_writer` has a model write from that.
//!
//! Only a context's definition is stored. Its contents are read from the history each time, so
//! there is no copy of recorded text that `forget` could miss.
//!
//! May use: `arguments`, `citations`, `columns`, `page`.

mod criteria;
mod files;
mod model_writer;
mod presets;
mod saved;

use std::ops::Range;

use anyhow::Result;
use chronicle_lang::{Value, quoting, time};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub use presets::{PRESET_NAMES, PRESETS};
pub(super) use presets::{Preset, STANDUP};
pub(super) use saved::{forget, redact};

use super::arguments::Period;
use super::page::{self, Page, Row, RowOf};
use super::{Core, columns};
use crate::caller::Refusal;
use crate::json_file::JsonFile;
use criteria::{Criteria, ResolvedCriteria};
use saved::Saved;

const ALL: &str = "all";
/// A file's name takes at most this many characters from the name of its context.
const MAX_STEM_CHARS: usize = 50;

pub(super) struct Context {
    pub id: String,
    pub name: String,
    pub criteria: Criteria,
    /// If this is the context of one session, this holds the session's row of `list_sessions`.
    recording: Option<Row>,
}

impl Context {
    fn new(id: String, name: Option<String>, criteria: Criteria) -> Self {
        Self { id, name: name.unwrap_or_else(|| criteria.name()), criteria, recording: None }
    }

    fn of_recording(row: Row) -> Self {
        let session = row["id"].as_u64().unwrap_or_default();
        let criteria = Criteria { sessions: vec![session], ..Criteria::default() };
        let label = row["label"].as_str().map(String::from);
        Self { recording: Some(row), ..Self::new(format!("session-{session}"), label, criteria) }
    }

    /// Returns the part of a file's name that tells this context from others.
    fn file_stem(&self) -> String {
        let is_labelled = self.recording.as_ref().is_some_and(|row| row["label"].is_string());
        let name: String = self.name.to_lowercase().chars().take(MAX_STEM_CHARS).collect();
        let is_gap = |c: char| !c.is_alphanumeric();
        let words: Vec<_> = name.split(is_gap).filter(|word| !word.is_empty()).collect();
        match (is_labelled || self.id.starts_with(saved::PREFIX)) && !words.is_empty() {
            true => words.join("-"),
            false => self.id.clone(),
        }
    }

    fn row(&self) -> Row {
        let Self { id, name, criteria, recording } = self;
        let known = |key| recording.as_ref().map(|row| &row[key]);
        let fields = [
            ("id", json!(id)),
            ("kind", json!(if recording.is_some() { "recording" } else { criteria.kind() })),
            ("name", json!(name)),
            ("saved", json!(id.starts_with(saved::PREFIX))),
            ("task", json!(criteria.task)),
            ("sessions", json!(criteria.sessions)),
            ("since", json!(criteria.since.map(time::local))),
            ("until", json!(criteria.until.map(time::local))),
            ("running", json!(known("running").is_some_and(|running| *running == true))),
        ];
        let extent = ["start", "end", "secs", "frames"].map(|key| (key, json!(known(key))));
        fields.into_iter().chain(extent).map(|(key, value)| (key.into(), value)).collect()
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NewContextArgs {
    /// What to call it.
    name: Option<String>,
    /// Words that choose a thread of work, or an id from the list of tasks.
    task: Option<String>,
    /// The ids of recordings.
    #[serde(default)]
    sessions: Vec<u64>,
    #[serde(flatten)]
    period: Period,
}

/// Describes for a person how much a context holds.
pub fn summarise(RowOf { row: context, .. }: &RowOf<columns::ContextDetails>) -> String {
    let [id, start, end, secs, frames, preset] =
        ["id", "start", "end", "secs", "frames", "preset"].map(|key| page::cell(context, key));
    let holds = match start.is_empty() {
        true => "Nothing recorded is in it.".into(),
        false => format!("{secs} in {frames} frames, from {start} to {end}."),
    };
    let name = page::quoted(context, "name");
    format!("{id}: {name}\n{holds}\nIts file: chronicle contexts file {preset} --context {id}")
}

impl Core {
    /// Lists the context of all history, then the saved contexts, and then the sessions. Both
    /// groups are listed newest first.
    pub fn contexts(&self, range: Range<usize>) -> Result<Page<columns::Context>> {
        let saved = self.saved_contexts()?.into_contexts().rev();
        let sessions = self.call("list_sessions", [])?;
        let recordings = (0..sessions.rows.len())
            .map(|index| Context::of_recording(page::row_at(&sessions, index)));
        let all = [self.find_context(ALL)?].into_iter().chain(saved).chain(recordings);
        let shown = ["id", "kind", "name", "start", "secs"];
        Ok(Page::from_rows(&shown, all.map(|context| context.row()).collect(), range))
    }

    /// Describes one context, including how much it holds and the scope with which to query it.
    pub fn describe_context(&self, id: &str) -> Result<RowOf<columns::ContextDetails>> {
        let context = self.find_context(id)?;
        let (mut row, resolved) = (context.row(), self.resolve(context.criteria)?);
        let extent =
            self.with_long_timeout().rows("describe_context", [("scope", resolved.scope())])?.pop();
        let ResolvedCriteria { criteria: Criteria { sessions, since, until, .. }, sources } =
            resolved;
        let sessions = (!sessions.is_empty()).then_some(sessions);
        let (from, to) = (since.map(time::local), until.map(time::local));
        let mut scope = json!({"session": sessions, "from": from, "to": to});
        if let Some(sources) = sources {
            scope["sources"] = json!(sources);
        }
        row.insert("scope".into(), scope);
        row.extend(extent.unwrap_or_default());
        Ok(row.into())
    }

    /// Returns the argument of `USE scope(...)` for a context.
    pub fn context_scope(&self, id: &str) -> Result<Value> {
        self.criteria_scope(self.find_context(id)?.criteria)
    }

    /// Returns the part of a file's name that stands for a context, or `None` for all history.
    pub(super) fn context_file_stem(&self, id: &str) -> Result<Option<String>> {
        let context = self.find_context(id)?;
        Ok((context.id != ALL).then(|| context.file_stem()))
    }

    pub fn save_context(
        &self,
        arguments: &NewContextArgs,
    ) -> Result<RowOf<columns::ContextDetails>> {
        self.require_no_profile("save a context")?;
        let criteria = self.criteria(arguments)?;
        if criteria == Criteria::default() {
            let why = "say what the context holds: a task, a range of time or some recordings";
            return Err(Refusal::Invalid(why.into()).into());
        }
        if criteria.since.zip(criteria.until).is_some_and(|(since, until)| since >= until) {
            let why = "the range of time is empty: it must end later than it begins";
            return Err(Refusal::Invalid(why.into()).into());
        }
        let name = self.mask_user_text("name", arguments.name.as_deref())?;
        self.describe_context(&Saved::update(&self.home, |saved| saved.add(name, criteria))?)
    }

    /// Renames a saved context. Without a name, it is named after its criteria again.
    pub fn rename_context(
        &self,
        id: &str,
        name: Option<&str>,
    ) -> Result<RowOf<columns::ContextDetails>> {
        self.require_no_profile("rename a context")?;
        let (context, name) = (self.find_context(id)?, self.mask_user_text("name", name)?);
        if !Saved::update(&self.home, |saved| Ok(saved.rename(&context.id, name)))? {
            return Err(Refusal::Invalid("only a saved context can be renamed".into()).into());
        }
        self.describe_context(&context.id)
    }

    pub fn delete_context(&self, id: &str) -> Result<()> {
        self.require_no_profile("delete a context")?;
        let context = self.find_context(id)?;
        if Saved::update(&self.home, |saved| Ok(saved.remove(&context.id)))? {
            return Ok(());
        }
        let why = "only a saved context can be deleted; `chronicle forget` deletes recordings";
        Err(Refusal::Invalid(why.into()).into())
    }

    /// Returns none for a profile that hides anything, because a name or a task may tell of that.
    fn saved_contexts(&self) -> Result<Saved> {
        if self.is_limited() { Ok(Saved::default()) } else { Saved::load(&self.home) }
    }

    /// Finds a context by its id. A saved context can also be found by its name.
    pub(super) fn find_context(&self, id: &str) -> Result<Context> {
        let id = id.trim();
        if id.eq_ignore_ascii_case(ALL) {
            return Ok(Context::new(ALL.into(), None, Criteria::default()));
        }
        let found = match id.strip_prefix("session-").and_then(|n| n.parse::<i64>().ok()) {
            Some(session) => self
                .rows("list_sessions", [("session", session.into())])?
                .pop()
                .map(Context::of_recording),
            None => self
                .saved_contexts()?
                .into_contexts()
                .max_by_key(|it| (it.id == id, it.name.to_lowercase() == id.to_lowercase()))
                .filter(|it| it.id == id || it.name.to_lowercase() == id.to_lowercase()),
        };
        let missing = || {
            let id = quoting::code(id, 80);
            Refusal::NotFound(format!("there is no context {id}; `chronicle contexts` lists them"))
        };
        Ok(found.ok_or_else(missing)?)
    }
}
