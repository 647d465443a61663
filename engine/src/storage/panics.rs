//! Turns redb's panics on a damaged file into errors.
//!
//! redb verifies a page's checksum only on request, and may panic when it reads a damaged page.
//! Only calls into redb are covered here. A panic in this crate or in a host is a bug, and it must
//! not be reported as damage: the user might then replace a store that is intact.

use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, Result};

/// Runs `call`, and reports a panic as damage. `call` must do nothing but call redb. In particular,
/// it must not decode a value or run a caller's closure.
#[inline]
pub(super) fn catch_redb_panic<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call));
    outcome.unwrap_or_else(|_| Err(Error::damaged("a page of its file cannot be read")))
}

/// Wraps a redb object that touches the file when it is dropped, and catches a panic in that drop.
/// A writable database and a write transaction are such objects.
pub(crate) struct CatchOnDrop<T>(Option<T>);

const PRESENT: &str = "only a method that consumes the wrapper empties it";

impl<T> CatchOnDrop<T> {
    pub(super) fn new(value: T) -> Self {
        Self(Some(value))
    }

    pub(super) fn into_inner(mut self) -> T {
        self.0.take().expect(PRESENT)
    }
}

impl<T> Deref for CatchOnDrop<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect(PRESENT)
    }
}

impl<T> DerefMut for CatchOnDrop<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect(PRESENT)
    }
}

impl<T> Drop for CatchOnDrop<T> {
    fn drop(&mut self) {
        // A drop cannot report damage. The next read of the same page does.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.0.take())));
    }
}
