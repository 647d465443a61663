//! Waits for a writer's turn within a statement's limits, and commits its work.

use std::rc::Rc;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use chronicle_engine::WriteTx;
use chronicle_engine::locks::{self, Patience};

use crate::budget::Budget;
use crate::{Database, Error, Result};

/// A waiting writer checks its limits this often.
const STEP: Duration = Duration::from_millis(50);

/// Lets the writers of a database in memory take turns. Such a store has no lock file, and a wait
/// for its own lock cannot be given up.
#[derive(Default)]
pub(super) struct Turns {
    is_taken: Mutex<bool>,
    freed: Condvar,
}

struct Turn<'t>(&'t Turns);

impl Turns {
    fn take(&self, limits: &Budget) -> Result<Turn<'_>> {
        let mut patience = Duration::ZERO;
        loop {
            let is_taken = self.is_taken.lock().unwrap_or_else(PoisonError::into_inner);
            let waited = self.freed.wait_timeout_while(is_taken, patience, |is_taken| *is_taken);
            if !std::mem::replace(&mut *waited.unwrap_or_else(PoisonError::into_inner).0, true) {
                return Ok(Turn(self));
            }
            // The mutex is free here, because the check may run the host's code.
            limits.check().map_err(|limit| after_waiting(&limit, "another transaction is open"))?;
            patience = STEP;
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.is_taken.lock().unwrap_or_else(PoisonError::into_inner) = false;
        self.0.freed.notify_one();
    }
}

fn after_waiting(limit: &Error, cause: &str) -> Error {
    limit.reworded(format!("{}, and {cause}", limit.message()))
}

impl Database {
    /// Runs `work` as one transaction. It waits for other writers only within `limits`.
    pub(super) fn commit<T>(
        &self,
        limits: Budget,
        work: impl FnOnce(&mut WriteTx) -> Result<T>,
    ) -> Result<T> {
        let _turn = self.turns.as_ref().map(|turns| turns.take(&limits)).transpose()?;
        let limits = Rc::new(limits);
        let (watched, mut began) = (Rc::clone(&limits), false);
        let patience = move || watched.check().map_or(Patience::Exhausted, |()| Patience::Usual);
        let write = |tx: &mut WriteTx| {
            began = true;
            work(tx)
        };
        locks::observe(patience, || self.store().write(write)).map_err(|error| {
            match limits.check() {
                Err(limit) if !began => after_waiting(&limit, error.message()),
                _ => error,
            }
        })
    }
}
