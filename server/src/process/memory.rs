//! Gives memory back to the system, so that an idle server stays small.

use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use chronicle_engine::Store;

const IDLE: Duration = Duration::from_secs(20);

/// Starts a thread that returns the store's cached memory to the system once the store has been
/// unused for between one and two [`IDLE`] periods.
pub fn release_when_idle(store: Store) {
    // If the thread cannot start, the only effect is that the server uses more memory.
    let _ = thread::Builder::new().name("idle".into()).spawn(move || {
        loop {
            thread::sleep(IDLE);
            store.rest();
            mimalloc::collect(true);
        }
    });
}

/// Makes the allocator return freed memory at once while capturing. It normally keeps that memory
/// for reuse, but during capture this would be several screens of pixels, held just when tesseract
/// needs the space.
pub fn release_at_once(capturing: bool) {
    static USUAL: OnceLock<std::ffi::c_long> = OnceLock::new();
    let delay = mimalloc::sys::mi_option_purge_delay;
    let usual = *USUAL.get_or_init(|| mimalloc::option_get(delay));
    mimalloc::option_set(delay, if capturing { 0 } else { usual });
}
