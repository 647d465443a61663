//! Takes evidence out of a history.
//!
//! `forget` removes evidence together with all that was derived from it. `selection` finds what must
//! go, and `pattern` matches the text that the user gave. `expiry` removes old evidence but leaves its
//! facts in the graph. The files around the store are the concern of [`crate::maintenance`].

mod expiry;
pub(super) mod forget;
pub(super) mod pattern;
pub(super) mod selection;
