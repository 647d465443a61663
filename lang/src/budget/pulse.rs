//! Lets the embedding program run its own code while a statement has the thread.
//!
//! Python needs this, because it runs its handler for Ctrl-C only when the main thread asks it to.

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvError, RecvTimeoutError};
use std::time::Duration;

/// A thread that waits for another one gives a pulse this often.
const STEP: Duration = Duration::from_millis(50);

static LISTENER: OnceLock<fn()> = OnceLock::new();

/// Sets the function that any thread calls whenever it checks a statement's limits, and now and then
/// while it waits for the thread of a cursor or a transaction. Only the first call has an effect.
///
/// `listener` must be quick, and must run no statement. It may set a statement's flag to cancel it.
pub fn on_pulse(listener: fn()) {
    let _ = LISTENER.set(listener);
}

pub(super) fn pulse() {
    if let Some(listener) = LISTENER.get() {
        listener();
    }
}

/// Waits for a message from the thread of a cursor or a transaction.
pub(crate) fn receive<T>(messages: &Receiver<T>) -> Result<T, RecvError> {
    let Some(listener) = LISTENER.get() else { return messages.recv() };
    loop {
        listener();
        match messages.recv_timeout(STEP) {
            Err(RecvTimeoutError::Timeout) => {}
            received => return received.map_err(|_| RecvError),
        }
    }
}
