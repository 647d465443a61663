//! Lets one of redb's read transactions serve the snapshots that are taken in quick succession.
//!
//! Beginning and ending a read transaction takes four locks on the file, which is more work than a
//! small query does. Every commit changes redb's header before it is acknowledged, and so does the
//! retiring of a file. So while those bytes stay the same, the last transaction still shows the
//! latest commit, and one read of them takes the place of the locks.
//!
//! A kept transaction makes no writer wait, but the pages that it sees cannot be reused. A thread
//! therefore ends it soon after its last use.

use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use redb::ReadableDatabase;

use super::cache::lock;
use super::range_locks::PollingLocks;
use super::table::{Reading, Table};
use crate::Result;

/// A transaction is kept for this long after its last use.
const KEEP: Duration = Duration::from_millis(100);
/// It is kept only after this many reads of one commit, so that a lone query starts no thread.
const MIN_STREAK: u32 = 3;
/// redb's header has a flag that selects one of two slots. Each slot holds the number of a commit.
const HEADER_BYTES: usize = 320;

/// The last read transaction on one open file. It must be dropped before the file's database.
pub(super) struct LastRead {
    pages: PollingLocks,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// This was read before `kept` began. It is `None` if that failed.
    header: Option<[u8; HEADER_BYTES]>,
    used_at: Option<Instant>,
    /// This counts the reads that have followed each other closely and found the same header.
    streak: u32,
    kept: Option<Arc<Reading>>,
    has_timer: bool,
}

impl State {
    fn time_left(&self, now: Instant) -> Duration {
        self.used_at.map_or(Duration::ZERO, |used_at| (used_at + KEEP).duration_since(now))
    }

    fn release(&mut self) {
        (self.kept, self.streak) = (None, 0);
    }
}

impl LastRead {
    pub fn new(pages: PollingLocks) -> Self {
        Self { pages, state: Arc::default() }
    }

    /// Returns a transaction that shows the latest commit.
    pub fn begin(&self, database: &impl ReadableDatabase) -> Result<Table> {
        let mut state = lock(&self.state);
        // No lock keeps a writer from changing these bytes meanwhile. A mixture of two headers is
        // never kept, because the next read of them differs from it.
        let (header, now) = (self.pages.peek(), Instant::now());
        if header.is_none() || header != state.header || state.time_left(now).is_zero() {
            state.release();
            state.header = header;
        }
        (state.used_at, state.streak) = (Some(now), state.streak.saturating_add(1));
        if let Some(kept) = &state.kept {
            return Ok(Table::Read(Arc::clone(kept)));
        }
        let reading = Reading::begin(database)?;
        if state.streak >= MIN_STREAK {
            state.has_timer = state.has_timer || start_timer(Arc::downgrade(&self.state));
            state.kept = state.has_timer.then(|| Arc::clone(&reading));
        }
        Ok(Table::Read(reading))
    }

    /// Ends the kept transaction, once the snapshots that use it have been dropped.
    pub fn release(&self) {
        lock(&self.state).release();
    }

    #[cfg(test)]
    pub fn is_kept(&self) -> bool {
        lock(&self.state).kept.is_some()
    }
}

impl Drop for LastRead {
    fn drop(&mut self) {
        // The timer may be holding the state, and must not be left to close the file.
        self.release();
    }
}

/// Starts the thread that releases an idle transaction and then ends. Returns whether it started.
fn start_timer(state: Weak<Mutex<State>>) -> bool {
    let time_left = move || {
        let state = state.upgrade()?;
        let mut state = lock(&state);
        let left = state.time_left(Instant::now());
        if left.is_zero() {
            state.release();
            state.has_timer = false;
        }
        state.has_timer.then_some(left)
    };
    let wait = move || std::iter::from_fn(time_left).for_each(thread::sleep);
    thread::Builder::new().name("snapshot".into()).spawn(wait).is_ok()
}
