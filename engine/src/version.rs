//! The version of the stored format, which both the store and its error messages need.
//!
//! May use: nothing else in this crate.

/// The version of the stored bytes. A store with a higher version is refused.
pub const FORMAT_VERSION: u64 = 2;
