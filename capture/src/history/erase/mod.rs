//! Removes evidence from a history.
//!
//! `forget` removes evidence together with everything that was derived from it. `selection` finds
//! what must be removed, and `pattern` matches the text that the user gave. `expiry` removes old
//! evidence but leaves its facts in the graph. [`crate::maintenance`] handles the files outside the
//! store.

mod expiry;
pub(super) mod forget;
pub(super) mod pattern;
pub(super) mod selection;
