//! Gives memory back to the system, so that a server stays small.

use std::ffi::c_long;
use std::thread;
use std::time::Duration;

use chronicle_engine::Store;

const IDLE: Duration = Duration::from_secs(20);
/// The allocator keeps freed memory for this many milliseconds. With its default of a second, a busy
/// server would hold the memory of dozens of calls that have ended.
const KEPT_MILLIS: c_long = 50;

/// A thread that runs calls ends once it has had none for this long. The allocator keeps a heap for
/// each thread, and cannot reuse what is free in that of a sleeping one.
pub const SPARE_THREAD: Duration = Duration::from_millis(5);

/// Starts a thread that returns the store's cached memory to the system once the store has been
/// unused for between one and two [`IDLE`] periods. It calls `rest` once in each period, so that
/// the loaded model can go in the same way. It also applies [`KEPT_MILLIS`].
pub fn release_when_idle(store: Store, rest: fn()) {
    let delay = mimalloc::sys::mi_option_purge_delay;
    mimalloc::option_set(delay, mimalloc::option_get(delay).min(KEPT_MILLIS));
    // If the thread cannot start, the only effect is that the server uses more memory.
    let _ = thread::Builder::new().name("idle".into()).spawn(move || {
        loop {
            thread::sleep(IDLE);
            store.rest();
            rest();
            mimalloc::collect(true);
        }
    });
}

/// Makes the allocator return freed memory at once while capturing. It normally keeps that memory
/// for reuse, but during capture this would be several screens of pixels, held just when tesseract
/// needs the space.
pub fn release_at_once(capturing: bool) {
    mimalloc::option_set(
        mimalloc::sys::mi_option_purge_delay,
        if capturing { 0 } else { KEPT_MILLIS },
    );
}
