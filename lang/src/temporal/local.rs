//! Says which time zone is the local one: the machine's, unless the thread is working for a caller
//! who is in another.

use std::cell::RefCell;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

thread_local! {
    static CALLERS_ZONE: RefCell<Option<TimeZone>> = const { RefCell::new(None) };
}

/// Returns the local time zone.
pub fn zone() -> TimeZone {
    CALLERS_ZONE.with_borrow(Clone::clone).unwrap_or_else(TimeZone::system)
}

/// Returns the present on the local clock.
pub fn now() -> ZonedDateTime {
    Timestamp::now().to_zoned_datetime(zone())
}

/// Runs `work` with `zone` as this thread's local time zone.
pub fn in_zone<T>(zone: TimeZone, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<TimeZone>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CALLERS_ZONE.set(self.0.take());
        }
    }
    let _restore = Restore(CALLERS_ZONE.replace(Some(zone)));
    work()
}
