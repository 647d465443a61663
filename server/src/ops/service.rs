//! Runs operations for a long-lived server: off the async threads, a few at a time, and only for
//! as long as someone waits for the answer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use chronicle_capture::home::Home;
use chronicle_lang::Options;
use tokio::sync::Semaphore;

use super::{Cause, Failure};
use crate::app::Core;

/// How many operations run at once; the rest wait their turn.
const SLOTS: usize = 16;

/// What one query may hold. With [`SLOTS`] it bounds the server.
const QUERY_BYTES: usize = 256 << 20;

pub struct Service {
    home: Home,
    /// Opened by the first call that needs it, so that a client's start-up never waits.
    core: Mutex<Option<Core>>,
    slots: Arc<Semaphore>,
    /// Whether this process stands by to capture.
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

    /// Opens the store if it is not open yet. A failure is tried again by the next call.
    pub fn core(&self) -> Result<Core> {
        let mut core = self.core.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match &*core {
            Some(open) => open.clone(),
            None => {
                let open = core.insert(crate::doors::cli::open(&self.home)?);
                crate::process::memory::give_back_when_idle(open.db().store().clone());
                open.clone()
            }
        })
    }

    /// Once it is, a read waits for no other process.
    pub fn is_open(&self) -> bool {
        self.core.try_lock().is_ok_and(|core| core.is_some())
    }

    /// Dropping the future cancels the queries of `work`. A panic in it is a failure like any other.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Call) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let call = Call { service: self.clone(), cancel: Arc::default() };
        let _cancel = RaiseOnDrop(call.cancel.clone());
        let slot = self.slots.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            // Only the kind of a failure is logged: its message may quote screen text.
            tracing::debug!("a call began");
            work(&call).inspect_err(|failure| tracing::debug!("a call failed: {:?}", failure.cause))
        });
        done.await.unwrap_or_else(|_| {
            Err(Failure::new(Cause::Internal, "a bug in Chronicle stopped this call"))
        })
    }
}

struct RaiseOnDrop(Arc<AtomicBool>);

impl Drop for RaiseOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// One running operation's way to the history.
pub struct Call {
    service: Arc<Service>,
    cancel: Arc<AtomicBool>,
}

impl Call {
    pub(super) fn home(&self) -> &Home {
        &self.service.home
    }

    pub(super) fn captures(&self) -> bool {
        self.service.captures
    }

    /// Read-only, limited in time and memory, and cancelled when the caller leaves.
    pub(super) fn options(&self) -> Options {
        Options {
            read_only: true,
            memory: Some(QUERY_BYTES),
            cancel: Some(self.cancel.clone()),
            ..Options::default()
        }
    }

    pub(super) fn core(&self) -> Result<Core> {
        Ok(self.service.core()?.with_options(self.options()))
    }
}
