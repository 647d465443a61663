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

pub mod demo;
mod error;
mod extract;
pub mod history;
pub mod home;
pub mod import;
pub mod keeping;
pub mod live;
mod passages;
pub mod privacy;
pub mod record;
pub mod settings;

pub use error::{Error, Result};
