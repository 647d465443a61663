//! Runs operations. A server runs them outside its async threads, a few at a time, and cancels one
//! when its caller stops waiting.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use chronicle_capture::home::Home;
use chronicle_lang::Options;
use tokio::sync::Semaphore;

use super::{Cause, Failure};
use crate::app::Core;
use crate::caller::Caller;
use crate::models::Keys;
use crate::process::memory;
use crate::terminal;

/// At most this many operations run at once. The rest wait.
const SLOTS: usize = 16;

/// One query may hold at most this much memory. Together with [`SLOTS`], this bounds the server's
/// memory.
const QUERY_BYTES: usize = 256 << 20;

pub struct Service {
    home: Home,
    /// The first call that needs the store opens it, so that a client's start-up never waits.
    core: Mutex<Option<Core>>,
    slots: Arc<Semaphore>,
    /// This is true if this process is ready to capture the screen.
    captures: bool,
}

impl Service {
    pub fn new(home: Home, captures: bool) -> Arc<Self> {
        Arc::new(Self {
            home,
            core: Mutex::new(None),
            slots: Arc::new(Semaphore::new(SLOTS)),
            captures,
        })
    }

    /// Opens the store if it is not open yet. After a failure, the next call tries again.
    pub fn core(&self) -> Result<Core> {
        let mut core = self.core.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match &*core {
            Some(open) => open.clone(),
            None => {
                let open = core.insert(Core::open_or_load_demo(&self.home)?);
                memory::release_when_idle(open.db().store().clone());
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
        caller: Caller,
        work: impl FnOnce(&Call) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let cancel = CancelOnDrop(Arc::default());
        let server = Some((self.clone(), cancel.0.clone()));
        let call = Call { home: self.home.clone(), caller, server };
        let slot = self.slots.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            // Only the kind of a failure is logged, because its message may quote screen text.
            tracing::debug!("a call began");
            work(&call).inspect_err(|failure| tracing::debug!("a call failed: {:?}", failure.cause))
        });
        done.await.unwrap_or_else(|_| {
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
    caller: Caller,
    /// This holds the server that runs the call and the flag that cancels it. A command has
    /// neither.
    server: Option<(Arc<Service>, Arc<AtomicBool>)>,
}

impl Call {
    /// Makes the one call of a command that the user typed.
    pub fn by_user(home: Home) -> Self {
        Self { home, caller: Caller::User, server: None }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn caller(&self) -> Caller {
        self.caller
    }

    /// Opens the history. In a server, its queries are limited in memory, and they are cancelled
    /// when the caller leaves.
    pub fn core(&self) -> Result<Core> {
        let Some((service, cancel)) = &self.server else {
            return Core::open_or_load_demo(&self.home);
        };
        let (memory, cancel) = (Some(QUERY_BYTES), Some(cancel.clone()));
        let options = Options { read_only: true, memory, cancel, ..Options::default() };
        Ok(service.core()?.with_options(options))
    }

    /// Returns whether this process is ready to capture the screen.
    pub(super) fn captures(&self) -> bool {
        self.server.as_ref().is_some_and(|(service, _)| service.captures)
    }

    /// Says where a model's key may come from.
    pub(super) fn keys(&self) -> Keys {
        if self.caller == Caller::User { Keys::HomeOrCurrentFolder } else { Keys::Home }
    }

    /// Tells a user at the command line what is about to happen. It does nothing for other callers.
    pub(super) fn announce(&self, message: &str) {
        if self.caller == Caller::User {
            terminal::note(message);
        }
    }
}
