//! Settings that belong to the whole process.

pub mod memory;
pub mod panics;
