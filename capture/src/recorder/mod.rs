//! Records the screen. It takes samples on schedule, turns them into records and writes the
//! records.
//!
//! ```text
//! capturer ─► sampler ─► processor ─► timeline ─► write_queue ─► History
//! ```
//!
//! 1. The `capturer` waits until capture is wanted and `capture.lock` is free.
//! 2. The `sampler` then looks at the screen once every interval, and when the focus moves.
//! 3. The `processor` runs OCR on a second thread, and blacks out secrets in screenshots.
//! 4. The `timeline` turns the samples into frames and events.
//! 5. The `write_queue` masks them and writes them, and tries again if a write fails.
//!
//! There is no daemon. Any process may [`start`], [`stop`] and [`pause`] a session through the
//! files that `control` keeps, or through `spare_pause` if the home cannot be written. The process
//! whose [`Capturer`] holds the lock does the capturing.
//!
//! May use: `sources`, `maintenance`, `history`, `privacy`, `home`, `record`, `error`.

mod capturer;
mod control;
mod doctor;
mod duration;
mod processor;
mod sampler;
mod self_test;
mod sessions;
mod spare_pause;
mod timeline;
mod unverified_browser;
mod write_queue;

pub use crate::sources::screen::{Check, Status};
pub use capturer::{CaptureMode, Capturer};
pub use control::{PAUSED_UNTIL, Pause, anyone_ready, capturing, gap, pause, paused, resume};
pub use doctor::{check_languages, doctor, install_extension, missing_extension, shortcomings};
pub use duration::parse_duration;
pub use self_test::self_test;
pub use sessions::{SessionOptions, start, stop};
