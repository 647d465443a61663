//! Takes evidence out of a history.

mod expiry;
pub(super) mod forget;
pub(super) mod pattern;
pub(super) mod selection;
