//! Runs the statements of one transaction, within its limits.
//!
//! Drivers do not say whether a transaction will write. So each statement first runs as a read of
//! the latest commit, which holds up nobody. Only a statement that writes takes the store's one
//! write transaction, and the later statements then run in that.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chronicle_lang::{
    Cursor, Database, Error, ErrorKind, Map, Options, OwnedTransaction, Reason, TransactionOptions,
};

use super::failure::{self, Failure};
use super::frames::Output;
use super::request::{DATABASE, Fetch, Settings};
use super::result::{FetchError, Fetched, OpenResult, millis_since};
use super::source::{Grant, Source, User};
use super::summary::Metadata;
use super::turns::Turn;
use crate::app::access::{OpenEntry, Outcome};

/// A transaction that has not written may be idle for this long.
const IDLE_READER: Duration = Duration::from_secs(3600);
/// A transaction waits at most this long for other writers.
const WAIT: Duration = Duration::from_secs(120);
/// A transaction may keep the recorder from writing for this long. The recorder's queue holds many
/// times as much.
const HISTORY_HOLD: Duration = Duration::from_secs(5);
const OPEN_RESULTS: usize = 16;
/// A statement that runs while the history is held has at most this many bytes, because no time
/// limit can stop it from being parsed.
const HISTORY_TEXT_BYTES: usize = 64 << 10;

/// Dropping this rolls the transaction back.
pub struct Transaction<'s> {
    source: &'s Source,
    user: Arc<User>,
    cancel: Arc<AtomicBool>,
    settings: Settings,
    /// Without `BEGIN`, a transaction has one statement and commits by itself.
    pub is_explicit: bool,
    began: Instant,
    grant: Option<Grant>,
    statements: i64,
    results: BTreeMap<i64, OpenResult>,
    writer: Option<Writer<'s>>,
    /// A statement without `BEGIN` commits before its rows are fetched.
    has_committed: bool,
}

struct Writer<'s> {
    transaction: OwnedTransaction,
    began: Instant,
    _turn: Turn<'s>,
}

pub enum Progress {
    /// The output must be sent before the rest of the rows are fetched.
    Send,
    /// These fields end the reply. `has_ended` is true if the transaction has ended with its result.
    Reply { metadata: Metadata, has_ended: bool },
}

impl<'s> Transaction<'s> {
    pub fn new(
        source: &'s Source,
        user: Arc<User>,
        cancel: Arc<AtomicBool>,
        settings: Settings,
        is_explicit: bool,
    ) -> Self {
        let (began, results) = (Instant::now(), BTreeMap::new());
        let (grant, statements, writer) = (None, 0, None);
        Self {
            source,
            user,
            cancel,
            settings,
            is_explicit,
            began,
            grant,
            statements,
            results,
            writer,
            has_committed: false,
        }
    }

    /// Fails if the transaction must end, now that its client has been idle for this long. It also
    /// brings the access log up to date.
    pub fn check(&mut self, idle: Duration) -> Result<(), Failure> {
        self.results.values_mut().flat_map(|it| &mut it.entry).for_each(OpenEntry::save_if_due);
        self.check_limits(idle).map_err(|failure| self.after_commit(failure))
    }

    fn check_limits(&self, idle: Duration) -> Result<(), Failure> {
        if !self.has_committed {
            self.check_timeout()?;
        }
        let held = self.writer.as_ref().map(|writer| writer.began.elapsed());
        if self.source.is_history() && held.is_some_and(|held| held >= HISTORY_HOLD) {
            return Err(held_too_long());
        }
        let limit = if held.is_some() { self.source.limits.idle_writer } else { IDLE_READER };
        if idle >= limit {
            let why = format!("the transaction was idle for over {limit:?}");
            return Err(Failure::new(failure::TIMED_OUT, why));
        }
        self.grant.as_ref().map_or(Ok(()), |grant| self.source.confirm(&self.user, grant))
    }

    /// Makes sure that no client takes a committed statement for one that it may run again.
    fn after_commit(&self, failure: Failure) -> Failure {
        let why = "the statement's changes were committed, but its other rows cannot be given";
        match self.has_committed {
            true => Failure::new(failure::ROWS_LOST, format!("{why}: {}", failure.message)),
            false => failure,
        }
    }

    fn check_timeout(&self) -> Result<(), Failure> {
        match self.settings.timeout.filter(|timeout| self.began.elapsed() >= *timeout) {
            Some(timeout) => {
                let why = format!("the transaction ran past its timeout of {timeout:?}");
                Err(Failure::new(failure::CLIENT_TIMED_OUT, why))
            }
            None => Ok(()),
        }
    }

