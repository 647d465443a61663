//! Lets another thread run statements on behalf of a cursor or an owned transaction.
//!
//! The executor pushes rows, and the store lends a transaction only to a closure. A thread of their
//! own is what lets both outlive a call. That thread works only while its owner waits for it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use chronicle_engine::Map;

use super::parts::{Consumer, Next};
use crate::bulk::Table;
use crate::{Error, ErrorKind, Options, Reason, Result, Rows};

pub(super) enum Command {
    Run(Box<Job>),
    /// The cursor of the job with this number wants its next part.
    More(u64),
    /// The cursor of the job with this number has been dropped.
    Close(u64),
    Commit,
    Rollback,
    /// No command has come within the idle limit, or the time limit has passed.
    Expire,
}

pub(super) struct Job {
    pub text: String,
    pub parameters: Map,
    pub options: Options,
    /// If this is set, it is loaded in place of running a statement.
    pub table: Option<Table>,
    pub replies: Sender<Reply>,
    number: u64,
    streams: bool,
}

pub(super) enum Reply {
    Part(Rows),
    End(Result<Rows>),
}

/// The owner's end of a worker.
#[derive(Clone)]
pub(super) struct Link {
    commands: Sender<Command>,
    /// This says why the worker takes no more statements.
    pub fate: Arc<OnceLock<Error>>,
}

impl Link {
    /// A worker that has ended ignores the command, and whoever waits for it learns its fate.
    pub fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    /// Asks for a statement to be run, and returns the number of its job and its replies.
    pub fn submit(
        &self,
        text: &str,
        parameters: &Map,
        options: &Options,
        streams: bool,
    ) -> (u64, Receiver<Reply>) {
        self.submit_job(text, parameters, None, options, streams)
    }

    pub fn submit_table(&self, table: Table, options: &Options) -> Receiver<Reply> {
        self.submit_job("", &Map::new(), Some(table), options, false).1
    }

    fn submit_job(
        &self,
        text: &str,
        parameters: &Map,
        table: Option<Table>,
        options: &Options,
        streams: bool,
    ) -> (u64, Receiver<Reply>) {
        static JOBS: AtomicU64 = AtomicU64::new(0);
        let (number, (replies, receiver)) = (JOBS.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        let (text, parameters, options) = (text.into(), parameters.clone(), options.clone());
        let job = Job { text, parameters, options, table, replies, number, streams };
        self.send(Command::Run(Box::new(job)));
        (number, receiver)
    }

    /// Returns the error for a worker that has ended without replying.
    pub fn ended(&self) -> Error {
        let panicked = || Error::new(ErrorKind::Cancelled, "the statement's thread has panicked");
        self.fate.get().cloned().unwrap_or_else(panicked)
    }
}

/// The worker's end.
pub(super) struct Inbox {
    commands: Receiver<Command>,
    idle_limit: Duration,
    /// This holds the time limit, and the moment from which it counts.
    time_limit: Option<(Duration, Instant)>,
    /// This command came while a cursor was open, and waits for the cursor's statement to end.
    deferred: Option<Command>,
    pub fate: Arc<OnceLock<Error>>,
}

pub(super) fn spawn<T: Send + 'static>(
    idle_limit: Duration,
    work: impl FnOnce(Inbox) -> T + Send + 'static,
) -> Result<(Link, JoinHandle<T>)> {
    let ((sender, commands), fate) = (mpsc::channel(), Arc::<OnceLock<Error>>::default());
    let inbox =
        Inbox { commands, idle_limit, time_limit: None, deferred: None, fate: Arc::clone(&fate) };
    let thread = thread::Builder::new().name("statements".into()).spawn(move || work(inbox));
    Ok((Link { commands: sender, fate }, thread.map_err(chronicle_engine::Error::from)?))
}

impl Inbox {
    /// Starts the time limit, if there is one.
    pub fn limit_time(&mut self, limit: Option<Duration>) {
        self.time_limit = limit.map(|limit| (limit, Instant::now()));
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.time_limit.map(|(limit, start)| limit.saturating_sub(start.elapsed()))
    }

    pub fn receive(&mut self) -> Command {
        let patience = match self.time_left() {
            Some(Duration::ZERO) => return Command::Expire,
            left => left.map_or(self.idle_limit, |left| left.min(self.idle_limit)),
        };
        let received = self.deferred.take().map(Ok);
        match received.unwrap_or_else(|| self.commands.recv_timeout(patience)) {
            Ok(command) => command,
            Err(RecvTimeoutError::Timeout) => Command::Expire,
            Err(RecvTimeoutError::Disconnected) => Command::Rollback,
        }
    }

    /// Runs a job's statement through `run`, at the pace of its cursor if it has one.
    pub fn serve<T>(&mut self, job: &Job, run: impl FnOnce(Option<Consumer>) -> T) -> T {
        let mut consumer = |part| {
            let _ = job.replies.send(Reply::Part(part));
            self.wait_for_cursor(job.number)
        };
        run(if job.streams { Some(&mut consumer) } else { None })
    }

    fn wait_for_cursor(&mut self, job: u64) -> Result<Next> {
        loop {
            let command = self.receive();
            let next = match command {
                Command::More(number) if number == job => return Ok(Next::Part),
                Command::Close(number) if number == job => {
                    return Err(Error::new(ErrorKind::Cancelled, "the cursor was closed"));
                }
                Command::More(_) | Command::Close(_) => continue,
                Command::Run(_) | Command::Commit => Ok(Next::Rest),
                Command::Rollback => Err(rolled_back()),
                Command::Expire => Err(self.expire()),
            };
            self.deferred = Some(command);
            return next;
        }
    }

    /// Records that a limit has passed, and returns the error that says so.
    pub fn expire(&self) -> Error {
        let cause = match self.time_limit.filter(|(limit, start)| start.elapsed() >= *limit) {
            Some((limit, _)) => format!("lasted over {limit:?}"),
            None => format!("was idle for over {:?}", self.idle_limit),
        };
        let message = format!("the transaction {cause}, and was rolled back");
        let error = Error::new(ErrorKind::LimitExceeded, message).because(Reason::TimeLimit);
        self.fate.get_or_init(|| error).clone()
    }
}

pub(super) fn rolled_back() -> Error {
    Error::new(ErrorKind::Cancelled, "the transaction was rolled back")
}
