//! Passes what one transaction has decoded on to the next.
//!
//! A transaction takes the cached value out when it starts and puts it back when it ends. In
//! between, it is the value's only user, so reading takes no lock. A transaction that starts while
//! the value is out begins with an empty one, and fills it from the [pools](super::pool).

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Result;

/// Locks a mutex even if it is poisoned. Every mutex in this crate guards a cache that is valid at
/// every step, so a panic cannot leave one half updated.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub(crate) struct SharedCache<T>(Arc<Mutex<Option<T>>>);

impl<T: Default> SharedCache<T> {
    /// Takes the cached value, if there is one, and lets `refresh` bring it up to date.
    pub fn check_out(&self, refresh: impl FnOnce(Option<T>) -> Result<T>) -> Result<CacheGuard<T>> {
        let cached = lock(&self.0).take();
        Ok(CacheGuard { value: refresh(cached)?, is_committed: false, slot: Arc::clone(&self.0) })
    }

    pub fn clear(&self) {
        // Freeing the value can be slow, so it happens after the lock is released.
        let cached = lock(&self.0).take();
        drop(cached);
    }
}

/// A value that is checked out of a [`SharedCache`].
pub(crate) struct CacheGuard<T: Default> {
    value: T,
    /// Dropping the guard returns the value to the cache only if this is true. That keeps the
    /// changes of a failed write from reaching the next transaction.
    pub is_committed: bool,
    slot: Arc<Mutex<Option<T>>>,
}

impl<T: Default> Deref for CacheGuard<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Default> DerefMut for CacheGuard<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T: Default> Drop for CacheGuard<T> {
    fn drop(&mut self) {
        if self.is_committed {
            let value = std::mem::take(&mut self.value);
            let replaced = lock(&self.slot).replace(value);
            drop(replaced);
        }
    }
}