    /// Starts a statement, and returns the fields of the reply.
    pub fn run(&mut self, text: String, parameters: &Map) -> Result<Metadata, Failure> {
        let (began, mut entry) = (Instant::now(), self.source.log(&self.user, &text, parameters));
        let started = self.start(&text, parameters, entry.as_ref());
        if let Some(entry) = &mut entry {
            entry.outcome = match started.as_ref().map_err(|it| it.code) {
                Ok(_) => Outcome::Answered,
                Err(failure::FORBIDDEN | failure::UNAUTHORIZED) => Outcome::Refused,
                Err(_) => Outcome::Failed,
            };
        }
        let (cursor, id) = (started?, self.statements);
        let fields = cursor.columns().iter().map(String::as_str).collect();
        let mut metadata = vec![("fields", fields), ("t_first", millis_since(began))];
        metadata.extend(self.is_explicit.then_some(("qid", id.into())));
        self.results.insert(id, OpenResult::new(cursor, text, entry));
        self.statements += 1;
        Ok(metadata)
    }

    fn start(
        &mut self,
        text: &str,
        parameters: &Map,
        entry: Option<&OpenEntry>,
    ) -> Result<Cursor, Failure> {
        self.check(Duration::ZERO)?;
        if self.results.len() >= OPEN_RESULTS {
            let why = format!("a transaction has at most {OPEN_RESULTS} results with unread rows");
            return Err(Failure::new(failure::INVALID, why));
        }
        if let Some(writer) = &self.writer {
            self.check_length(text)?;
            let cursor = writer.transaction.stream_with(text, parameters, &self.options(entry));
            return cursor.map_err(|error| self.failure(&error, text, Some(writer.began)));
        }
        let grant = self.grant.take().map_or_else(|| self.source.grant(&self.user), Ok)?;
        let db = self.grant.insert(grant).db.clone();
        let reading = Options { read_only: true, ..self.options(entry) };
        match db.stream_with(text, parameters, &reading) {
            Err(error) if error.kind() == ErrorKind::ReadOnly => {}
            read => return read.map_err(|error| self.failure(&error, text, None)),
        }
        self.require_right_to_write()?;
        self.check_length(text)?;
        let writer = self.begin_writing(&db)?;
        if self.is_explicit {
            self.writer = Some(writer);
            return self.start(text, parameters, entry);
        }
        let cursor = self.write_alone(&db, writer, text, parameters, self.options(entry))?;
        self.has_committed = true;
        Ok(cursor)
    }

    /// Runs and commits the one statement of a transaction without `BEGIN`.
    fn write_alone(
        &self,
        db: &Database,
        Writer { transaction, began, _turn }: Writer,
        text: &str,
        parameters: &Map,
        mut options: Options,
    ) -> Result<Cursor, Failure> {
        let failed = |error| self.failure(&error, text, Some(began));
        match transaction.stream_with(text, parameters, &options) {
            Err(error) if error.reason() == Some(Reason::InsideTransaction) => drop(transaction),
            cursor => {
                return cursor.and_then(|it| transaction.commit().map(|()| it)).map_err(failed);
            }
        }
        options.timeout = options.timeout.into_iter().chain(self.longest_hold()).min();
        db.stream_with(text, parameters, &options).map_err(|error| {
            let Failure { code, message } = failed(error);
            Failure::new(code, format!("{message}\nThe batches before this error stay committed."))
        })
    }

    fn longest_hold(&self) -> Option<Duration> {
        self.source.is_history().then_some(HISTORY_HOLD)
    }

    fn check_length(&self, text: &str) -> Result<(), Failure> {
        if !self.source.is_history() || text.len() <= HISTORY_TEXT_BYTES {
            return Ok(());
        }
        let why = format!(
            "in a transaction that writes to the history, a statement has at most {} KiB; send its \
             data as parameters",
            HISTORY_TEXT_BYTES >> 10
        );
        Err(Failure::new(failure::INVALID, why))
    }

    fn time_left(&self) -> Option<Duration> {
        self.settings.timeout.map(|timeout| timeout.saturating_sub(self.began.elapsed()))
    }

    fn options(&self, entry: Option<&OpenEntry>) -> Options {
        Options {
            timeout: self.time_left().or(self.source.limits.timeout),
            memory: self.source.limits.memory,
            cancel: Some(self.cancel.clone()),
            watcher: entry.map(OpenEntry::watcher),
            ..Options::default()
        }
    }

