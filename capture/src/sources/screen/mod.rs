//! Reads the window in front.

mod calls;
mod check;
mod error;
mod observation;
pub(crate) mod observer;
pub(crate) mod ocr;
pub(crate) mod picture;
pub(crate) mod probe;
pub(crate) mod watchdog;
mod webp;

pub use check::{Check, Status};
pub(crate) use error::CaptureError;
pub(crate) use observation::Observation;
