//! Manages contexts, which are named parts of the history, and the files that are written from
//! them.
//!
//! Only a context's definition is stored. Its contents are read from the history each time, so
//! there is no copy of recorded text that `forget` could miss.

mod files;
mod presets;
mod saved;
mod written;

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use chronicle_lang::{Options, Value, quoting, time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use presets::{PRESET_NAMES, PRESETS};
pub(super) use presets::{Preset, STANDUP};
pub(super) use saved::forget;

use super::arguments::Period;
use super::page::{self, Page, Row, RowOf};
use super::{Core, columns, counted};
use crate::caller::Refusal;
use crate::json_file::JsonFile;
use saved::Saved;

const ALL: &str = "all";
const MAX_TEXT_BYTES: usize = 500;
const MAX_SESSIONS: usize = 200;
const TIMEOUT: Duration = Duration::from_secs(60);

/// Defines a context. The context holds the evidence that meets all the given conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Part {
    /// These words choose a thread, as they do for a context pack.
    pub task: Option<String>,
    pub sessions: Vec<u64>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Part {
    /// Narrows the criteria to a range of time.
    pub fn within(self, since: Option<Timestamp>, until: Option<Timestamp>) -> Self {
        let until = self.until.into_iter().chain(until).min();
        Self { since: self.since.max(since), until, ..self }
    }

    fn kind(&self) -> &'static str {
        match self.sessions.len() {
            _ if self.task.is_some() => "task",
            1.. => "recordings",
            0 if self.since.or(self.until).is_some() => "range",
            0 => ALL,
        }
    }

    /// Returns the name to use if the user gives none.
    pub fn name(&self) -> String {
        let minute = |moment: Timestamp| time::local(moment)[..16].replace('T', " ");
        let numbers: Vec<_> = self.sessions.iter().map(u64::to_string).collect();
        let sessions = match numbers.len() {
            0 => None,
            1 => Some(format!("Recording {}", numbers[0])),
            2..=6 => Some(format!("Recordings {}", numbers.join(", "))),
            many => Some(counted(many, "recording")),
        };
        let range = match (self.since.map(minute), self.until.map(minute)) {
            (Some(since), Some(until)) => Some(format!("{since} to {until}")),
            (Some(since), None) => Some(format!("Since {since}")),
            (None, until) => until.map(|until| format!("Until {until}")),
        };
        let parts: Vec<_> = [self.task.clone(), sessions, range].into_iter().flatten().collect();
        if parts.is_empty() { "All history".into() } else { parts.join(" · ") }
    }
}

/// Holds the criteria after their task has been resolved to the evidence that it selects at
/// present. Every read of a context starts from this.
struct Found {
    part: Part,
    /// If there is a task, this lists the ids of its screens, meetings and memories.
    sources: Option<Vec<String>>,
}

impl Found {
    /// Returns the argument of `USE scope(...)`.
    fn scope(&self) -> Value {
        let Part { sessions, since, until, .. } = &self.part;
        let ids = sessions.iter().map(|id| *id as i64);
        let sources = self.sources.iter().map(|ids| ids.iter().map(String::as_str).collect());
        let bounds = [
            ("session", (!sessions.is_empty()).then(|| ids.collect::<Value>()).into()),
            ("from", since.map(time::value).into()),
            ("to", until.map(time::value).into()),
        ];
        Value::map(bounds.into_iter().chain(sources.map(|ids| ("sources", ids))))
    }
}

pub(super) struct Context {
    pub id: String,
    pub name: String,
    pub part: Part,
    /// If this is the context of one session, this holds the session's row of `list_sessions`.
    recording: Option<Row>,
}

impl Context {
    fn new(id: String, name: Option<String>, part: Part) -> Self {
        Self { id, name: name.unwrap_or_else(|| part.name()), part, recording: None }
    }

    fn of_recording(row: Row) -> Self {
        let session = row["id"].as_u64().unwrap_or_default();
        let part = Part { sessions: vec![session], ..Part::default() };
        let label = row["label"].as_str().map(String::from);
        Self { recording: Some(row), ..Self::new(format!("session-{session}"), label, part) }
    }

