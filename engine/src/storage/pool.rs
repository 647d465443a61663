//! Shares decoded entries of the table between the transactions of one process, within a limit on
//! their size.
//!
//! A transaction keeps its own list of the entries that it has used, so reading one again takes no
//! lock. The entries themselves exist once. When the pool is full it is emptied, and each
//! transaction drops its list the next time that it needs an entry.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::cache::lock;

/// The entries of one kind. Cloning a `V` must not copy its bytes.
pub(crate) struct Pool<K, V>(Arc<Mutex<State<K, V>>>);

struct State<K, V> {
    /// This identifies the state of the table from which `entries` were read.
    version: Option<u64>,
    entries: BTreeMap<K, V>,
    /// This counts how often the pool has been emptied.
    epoch: u64,
    /// This is the size of what has been read since then, whether or not it could be shared.
    bytes: usize,
    max_bytes: usize,
}

impl<K, V> State<K, V> {
    fn empty(&mut self) {
        self.entries.clear();
        self.epoch += 1;
        self.bytes = 0;
    }
}

impl<K, V> Default for Pool<K, V> {
    fn default() -> Self {
        let entries = BTreeMap::new();
        let state = State { version: None, entries, epoch: 0, bytes: 0, max_bytes: 0 };
        Self(Arc::new(Mutex::new(state)))
    }
}

impl<K, V> Pool<K, V> {
    pub fn set_limit(&self, max_bytes: usize) {
        lock(&self.0).max_bytes = max_bytes;
    }

    pub fn clear(&self) {
        let mut state = lock(&self.0);
        state.empty();
        state.version = None;
    }
}

/// One transaction's use of a pool. Until it joins one, it shares nothing and has no limit.
pub(crate) struct Member<K, V> {
    pool: Option<Arc<Mutex<State<K, V>>>>,
    version: Option<u64>,
    epoch: u64,
    /// This is the size of the entries on the transaction's own list.
    bytes: usize,
}

impl<K, V> Default for Member<K, V> {
    fn default() -> Self {
        Self { pool: None, version: None, epoch: 0, bytes: 0 }
    }
}

impl<K: Ord, V: Clone> Member<K, V> {
    /// Begins a transaction that reads this version of the table. A writer has no version, because
    /// it changes the table. What it reads counts towards the limit, but is not shared.
    pub fn join(&mut self, pool: &Pool<K, V>, version: Option<u64>) {
        self.version = version;
        let mut state = lock(self.pool.get_or_insert_with(|| Arc::clone(&pool.0)));
        if version.is_some() && version != state.version {
            state.empty();
            // What this member holds is still valid, as after a write of its own.
            (state.version, state.bytes, self.epoch) = (version, self.bytes, state.epoch);
        }
    }

    /// Empties the pool if it is full. If this returns true, the caller must drop its entries.
    pub fn must_drop_entries(&mut self) -> bool {
        let Some(mut state) = self.pool.as_deref().map(lock) else { return false };
        if state.bytes > state.max_bytes {
            state.empty();
        }
        let is_behind = std::mem::replace(&mut self.epoch, state.epoch) != state.epoch;
        if is_behind {
            self.bytes = 0;
        }
        is_behind
    }

    /// Returns the first shared entry at or after `key`, if `size` accepts it by giving its size.
    pub fn find(&mut self, key: &K, size: impl FnOnce(&K, &V) -> Option<usize>) -> Option<V> {
        let state = lock(self.pool.as_ref().filter(|_| self.version.is_some())?);
        let (key, value) =
            state.entries.range(key..).next().filter(|_| state.version == self.version)?;
        self.bytes += size(key, value)?;
        Some(value.clone())
    }

    /// Counts an entry that was read from the table, and offers it to the other transactions.
    pub fn add(&mut self, key: K, value: &V, bytes: usize) {
        self.bytes += bytes;
        let Some(mut state) = self.pool.as_deref().map(lock) else { return };
        state.bytes += bytes;
        if self.version.is_some() && self.version == state.version {
            state.entries.insert(key, value.clone());
        }
    }

    /// Counts a change in the size of an entry that a writer holds.
    pub fn resize(&mut self, old: usize, new: usize) {
        self.bytes = (self.bytes + new).saturating_sub(old);
        if let Some(mut state) = self.pool.as_deref().map(lock) {
            state.bytes = (state.bytes + new).saturating_sub(old);
        }
    }
}
