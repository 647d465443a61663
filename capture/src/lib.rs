//! Chronicle's write side: everything between a screen and the graph.
//!
//! ```text
//! live ───┐
//! import ─┼─► Record ─► privacy ─► Redacted ─► history ─► extract ─► the graph
//! demo ───┘
//! ```
//!
//! Invariants: [`history`] is the only way into the store and accepts only what [`privacy`] has
//! passed; nothing here speaks HTTP, calls a model or reads a keystroke.
//!
//! This crate is a part of the `chronicle` program, and has no stable interface.

#![doc(hidden)]

mod compat;
mod error;
mod extract;
pub mod history;
pub mod home;
pub mod maintenance;
mod passages;
pub mod privacy;
pub mod record;
pub mod recorder;
pub mod sources;

pub use compat::*;
pub use error::{Error, Result};
