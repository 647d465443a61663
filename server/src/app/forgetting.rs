//! Forgets a selection of the history, and removes its traces from stored queries, the REPL's
//! history, saved contexts, pipes and the access log.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anyhow::{Context, Result};
use chronicle_capture::history::{self, Mentions, Pattern, Selection};
use chronicle_capture::home::{Filter, HomeFile, OnForget};
use chronicle_capture::maintenance;
use chronicle_lang::{Map, Options, quoting, time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::ScopeArgs;
use super::changes::refusal;
use super::{Core, access, contexts, counted, pipes, repl_history};
use crate::caller::Refusal;

/// A summary names at most this many apps.
const APPS_SHOWN: usize = 8;
/// A summary lists at most this many names of an entity, or of saved contexts.
const NAMES_SHOWN: usize = 20;

#[derive(Default, Deserialize, JsonSchema)]
pub struct ForgetArgs {
    #[serde(flatten)]
    pub scope: ScopeArgs,
    /// Only in this app, by its name or whole words of it.
    pub app: Option<String>,
    /// Only what holds this text, in any letter case.
    #[schemars(extend("value_name" = "TEXT"))]
    pub matching: Option<String>,
    /// Only what mentions this entity, by any name that it has had.
    #[schemars(extend("value_name" = "ID"))]
    pub entity: Option<String>,
    /// Keep what was stored after a preview: the number that its `confirm` gives.
    pub stored_before: Option<u64>,
    /// Delete for good, with no preview.
    #[serde(default)]
    pub yes: bool,
}

/// The arguments that delete exactly what a preview showed. Its times are absolute, and it spares
/// whatever is stored after the preview.
#[derive(Debug, Serialize, JsonSchema)]
struct Confirmation {
    session: Option<u64>,
    #[schemars(with = "Option<String>")]
    since: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    until: Option<Timestamp>,
    app: Option<String>,
    matching: Option<String>,
    entity: Option<String>,
    stored_before: u64,
    yes: bool,
}

/// Lists what was deleted or, in a preview, what would be deleted.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ForgetResult {
    /// This is false for a preview.
    deleted: bool,
    /// This is true if nothing matches, in the history or outside it.
    empty: bool,
    /// Says all of this in Markdown, as the command prints it.
    message: String,
    /// `since` and `until` are the times that the request was understood to mean.
    #[schemars(with = "Option<String>")]
    since: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    until: Option<Timestamp>,
    /// Lists the names that count as a mention of the entity.
    names: Vec<String>,
    /// In a preview, this is the body of the request that deletes what the preview shows.
    confirm: Option<Confirmation>,
    #[serde(flatten)]
    history: history::Forgotten,
    /// Names the user's stored queries that contain the text.
    queries: Vec<String>,
    repl_lines: usize,
    /// Counts the saved contexts that go.
    contexts: usize,
    /// Names those contexts.
    context_names: Vec<String>,
    /// Counts the entries of the access log.
    access_entries: usize,
    #[serde(flatten)]
    pipes: pipes::PipeTraces,
}

impl Core {
    /// Previews what the arguments select, or deletes it if they say yes.
    pub fn forget_as_asked(&self, arguments: &ForgetArgs) -> Result<ForgetResult> {
        let selection = self.selection(arguments)?;
        let mut result = self.forget(&selection, arguments.yes)?;
        result.confirm = (!arguments.yes).then(|| Confirmation {
            session: selection.session,
            since: selection.from,
            until: selection.to,
            app: arguments.app.clone(),
            matching: arguments.matching.clone(),
            entity: selection.entity.map(|entity| entity.id),
            stored_before: result.history.stored_before,
            yes: true,
        });
        Ok(result)
    }

    fn selection(&self, arguments: &ForgetArgs) -> Result<Selection> {
        let pattern = |name: &str, text: &Option<String>| {
            let blank =
                || Refusal::Invalid(format!("`{name}` is blank, which would match everything"));
            text.as_deref().map(|text| Pattern::new(text).ok_or_else(blank)).transpose()
        };
        let (from, to) = arguments.scope.period.bounds()?;
        let matching = pattern("matching", &arguments.matching)?;
        if pattern("entity", &arguments.entity)?.is_some() && matching.is_some() {
            return Err(Refusal::Invalid("give `entity` or `matching`, but not both".into()).into());
        }
        let entity = arguments.entity.as_deref().map(|id| self.history.mentions(id));
        let entity = entity.transpose().map_err(refusal)?;
        Ok(Selection {
            session: arguments.scope.session,
            from: time::timestamp(&from),
            to: time::timestamp(&to),
            app: pattern("app", &arguments.app)?,
            matching: entity.as_ref().map(Mentions::pattern).or(matching),
            entity,
            stored_before: arguments.stored_before,
        })
    }