    fn row(&self) -> Row {
        let Self { id, name, part, recording } = self;
        let known = |key| recording.as_ref().map(|row| &row[key]);
        let fields = [
            ("id", json!(id)),
            ("kind", json!(if recording.is_some() { "recording" } else { part.kind() })),
            ("name", json!(name)),
            ("saved", json!(id.starts_with(saved::PREFIX))),
            ("task", json!(part.task)),
            ("sessions", json!(part.sessions)),
            ("since", json!(part.since.map(time::local))),
            ("until", json!(part.until.map(time::local))),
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
        let saved = Saved::load(&self.home)?.into_contexts().rev();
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
        let (mut row, found) = (context.row(), self.find_part(context.part)?);
        let extent = self.patient().rows("describe_context", [("scope", found.scope())])?.pop();
        let Found { part: Part { sessions, since, until, .. }, sources } = found;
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
        self.part_scope(self.find_context(id)?.part)
    }

    pub(super) fn part_scope(&self, part: Part) -> Result<Value> {
        Ok(self.find_part(part)?.scope())
    }

    /// Finds the sources that the task's words select, and narrows the range of time to theirs.
    fn find_part(&self, part: Part) -> Result<Found> {
        let found = Found { part, sources: None };
        let Some(task) = found.part.task.as_deref() else { return Ok(found) };
        let arguments = [("task", task.into()), ("scope", found.scope())];
        let row = self.patient().call("task_scope", arguments)?.rows.concat();
        let ids = row.first().and_then(Value::as_list).unwrap_or_default();
        let sources = Some(ids.iter().filter_map(|id| id.as_str().map(String::from)).collect());
        // If the task selects no source, the range of time becomes empty too.
        let [since, until] =
            [1, 2].map(|at| row.get(at).and_then(time::timestamp).or(Some(Timestamp::UNIX_EPOCH)));
        Ok(Found { part: found.part.within(since, until), sources })
    }

    pub fn save_context(
        &self,
        arguments: &NewContextArgs,
    ) -> Result<RowOf<columns::ContextDetails>> {
        let part = self.part(arguments)?;
        if part == Part::default() {
            let why = "say what the context holds: a task, a range of time or some recordings";
            return Err(Refusal::Invalid(why.into()).into());
        }
        let name = self.own_words("name", arguments.name.as_deref())?;
        self.describe_context(&Saved::update(&self.home, |saved| saved.add(name, part))?)
    }

    pub fn delete_context(&self, id: &str) -> Result<()> {
        let context = self.find_context(id)?;
        if Saved::update(&self.home, |saved| Ok(saved.remove(&context.id)))? {
            return Ok(());
        }
        let why = "only a saved context can be deleted; `chronicle forget` deletes recordings";
        Err(Refusal::Invalid(why.into()).into())
    }

    /// Finds a context by its id. A saved context can also be found by its name.
    pub(super) fn find_context(&self, id: &str) -> Result<Context> {
        let id = id.trim();
        if id.eq_ignore_ascii_case(ALL) {
            return Ok(Context::new(ALL.into(), None, Part::default()));
        }
        let found = match id.strip_prefix("session-").and_then(|n| n.parse::<i64>().ok()) {
            Some(session) => self
                .rows("list_sessions", [("session", session.into())])?
                .pop()
                .map(Context::of_recording),
            None => Saved::load(&self.home)?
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

    /// Builds criteria from a caller's arguments. Relative times such as "yesterday" become
    /// absolute, so that a saved context keeps its meaning.
    fn part(&self, arguments: &NewContextArgs) -> Result<Part> {
        let mut sessions = arguments.sessions.clone();
        sessions.sort_unstable();
        sessions.dedup();
        if sessions.len() > MAX_SESSIONS {
            let why =
                format!("a context has at most {MAX_SESSIONS} recordings; use a range of time");
            return Err(Refusal::Invalid(why).into());
        }
        sessions.iter().try_for_each(|id| self.session(Some(*id)).map(drop))?;
        let (since, until) = arguments.period.bounds()?;
        let (since, until) = (time::timestamp(&since), time::timestamp(&until));
        let part = Part { task: None, sessions, since, until };
        let Some(task) = self.own_words("task", arguments.task.as_deref())? else {
            return Ok(part);
        };
        let read = self.call("read_task", [("task", task.as_str().into())])?.rows.concat();
        match read.iter().filter_map(time::timestamp).collect::<Vec<_>>()[..] {
            [since, until] => Ok(part.within(Some(since), Some(until))),
            _ if task.starts_with("task:") && !task.contains(' ') => {
                let task = quoting::code(&task, 80);
                let why = format!("there is no task {task}; `chronicle graph tasks` lists them");
                Err(Refusal::NotFound(why).into())
            }
            _ => Ok(Part { task: Some(task), ..part }),
        }
    }

    /// Masks text that the user typed and puts it on one line. Returns `None` if it is blank.
    fn own_words(&self, what: &str, text: Option<&str>) -> Result<Option<String>> {
        let Some(text) = text else { return Ok(None) };
        if text.len() > MAX_TEXT_BYTES {
            let why = format!("`{what}` must be at most {MAX_TEXT_BYTES} bytes");
            return Err(Refusal::Invalid(why).into());
        }
        let line = self.rules()?.mask_text(&quoting::plain(text, MAX_TEXT_BYTES)).to_string();
        Ok((!line.is_empty()).then_some(line))
    }

    /// Returns a copy whose queries may run for longer. The cost of a scope grows with its
    /// contents, so one that spans many months needs more than the usual time limit.
    pub(super) fn patient(&self) -> Core {
        self.with_options(Options { timeout: Some(TIMEOUT), ..self.options.clone() })
    }
}
