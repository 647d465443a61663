//! Ends a call to a model as soon as its caller stops waiting.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{Error, Result};

/// A cancellation is noticed within this time.
const POLL: Duration = Duration::from_millis(50);

/// Holds the flag that a server sets when its client leaves. A command has none.
#[derive(Default)]
pub struct Cancel(pub Option<Arc<AtomicBool>>);

impl Cancel {
    pub fn check(&self) -> Result<()> {
        let is_set = self.0.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
        if is_set { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn sleep(&self, length: Duration) -> Result<()> {
        let end = Instant::now() + length;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.check()?;
            std::thread::sleep(left.min(POLL));
        }
        Ok(())
    }

    /// Runs `request`, and closes the agent's connections if the call is cancelled meanwhile. A
    /// closed connection is the only way to tell a provider to stop working.
    pub fn interrupting<T>(&self, agent: &ureq::Agent, request: impl FnOnce() -> T) -> Result<T> {
        let result = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let watch = move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    if self.check().is_err() {
                        return agent.clone().shutdown();
                    }
                }
            };
            // Without the thread, the request only runs to its end.
            let _ = std::thread::Builder::new().name("cancel".into()).spawn_scoped(scope, watch);
            request()
        });
        self.check().map(|()| result)
    }
}
