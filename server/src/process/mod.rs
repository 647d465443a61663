//! Configures what belongs to the whole process: logging, the allocator and the panic hook.
//!
//! May use: nothing else in this crate.

pub mod logging;
pub mod memory;
pub mod panics;
