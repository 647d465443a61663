//! Hides panics that come from redb. redb may panic on a damaged page, and the engine turns that
//! into an error, so the user should see only the error.

use std::cell::Cell;
use std::panic::{self, UnwindSafe};
use std::path::Path;

use anyhow::Result;
use chronicle_engine::Error::Damaged;

thread_local! {
    /// This is true if the hook did not print this thread's latest panic.
    static SILENCED: Cell<bool> = const { Cell::new(false) };
}

/// Runs the program. An uncaught panic in redb, such as one while closing the store, is reported as
/// a damaged store.
pub fn guard(program: impl FnOnce() -> Result<()> + UnwindSafe) -> Result<()> {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        SILENCED.set(info.location().is_some_and(|place| is_in_redb(place.file())));
        if !SILENCED.get() {
            usual(info);
        }
    }));
    panic::catch_unwind(program).unwrap_or_else(|payload| match SILENCED.get() {
        true => Err(Damaged("a page of its file cannot be read".into()).into()),
        false => panic::resume_unwind(payload),
    })
}

/// Cargo names the folder `redb-VERSION`, or just `redb` when it is vendored.
fn is_in_redb(file: &str) -> bool {
    let mut folders = Path::new(file).iter().filter_map(|part| part.to_str());
    folders.any(|name| name.split('-').next() == Some("redb"))
}