    /// Permanently deletes a selection. If `delete` is false, it only reports what the selection
    /// holds.
    ///
    /// It reads no settings, so that an invalid setting can never prevent a deletion.
    pub fn forget(&self, selection: &Selection, delete: bool) -> Result<ForgetResult> {
        self.require_no_profile("forget")?;
        if let Some(id) = selection.session {
            self.history.session(id)?.ok_or_else(|| refusal(history::Error::NoSession(id)))?;
        }
        // Stored queries are dropped first, so that rewriting the store erases their bytes too.
        let queries =
            selection.everywhere().map(|it| self.forget_queries(&|text| it.is_in(text), delete));
        let queries = queries.transpose()?.unwrap_or_default();
        // Pipe outputs are deleted before the history. If this call were interrupted after deleting
        // the history, a second attempt could no longer tell which outputs quote it.
        let mut early = pipes::PipeTraces::default();
        if delete && pipes::has_outputs(&self.home) {
            let to_delete = self.history.preview(selection).map_err(refusal)?;
            let _pause = self.home.pause_conversion();
            early = pipes::forget(&self.home, selection, &to_delete, true).unwrap_or_default();
        }
        let history = match delete {
            true => maintenance::start_forgetting(&self.home, &self.history, selection),
            false => self.history.preview(selection),
        };
        let history = history.map_err(refusal)?;
        let mut result = ForgetResult {
            deleted: delete,
            empty: false,
            message: String::new(),
            since: selection.from,
            until: selection.to,
            names: selection.entity.iter().flat_map(|entity| entity.names.clone()).collect(),
            confirm: None,
            history,
            queries,
            repl_lines: 0,
            contexts: 0,
            context_names: Vec::new(),
            access_entries: 0,
            pipes: early,
        };

        // One file that cannot be cleaned must not keep the others from being cleaned.
        let (pause, mut outcome) = (delete.then(|| self.home.pause_conversion()), Ok(()));
        for filter in filters() {
            outcome = outcome.and(self.apply_filter(filter, selection, &mut result));
        }
        drop(pause);
        if delete {
            maintenance::finish_forgetting(&self.home, &self.history).map_err(refusal).context(
                "no read finds it any more, but the store's files still hold it: run `forget` again",
            )?;
            let rest = "the history is deleted, but some of its traces in contexts, pipes, the \
                        access log or the REPL's history are not";
            outcome.context(rest)?;
        } else if result.parts().is_empty() {
            maintenance::erase_leftovers(&self.home, &self.history, selection.matching.is_some())?;
        }
        result.empty = result.parts().is_empty();
        result.message = result.to_string();
        Ok(result)
    }

