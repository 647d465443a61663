//! Runs pipes when they are due, on a background thread of `chronicle serve`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, ZonedDateTime};

use super::files;
use super::schedule::Schedule;
use super::state::State;
use crate::app::Core;
use crate::json_file::JsonFile;

/// The scheduler polls the clock rather than sleeping until the next run, because timers stop while
/// the machine is suspended.
const POLL_INTERVAL: Duration = Duration::from_secs(10);
/// A run that starts more than this long after its scheduled time is labelled a catch-up.
const ON_TIME: SignedDuration = SignedDuration::from_mins(2);
/// A recorded time that is this far in the future came from a wrong clock, and is ignored.
const MAX_DRIFT: SignedDuration = SignedDuration::from_hours(24);

static STARTED: AtomicBool = AtomicBool::new(false);

pub(super) fn is_running() -> bool {
    STARTED.load(Ordering::Relaxed)
}

/// Runs pipes for as long as the process lives.
pub fn start(core: Core) -> Result<()> {
    let watch = move || {
        let mut reported = None;
        loop {
            let failure = match catch_unwind(AssertUnwindSafe(|| core.run_due_pipes())) {
                Ok(result) => result.err().map(|error| format!("{error:#}")),
                Err(_) => Some("a bug in Chronicle stopped one".into()),
            };
            if let Some(failure) = failure.as_ref().filter(|_| failure != reported) {
                tracing::warn!("cannot run the pipes: {failure}");
            }
            reported = failure;
            std::thread::sleep(POLL_INTERVAL);
        }
    };
    std::thread::Builder::new().name("pipes".into()).stack_size(8 << 20).spawn(watch)?;
    STARTED.store(true, Ordering::Relaxed);
    Ok(())
}

impl Core {
    fn run_due_pipes(&self) -> Result<()> {
        let known = State::load(&self.home)?;
        for name in files::names(&self.home)? {
            // An invalid file is skipped silently, because the list of pipes reports its problem.
            let Ok(pipe) = self.valid_definition(&name) else { continue };
            let (schedule, now) = (Schedule::parse(&pipe.schedule)?, ZonedDateTime::now());
            let due = |state: &State| {
                // Scheduled times from before the pipe was created, changed or enabled do not count
                // as missed.
                let marks = [state.handled.get(&name).copied(), files::changed(&self.home, &name)];
                let marks = marks.into_iter().flatten();
                let handled =
                    marks.filter(|mark| mark.duration_since(now.timestamp()) < MAX_DRIFT).max();
                schedule.due(handled.unwrap_or_default(), &now)
            };
            if !pipe.is_enabled() || due(&known).is_none() {
                continue;
            }
            // The run is claimed under the lock, so that two servers never both start it.
            let due = State::update(&self.home, |state| {
                let due = due(state);
                state.handled.extend(due.as_ref().map(|due| (name.clone(), due.timestamp())));
                Ok(due)
            })?;
            if let Some(due) = due {
                let is_late = now.timestamp().duration_since(due.timestamp()) > ON_TIME;
                self.run_as_of(&name, &pipe, &due, if is_late { "catch-up" } else { "schedule" })?;
            }
        }
        Ok(())
    }
}
