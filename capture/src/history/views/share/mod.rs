//! Builds a *share*, which is the graph as it would be if only the evidence that a profile permits
//! had been recorded.
//!
//! A scope takes names, merges, task nodes and passages from the whole history. A share takes
//! nothing that hidden evidence has touched, and derives it again:
//!
//! | File | Its job |
//! |---|---|
//! | `permission` | Decides which entries of a shard the profile permits. |
//! | `day` | Segments and adds up the permitted entries of one day. |
//! | `entities` | Resolves ids among those entries alone, and adds the days up into entities. |
//! | `sessions` | Describes each session by its permitted evidence. |
//! | `documents` | Shows a document as stored if all its evidence is permitted, and else a copy. |
//! | `texts` | Indexes the text that differs from the store's. |
//! | `vectors` | Searches the vectors of the passages that are shown. |
//! | `contents` | Holds the result, and updates it from the shards that have changed. |
//! | `graph`, `edges`, `counts` | Offer it through the engine's read interface. |
//! | `lookup` | Finds entities and passages in it, and builds scopes of it. |
//!
//! Whatever these files do not list is hidden. That includes all that users and models have added
//! to the graph.
//!
//! May use: `lookup`, `scope`, `source`.

mod contents;
mod counts;
mod day;
mod documents;
mod edges;
mod entities;
mod graph;
mod lookup;
mod permission;
mod sessions;
mod texts;
mod vectors;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::history::{History, Result};
use crate::home::profiles::Profile;
use contents::Builder;
pub use graph::ShareGraph;
use permission::Limits;

/// A share that has not been read for this long is dropped.
const IDLE: Duration = Duration::from_secs(300);

/// A share that is in memory looks for a `forget` this often.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

/// The share of a history that one profile sees. It is built on first use, and kept in memory.
pub struct Share {
    history: History,
    limits: Limits,
    cache: Arc<Mutex<Cache>>,
}

#[derive(Default)]
struct Cache {
    /// The share as it was last read, and when that was.
    built: Option<(Builder, Instant)>,
    is_watched: bool,
}

fn lock(cache: &Mutex<Cache>) -> MutexGuard<'_, Cache> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Share {
    pub fn new(history: &History, profile: &Profile) -> Share {
        Share { history: history.clone(), limits: Limits::of(profile), cache: Arc::default() }
    }

    /// Returns the share as of the latest commit, with its limit in days counted back from `now`.
    ///
    /// The first call costs time in proportion to the evidence within that limit, and an error from
    /// `check` ends it. Later calls derive again only the days that have changed.
    pub fn open(&self, now: Timestamp, check: &dyn Fn() -> Result<()>) -> Result<ShareGraph> {
        let mut cache = lock(&self.cache);
        // The snapshot is taken under the lock, so that the share only ever moves forwards.
        let graph = self.history.store.snapshot()?;
        // If the update fails halfway, the share is gone and the next call starts afresh.
        let last = cache.built.take().map(|(builder, _)| builder);
        let (mut builder, check): (_, &dyn Fn() -> Result<()>) = match last {
            Some(builder) if builder.can_follow(&graph)? => (builder, &|| Ok(())),
            outdated => {
                drop(outdated);
                (Builder::new(&graph, &self.limits)?, check)
            }
        };
        let graph = builder.update(graph, &self.history, &self.limits, now, check)?;
        if !cache.is_watched {
            let (watched, history) = (Arc::downgrade(&self.cache), self.history.clone());
            let watcher = thread::Builder::new().name("share".into());
            cache.is_watched = watcher.spawn(move || watch(&watched, &history)).is_ok();
        }
        cache.built = cache.is_watched.then(|| (builder, Instant::now()));
        Ok(graph)
    }

    #[cfg(test)]
    pub fn is_in_memory(&self) -> bool {
        lock(&self.cache).built.is_some()
    }
}

/// Drops the share once it is idle, or once any process has forgotten something.
fn watch(cache: &Weak<Mutex<Cache>>, history: &History) {
    loop {
        thread::sleep(WATCH_INTERVAL);
        let Some(cache) = cache.upgrade() else { return };
        let mut cache = lock(&cache);
        let is_wanted = cache.built.as_ref().is_some_and(|(builder, used)| {
            let can_follow = || builder.can_follow(&history.store.snapshot()?);
            used.elapsed() < IDLE && can_follow().unwrap_or(false)
        });
        if !is_wanted {
            *cache = Cache::default();
            return;
        }
    }
}
