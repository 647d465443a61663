//! The operations that write: loading records and correcting the graph.

use std::fmt::{self, Display, Formatter};
use std::io::Read;

use anyhow::Result;
use chronicle_capture::demo;
use chronicle_capture::history::{self, Edit, History, NewSession};
use chronicle_capture::import::{self, Report};
use chronicle_capture::privacy::Rules;
use chronicle_capture::settings::Settings;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Core, Refusal, counted};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BuildArgs {
    /// Extract from the evidence again, rather than only fold what was extracted.
    pub full: bool,
    pub session: Option<u64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MergeArgs {
    pub from: String,
    pub into: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RenameArgs {
    pub id: String,
    pub name: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UndoArgs {
    /// An edit's number, or the id of an entity that was merged away.
    pub edit: String,
}

/// What a change did: its figures for a program, and a sentence for a person.
#[derive(Debug, Serialize)]
pub struct Done<T> {
    #[serde(flatten)]
    facts: T,
    message: String,
}

impl<T> Display for Done<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

#[derive(Debug, Serialize)]
pub struct Edited {
    edit: u64,
}

#[derive(Debug, Serialize)]
pub struct Demo {
    session: u64,
    /// False if it was there already.
    loaded: bool,
}

impl Core {
    /// The history, set to the half-life that is configured now.
    pub fn writer(&self) -> Result<&History> {
        self.history.set_half_life_hours(Settings::load(&self.home)?.half_life_hours()?)?;
        Ok(&self.history)
    }

    /// An import's `progress`, which also applies the retention settings after each batch.
    fn tidying(&self, mut progress: impl FnMut(&Report)) -> impl FnMut(&Report) {
        move |report| {
            self.retention.enforce();
            progress(report);
        }
    }

    /// The exclusions and masks that are configured now.
    pub fn rules(&self) -> Result<Rules> {
        Ok(Rules::new(&Settings::load(&self.home)?)?)
    }

    /// Adds records, one JSON object a line. Lines that are no record are reported, not fatal.
    pub fn import(&self, lines: impl Read, progress: impl FnMut(&Report)) -> Result<Report> {
        import::jsonl(self.writer()?, lines, &self.rules()?, self.tidying(progress))
            .map_err(stopped)
    }

    /// As [`Core::import`], for a file in any format that Chronicle knows.
    pub fn import_file(
        &self,
        file: import::Source,
        progress: impl FnMut(&Report),
    ) -> Result<Report> {
        import::any(self.writer()?, file, &self.rules()?, self.tidying(progress)).map_err(stopped)
    }

    /// Loads the demo as a session that ended just now, unless it is there.
    pub fn demo(&self) -> Result<Done<Demo>> {
        let earlier = self.rows("list_sessions", [("label", demo::LABEL.into())])?;
        if let Some(session) = earlier.first().and_then(|row| row["id"].as_u64()) {
            let message = format!(
                "The demo is already there as session {session}. For a fresh one, first run \
                 `chronicle forget --session {session}`."
            );
            return Ok(Done { facts: Demo { session, loaded: false }, message });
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
        Ok(Done { facts: Demo { session, loaded: true }, message })
    }

    pub fn build(&self, arguments: &BuildArgs) -> Result<Done<history::Built>> {
        self.session(arguments.session)?;
        let facts = self.writer()?.build(arguments.full, arguments.session).map_err(refusal)?;
        let history::Built { nodes, edges, changed, .. } = facts;
        let shards = counted(facts.shards, "shard");
        let message =
            format!("Folded {shards}: {nodes} nodes and {edges} edges, {changed} changed.");
        Ok(Done { facts, message })
    }

    pub fn merge(&self, arguments: &MergeArgs) -> Result<Done<Edited>> {
        self.writer()?.merge(&arguments.from, &arguments.into).map(edited).map_err(refusal)
    }

    pub fn rename(&self, arguments: &RenameArgs) -> Result<Done<Edited>> {
        let name = self.rules()?.mask_text(&arguments.name);
        self.writer()?.rename(&arguments.id, &name).map(edited).map_err(refusal)
    }

    pub fn undo(&self, arguments: &UndoArgs) -> Result<Done<Edited>> {
        if let Ok(edit) = arguments.edit.trim().trim_start_matches('#').parse()
            && let Some(patch) = self.writer()?.undo_patch(edit)?
        {
            let message = format!("Undid the model's edit {edit}: {patch}.");
            return Ok(Done { facts: Edited { edit }, message });
        }
        let edit = self.writer()?.undo(&arguments.edit).map_err(refusal)?;
        let is_new = history::edits(&self.history.store().snapshot()?)?.contains(&edit);
        let message = format!("Undid edit {}: {edit}.", edit.id);
        // An automatic merge is undone by an edit of its own.
        Ok(if is_new { edited(edit) } else { Done { facts: Edited { edit: edit.id }, message } })
    }
}

fn edited(edit: Edit) -> Done<Edited> {
    let id = edit.id;
    let message = format!("Edit {id}: {edit}. To take it back: chronicle graph undo {id}");
    Done { facts: Edited { edit: id }, message }
}

/// Tells the caller's mistakes from failures of the store.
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
