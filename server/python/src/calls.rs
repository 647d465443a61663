//! Runs a call into the database without the GIL, and stops it when a signal's handler raises.
//!
//! Python runs its handlers only on the main thread, and only when that thread asks. The language
//! therefore calls [`check_signals`] wherever it checks its limits. That works with any handler,
//! such as Jupyter's, and costs a short call only a look at the clock.
//!
//! May use: `errors`.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::errors;

/// A call takes the GIL this often. Another thread may make it wait five milliseconds each time.
const INTERVAL: Duration = Duration::from_millis(100);
/// A loop that holds the GIL lets go of it once in this many steps.
const STEPS_PER_PAUSE: usize = 1 << 16;

struct Call {
    cancel: Arc<AtomicBool>,
    /// This is `None` while a handler runs, after one has raised, and off the main thread.
    next_check: Option<Instant>,
    raised: Option<PyErr>,
}

thread_local! {
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
}

/// Whether this thread is inside a call, which means that a signal's handler is running.
pub fn is_nested() -> bool {
    CALL.with_borrow(Option::is_some)
}

/// Runs `work` without the GIL. If a handler raises meanwhile, this sets `cancel`, waits for `work`
/// to return, and passes the exception on.
pub fn run<T: Send>(
    py: Python<'_>,
    cancel: &Arc<AtomicBool>,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    /// Dropping this ends the call, even if `work` panics.
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            CALL.take();
        }
    }
    if is_nested() {
        return Err(errors::usage(
            "a signal's handler cannot use a database while it interrupts a statement",
        ));
    }
    let next_check = Some(Instant::now() + INTERVAL);
    CALL.set(Some(Call { cancel: Arc::clone(cancel), next_check, raised: None }));
    let _end = End;
    py.detach(|| {
        let value = work();
        CALL.with_borrow_mut(|call| call.as_mut()?.raised.take()).map_or(Ok(value), Err)
    })
}

/// Lets Python run the handlers of any signals that have come, if this thread's call is due for it.
pub fn check_signals() {
    let take_turn = |call: &mut Option<Call>| {
        call.as_mut()?.next_check.take_if(|due| Instant::now() >= *due).map(drop)
    };
    if CALL.with_borrow_mut(take_turn).is_none() {
        return;
    }
    let outcome = Python::try_attach(|py| py.check_signals().and_then(|()| is_main_thread(py)));
    CALL.with_borrow_mut(|call| match (call, outcome) {
        (Some(call), Some(Ok(true))) => call.next_check = Some(Instant::now() + INTERVAL),
        (Some(call), Some(Err(raised))) => {
            call.cancel.store(true, Ordering::Relaxed);
            call.raised = Some(raised);
        }
        _ => {}
    });
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    main.eq(threading.call_method0("get_ident")?)
}

/// Gives other threads and signal handlers a turn now and then, in a loop that needs the GIL.
#[inline]
pub fn pause(py: Python<'_>, step: usize) -> PyResult<()> {
    if !(step + 1).is_multiple_of(STEPS_PER_PAUSE) {
        return Ok(());
    }
    py.detach(|| ());
    py.check_signals()
}
