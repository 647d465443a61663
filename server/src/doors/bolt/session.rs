//! Answers the requests of one connection, as Bolt's state machine says.

use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use chronicle_lang::Value;

use super::failure::{self, Failure};
use super::frames::Output;
use super::request::{Fetch, Muted, Request, Settings};
use super::source::{Source, User};
use super::summary::Metadata;
use super::transaction::{Fetched, Transaction};

/// Drivers choose their behaviour by Neo4j's version, and some refuse any other product.
const SERVER: &str = "Neo4j/5.26.0-chronicle";
/// Every transaction sees all earlier commits, so one bookmark serves for all.
const BOOKMARK: &str = "chronicle:latest";
const ROUTES_LAST_SECONDS: i64 = 300;
/// A connection is closed once its client has been idle for this long. Drivers replace their
/// connections after an hour, so they never meet a closed one.
const IDLE_CONNECTION: Duration = Duration::from_secs(2 * 3600);

pub struct Session<'s> {
    source: &'s Source,
    socket: &'s mut dyn Write,
    output: Output,
    peer: Peer,
    /// This holds the client's name for itself, and the warnings that it does not want.
    hello: Option<(String, Muted)>,
    user: Option<Arc<User>>,
    state: State<'s>,
    is_closed: bool,
}

/// What a session knows of its connection.
pub struct Peer {
    pub id: u64,
    /// The minor version of Bolt 5.
    pub minor: u8,
    /// The server's own address.
    pub address: String,
    /// Setting this stops the statement that is running.
    pub cancel: Arc<AtomicBool>,
}

enum State<'s> {
    Ready,
    Open(Box<Transaction<'s>>),
    /// The transaction has ended while the client was idle. Its next request is told why.
    Expired(Failure),
    /// Every request is ignored until `RESET`.
    Failed,
}

impl<'s> Session<'s> {
    pub fn new(source: &'s Source, socket: &'s mut dyn Write, peer: Peer) -> Self {
        let (output, state) = (Output::default(), State::Ready);
        Self { source, socket, output, peer, hello: None, user: None, state, is_closed: false }
    }

