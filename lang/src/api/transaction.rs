//! Defines the two kinds of transaction that span several statements. One lasts for a closure, and
//! the other is a value that its caller owns.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use chronicle_engine::{Map, WriteTx};

use super::loading::only_reading;
use super::parts::Consumer;
use super::worker::{self, Command, Inbox, Job, Link, Reply};
use crate::budget::receive;
use crate::bulk::Table;
use crate::exec::transactions;
use crate::{Cursor, Database, Error, Options, Reason, Result, Rows};

const IDLE_LIMIT: Duration = Duration::from_secs(60);

impl Database {
    /// Runs several statements as one transaction. If `work` returns `Ok`, all their changes are
    /// committed durably. If it returns an error, or if a statement failed while writing, none is.
    ///
    /// Other writers wait until the transaction ends. Inside `work`, write only through the
    /// [`Transaction`], because any other write would wait forever.
    pub fn transaction<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Transaction) -> Result<T, E>,
    ) -> Result<T, E> {
        self.require_whole_graph()?;
        let mut refusal = None;
        let outcome = self.commit(Options::default().budget(true), |tx| {
            let mut transaction = Transaction { database: self, tx, failure: None };
            let value = work(&mut transaction).map_err(|error| refusal = Some(error));
            match (value, transaction.failure) {
                (Ok(value), None) => Ok(value),
                (_, Some(failure)) => Err(failure),
                (Err(()), None) => Err(worker::rolled_back()),
            }
        });
        outcome.map_err(|error| refusal.unwrap_or_else(|| error.into()))
    }

    /// Starts a transaction that lasts until it is committed, rolled back or dropped. This waits
    /// for any other writer, and other writers then wait for it.
    ///
    /// ```
    /// # use chronicle_lang::{Database, Map};
    /// # fn main() -> chronicle_lang::Result<()> {
    /// let db = Database::in_memory()?;
    /// let tx = db.begin()?;
    /// tx.query("CREATE (:note)", &Map::new())?;
    /// assert!(db.query("MATCH (n) RETURN n", &Map::new())?.rows.is_empty());
    /// tx.commit()?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn begin(&self) -> Result<OwnedTransaction> {
        self.begin_with(&TransactionOptions::default())
    }

    /// Starts a transaction as [`Self::begin`] does, with the given settings.
    pub fn begin_with(&self, options: &TransactionOptions) -> Result<OwnedTransaction> {
        self.require_whole_graph()?;
        let TransactionOptions { read_only, idle_limit, wait_limit, cancel, time_limit, .. } =
            options.clone();
        let waiting = Options { timeout: wait_limit, cancel, ..Options::default() };
        let (database, (began, has_begun)) = (self.clone(), mpsc::channel());
        let (link, thread) = worker::spawn(idle_limit.unwrap_or(IDLE_LIMIT), move |mut inbox| {
            if read_only {
                let graph = database.store().snapshot()?;
                let _ = began.send(());
                return serve(&mut inbox, time_limit, |job, consumer| {
                    if job.table.is_some() {
                        return (Err(only_reading()), None);
                    }
                    let options = Options { read_only, ..job.options.clone() };
                    let request = database.request(&job.text, &job.parameters, &options);
                    let prepared = request.prepare(&graph);
                    (prepared.and_then(|it| request.read(&graph, &it, consumer)), None)
                });
            }
            database.commit(waiting.budget(true), |tx| {
                let _ = began.send(());
                let mut open = Transaction { database: &database, tx, failure: None };
                serve(&mut inbox, time_limit, |job, consumer| {
                    let rows = match &job.table {
                        Some(table) => open.load(table, &job.options),
                        None => open.run(&job.text, &job.parameters, &job.options, consumer),
                    };
                    (rows, open.failure.clone())
                })
            })
        })?;
        let mut transaction = OwnedTransaction { link, thread: Some(thread) };
        if receive(&has_begun).is_err() {
            transaction.end(Command::Rollback)?;
        }
        Ok(transaction)
    }
}

/// Runs the statements of an owned transaction, and returns `Ok` if it is to be committed. `run`
/// returns a statement's result, and the error if the transaction cannot go on after it.
fn serve(
    inbox: &mut Inbox,
    time_limit: Option<Duration>,
    mut run: impl FnMut(&Job, Option<Consumer>) -> (Result<Rows>, Option<Error>),
) -> Result<()> {
    inbox.limit_time(time_limit);
    loop {
        let mut job = match inbox.receive() {
            Command::Run(job) => job,
            Command::More(_) | Command::Close(_) => continue,
            Command::Commit => return Ok(()),
            Command::Rollback => return Err(worker::rolled_back()),
            Command::Expire => return Err(inbox.expire()),
        };
        if let Some(left) = inbox.time_left() {
            job.options.timeout = Some(job.options.timeout.map_or(left, |own| own.min(left)));
        }
        let (result, failure) = inbox.serve(&job, |consumer| run(&job, consumer));
        let fate = failure.map(|error| {
            let message = format!("the transaction was rolled back after an error: {error}");
            inbox.fate.get_or_init(|| error.reworded(message)).clone()
        });
        let _ = job.replies.send(Reply::End(result));
        fate.map_or(Ok(()), Err)?;
    }
}

/// A write transaction, in which each statement sees the writes of the earlier ones.
/// [`Database::transaction`] starts one.
pub struct Transaction<'t> {
    database: &'t Database,
    tx: &'t mut WriteTx,
    failure: Option<Error>,
}