    fn require_right_to_write(&self) -> Result<(), Failure> {
        self.source.require_right_to_write(&self.user)?;
        if self.settings.read_only {
            let why = "this statement writes, and the transaction was begun for reading";
            return Err(Failure::new(failure::ACCESS_MODE, why));
        }
        if self.settings.database != DATABASE {
            let why = format!("only the database `{DATABASE}` can be written to");
            return Err(Failure::new(failure::FORBIDDEN, why));
        }
        Ok(())
    }

    /// Waits for the other clients that write, and then for other processes.
    fn begin_writing(&self, db: &Database) -> Result<Writer<'s>, Failure> {
        let began = Instant::now();
        let turn = self.source.writers.take(self.source.is_history(), || {
            self.check_cancelled()?;
            if began.elapsed() >= WAIT { Err(waited_too_long()) } else { self.check_timeout() }
        })?;
        let wait = WAIT.saturating_sub(began.elapsed());
        let transaction = db.begin_with(&TransactionOptions {
            // `check` applies this limit.
            idle_limit: Some(Duration::MAX),
            wait_limit: Some(self.time_left().map_or(wait, |left| left.min(wait))),
            cancel: Some(self.cancel.clone()),
            time_limit: self.longest_hold(),
            ..TransactionOptions::default()
        });
        let transaction = transaction.map_err(|error| match error.reason() {
            Some(Reason::TimeLimit) => self.check_timeout().err().unwrap_or_else(waited_too_long),
            _ => error.into(),
        })?;
        Ok(Writer { transaction, began: Instant::now(), _turn: turn })
    }

    fn check_cancelled(&self) -> Result<(), Failure> {
        match self.cancel.load(Ordering::Relaxed) {
            true => Err(Failure::new(failure::TERMINATED, "the transaction was cancelled")),
            false => Ok(()),
        }
    }

    /// Converts an error, and names the right limit if time has run out. `writing` is the moment
    /// at which the transaction began to write.
    fn failure(&self, error: &Error, text: &str, writing: Option<Instant>) -> Failure {
        if error.reason() == Some(Reason::TimeLimit) {
            if let Err(timed_out) = self.check_timeout() {
                return timed_out;
            }
            if self.source.is_history() && writing.is_some_and(|it| it.elapsed() >= HISTORY_HOLD) {
                return held_too_long();
            }
        }
        Failure::in_statement(error, text)
    }

    /// Adds rows to `output`, or drops them if there is none, and counts them off in `fetch`.
    pub fn fetch(
        &mut self,
        fetch: &mut Fetch,
        output: Option<&mut Output>,
    ) -> Result<Progress, Failure> {
        self.check_cancelled()?;
        self.check(Duration::ZERO)?;
        let id = fetch.result.unwrap_or(self.statements - 1);
        let missing = || Failure::new(failure::INVALID, "that statement has no rows left to fetch");
        let mut result = self.results.remove(&id).ok_or_else(missing)?;
        let fetched = result.fetch(&mut fetch.rows, output).map_err(|error| match error {
            FetchError::Statement(error) => {
                self.failure(&error, &result.text, self.writer.as_ref().map(|it| it.began))
            }
            FetchError::Row(too_large) => self.after_commit(too_large.into()),
        })?;
        let progress = match fetched {
            Fetched::Some => Progress::Send,
            Fetched::Enough => {
                Progress::Reply { metadata: vec![("has_more", true.into())], has_ended: false }
            }
            Fetched::All => {
                let mut metadata = result.close(&self.settings.muted);
                metadata.push(("db", self.settings.database.into()));
                return Ok(Progress::Reply { metadata, has_ended: !self.is_explicit });
            }
        };
        self.results.insert(id, result);
        Ok(progress)
    }

    pub fn commit(mut self) -> Result<(), Failure> {
        self.results.clear();
        let Some(Writer { transaction, began, _turn }) = self.writer.take() else { return Ok(()) };
        self.check(Duration::ZERO)?;
        transaction.commit().map_err(|error| self.failure(&error, "", Some(began)))
    }
}

fn held_too_long() -> Failure {
    let why = format!(
        "a transaction may write to the history for at most {HISTORY_HOLD:?}, so that the recorder \
         can go on; write less at once"
    );
    Failure::new(failure::TIMED_OUT, why)
}

fn waited_too_long() -> Failure {
    Failure::new(failure::BUSY, format!("other transactions have been writing for over {WAIT:?}"))
}
