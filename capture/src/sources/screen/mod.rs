//! Observes the focused window, and reads only as much of it as the privacy rules allow.
//!
//! ```text
//! probe ─► observer ─► Observation ─► (the recorder) ─► ocr
//! ```
//!
//! A `probe` is the interface to one operating system. The `observer` asks it which window is in
//! front, checks the exclusions, and only then reads text or pixels. The `watchdog` runs both on a
//! thread of their own, in case a system call hangs. `ocr` reads the pixels of apps that expose no
//! text, and `test_window` is the window that the self-test records. Nothing here touches the store.
//!
//! May use: no sibling module.

mod calls;
mod check;
mod error;
mod observation;
pub(crate) mod observer;
pub(crate) mod ocr;
pub(crate) mod picture;
pub(crate) mod probe;
pub(crate) mod test_window;
pub(crate) mod watchdog;
pub(crate) mod webp;

pub(crate) use calls::is_call;
pub use check::{Check, Status};
pub(crate) use error::CaptureError;
pub(crate) use observation::Observation;