    /// Removes the selection's traces from one kind of file, and counts them in `result`.
    fn apply_filter(
        &self,
        filter: Filter,
        selection: &Selection,
        result: &mut ForgetResult,
    ) -> Result<()> {
        let (gone, delete) = (&result.history, result.deleted);
        match filter {
            Filter::AccessLog => {
                result.access_entries = access::forget(&self.home, selection, gone, delete)?;
            }
            Filter::Contexts => {
                let names = contexts::forget(&self.home, selection, &gone.sessions, delete)?;
                (result.contexts, result.context_names) = (names.len(), names);
            }
            Filter::Pipes => {
                result.pipes.merge(pipes::forget(&self.home, selection, gone, delete)?)
            }
            Filter::ReplLines => {
                if let Some(pattern) = &selection.matching {
                    result.repl_lines = self.forget_repl_lines(pattern, delete)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn forget_queries(
        &self,
        holds: &dyn Fn(&str) -> bool,
        delete: bool,
    ) -> Result<Vec<String>> {
        let own =
            "CALL db.queries() YIELD name, source, builtin WHERE NOT builtin RETURN name, source";
        // There is no time limit, because the query may wait for another process that is
        // forgetting.
        let no_time_limit = Options { timeout: Some(Duration::MAX), ..Options::default() };
        let rows = self.built_in_db.query_with(own, &Map::new(), &no_time_limit)?.rows;
        let matches = rows.iter().filter(|row| row[1].as_str().is_some_and(holds));
        let names: Vec<String> =
            matches.filter_map(|row| row[0].as_str().map(Into::into)).collect();
        for name in names.iter().filter(|_| delete) {
            let statement = format!("DROP QUERY `{}` IF EXISTS", name.replace('`', "``"));
            self.db.query(&statement, &Map::new())?;
        }
        Ok(names)
    }

    /// Removes matching entries from the REPL's history.
    fn forget_repl_lines(&self, pattern: &Pattern, delete: bool) -> Result<usize> {
        let found =
            repl_history::entries(&self.home)?.iter().filter(|it| pattern.is_in(it)).count();
        if delete && found > 0 {
            repl_history::change(&self.home, |entries| entries.retain(|it| !pattern.is_in(it)))?;
        }
        Ok(found)
    }
}

/// Returns each kind of file that the server must clean, once.
pub(super) fn filters() -> Vec<Filter> {
    let mut filters = Vec::new();
    for file in HomeFile::ALL {
        if let OnForget::Filter(filter) = file.on_forget()
            && !filters.contains(&filter)
        {
            filters.push(filter);
        }
    }
    filters
}

impl ForgetResult {
    pub fn is_empty(&self) -> bool {
        self.empty
    }

    /// Returns the arguments that delete what this preview shows, and nothing else.
    pub fn confirmation(&self) -> Result<ForgetArgs> {
        // They go through JSON, so that a command confirms exactly as a client does.
        Ok(serde_json::from_value(serde_json::to_value(&self.confirm)?)?)
    }

    fn parts(&self) -> Vec<String> {
        let gone = &self.history;
        let counts = [
            (gone.sessions.len(), "whole session"),
            (gone.frames, "frame"),
            (gone.screenshots, "screenshot"),
            (gone.events, "event"),
            (gone.utterances, "utterance"),
            (gone.memories, "remembered note"),
            (gone.annotations, "annotation"),
            (self.repl_lines, "REPL line"),
            (self.contexts, "saved context"),
            (self.pipes.outputs, "pipe output"),
            (self.access_entries, "logged call"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let query = |name: &String| format!("the stored query {}", quoting::code(name, 80));
        counts
            .map(|(count, noun)| counted(count, noun))
            .chain(self.queries.iter().map(query))
            .chain(self.pipes.pipes.iter().map(|it| format!("the pipe {}", quoting::code(it, 80))))
            .collect()
    }
}

fn listed(names: &[String]) -> String {
    let shown = names.iter().take(NAMES_SHOWN).map(|name| quoting::code(name, 80));
    let more = names.len().saturating_sub(NAMES_SHOWN);
    shown.chain((more > 0).then(|| counted(more, "other"))).collect::<Vec<_>>().join(", ")
}

impl Display for ForgetResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.empty, self.deleted) {
            (true, _) => f.write_str("Nothing matches."),
            (false, true) => write!(f, "Deleted {}.", self.parts().join(", ")),
            (false, false) => write!(f, "This would delete {}.", self.parts().join(", ")),
        }?;
        if self.since.or(self.until).is_some() {
            let since = self.since.map(|since| format!(" since {}", time::local(since)));
            let until = self.until.map(|until| format!(" until {}", time::local(until)));
            write!(f, "\nSelected:{}{}.", since.unwrap_or_default(), until.unwrap_or_default())?;
        }
        if !self.names.is_empty() {
            write!(f, "\nNames that count: {}.", listed(&self.names))?;
        }
        if !self.context_names.is_empty() {
            write!(f, "\nSaved contexts: {}.", listed(&self.context_names))?;
        }
        if self.history.newer > 0 {
            let newer = counted(self.history.newer, "matching record");
            write!(f, "\nKept {newer} that came after the preview. Forget again to delete more.")?;
        }
        if let Some((first, last)) = self.history.first.zip(self.history.last) {
            write!(f, "\nFrom {} to {}.", time::local(first), time::local(last))?;
        }
        for path in &self.pipes.outputs_elsewhere {
            write!(
                f,
                "\nA pipe wrote {}, which may quote it and stays.",
                quoting::code(path, 300)
            )?;
        }
        let mut apps: Vec<_> = self.history.apps.iter().collect();
        apps.sort_by_key(|(_, frames)| std::cmp::Reverse(**frames));
        for (app, frames) in apps.iter().take(APPS_SHOWN) {
            write!(f, "\n- {}: {}", quoting::code(app, 80), counted(**frames, "frame"))?;
        }
        match apps.len().saturating_sub(APPS_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n- and {}", counted(more, "other app")),
        }
    }
}
