//! Chronicle's write side: everything between a screen and the graph.
//!
//! ```text
//! sources::screen ─► recorder ─┐
//! sources::import ─────────────┼─► Record ─► privacy ─► Redacted ─► history ─► the graph
//! sources::demo ───────────────┘                                  (extract, passages)
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | [`sources`] | Reads the screen, imported files and the demo. |
//! | [`recorder`] | Samples the screen on time, and turns the samples into records and writes. |
//! | [`record`] | Defines the one form in which anything enters Chronicle. |
//! | [`privacy`] | Drops excluded windows and masks secrets. |
//! | [`history`] | Stores the evidence, and keeps the graph and the documents in step with it. |
//! | `extract` | Finds entities, topics, tasks and meetings in text, by pure functions. |
//! | `passages` | Finds a document's passages and the user's actions in its frames, by pure functions. |
//! | [`maintenance`] | Backs up, restores, forgets, expires and checks a whole home. |
//! | [`home`] | Knows the data folder: its files, its settings and its screenshots. |
//! | [`notification`] | Tells the user on the desktop that a client has started a recording. |
//!
//! - A frame is masked in `privacy/mod.rs`, by [`privacy::Rules::redact`].
//! - To add an importer, follow the steps at the top of `sources/import/mod.rs`.
//! - To keep a new kind of file in the home, add a row to `home/registry.rs`.
//!
//! [`history`] is the only way into the store, and it accepts only what [`privacy`] has passed.
//! Nothing here speaks HTTP, calls a model or reads a keystroke.
//!
//! This crate is a part of the `chronicle` program, and has no stable interface.

#![doc(hidden)]

mod error;
mod extract;
pub mod history;
pub mod home;
pub mod maintenance;
pub mod notification;
mod passages;
pub mod privacy;
pub mod record;
pub mod recorder;
pub mod sources;

pub use error::{Error, Result};
