//! Removes evidence from a history.
//!
//! `forget` removes evidence together with everything that was derived from it. `selection` finds
//! what must be removed. `expiry` removes old evidence but leaves its facts in the graph.
//! [`crate::maintenance`] handles the files outside the store.
//!
//! May use: `edits`, `documents`, `fold`, `schema`, `error`, `pattern`.

mod expiry;
pub(super) mod forget;
pub(super) mod selection;
