//! Holds a database, a transaction or a cursor for Python, where any thread may use or close it, and
//! where a forked child gets a copy of it.
//!
//! May use: `calls`, `errors`.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::{calls, errors};

/// A thread that waits for another one's call looks this often.
const POLL: Duration = Duration::from_micros(200);

/// The number of forks between the first process and this one.
static FORKS: AtomicU64 = AtomicU64::new(0);

#[pyfunction]
fn count_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

pub fn watch_forks(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hook = [("after_in_child", wrap_pyfunction!(count_fork, module)?)];
        register.call((), Some(&hook.into_py_dict(py)?))?;
    }
    Ok(())
}

pub trait Close: Send + Sync {
    /// Stops any call that is under way, and lets go of what is held.
    fn close(&self, py: Python<'_>);
}

/// Lists the calls that are under way on one database, by the flags that cancel them.
#[derive(Default)]
pub struct Running(Mutex<Vec<Arc<AtomicBool>>>);

/// Dropping this takes a call off the list.
pub struct Listed<'r>(&'r Running, &'r Arc<AtomicBool>);

impl Running {
    fn flags(&self) -> MutexGuard<'_, Vec<Arc<AtomicBool>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn list<'r>(&'r self, cancel: &'r Arc<AtomicBool>) -> Listed<'r> {
        self.flags().push(Arc::clone(cancel));
        Listed(self, cancel)
    }

    pub fn cancel(&self) {
        self.flags().iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    /// Waits until every call has ended. The caller must not hold the GIL.
    pub fn wait(&self) {
        while !self.flags().is_empty() {
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        self.0.flags().retain(|flag| !Arc::ptr_eq(flag, self.1));
    }
}

pub struct Handle<T: Send> {
    held: Mutex<Option<T>>,
    /// This is set for good when the handle is closed or interrupted. Its statements watch it.
    pub closed: Arc<AtomicBool>,
    /// What to say to a caller once it is closed.
    refusal: &'static str,
    forks: u64,
}

impl<T: Send> Handle<T> {
    pub fn new(held: T, closed: Arc<AtomicBool>, refusal: &'static str) -> Self {
        Self { held: Mutex::new(Some(held)), closed, refusal, forks: FORKS.load(Ordering::Relaxed) }
    }

    /// A child has none of its parent's threads, and shares its parent's locks.
    fn is_inherited(&self) -> bool {
        self.forks != FORKS.load(Ordering::Relaxed)
    }

    pub fn is_open(&self) -> bool {
        !self.is_inherited() && !self.closed.load(Ordering::Relaxed)
    }

    fn refuse(&self) -> PyErr {
        errors::usage(match self.is_inherited() {
            true => "this was opened before the process forked: open the database again",
            false => self.refusal,
        })
    }

    fn try_lock(&self) -> Option<MutexGuard<'_, Option<T>>> {
        match self.held.try_lock() {
            Ok(held) => Some(held),
            Err(TryLockError::Poisoned(held)) => Some(held.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Waits for any other thread's call to end. The caller must not hold the GIL.
    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        loop {
            if let Some(held) = self.try_lock() {
                return held;
            }
            calls::check_signals();
            std::thread::sleep(POLL);
        }
    }

    /// Runs `work`, which must not wait, if the handle is open and no other thread is using it.
    pub fn peek<R>(&self, work: impl FnOnce(&mut T) -> Option<R>) -> Option<R> {
        self.is_open().then(|| work(self.try_lock()?.as_mut()?))?
    }

    /// Runs `work` without the GIL, after any other thread's call. It may take what is held, and
    /// returns `None` if that has gone. An interruption closes the handle.
    pub fn call<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Option<T>) -> Option<R> + Send,
    ) -> PyResult<R> {
        if self.is_inherited() {
            return Err(self.refuse());
        }
        let outcome = calls::run(py, &self.closed, || {
            let mut held = self.lock();
            let outcome = self.is_open().then(|| work(&mut held)).flatten();
            if !self.is_open() {
                held.take();
            }
            outcome
        });
        outcome?.ok_or_else(|| self.refuse())
    }
}

impl<T: Send> Close for Handle<T> {
    fn close(&self, py: Python<'_>) {
        self.closed.store(true, Ordering::Relaxed);
        if self.is_inherited() {
            return;
        }
        // A signal's handler cannot wait for the call that it has interrupted, so that call lets go.
        let is_nested = calls::is_nested();
        py.detach(|| {
            let held = if is_nested { self.try_lock() } else { Some(self.lock()) };
            held.map(|mut held| drop(held.take()))
        });
    }
}

impl<T: Send> Drop for Handle<T> {
    fn drop(&mut self) {
        let Some(held) = self.try_lock().and_then(|mut held| held.take()) else { return };
        if self.is_inherited() {
            std::mem::forget(held);
        } else {
            // Ending it may wait for a thread that is waiting for the GIL.
            Python::try_attach(|py| py.detach(|| drop(held)));
        }
    }
}
