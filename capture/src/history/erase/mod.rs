//! Removes evidence from a history.
//!
//! `forget` removes evidence together with everything that was derived from it. `selection` finds
//! what must be removed, and `mentions` finds the names of an entity for it. `expiry` removes old
//! evidence but leaves its facts in the graph. [`crate::maintenance`] handles the files outside the store.
//!
//! `redact` applies the privacy rules to evidence that is already stored. `forgotten_times` keeps an
//! import from undoing either.
//!
//! May use: `edits`, `views`, `evidence`, `documents`, `fold`, `schema`, `error`, `pattern`.

mod expiry;
pub(super) mod forget;
mod forgotten_times;
pub(super) mod mentions;
pub(super) mod redact;
pub(super) mod selection;
