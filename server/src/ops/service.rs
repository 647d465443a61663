//! Runs operations. A server runs them outside its async threads, a few at a time, and cancels one
//! when its caller stops waiting.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use chronicle_capture::home::Home;
use chronicle_capture::home::profiles::{self, Profile};
use chronicle_engine::locks::{self, Patience};
use chronicle_lang::{Options, Watcher, time};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;

use super::turns::Turns;
use super::{Cause, Failure, Permit, Reply, permit};
use crate::app::Core;
use crate::app::access::{self, AccessLog, Entry, FramesRead, OpenEntry, Outcome};
use crate::app::grants::Right;
use crate::app::meaning::start_embedding;
use crate::caller::{Caller, Client, Door};
use crate::models::{Keys, meaning};
use crate::process::memory;
use crate::terminal;

/// At most this many operations run at once. The rest wait.
const SLOTS: usize = 16;

/// This many operations can wait for another writer without taking up a slot.
const WAITING_SLOTS: usize = 128;

/// One query may hold at most this much memory. Together with [`SLOTS`], this bounds the server's
/// memory.
const QUERY_BYTES: usize = 256 << 20;

/// All operations share a cache of this size.
const CACHE_BYTES: usize = 56 << 20;

pub struct Service {
    home: Home,
    /// The first call that needs the store opens it, so that a client's start-up never waits.
    core: Mutex<Option<Core>>,
    slots: Arc<Semaphore>,
    waiting_slots: Arc<Semaphore>,
    turns: Turns,
    /// This is true if this process is ready to capture the screen.
    captures: bool,
    log: Arc<AccessLog>,
}

impl Service {
    pub fn new(home: Home, captures: bool) -> Arc<Self> {
        Arc::new(Self {
            log: AccessLog::start(home.clone()),
            home,
            core: Mutex::new(None),
            slots: Arc::new(Semaphore::new(SLOTS)),
            waiting_slots: Arc::new(Semaphore::new(WAITING_SLOTS)),
            turns: Turns::new(),
            captures,
        })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Writes what the access log still holds in memory. A server must call this before it exits.
    pub fn flush_log(&self) {
        if let Err(error) = self.log.flush() {
            tracing::warn!("the last calls are missing from the access log: {error:#}");
        }
    }

    /// Begins the log's entry for a call whose reply is fetched in parts.
    pub fn open_entry(
        &self,
        client: &Client,
        operation: &str,
        arguments: &Map<String, Value>,
    ) -> OpenEntry {
        let asked = access::describe_arguments(arguments);
        OpenEntry::new(self.log.clone(), Entry::new(client, operation, Some(asked)))
    }

    /// Opens the store if it is not open yet. After a failure, the next call tries again.
    pub fn core(&self) -> Result<Core> {
        let mut core = self.core.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match &*core {
            Some(open) => open.clone(),
            None => {
                let open = core.insert(Core::open_or_load_demo(&self.home)?);
                open.db().store().tune_for_server(CACHE_BYTES);
                memory::release_when_idle(open.db().store().clone(), meaning::rest);
                start_embedding(&self.home, open.history());
                open.clone()
            }
        })
    }

    /// Returns whether the store is open. Once it is, a read waits for no other process.
    pub fn is_open(&self) -> bool {
        self.core.try_lock().is_ok_and(|core| core.is_some())
    }

    /// Runs `work` on a thread of its own. Dropping the future cancels its queries, and a panic in
    /// it becomes a failure like any other.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        client: Client,
        work: impl FnOnce(&Call) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let cancel = CancelOnDrop(Arc::default());
        let server = Some((self.clone(), cancel.0.clone()));
        let zone = client.zone.clone().unwrap_or_else(time::zone);
        let (home, client) = (self.home.clone(), Some(client));
        let call = Call { home, client, server, frames_read: FramesRead::default() };
        let mut slots = [self.slots.clone().acquire_owned().await.ok(), None];
        let waiting_slots = self.waiting_slots.clone();
        let turn = self.turns.wait().await;
        let own_turn = turn.clone();
        // A call that has to wait for another writer gives up its turn and slot, so that reads go on.
        let step_aside = move || {
            own_turn.end();
            if slots[1].is_none()
                && let Ok(waiting) = waiting_slots.clone().try_acquire_owned()
            {
                slots = [None, Some(waiting)];
            }
            Patience::Usual
        };
        let done = tokio::task::spawn_blocking(move || {
            // Only the kind of a failure is logged, because its message may quote screen text.
            tracing::debug!("a call began");
            locks::observe(step_aside, || time::in_zone(zone, || work(&call)))
                .inspect_err(|failure| tracing::debug!("a call failed: {:?}", failure.cause))
        });
        turn.during(done).await.unwrap_or_else(|_| {
            Err(Failure::new(Cause::Internal, "a bug in Chronicle stopped this call"))
        })
    }
}

struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Describes one call of an operation: who makes it, and how it reaches the history.
pub struct Call {
    home: Home,
    /// A command has no client.
    client: Option<Client>,
    frames_read: FramesRead,
    /// This holds the server that runs the call and the flag that cancels it. A command has
    /// neither.
    server: Option<(Arc<Service>, Arc<AtomicBool>)>,
}

impl Call {
    /// Makes the one call of a command that the user typed.
    pub fn by_user(home: Home) -> Self {
        Self { home, client: None, frames_read: FramesRead::default(), server: None }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn caller(&self) -> Caller {
        self.client.as_ref().map_or(Caller::User, Client::caller)
    }

    /// Returns the agent or program that makes the call, or `None` if the user makes it.
    pub(super) fn outside_client(&self) -> Option<&Client> {
        self.client.as_ref().filter(|client| client.door != Door::Web)
    }

    fn profile_name(&self) -> Option<&str> {
        self.client.as_ref()?.profile.as_deref()
    }

    /// Returns the client's profile as it is saved at this moment. It fails if that has been removed.
    pub fn profile(&self) -> Result<Option<Profile>, Failure> {
        let Some(name) = self.profile_name() else { return Ok(None) };
        let removed =
            || Failure::new(Cause::Forbidden, format!("the profile `{name}` has been removed"));
        profiles::get(&self.home, name).map_err(anyhow::Error::from)?.ok_or_else(removed).map(Some)
    }

    /// Fails if the client has a profile that the permit does not cover.
    pub(super) fn check(&self, permit: Permit) -> Result<(), Failure> {
        self.profile()?.map_or(Ok(()), |profile| permit.check(&profile, self.caller()))
    }

    /// Fails if the client has a profile that lacks the right.
    pub(super) fn require(&self, right: Right) -> Result<(), Failure> {
        self.profile()?.map_or(Ok(()), |profile| permit::require(&profile, right))
    }

    /// Runs an operation, and adds the call to the access log unless the user made it.
    pub(super) fn logged(
        &self,
        operation: &str,
        with_arguments: bool,
        arguments: Map<String, Value>,
        run: impl FnOnce(Map<String, Value>) -> Result<Reply, Failure>,
    ) -> Result<Reply, Failure> {
        let (Some(client), Some((service, _))) = (self.outside_client(), &self.server) else {
            return run(arguments);
        };
        let asked = with_arguments.then(|| access::describe_arguments(&arguments));
        let (began, mut entry) = (Instant::now(), Entry::new(client, operation, asked));
        let result = run(arguments);
        // Frames count even after a failure, because its message may quote what was read.
        let mut frames = self.frames_read.take();
        match &result {
            Ok(reply) => {
                access::cited_frames(&reply.data, &mut frames);
                frames.extend(&reply.frames);
                (entry.outcome, entry.screenshot) = (Outcome::Answered, reply.image.is_some());
                // The arguments hold the session's label, which must go when the session does.
                entry.session =
                    reply.data["id"].as_u64().filter(|_| operation == "start_recording");
                entry.bytes = reply.download.is_none().then(|| match client.door {
                    Door::Rest => reply.data.to_string().len(),
                    _ => reply.text.len(),
                });
            }
            Err(failure) if failure.cause == Cause::Forbidden => entry.outcome = Outcome::Refused,
            Err(_) => {}
        }
        entry.set_frames(frames);
        service.log.add(began, entry);
        result
    }

    /// Opens the history. In a server, its queries are limited in memory, and they are cancelled
    /// when the caller leaves. A client with a profile gets only that profile's share.
    pub fn core(&self) -> Result<Core> {
        self.open(None)
    }

    /// Opens the history for a statement that the caller chose, whose rows need not cite their frames.
    /// The frames that it reads are noted for the access log.
    pub(super) fn watched_core(&self) -> Result<Core> {
        self.open(self.outside_client().map(|_| self.frames_read.watcher()))
    }

    fn open(&self, watcher: Option<Watcher>) -> Result<Core> {
        let Some((service, cancel)) = &self.server else {
            return Core::open_or_load_demo(&self.home);
        };
        let (memory, cancel) = (Some(QUERY_BYTES), Some(cancel.clone()));
        let options = Options { read_only: true, memory, cancel, watcher, ..Options::default() };
        let core = service.core()?.with_options(options);
        match self.profile_name() {
            Some(name) => core.as_profile(name),
            None => Ok(core),
        }
    }

    /// Returns whether this process is ready to capture the screen.
    pub(super) fn captures(&self) -> bool {
        self.server.as_ref().is_some_and(|(service, _)| service.captures)
    }

    /// Says where a model's key may come from.
    pub(super) fn keys(&self) -> Keys {
        if self.caller() == Caller::User { Keys::HomeOrCurrentFolder } else { Keys::Home }
    }

    /// Tells a user at the command line what is about to happen. It does nothing for other callers.
    pub(super) fn announce(&self, message: &str) {
        if self.caller() == Caller::User {
            terminal::note(message);
        }
    }
}
