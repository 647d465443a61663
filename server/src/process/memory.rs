//! Gives memory back to the system, so that an idle server stays small.

use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use chronicle_engine::Store;

const IDLE: Duration = Duration::from_secs(20);

/// From now on, whatever was read from the store is given back to the system once the store has
/// been left alone for one to two times [`IDLE`].
pub fn give_back_when_idle(store: Store) {
    // Without the thread the server only stays larger.
    let _ = thread::Builder::new().name("idle".into()).spawn(move || {
        loop {
            thread::sleep(IDLE);
            store.rest();
            mimalloc::collect(true);
        }
    });
}

/// The allocator keeps freed memory for its next use. While capturing, that is several screens of
/// pixels, which would lie idle just when tesseract needs the room.
pub fn give_back_at_once(capturing: bool) {
    static USUAL: OnceLock<std::ffi::c_long> = OnceLock::new();
    let delay = mimalloc::sys::mi_option_purge_delay;
    let usual = *USUAL.get_or_init(|| mimalloc::option_get(delay));
    mimalloc::option_set(delay, if capturing { 0 } else { usual });
}