    pub fn is_logged_on(&self) -> bool {
        self.user.is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn has_transaction(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    /// Ends the transaction, and ignores every request until `RESET`.
    pub fn interrupt(&mut self) {
        self.state = State::Failed;
    }

    /// Applies the limits for a client that has neither sent nor taken anything for this long.
    pub fn wait(&mut self, idle: Duration) -> io::Result<()> {
        if let State::Open(transaction) = &self.state
            && let Err(failure) = transaction.check(idle)
        {
            self.state = State::Expired(failure);
        }
        if idle < IDLE_CONNECTION { Ok(()) } else { Err(ErrorKind::TimedOut.into()) }
    }

    /// Sends the reply to a request, or to a message that could not be decoded.
    pub fn answer(&mut self, request: Result<Request, Failure>) -> io::Result<()> {
        let reply = match request {
            Ok(Request::Goodbye) => {
                self.is_closed = true;
                return Ok(());
            }
            Ok(Request::Reset) if self.is_logged_on() => {
                self.state = State::Ready;
                Ok(Metadata::new())
            }
            _ if matches!(self.state, State::Failed) => {
                self.output.ignored();
                return self.send();
            }
            Ok(Request::Pull(fetch)) => self.fetch(fetch, true)?,
            Ok(Request::Discard(fetch)) => self.fetch(fetch, false)?,
            Ok(request) if self.is_logged_on() => self.serve(request),
            Ok(request) => self.greet(request),
            Err(failure) => Err(failure),
        };
        match reply {
            Ok(metadata) => self.output.success(metadata),
            Err(failure) => {
                (self.state, self.is_closed) = (State::Failed, !self.is_logged_on());
                self.output.failure(&failure);
            }
        }
        self.send()
    }

    fn send(&mut self) -> io::Result<()> {
        let mut last_sent = Instant::now();
        while self.output.unsent_bytes() > 0 {
            match self.output.send_some(self.socket)? {
                true => last_sent = Instant::now(),
                false => self.wait(last_sent.elapsed())?,
            }
        }
        Ok(())
    }

    fn greet(&mut self, request: Request) -> Result<Metadata, Failure> {
        match (request, &self.hello) {
            (Request::Hello { agent, password, muted }, None) => {
                if self.peer.minor == 0 {
                    self.user = Some(self.source.log_on(&agent, password)?.into());
                }
                self.hello = Some((agent, muted));
                let id = format!("bolt-{}", self.peer.id);
                Ok(vec![("server", SERVER.into()), ("connection_id", id.into())])
            }
            (Request::Logon { password }, Some((agent, _))) => {
                self.user = Some(self.source.log_on(agent, password)?.into());
                Ok(Metadata::new())
            }
            _ => Err(Failure::new(failure::INVALID, "a connection begins with HELLO and LOGON")),
        }
    }

    fn serve(&mut self, request: Request) -> Result<Metadata, Failure> {
        match (request, std::mem::replace(&mut self.state, State::Ready)) {
            (Request::Begin(settings), State::Ready) => {
                self.state = State::Open(self.begin(settings, true)?);
            }
            (Request::Run { text, parameters, settings }, state) => {
                let mut transaction = match state {
                    State::Ready => self.begin(settings, false)?,
                    State::Open(transaction) if transaction.is_explicit => transaction,
                    other => return Err(out_of_place(other)),
                };
                let metadata = transaction.run(text, &parameters)?;
                self.state = State::Open(transaction);
                return Ok(metadata);
            }
            (Request::Commit, State::Open(transaction)) if transaction.is_explicit => {
                transaction.commit()?;
                return Ok(vec![("bookmark", BOOKMARK.into())]);
            }
            (Request::Rollback, State::Open(transaction)) if transaction.is_explicit => {}
            (Request::Rollback, State::Expired(_)) | (Request::Telemetry, State::Ready) => {}
            (Request::Logoff, State::Ready) => self.user = None,
            (Request::Route { address, database }, State::Ready) => {
                let address = address.unwrap_or_else(|| self.peer.address.clone());
                return Ok(vec![("rt", routing_table(&address, database))]);
            }
            (_, state) => return Err(out_of_place(state)),
        }
        Ok(Metadata::new())
    }

    fn begin(
        &self,
        mut settings: Settings,
        is_explicit: bool,
    ) -> Result<Box<Transaction<'s>>, Failure> {
        let (Some(user), Some((_, muted))) = (self.user.clone(), &self.hello) else {
            return Err(out_of_place(State::Failed));
        };
        settings.muted.inherit(muted);
        let cancel = self.peer.cancel.clone();
        Ok(Box::new(Transaction::new(self.source, user, cancel, settings, is_explicit)))
    }

    fn fetch(&mut self, mut fetch: Fetch, sends: bool) -> io::Result<Result<Metadata, Failure>> {
        loop {
            let State::Open(transaction) = &mut self.state else {
                return Ok(Err(out_of_place(std::mem::replace(&mut self.state, State::Failed))));
            };
            match transaction.fetch(&mut fetch, sends.then_some(&mut self.output)) {
                Ok(Fetched::Some) => self.send()?,
                Ok(Fetched::Enough) => return Ok(Ok(vec![("has_more", true.into())])),
                Ok(Fetched::All(mut metadata)) => {
                    if !transaction.is_explicit {
                        self.state = State::Ready;
                        metadata.push(("bookmark", BOOKMARK.into()));
                    }
                    return Ok(Ok(metadata));
                }
                Err(failure) => return Ok(Err(failure)),
            }
        }
    }
}

fn out_of_place(state: State) -> Failure {
    let when = match state {
        State::Expired(failure) => return failure,
        State::Ready => "outside a transaction",
        State::Open(transaction) if transaction.is_explicit => "inside a transaction",
        State::Open(_) => "before the last result has been pulled or discarded",
        State::Failed => "now",
    };
    Failure::new(failure::INVALID, format!("this message cannot be sent {when}"))
}

/// Names this one server for every role, so that `neo4j://` works as `bolt://` does.
fn routing_table(address: &str, database: &str) -> Value {
    let server = |role: &str| {
        Value::map([("role", role.into()), ("addresses", [address].into_iter().collect())])
    };
    Value::map([
        ("ttl", ROUTES_LAST_SECONDS.into()),
        ("db", database.into()),
        ("servers", ["ROUTE", "READ", "WRITE"].into_iter().map(server).collect()),
    ])
}
