//! The real binary, end to end.

mod history;
mod recording;
mod support;
