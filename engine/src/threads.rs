//! Runs two pieces of work at the same time.
//!
//! May use: nothing.

use std::thread;

/// Runs `first` on a new thread and `second` on this one, and waits for both. If no thread can be
/// started, `first` runs afterwards.
pub(crate) fn together<A: Send, B>(
    first: impl Fn() -> A + Sync,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let (thread, second) = (thread::Builder::new().spawn_scoped(scope, &first), second());
        let first = match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => first(),
        };
        (first, second)
    })
}
