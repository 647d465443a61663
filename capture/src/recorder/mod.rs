//! Live capture: from the window in front to records.
//!
//! ```text
//! probe ─► observer ─► turn ─► processor (ocr, timeline) ─► write queue ─► History
//! sees     decides,    keeps   reads pixels; makes       masks,
//!          then reads  time    frames and events         writes
//! ```
//!
//! Any process may [`start`], [`stop`] and [`pause`]; the one whose [`Capturer`] holds
//! `capture.lock` does the capturing.

mod capturer;
mod control;
mod doctor;
mod duration;
mod processor;
mod sampler;
mod sessions;
mod timeline;
mod unverified_browser;
mod write_queue;

pub use crate::sources::screen::{Check, Status};
pub use capturer::{Capturer, Role};
pub use control::{Pause, anyone_ready, capturing, gap, pause, paused, resume};
pub use doctor::{doctor, shortcomings};
pub use duration::parse_duration;
pub use sessions::{Plan, start, stop};
