//! Every operation on a history, defined once and free of any transport.
//!
//! An operation takes a serde struct of arguments and gives a bounded result that serialises to
//! JSON and displays as compact Markdown, so the command line, MCP and REST only translate. Every
//! read is a stored query from [`queries`]; this code checks arguments and renders rows.

mod ask;
mod changes;
mod contexts;
mod documents;
pub mod export;
mod forgetting;
mod graph;
mod hooks;
mod pack;
mod page;
pub mod pipes;
pub mod procedures;
mod search;
mod status;
mod tuning;
mod workflows;

use std::sync::Arc;

use anyhow::{Context, Result};
use chronicle_capture::history::History;
use chronicle_capture::home::Home;
use chronicle_capture::keeping::Retention;
use chronicle_lang::{Database, Map, Options, Rows, Value};
use jiff::ZonedDateTime;

pub use ask::AskArgs;
pub use changes::{BuildArgs, MergeArgs, RenameArgs, UndoArgs};
pub use contexts::{FileArgs, NewContextArgs, PRESET_NAMES, PRESETS};
pub use documents::DocumentArgs;
pub use forgetting::ForgetArgs;
pub use graph::{EntityArgs, FindArgs, MergesArgs, SummaryArgs, TasksArgs};
pub use pack::ContextArgs;
pub use page::{Page, Row};
pub use procedures::{quoting, time};
pub use search::{Hits, SearchArgs};
pub use status::SessionsArgs;
pub use tuning::{MAX_ROUNDS, TuneArgs};
pub use workflows::WorkflowsArgs;

/// The name and the source of each file under `queries/`, as `build.rs` listed them.
pub const QUERIES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/queries.rs"));

/// Who is making a pipe or changing a setting.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// At the command line, with the rights of the user's own account.
    User,
    /// Over HTTP.
    Remote,
}

/// A mistake of the caller's, as opposed to a failure of Chronicle's.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
}

/// One home folder's history. Clones share the open store.
#[derive(Clone)]
pub struct Core {
    home: Home,
    history: History,
    retention: Arc<Retention>,
    db: Database,
    product_db: Database,
    options: Options,
}

impl Core {
    /// Opens the history in `home`, creating an empty one if there is none.
    pub fn open(home: &Home) -> Result<Self> {
        let history = History::open(home)
            .with_context(|| format!("cannot open the history in {}", home.root().display()))?;
        let mut db = Database::new(history.store().clone());
        procedures::register(&mut db)?;
        hooks::register(&mut db, &history)?;
        for (name, source) in QUERIES {
            db.define_query(name, *source);
        }
        let retention = Arc::new(Retention::new(home.clone(), history.clone()));
        let (product_db, options) = (db.built_ins_first(), Options::default());
        Ok(Self { home: home.clone(), history, retention, db, product_db, options })
    }

    /// For a user's own queries. It has the stored queries, the procedures and `USE scope(...)`.
    pub fn db(&self) -> &Database {
        &self.db
    }

    /// For Chronicle's own statements, in which no user's query stands in for a built-in one.
    pub fn product_db(&self) -> &Database {
        &self.product_db
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// The same history, read under these limits.
    pub fn with_options(&self, options: Options) -> Self {
        Self { options, ..self.clone() }
    }

    /// The argument of `USE scope(...)` for a session, which must exist, and a range of time.
    pub fn scope(
        &self,
        session: Option<u64>,
        since: Option<&str>,
        until: Option<&str>,
    ) -> Result<Value> {
        let (from, to) = bounds(since, until)?;
        Ok(Value::map([("session", self.session(session)?), ("from", from), ("to", to)]))
    }

    /// A page of a stored query's rows. A null argument leaves the query its default.
    pub fn page<'k>(
        &self,
        query: &str,
        arguments: impl IntoIterator<Item = (&'k str, Value)>,
        limit: Option<u32>,
        offset: Option<u32>,
    ) -> Result<Page> {
        Ok(Page::of(&self.call(query, arguments)?, limit, offset)?)
    }

    /// The rows of a stored query that gives few.
    pub fn rows<'k>(
        &self,
        query: &str,
        arguments: impl IntoIterator<Item = (&'k str, Value)>,
    ) -> Result<Vec<Row>> {
        Ok(self.page(query, arguments, Some(page::MAX_LIMIT), None)?.rows)
    }

    fn call<'k>(
        &self,
        query: &str,
        arguments: impl IntoIterator<Item = (&'k str, Value)>,
    ) -> Result<Rows> {
        let given = arguments.into_iter().filter(|(_, value)| !value.is_null());
        let parameters: Map = given.map(|(name, value)| (name.into(), value)).collect();
        let mut options = self.options.clone();
        options.read_only = true;
        Ok(self.product_db.query_with(&format!("CALL {query}"), &parameters, &options)?)
    }

    /// A session's id as a query takes it. One that does not exist is refused, so that a typing
    /// mistake does not look like an empty recording.
    pub fn session(&self, session: Option<u64>) -> Result<Value> {
        let Some(id) = session else { return Ok(Value::Null) };
        match i64::try_from(id) {
            Ok(id) if !self.rows("list_sessions", [("session", id.into())])?.is_empty() => {
                Ok(id.into())
            }
            _ => Err(Refusal::NotFound(format!("there is no session {id}")).into()),
        }
    }
}

/// The ends of a range of time as datetimes or nulls. "Until yesterday" includes yesterday.
pub fn bounds(since: Option<&str>, until: Option<&str>) -> Result<(Value, Value), Refusal> {
    let now = ZonedDateTime::now();
    let read = |text: Option<&str>, bound| {
        let moment = text.map(|text| time::moment(text, bound, &now).ok_or(text)).transpose();
        moment.map_err(|text| {
            Refusal::Invalid(format!(
                "{} is not a time: write `2h ago`, `yesterday`, `2026-03-02` or `2026-03-02 14:30`",
                quoting::code(text, 80)
            ))
        })
    };
    let (from, to) = (read(since, time::Bound::Start)?, read(until, time::Bound::End)?);
    if from.zip(to).is_some_and(|(from, to)| from > to) {
        return Err(Refusal::Invalid("`since` is later than `until`".into()));
    }
    Ok((from.map(time::value).into(), to.map(time::value).into()))
}

/// "1 frame" or "2 frames".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
