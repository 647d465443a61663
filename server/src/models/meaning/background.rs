//! Runs a pull on a thread of a server, for a caller that does not wait for it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result};

use super::{Entry, Meaning, PURPOSE, State, loaded};

/// Describes the latest pull that this process started in the background.
#[derive(Clone)]
struct Pull {
    id: &'static str,
    is_running: bool,
    error: Option<String>,
}

fn latest() -> MutexGuard<'static, Option<Pull>> {
    static LATEST: Mutex<Option<Pull>> = Mutex::new(None);
    LATEST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns whether this process is pulling the model, and why its last pull failed.
pub fn outcome(entry: &Entry) -> (bool, Option<String>) {
    let pull = latest().clone().filter(|pull| pull.id == entry.id);
    pull.map_or((false, None), |pull| (pull.is_running, pull.error))
}

impl Meaning {
    /// Starts a pull from the hub, unless the model is sound or this process is pulling it already.
    pub fn start_pull(&self, name: &str) -> Result<()> {
        let entry = self.to_pull(name)?;
        if loaded::verified_state(&self.folder().model(entry), entry) == State::Ready {
            return Ok(());
        }
        let (mut pull, meaning, id) = (latest(), self.clone(), entry.id);
        if pull.as_ref().is_some_and(|pull| pull.is_running && pull.id == id) {
            return Ok(());
        }
        let work = move || {
            let error = meaning.pull(PURPOSE, None, &mut |_| {}).err().map(|it| format!("{it:#}"));
            if let Some(pull) = latest().as_mut().filter(|pull| pull.id == id) {
                *pull = Pull { id, is_running: false, error };
            }
        };
        thread::Builder::new().name("pull".into()).spawn(work).context("cannot start the pull")?;
        *pull = Some(Pull { id, is_running: true, error: None });
        Ok(())
    }
}