impl Transaction<'_> {
    /// Runs one statement in this transaction, within the default limits of [`Options`].
    ///
    /// If a statement fails after it has begun to write, every later statement returns the same
    /// error and the transaction is rolled back.
    pub fn query(&mut self, text: &str, parameters: &Map) -> Result<Rows> {
        self.query_with(text, parameters, &Options::default())
    }

    /// Runs one statement as [`Self::query`] does, with the given limits and settings.
    pub fn query_with(&mut self, text: &str, parameters: &Map, options: &Options) -> Result<Rows> {
        self.run(text, parameters, options, None)
    }

    fn load(&mut self, table: &Table, options: &Options) -> Result<Rows> {
        super::loading::require_writing(options)?;
        self.database
            .load_in(self.tx, table, &options.budget(true))
            .inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn run(
        &mut self,
        text: &str,
        parameters: &Map,
        options: &Options,
        consumer: Option<Consumer>,
    ) -> Result<Rows> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let request = self.database.request(text, parameters, options);
        let prepared = request.prepare(self.tx)?;
        if !prepared.writes() {
            return request.read(self.tx, &prepared, consumer);
        }
        if let Some(step) = prepared.batched_step() {
            return Err(step.locate(transactions::misplaced().because(Reason::InsideTransaction)));
        }
        request
            .write(self.tx, &prepared, options.budget(true))
            .inspect_err(|error| self.failure = Some(error.clone()))
    }
}

/// The settings of an [`OwnedTransaction`]. More fields may be added, so end a struct literal with
/// `..TransactionOptions::default()`.
#[derive(Clone, Debug, Default)]
pub struct TransactionOptions {
    /// If this is true, every statement reads the graph as it was at the start, and none may write.
    /// Such a transaction neither waits for writers nor holds them up.
    pub read_only: bool,
    /// The transaction is rolled back when it has had nothing to do for this long. The default is
    /// one minute, and `Duration::MAX` removes the limit.
    pub idle_limit: Option<Duration>,
    /// How long to wait for another writer before failing with `ErrorKind::LimitExceeded`. By
    /// default there is no limit.
    pub wait_limit: Option<Duration>,
    /// Any thread can set this flag to stop that wait.
    pub cancel: Option<Arc<AtomicBool>>,
    /// The transaction is rolled back when it has lasted this long, whatever its owner does.
    #[doc(hidden)]
    pub time_limit: Option<Duration>,
    #[doc(hidden)]
    pub _more: (),
}

/// A transaction that borrows nothing, and that any thread may use. [`Database::begin`] starts one.
///
/// It is rolled back if it is dropped, if a statement fails after it has begun to write, or if it
/// stays idle past its [limit](TransactionOptions::idle_limit). In the last two cases, every later
/// call returns an error that says so.
pub struct OwnedTransaction {
    link: Link,
    thread: Option<JoinHandle<Result<()>>>,
}

impl OwnedTransaction {
    /// Runs one statement in this transaction, within the default limits of [`Options`].
    pub fn query(&self, text: &str, parameters: &Map) -> Result<Rows> {
        self.query_with(text, parameters, &Options::default())
    }

    /// Runs one statement as [`Self::query`] does, with the given limits and settings.
    pub fn query_with(&self, text: &str, parameters: &Map, options: &Options) -> Result<Rows> {
        self.result(&self.link.submit(text, parameters, options, false).1)
    }

    /// Works like [`Database::load`], in this transaction.
    #[doc(hidden)]
    pub fn load(&self, table: Table, options: &Options) -> Result<Rows> {
        self.result(&self.link.submit_table(table, options))
    }

    fn result(&self, replies: &mpsc::Receiver<Reply>) -> Result<Rows> {
        match receive(replies) {
            Ok(Reply::End(result)) => result,
            _ => Err(self.link.ended()),
        }
    }

    /// Starts one statement in this transaction, and returns a cursor over its rows.
    ///
    /// If the next statement or the commit comes before the cursor has ended, the rest of its rows
    /// are computed first and kept for it, within its memory limit. The time in which a cursor is
    /// not read counts as idle.
    pub fn stream(&self, text: &str, parameters: &Map) -> Result<Cursor> {
        self.stream_with(text, parameters, &Options::default())
    }

    /// Starts a statement as [`Self::stream`] does, with the given limits and settings.
    pub fn stream_with(&self, text: &str, parameters: &Map, options: &Options) -> Result<Cursor> {
        Cursor::open(self.link.clone(), None, text, parameters, options)
    }

    /// Works like [`Database::query_in_parts`], in this transaction.
    #[doc(hidden)]
    pub fn query_in_parts(
        &self,
        text: &str,
        parameters: &Map,
        options: &Options,
        each: &mut dyn FnMut(&Rows) -> Result<()>,
    ) -> Result<Rows> {
        self.stream_with(text, parameters, options)?.into_parts(each)
    }

    /// Returns false once the transaction has been rolled back by an error or by its idle limit.
    pub fn is_open(&self) -> bool {
        self.link.fate.get().is_none() && self.thread.as_ref().is_some_and(|it| !it.is_finished())
    }

    /// Makes all the changes durable. After an error, none has been made.
    pub fn commit(mut self) -> Result<()> {
        self.end(Command::Commit)
    }

    /// Undoes all the changes. It returns an error if that had already happened for another reason.
    pub fn rollback(mut self) -> Result<()> {
        let _ = self.end(Command::Rollback);
        self.link.fate.get().cloned().map_or(Ok(()), Err)
    }

    /// Waits until the transaction has ended and other writers may go on.
    fn end(&mut self, command: Command) -> Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        self.link.send(command);
        thread.join().unwrap_or_else(|_| Err(self.link.ended()))
    }
}

impl Drop for OwnedTransaction {
    fn drop(&mut self) {
        let _ = self.end(Command::Rollback);
    }
}

impl Debug for OwnedTransaction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnedTransaction").field("is_open", &self.is_open()).finish()
    }
}
