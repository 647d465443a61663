//! Runs the statements of one transaction, and hands out their rows.
//!
//! Drivers do not say whether a transaction will write. So each statement first runs as a read of
//! the latest commit, which holds up nobody. Only a statement that writes takes the store's one
//! write transaction, and the later statements then run in that.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chronicle_lang::{
    Cursor, Error, ErrorKind, Map, Options, OwnedTransaction, Reason, TransactionOptions, Value,
};

use super::failure::{self, Failure};
use super::frames::Output;
use super::request::{DATABASE, Fetch, Settings};
use super::source::{Grant, Source, User};
use super::summary::{self, Metadata};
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
/// Rows are sent once they fill this many bytes, or once they have waited for `SEND_AFTER`.
const SEND_BYTES: usize = 64 << 10;
const SEND_AFTER: Duration = Duration::from_millis(100);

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
}

struct Writer<'s> {
    transaction: OwnedTransaction,
    began: Instant,
    _turn: Turn<'s>,
}

struct OpenResult {
    cursor: Cursor,
    text: String,
    began: Instant,
    entry: Option<OpenEntry>,
}

pub enum Fetched {
    /// The output must be sent before the rest of the rows are fetched.
    Some,
    /// The client has the rows that it asked for, and there may be more.
    Enough,
    All(Metadata),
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
        }
    }

    /// Fails if the transaction must end, now that its client has been idle for this long.
    pub fn check(&self, idle: Duration) -> Result<(), Failure> {
        self.check_timeout()?;
        let held = self.writer.as_ref().map(|writer| writer.began.elapsed());
        if self.source.is_history() && held.is_some_and(|held| held >= HISTORY_HOLD) {
            return Err(held_too_long());
        }
        let limit = if held.is_some() { self.source.limits.idle_writer } else { IDLE_READER };
        if idle >= limit {
            let why = format!("the transaction was idle for over {limit:?}, and was rolled back");
            return Err(Failure::new(failure::TIMED_OUT, why));
        }
        self.grant.as_ref().map_or(Ok(()), |grant| self.source.confirm(&self.user, grant))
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
        self.results.insert(id, OpenResult { cursor, text, began: Instant::now(), entry });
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
            let cursor = writer.transaction.stream_with(text, parameters, &self.options(entry));
            return cursor.map_err(|error| self.failure(&error, text, Some(writer.began)));
        }
        let grant = self.grant.take().map_or_else(|| self.source.grant(&self.user), Ok)?;
        let db = self.grant.insert(grant).db.clone();
        match db.stream_with(text, parameters, &Options { read_only: true, ..self.options(entry) })
        {
            Err(error) if error.kind() == ErrorKind::ReadOnly => {}
            read => return read.map_err(|error| self.failure(&error, text, None)),
        }
        let turn = self.wait_to_write()?;
        let (began, hold) = (Instant::now(), self.source.is_history().then_some(HISTORY_HOLD));
        if !self.is_explicit {
            let mut options = self.options(entry);
            options.timeout = options.timeout.into_iter().chain(hold).min();
            let cursor = db.stream_with(text, parameters, &options);
            return cursor.map_err(|error| self.failure(&error, text, Some(began)));
        }
        let transaction = db.begin_with(&TransactionOptions {
            // `check` applies this limit.
            idle_limit: Some(Duration::MAX),
            wait_limit: Some(self.time_left().map_or(WAIT, |left| left.min(WAIT))),
            cancel: Some(self.cancel.clone()),
            time_limit: hold,
            ..TransactionOptions::default()
        });
        let transaction = transaction.map_err(|error| match error.reason() {
            Some(Reason::TimeLimit) => self.check_timeout().err().unwrap_or_else(waited_too_long),
            _ => error.into(),
        })?;
        self.writer = Some(Writer { transaction, began: Instant::now(), _turn: turn });
        self.start(text, parameters, entry)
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

    fn wait_to_write(&self) -> Result<Turn<'s>, Failure> {
        self.source.require_right_to_write(&self.user)?;
        if self.settings.read_only {
            let why = "this statement writes, and the transaction was begun for reading";
            return Err(Failure::new(failure::ACCESS_MODE, why));
        }
        if self.settings.database != DATABASE {
            let why = format!("only the database `{DATABASE}` can be written to");
            return Err(Failure::new(failure::FORBIDDEN, why));
        }
        let began = Instant::now();
        self.source.writers.take(self.source.is_history(), || {
            self.check_cancelled()?;
            if began.elapsed() >= WAIT { Err(waited_too_long()) } else { self.check_timeout() }
        })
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
        mut output: Option<&mut Output>,
    ) -> Result<Fetched, Failure> {
        self.check_cancelled()?;
        self.check(Duration::ZERO)?;
        let id = fetch.result.unwrap_or(self.statements - 1);
        let missing = || Failure::new(failure::INVALID, "that statement has no rows left to fetch");
        let mut result = self.results.remove(&id).ok_or_else(missing)?;
        let (began, writing) = (Instant::now(), self.writer.as_ref().map(|writer| writer.began));
        let failed = |error, text: &str| self.failure(&error, text, writing);
        // If nobody wants any of the rows, a read need not run to its end.
        while output.is_some() || fetch.rows.is_some() {
            let is_due = output.as_ref().is_some_and(|it| it.unsent_bytes() >= SEND_BYTES);
            if fetch.rows == Some(0) || is_due || began.elapsed() >= SEND_AFTER {
                self.results.insert(id, result);
                return Ok(if fetch.rows == Some(0) { Fetched::Enough } else { Fetched::Some });
            }
            let Some(row) = result.cursor.next() else { break };
            let row = row.map_err(|error| {
                result.entry.iter_mut().for_each(|entry| entry.outcome = Outcome::Failed);
                failed(error, &result.text)
            })?;
            let bytes = output.as_mut().map_or(0, |output| output.record(&row));
            result.entry.iter_mut().for_each(|entry| entry.bytes += bytes);
            fetch.rows = fetch.rows.map(|left| left - 1);
        }
        let ended = result.cursor.abandon().map_err(|error| failed(error, &result.text))?;
        let mut metadata = summary::of(&ended, &result.text, &self.settings.muted);
        metadata.extend([
            ("t_last", millis_since(result.began)),
            ("db", self.settings.database.into()),
        ]);
        Ok(Fetched::All(metadata))
    }

    pub fn commit(mut self) -> Result<(), Failure> {
        self.results.clear();
        let Some(Writer { transaction, began, _turn }) = self.writer.take() else { return Ok(()) };
        self.check(Duration::ZERO)?;
        transaction.commit().map_err(|error| self.failure(&error, "", Some(began)))
    }
}

fn millis_since(moment: Instant) -> Value {
    Value::Int(moment.elapsed().as_millis() as i64)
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
