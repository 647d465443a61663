//! Embeds passages in the background, within a small share of one core.
//!
//! Every server and recorder has this thread, but only the one that holds a lock works, so the
//! share applies to all of them together.

use std::fs::File;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use chronicle_capture::history::History;
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::recorder;
use cpu_time::ThreadTime;

use super::embedding::embed_newest;
use crate::models::meaning::{Meaning, State};

/// The thread takes this share of a core while the screen is being captured.
const SHARE_WHILE_RECORDING: f64 = 0.011;
/// It takes this share at other times, so that a backlog does not wait for long.
const SHARE: f64 = 0.1;
const BATCH: usize = 16;
/// The thread looks for work this often.
const POLL: Duration = Duration::from_secs(4);
/// It looks into a store whose files seem unchanged this often, and waits this long after a failure.
const RECHECK: Duration = Duration::from_mins(5);

/// Starts the thread, which lasts as long as the process.
pub fn start_embedding(home: &Home, history: &History) {
    let (home, history) = (home.clone(), history.clone());
    let mut worker = Worker { meaning: Meaning::new(&home), home, history, lock: None, done: None };
    let run = move || {
        loop {
            let pause = worker.step().unwrap_or_else(|error| {
                tracing::warn!("cannot index passages by meaning: {error:#}");
                // The next step waits for a damaged model to be repaired.
                if error.is::<State>() { POLL } else { RECHECK }
            });
            thread::sleep(pause);
        }
    };
    if let Err(error) = thread::Builder::new().name("embedding".into()).spawn(run) {
        tracing::warn!("cannot index passages by meaning: {error}");
    }
}

struct Worker {
    home: Home,
    history: History,
    meaning: Meaning,
    lock: Option<File>,
    /// This says when nothing was last found waiting, and what the inputs were then.
    done: Option<(Instant, Inputs)>,
}

/// These are the chosen model, and the time at which the store's files last changed. They show
/// whether there may be work without opening the store, which an idle process keeps closed.
type Inputs = (Option<&'static str>, Option<SystemTime>);

impl Worker {
    /// Embeds a batch if there is one, and returns how long to pause after it.
    fn step(&mut self) -> Result<Duration> {
        let start = ThreadTime::try_now()?;
        if self.meaning.state() != State::Ready || !self.has_lock()? {
            return Ok(POLL);
        }
        let (store, mut inputs) = (self.history.store(), self.inputs());
        if self.done.is_some_and(|(when, known)| known == inputs && when.elapsed() < RECHECK) {
            return Ok(POLL);
        }
        let was_open = store.is_open();
        let batch = embed_newest(&self.history, &self.meaning, BATCH, 1)?;
        // Closing the store changes its files, which would have this thread open it again and again.
        // So it is closed before they are looked at. The first rest only notes that it was in use.
        if batch.passages == 0 && !was_open {
            store.rest();
            store.rest();
            inputs = self.inputs();
        }
        self.done = (batch.passages == 0).then(|| (Instant::now(), inputs));
        let is_recording = recorder::capturing(&self.home).is_some();
        let share = if is_recording { SHARE_WHILE_RECORDING } else { SHARE };
        let pause = (start.try_elapsed()? + batch.model_time).div_f64(share);
        Ok(if batch.passages == BATCH { pause } else { pause.max(POLL) })
    }

    fn has_lock(&mut self) -> Result<bool> {
        if self.lock.is_none() {
            let file = self.home.open(HomeFile::EmbeddingLock)?;
            self.lock = file.try_lock().is_ok().then_some(file);
        }
        Ok(self.lock.is_some())
    }

    fn inputs(&self) -> Inputs {
        (self.meaning.chosen().map(|entry| entry.id), self.last_change())
    }

    fn last_change(&self) -> Option<SystemTime> {
        let entries = self.home.path(HomeFile::Store).read_dir().ok()?;
        entries.filter_map(|entry| entry.ok()?.path().metadata().ok()?.modified().ok()).max()
    }
}
