//! Implements the operations that write: loading records and correcting the graph.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_capture::history::{self, Edit, History, NewSession};
use chronicle_capture::home::settings::Settings;
use chronicle_capture::privacy::Rules;
use chronicle_capture::record::Record;
use chronicle_capture::sources::demo;
use chronicle_capture::sources::import::{self, Report};
use chronicle_lang::{Options, quoting};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::arguments::SessionArgs;
use super::{Core, counted};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct BuildArgs {
    /// Read all the evidence again; slow on a long history.
    #[serde(default)]
    full: bool,
    #[serde(flatten)]
    scope: SessionArgs,
}

#[derive(Deserialize, JsonSchema)]
pub struct AddArgs {
    /// One record or a list, such as `{"type": "frame", "ts": "2026-03-02T09:00:00Z",
    /// "duration": 120, "app": "Code", "window": "export.ts", "url": null, "text": "..."}`. An
    /// `event` has `kind` and `text`; a `transcript` has `duration`, `speaker`, `meeting` and
    /// `text`. `ts` defaults to now.
    records: Vec<Map<String, Value>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct MergeArgs {
    /// The id of the entity to merge away.
    from: String,
    /// The id of the entity that stays.
    into: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct RenameArgs {
    /// An entity's id.
    id: String,
    /// The new name.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct UndoArgs {
    /// What the list of merges shows under `undo`: an edit's number, or the id of an entity that
    /// was merged away.
    edit: String,
}

/// Describes what a change did, with details for programs and a `message` for people.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Result")]
pub struct ChangeResult<T> {
    #[serde(flatten)]
    details: T,
    message: String,
}

impl<T> Display for ChangeResult<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct GraphEdit {
    edit: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Demo {
    session: u64,
    /// This is false if the demo was already loaded.
    loaded: bool,
}

impl Core {
    /// Returns the history for writing, after applying the half-life from the current settings.
    pub fn writer(&self) -> Result<&History> {
        self.history.set_half_life_hours(Settings::load(&self.home)?.half_life_hours()?)?;
        Ok(&self.history)
    }

    /// Wraps an import's `progress` callback so that it also applies the retention settings after
    /// each batch.
    fn with_retention(&self, mut progress: impl FnMut(&Report)) -> impl FnMut(&Report) {
        move |report| {
            self.retention.enforce();
            progress(report);
        }
    }

    /// Returns the exclusion and masking rules from the current settings.
    pub fn rules(&self) -> Result<Rules> {
        Ok(Rules::new(&Settings::load(&self.home)?)?)
    }

    /// Adds records. If any of them is invalid, it adds none.
    pub fn add(&self, arguments: AddArgs) -> Result<Report> {
        let (mut lines, now) = (String::new(), Timestamp::now());
        for (number, record) in (1..).zip(arguments.records) {
            let line = Value::from(record).to_string();
            Record::from_json(&line, now)
                .map_err(|why| Refusal::Invalid(format!("record {number}: {why}")))?;
            lines.extend([&line, "\n"]);
        }
        import::jsonl(self.writer()?, lines.as_bytes(), &self.rules()?, self.with_retention(|_| {}))
            .map_err(stopped)
    }

    /// Imports a file in any format that Chronicle knows. Invalid lines are reported and skipped.
    pub fn import_file(
        &self,
        file: import::Input,
        progress: impl FnMut(&Report),
    ) -> Result<Report> {
        import::any(self.writer()?, file, &self.rules()?, self.with_retention(progress))
            .map_err(stopped)
    }

    /// Loads the demo as a session that has just ended, unless it is already loaded.
    pub fn demo(&self) -> Result<ChangeResult<Demo>> {
        let earlier = self.rows("list_sessions", [("label", demo::LABEL.into())])?;
        if let Some(session) = earlier.first().and_then(|row| row["id"].as_u64()) {
            let message = format!(
                "The demo is already there as session {session}. For a fresh one, first run \
                 `chronicle forget --session {session}`."
            );
            return Ok(ChangeResult { details: Demo { session, loaded: false }, message });
        }
        let (history, rules, end) = (self.writer()?, self.rules()?, Timestamp::now());
        let records = demo::records(end);
        let start = records.first().map_or(end, |record| record.ts());
        let records: Vec<_> =
            records.into_iter().filter_map(|record| rules.redact(record)).collect();
        let label = rules.mask_text(demo::LABEL);
        let new = NewSession { label: Some(&label), start, until: Some(end), interval: None };
        let session = history.start_session(new)?.id;
        let frames = counted(history.append(&records, Some(session))?.frames, "frame");
        history.stop_session(session, end)?;
        let message = format!(
            "Loaded a synthetic workday as session {session} ({frames}).\n\
             Try it:    chronicle context \"finish the Acme export\"\n\
             Remove it: chronicle forget --session {session}"
        );
        Ok(ChangeResult { details: Demo { session, loaded: true }, message })
    }

    pub fn build(&self, arguments: &BuildArgs) -> Result<ChangeResult<history::BuildReport>> {
        self.session(arguments.scope.session)?;
        let details =
            self.writer()?.build(arguments.full, arguments.scope.session).map_err(refusal)?;
        let history::BuildReport { nodes, edges, changed, .. } = details;
        let shards = counted(details.shards, "shard");
        let message =
            format!("Folded {shards}: {nodes} nodes and {edges} edges, {changed} changed.");
        Ok(ChangeResult { details, message })
    }

    pub fn merge(&self, arguments: &MergeArgs) -> Result<ChangeResult<GraphEdit>> {
        self.writer()?.merge(&arguments.from, &arguments.into).map(edited).map_err(refusal)
    }

    pub fn rename(&self, arguments: &RenameArgs) -> Result<ChangeResult<GraphEdit>> {
        let name = self.rules()?.mask_text(&arguments.name);
        self.writer()?.rename(&arguments.id, &name).map(edited).map_err(refusal)
    }

    pub fn remove_entity(&self, id: &str) -> Result<()> {
        let options = Options { read_only: false, ..self.options.clone() };
        let parameters = [("id".into(), id.into())].into();
        if self.built_in_db.query_with("CALL remove_entity", &parameters, &options)?.rows.is_empty()
        {
            let why = format!("there is no entity {}", quoting::code(id, 200));
            return Err(Refusal::NotFound(why).into());
        }
        Ok(())
    }

    pub fn undo(&self, arguments: &UndoArgs) -> Result<ChangeResult<GraphEdit>> {
        if let Ok(edit) = arguments.edit.trim().trim_start_matches('#').parse()
            && let Some(patch) = self.writer()?.undo_patch(edit)?
        {
            let message = format!("Undid the model's edit {edit}: {patch}.");
            return Ok(ChangeResult { details: GraphEdit { edit }, message });
        }
        let edit = self.writer()?.undo(&arguments.edit).map_err(refusal)?;
        let is_new = history::edits(&self.history.store().snapshot()?)?.contains(&edit);
        let message = format!("Undid edit {}: {edit}.", edit.id);
        // Undoing an automatic merge creates a new edit, which is then the one to report.
        Ok(if is_new {
            edited(edit)
        } else {
            ChangeResult { details: GraphEdit { edit: edit.id }, message }
        })
    }
}

fn edited(edit: Edit) -> ChangeResult<GraphEdit> {
    let id = edit.id;
    let message = format!("Edit {id}: {edit}. To take it back: chronicle graph undo {id}");
    ChangeResult { details: GraphEdit { edit: id }, message }
}

/// Turns the caller's mistakes into a [`Refusal`], and leaves failures of the store as they are.
pub(super) fn refusal(error: history::Error) -> anyhow::Error {
    use history::Error::{Ambiguous, NoEdit, NoEntity, NoSession, Refused};
    match error {
        NoSession(_) | NoEntity(_) | NoEdit(_) => Refusal::NotFound(error.to_string()).into(),
        Ambiguous { .. } | Refused(_) => Refusal::Invalid(error.to_string()).into(),
        other => other.into(),
    }
}

fn stopped(error: import::Error) -> anyhow::Error {
    match error {
        import::Error::History(error) => refusal(error),
        other => Refusal::Invalid(other.to_string()).into(),
    }
}
